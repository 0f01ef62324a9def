"""macOS, and any Unix but Linux."""

from __future__ import annotations

import fcntl
import os
import socket
import sys
import unicodedata
from collections.abc import Hashable
from contextlib import suppress

from . import unix
from .unix import *  # noqa: F403

#: Apple's libraries, which numpy and every application use, crash in a forked copy.
CAN_FORK = False

#: Python has no name for it.
_SO_NOSIGPIPE = 0x1022


def prepare_socket(peer: socket.socket) -> None:  # type: ignore[no-redef]
    unix.prepare_socket(peer)
    if sys.platform == "darwin":
        # It fails for a peer that has gone already, which the first read then tells.
        with suppress(OSError):
            peer.setsockopt(socket.SOL_SOCKET, _SO_NOSIGPIPE, 1)


def sync_file(path: str) -> None:  # type: ignore[no-redef]
    unix.sync_file(path)
    if sys.platform == "darwin":
        # `fsync` leaves it in the drive's cache. Network drives lack this.
        with open(path, "rb") as file, suppress(OSError):
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def file_identity(path: str) -> Hashable:  # type: ignore[no-redef]
    """A real path keeps the letter case that it was given in."""
    with suppress(OSError, ValueError):
        facts = os.stat(path.encode("utf-8", "surrogateescape"))
        return facts.st_dev, facts.st_ino
    return unix.file_identity(path)


def folded_name(name: str) -> str:  # type: ignore[no-redef]
    return unicodedata.normalize("NFD", name.casefold())

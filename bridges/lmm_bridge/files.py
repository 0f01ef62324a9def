"""Replacing a file in one step, so that a kill never leaves half of it, and seeing it change."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from . import system

#: How the name of a file that is still being written begins.
PARTIAL = ".partial-"


@contextmanager
def atomic_path(path: str, *, sync: bool = False) -> Iterator[str]:
    """Give a path to save to; it becomes `path` when the block ends without an exception.

    It has the same extension, by which applications choose a format, and the same folder,
    because the oldest Landlock forbids a rename between folders. Its name is fixed, so that
    kills leave one stray file at most. With `sync`, a loss of power leaves no half either.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(folder, PARTIAL + name.lstrip("."))
    discard(partial)
    try:
        yield partial
        if sync:
            system.sync_file(partial)
        system.replace_file(partial, path)
    except BaseException:
        discard(partial)
        raise


def write_atomically(path: str, data: bytes) -> None:
    """Replace `path` by `data`."""
    with atomic_path(path) as partial, open(partial, "xb") as file:
        file.write(data)


def discard(path: str) -> None:
    """Free a name. A folder there may hold someone's work, so it is only moved aside."""
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            os.rename(path, os.path.join(os.path.dirname(path), f"moved-{os.urandom(4).hex()}"))
        else:
            os.unlink(path)


def same_file(one: str, other: str) -> bool:
    """Past links, and past letter case and separators where the system ignores them."""
    return system.file_identity(one) == system.file_identity(other)


def stamp(path: str | None) -> str | None:
    """Differs when the file has changed. None when there is no file."""
    with suppress(OSError, ValueError):
        facts = os.stat(path or "")
        return f"{facts.st_size} {facts.st_mtime_ns}"
    return None

"""Windows. `unix.py` says what each name does."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _thread
import _winapi
import msvcrt
import os
import select
import signal
import socket
import threading
import time
import weakref
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import BinaryIO, Callable

from . import signals

CAN_FORK = False

#: Exit codes from here on are those of a crash, and are known by their hex digits.
_FIRST_FAULT_CODE = 0x8000_0000


def describe_exit(code: int) -> str:
    if code >= _FIRST_FAULT_CODE:
        return f"crashed with code 0x{code:X}"
    return f"exited with status {code}"


# Waiting


class Wakeup:
    """A pair of sockets, since Windows waits for nothing else together with sockets."""

    def __init__(self) -> None:
        self._reader, self._writer = socket.socketpair()
        self._writer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lock = threading.Lock()
        self._is_set = False
        for end in (self._reader, self._writer):
            weakref.finalize(self, end.close).atexit = False

    def fileno(self) -> int:
        return self._reader.fileno()

    def set(self) -> None:
        with self._lock:
            if not self._is_set:
                self._writer.send(b"\0")
                self._is_set = True

    def clear(self) -> None:
        with self._lock:
            if self._is_set:
                # The byte may still be on its way, and an event loop makes the socket non-blocking.
                wait([self.fileno()], None)
                self._reader.recv(64)
                self._is_set = False


def wait(readers: Iterable[int], seconds: float | None, writers: Iterable[int] = ()) -> list[int]:
    limit = None if seconds is None else max(0.0, seconds)
    readable, writable, _ = select.select(list(readers), list(writers), [], limit)
    return readable + writable


def has_no_writer(pipe: int) -> bool:
    try:
        _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))
    except OSError as error:
        return isinstance(error, BrokenPipeError)
    return False


# Sockets


def adopt_socket(descriptor: int) -> socket.socket:
    raise OSError("Python on Windows cannot inherit a socket; set LIBREMODULAR_BRIDGE_CONNECT")


def prepare_socket(peer: socket.socket) -> None:
    peer.setblocking(False)


def send(peer: socket.socket, data: bytearray, *, may_wait: bool) -> int:
    return peer.send(data)


# Files and the environment

#: A file cannot be replaced while it is open, and a virus scanner opens each new one for a moment.
_REPLACE_SECONDS = 2.0
_RETRY_SECONDS = 0.02


def config_folder() -> str:
    folder = os.environ.get("APPDATA", "")
    return folder if os.path.isabs(folder) else os.path.expanduser(r"~\AppData\Roaming")


def open_to_read(path: str, *, follows_link: bool = True) -> BinaryIO:
    if not follows_link and os.path.islink(path):
        raise OSError(None, "it is a link", path)
    return open(path, "rb", 0)


def require_readable(path: str) -> None:
    (os.scandir(path) if os.path.isdir(path) else open(path, "rb", 0)).close()


def require_writable(folder: str) -> None:
    # `tempfile` takes a refusal for a name that is in use, and tries two billion others.
    path = os.path.join(folder, f".trial-{os.urandom(8).hex()}")
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))


def sync_file(path: str) -> None:
    with open(path, "r+b") as file:
        os.fsync(file)


def replace_file(source: str, path: str) -> None:
    end = time.monotonic() + _REPLACE_SECONDS
    while time.monotonic() < end:
        with suppress(PermissionError):
            return os.replace(source, path)
        time.sleep(_RETRY_SECONDS)
    os.replace(source, path)


def written_at(path: str) -> float:
    return os.stat(path).st_mtime


def file_identity(path: str) -> Hashable:
    return os.path.normcase(os.path.realpath(path))


def folded_name(name: str) -> str:
    return name.casefold()


def set_variable(name: str, value: str) -> None:
    os.environ[name] = value


# Interrupting the main thread

#: Windows never sends it, and neither does the core: Python only acts as if it had come.
_INTERRUPT = signal.SIGTERM
INTERRUPT_ENDS_SLEEP = False


def catch_interrupts(handler: signals.Handler) -> Callable[[], object] | None:
    # An older Python can act so only for Ctrl+C, whose handler belongs to the application.
    return signals.borrow(_INTERRUPT, handler) if sys.version_info >= (3, 10) else None


def interrupt(thread: int) -> None:
    _thread.interrupt_main(_INTERRUPT)


def claim_interrupts() -> None:
    signals.claim(_INTERRUPT)

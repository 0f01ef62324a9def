"""What Linux and macOS do alike. Each replaces a few of these."""

from __future__ import annotations

import os
import select
import signal
import socket
import weakref
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import BinaryIO, Callable

from . import signals


def describe_exit(code: int) -> str:
    """The rest of a sentence that starts with the process."""
    if code < 0:
        return f"was killed by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with status {code}"


# Waiting


class Wakeup:
    """A descriptor that is readable from `set` until `clear`. Neither blocks, on any thread."""

    def __init__(self) -> None:
        self._reader, self._writer = os.pipe()
        for descriptor in (self._reader, self._writer):
            os.set_blocking(descriptor, False)
            # An event loop may watch it after the bridge stopped, so it closes with the object.
            weakref.finalize(self, os.close, descriptor).atexit = False

    def fileno(self) -> int:
        return self._reader

    def set(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, b"\0")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._reader, 65536)


def wait(readers: Iterable[int], seconds: float | None, writers: Iterable[int] = ()) -> list[int]:
    """The descriptors that are ready or closed, as soon as one is. None waits with no limit.

    They are of sockets and `Wakeup`s, and of pipes to forked processes.
    """
    events = dict.fromkeys(readers, select.POLLIN)
    for descriptor in writers:
        events[descriptor] = events.get(descriptor, 0) | select.POLLOUT
    poll = select.poll()
    for descriptor, wanted in events.items():
        poll.register(descriptor, wanted)
    milliseconds = None if seconds is None else max(0.0, seconds) * 1000
    return [descriptor for descriptor, _ in poll.poll(milliseconds)]


def has_no_writer(pipe: int) -> bool:
    """It takes nothing out of the pipe."""
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return any(events & select.POLLHUP for _, events in poll.poll(0))


# Sockets

_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
#: Linux then holds the bytes for the next frame or 0.2 s, and still delivers them after a crash.
_MORE_FOLLOWS = getattr(socket, "MSG_MORE", 0)


def adopt_socket(descriptor: int) -> socket.socket:
    """The socket that the hub gave this process. Programs that it starts do not inherit it."""
    os.set_inheritable(descriptor, False)
    return socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)


def prepare_socket(peer: socket.socket) -> None:
    """Before the first `send`."""
    peer.setblocking(False)


def send(peer: socket.socket, data: bytearray, *, may_wait: bool) -> int:
    """How many bytes were taken. A peer that has gone is an `OSError`, and never ends the process.

    With `may_wait` the system may hold them for a moment, so as to wake the peer only once.
    """
    return peer.send(data, _NO_SIGNAL | (_MORE_FOLLOWS if may_wait else 0))


# Files and the environment


def config_folder() -> str:
    """Where the user's programs keep their settings."""
    folder = os.environ.get("XDG_CONFIG_HOME", "")
    return folder if os.path.isabs(folder) else os.path.expanduser("~/.config")


def open_to_read(path: str, *, follows_link: bool = True) -> BinaryIO:
    """It does not wait, even if `path` is a pipe."""
    flags = os.O_NONBLOCK | (0 if follows_link else os.O_NOFOLLOW)
    return open(_encoded(path), "rb", 0, opener=lambda name, usual: os.open(name, usual | flags))


def require_readable(path: str) -> None:
    """Raises what opening this file or folder would. `os.access` knows of no confinement."""
    try:
        os.close(os.open(_encoded(path), os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        error.filename = path
        raise


def require_writable(folder: str) -> None:
    """Raises what making a file there would, and leaves none."""
    import tempfile  # Slow to load.

    tempfile.TemporaryFile(dir=folder).close()


def sync_file(path: str) -> None:
    """Returns once the file's content would outlast a loss of power."""
    with open(path, "rb") as file:
        os.fsync(file)


def replace_file(source: str, path: str) -> None:
    """In one step."""
    os.replace(source, path)


def written_at(path: str) -> float:
    """When the file was last written or put in its place, by `time.time`."""
    return os.stat(path).st_ctime


def file_identity(path: str) -> Hashable:
    """Equal for the ways to spell one file's path."""
    return os.path.realpath(_encoded(path))


def folded_name(name: str) -> str:
    """Equal for the names that this system usually takes for one."""
    return name


def set_variable(name: str, value: str) -> None:
    """Set a variable of the environment, even in a Python that was left with ASCII file names."""
    if os.environb.get(name.encode()) != value.encode():
        os.environb[name.encode()] = value.encode()


def _encoded(path: str) -> bytes:
    """An application may have left its Python with ASCII file names."""
    return path.encode("utf-8", "surrogateescape")


# Interrupting the main thread

#: Ignored by default, so one that arrives late harms nothing.
_INTERRUPT = signal.SIGURG
INTERRUPT_ENDS_SLEEP = True


def catch_interrupts(handler: signals.Handler) -> Callable[[], object] | None:
    """Have `interrupt` call `handler` on this thread, with the frame that runs.

    Returns what takes that back, or None if this thread cannot be interrupted so.
    """
    return signals.borrow(_INTERRUPT, handler)


def interrupt(thread: int) -> None:
    """Call the handler of `catch_interrupts` on that thread."""
    signal.pthread_kill(thread, _INTERRUPT)


def claim_interrupts() -> None:
    """Let the core wake a sleeping script in an application that catches every signal.

    The application loses its handler for the one that the core uses.
    """
    signals.claim(_INTERRUPT)

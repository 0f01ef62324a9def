"""One peer's socket. It never blocks, and is used only under the bridge's lock."""

from __future__ import annotations

import socket
import time
from collections.abc import Iterator

from . import frames, system
from .frames import Message
from .handshake import Handshake

#: A hub authenticates in a millisecond; this allows for a machine that swaps.
AUTHENTICATION_SECONDS = 5.0
#: A peer that takes no byte for this long has stopped reading.
STALL_SECONDS = 30.0
#: Above the largest answer, so that only a peer that asks without reading reaches it.
MAX_UNSENT_BYTES = 64 * frames.MIB
_READ_BYTES = 65536
#: Reads in one turn, so that a flood from one peer cannot starve the others.
_READS_PER_TURN = 64
#: Nobody waits for these, so they need not wake the hub.
_INTERIM = ("started", "output")


class Connection:
    def __init__(self, peer: socket.socket, wakeup: system.Wakeup, *, authenticated: bool) -> None:
        system.prepare_socket(peer)
        self.socket = peer
        self.authenticated = authenticated
        self.handshake: Handshake | None = None
        self.closed = False
        self.unsent = bytearray()
        self._wakeup = wakeup
        self._unread = bytearray()
        self._opened_at = self._sent_at = time.monotonic()

    def deadline(self) -> float | None:
        """When to give up on this peer."""
        if not self.authenticated:
            return self._opened_at + AUTHENTICATION_SECONDS
        return self._sent_at + STALL_SECONDS if self.unsent else None

    def receive(self) -> Iterator[tuple[Message, bytes]]:
        """The frames that have arrived. Their end, or a bad one, closes the connection."""
        for _ in range(_READS_PER_TURN):
            try:
                data = self.socket.recv(_READ_BYTES) if not self.closed else b""
                if not data:
                    return self.close()
                self._unread += data
                while not self.closed and (frame := frames.take(self._unread, self._limits())):
                    yield frame
            except BlockingIOError:
                return
            except (OSError, frames.FrameError):
                return self.close()

    def send(self, message: Message, payload: bytes = b"") -> None:
        frame = frames.encode(message, payload)
        if self.closed:
            return
        if not self.unsent:
            self._sent_at = time.monotonic()
        self.unsent += frame
        self.flush(may_wait=message["type"] in _INTERIM)
        if len(self.unsent) > MAX_UNSENT_BYTES:
            self.close()
        elif self.unsent:
            self._wakeup.set()

    def flush(self, *, may_wait: bool = False) -> None:
        try:
            del self.unsent[: system.send(self.socket, self.unsent, may_wait=may_wait)]
            self._sent_at = time.monotonic()
        except BlockingIOError:
            pass
        except OSError:
            self.close()

    def close(self) -> None:
        """Only mark it: the descriptor belongs to the thread that polls it."""
        if not self.closed:
            self.closed = True
            self._wakeup.set()

    def _limits(self) -> frames.Limits:
        return frames.TO_BRIDGE if self.authenticated else frames.BEFORE_AUTHENTICATION

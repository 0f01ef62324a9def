"""All the bridge's input and output: one loop that sleeps until something is due."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterable

from . import system
from .connection import Connection
from .frames import PROTOCOL, FrameError, Message
from .handshake import Endpoint, Handshake, Rejected
from .jobs import Job, Jobs
from .script import shortened

#: Beyond this many unauthenticated connections the oldest goes, so a crowd locks nobody out.
MAX_UNAUTHENTICATED = 32
#: The system limits the length of one wait, and `expires_at` may be far away.
_LONGEST_WAIT_SECONDS = 3600.0
#: After a failed `accept`, as when the application has run out of descriptors.
_ACCEPT_PAUSE_SECONDS = 0.1

_COMMON_KEYS: dict[str, type | tuple[type, ...]] = {
    "target": str,
    "work_dir": str,
    "expires_at": (int, float),
}
_REQUIRED_KEYS = {
    "run": {**_COMMON_KEYS, "max_output_bytes": int},
    "call": {**_COMMON_KEYS, "operation": str},
}


class Server:
    def __init__(self, jobs: Jobs, versions: Message, honours: list[str]) -> None:
        #: The bridge's one lock. Nobody blocks or runs the application's code while holding it.
        self.lock = threading.RLock()
        #: Wakes the loop.
        self.wakeup = system.Wakeup()
        self.jobs = jobs
        self.not_listening = threading.Event()
        #: From the start of the bridge; they go with the first answer that can carry them.
        self.early_warnings: list[str] = []
        self._versions, self._honours = versions, honours
        self._connections: list[Connection] = []
        self._listener: socket.socket | None = None
        self._endpoint: Endpoint | None = None
        self._accept_from = 0.0

    def listen(self, listener: socket.socket, endpoint: Endpoint) -> None:
        listener.setblocking(False)
        self._listener, self._endpoint = listener, endpoint

    def adopt(self, peer: socket.socket) -> None:
        """Serve the hub that launched this program, until it closes the socket."""
        self._connections.append(Connection(peer, self.wakeup, authenticated=True))
        self._send_ready(self._connections[-1])

    def warnings(self, own: list[str]) -> list[str]:
        early, self.early_warnings = self.early_warnings, []
        return [shortened(str(warning)) for warning in early + own]

    def stop(self) -> None:
        with self.lock:
            self.jobs.stopped = True
            self.jobs.review(time.monotonic())
        self.wakeup.set()

    def run(self) -> None:
        """Serve until the bridge has stopped and its last script has been answered."""
        try:
            while not self.jobs.stopped or self.jobs.running:
                self.turn()
        finally:
            self.stop()
            with self.lock:
                for connection in self._connections:
                    connection.close()
                self._close_finished(time.monotonic())

    def turn(self, seconds: float | None = None, also: Iterable[int] = ()) -> list[int]:
        """Wait for one round of events and handle them. Returns the ready descriptors."""
        with self.lock:
            now = time.monotonic()
            times = [*self._close_finished(now), *self.jobs.review(now)]
            readers = [self.wakeup.fileno(), *also]
            if self._listener and now >= self._accept_from:
                readers.append(self._listener.fileno())
            elif self._listener:
                times.append(self._accept_from)
            readers += [each.socket.fileno() for each in self._connections]
            writers = [each.socket.fileno() for each in self._connections if each.unsent]
        waits = [due - now for due in times if due is not None]
        waits += [] if seconds is None else [seconds]
        timeout = min(*waits, _LONGEST_WAIT_SECONDS) if waits else None
        ready = system.wait(readers, timeout, writers)
        with self.lock:
            if self.wakeup.fileno() in ready:
                self.wakeup.clear()
            for connection in self._connections:
                if connection.socket.fileno() in ready:
                    if connection.unsent:
                        connection.flush()
                    self.drain(connection)
            if self._listener and self._listener.fileno() in ready:
                self._accept(self._listener)
        return ready

    def drain(self, connection: Connection) -> None:
        """Handle all that a peer has sent. Under the lock, from any thread."""
        for message, payload in connection.receive():
            try:
                if connection.authenticated:
                    self._handle(connection, message, payload)
                else:
                    self._authenticate(connection, message)
            except Rejected as reason:
                connection.send({"type": "rejected", "message": str(reason)})
                connection.close()
            except (FrameError, ValueError, OverflowError):
                connection.close()

    def _close_finished(self, now: float) -> list[float | None]:
        # The port first: a peer that sees its connection end may take the port at once.
        if self.jobs.stopped:
            if self._listener:
                self._listener.close()
                self._listener = None
            self.not_listening.set()
        for connection in list(self._connections):
            deadline = connection.deadline()
            if connection.closed or (deadline is not None and deadline <= now):
                connection.close()
                connection.socket.close()
                self._connections.remove(connection)
                if self._endpoint is None:
                    self.stop()
        return [connection.deadline() for connection in self._connections]

    def _accept(self, listener: socket.socket) -> None:
        try:
            peer, _ = listener.accept()
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            self._accept_from = time.monotonic() + _ACCEPT_PAUSE_SECONDS
            return
        unauthenticated = [each for each in self._connections if not each.authenticated]
        if len(unauthenticated) >= MAX_UNAUTHENTICATED:
            # One that has said hello is more likely the hub than one that says nothing.
            min(unauthenticated, key=lambda each: each.handshake is not None).close()
        self._connections.append(Connection(peer, self.wakeup, authenticated=False))

    def _authenticate(self, connection: Connection, message: Message) -> None:
        if connection.handshake:
            connection.handshake.verify(message)
            connection.authenticated = True
            self._send_ready(connection)
        elif self._endpoint:
            connection.handshake = Handshake(self._endpoint, message)
            connection.send(connection.handshake.challenge())

    def _send_ready(self, connection: Connection) -> None:
        connection.send({"type": "ready", "protocol": PROTOCOL, **self._versions})

    def _handle(self, connection: Connection, message: Message, payload: bytes) -> None:
        kind, job = message["type"], Job(connection, message, payload)
        earlier = self.jobs.of(connection)
        if kind == "interrupt":
            if earlier and earlier.message.get("id") == message.get("id"):
                earlier.interrupted = True
                self.wakeup.set()
        elif connection.handshake and not connection.handshake.is_current():
            connection.close()
        elif kind == "greet":
            extra = {"warnings": self.warnings([])} if message.get("warnings") else {}
            said = {"honours": self._honours, "last_script": self.jobs.last_script, **extra}
            job.answer("greeting", **self._versions, **said)
        elif kind == "stop":
            job.answer("stopping")
            self.stop()
        elif kind not in _REQUIRED_KEYS or not _is_complete(job):
            job.decline(
                "unavailable",
                "the bridge does not understand the request; "
                "load the bridge file that came with the hub",
            )
        elif earlier:
            job.decline("busy", "this connection already has a request")
        else:
            self.jobs.waiting.append(job)


def _is_complete(job: Job) -> bool:
    required = _REQUIRED_KEYS[job.message["type"]]
    typed = all(isinstance(job.message.get(key), kind) for key, kind in required.items())
    return typed and abs(job.seconds_left()) < float("inf")

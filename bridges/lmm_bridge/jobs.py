"""The requests that wait for the main thread, and the one that has it.

Everything here is used only under the bridge's lock.
"""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Callable, Optional

from . import system
from .connection import Connection
from .frames import Message

#: A main thread that is free takes a request at once; after this long, something holds it.
UNRESPONSIVE_SECONDS = 5.0
#: Lets an abandoned script be stopped before others are told that it still runs.
ABANDONED_GRACE_SECONDS = 0.25

#: Does what is due at the given monotonic time, and says when to be called again.
Timer = Callable[[float], Optional[float]]


@dataclass(eq=False)
class Job:
    connection: Connection
    message: Message
    payload: bytes
    queued_at: float = field(default_factory=time.monotonic)
    interrupted: bool = False
    abandoned_at: float | None = None
    timers: list[Timer] = field(default_factory=list)

    def answer(self, kind: str, payload: bytes = b"", /, **keys: object) -> None:
        self.connection.send({"type": kind, "id": self.message.get("id"), **keys}, payload)

    def decline(self, why: str, message: str) -> None:
        self.answer("declined", why=why, message=message)

    def seconds_left(self) -> float:
        return float(self.message["expires_at"]) / 1000 - time.time()

    def given_up(self) -> bool:
        return self.interrupted or self.connection.closed


class Jobs:
    def __init__(self, title: str) -> None:
        self.waiting: list[Job] = []
        self.running: Job | None = None
        self.stopped = False
        self.last_script: Message | None = None
        #: Wakes the main thread.
        self.wakeup = system.Wakeup()
        self._is_wakeup_set = False
        self._title = title
        self._free_since = 0.0

    def of(self, connection: Connection) -> Job | None:
        everything = [*self.waiting, self.running]
        return next((job for job in everything if job and job.connection is connection), None)

    def take(self) -> Job | None:
        self.review(time.monotonic())
        if self.waiting:
            self.running = self.waiting.pop(0)
            self._update_wakeup()
        return self.running

    def finish(self) -> None:
        self.running = None
        self._free_since = time.monotonic()
        self._update_wakeup()

    def review(self, now: float) -> list[float | None]:
        """Decline what can no longer start, and say when to look again."""
        running = self.running
        times = [timer(now) for timer in running.timers] if running else []
        if running and running.connection.closed and running.abandoned_at is None:
            running.abandoned_at = now
        for job in list(self.waiting):
            until, why, message = min(self._reasons_to_decline(job, now))
            if until <= now:
                self.waiting.remove(job)
                job.decline(why, message)
            else:
                times.append(until)
        self._update_wakeup()
        return times

    def _reasons_to_decline(self, job: Job, now: float) -> list[tuple[float, str, str]]:
        """Each with the time from which it holds."""
        if self.stopped:
            return [(now, "unavailable", "the bridge has stopped; start it again")]
        expiry = now if job.given_up() else now + job.seconds_left()
        reasons = [(expiry, "expired", f"{self._title} was not free in time")]
        if self.running is None:
            since = max(job.queued_at, self._free_since)
            message = (
                f"{self._title}'s main thread takes no requests: close any open dialog, "
                "or wait for its current operation to end"
            )
            reasons.append((since + UNRESPONSIVE_SECONDS, "busy", message))
        elif self.running.abandoned_at is not None and self.running.message["type"] == "run":
            message = f"an earlier script still runs in {self._title} and could not be stopped"
            reasons.append((self.running.abandoned_at + ABANDONED_GRACE_SECONDS, "busy", message))
        return reasons

    def _update_wakeup(self) -> None:
        # Clear while a job runs, or a script that spins the event loop would spin on it.
        wanted = self.running is None and (self.stopped or bool(self.waiting))
        if wanted != self._is_wakeup_set:
            self._is_wakeup_set = wanted
            (self.wakeup.set if wanted else self.wakeup.clear)()

"""Stopping a script that runs inside the application, and nothing but the script."""

from __future__ import annotations

import sys
import threading
from contextlib import nullcontext
from types import FrameType
from typing import Any, Callable, TypeVar

from . import sleeping, system
from .jobs import Job
from .stack import is_bridge, is_script, outwards

Result = TypeVar("Result")

#: What a script's `finally` blocks get before the interruption comes again.
CLEANUP_SECONDS = 0.5
REPEAT_SECONDS = 0.1


class Interrupted(BaseException):
    """The script's time ran out, or its caller cancelled it."""


class _InterruptedAgain(Interrupted):
    """Raises again at the script's next line, which gets it out of an `except:` in a loop."""

    def __init__(self) -> None:
        _raise_at_next_line()


def _raise_at_next_line() -> None:
    script_frames = [frame for frame in outwards(sys._getframe()) if is_script(frame)]
    for frame in script_frames:
        frame.f_trace = _raise_on_line
    if script_frames:
        sys.settrace(lambda frame, event, argument: None)


def _raise_on_line(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line":
        raise Interrupted
    return _raise_on_line


class Interrupter:
    def __init__(self, job: Job, lock: threading.RLock) -> None:
        #: Whether the script was interrupted, even if it caught the exception and went on to its end.
        self.was_interrupted = False
        self._job = job
        self._lock = lock
        self._thread = threading.get_ident()
        self._armed = False
        self._by_signal = False
        self._next_at = 0.0
        job.timers.append(self._interrupt_when_due)

    def run(self, work: Callable[[], Result]) -> Result | None:
        """What `work` returns, or None if the interruption got out of it."""
        trace = sys.gettrace()
        stop_catching = system.catch_interrupts(self._on_signal)
        self._by_signal = stop_catching is not None
        ends_sleep = self._by_signal and system.INTERRUPT_ENDS_SLEEP
        try:
            with nullcontext() if ends_sleep else sleeping.in_slices():
                try:
                    self._armed = True
                    return work()
                finally:
                    self._armed = False
                    with self._lock:
                        _deliver_pending_exception()
        except Interrupted:
            return None
        finally:
            self._armed = False
            if stop_catching:
                stop_catching()
            if self.was_interrupted:
                sys.settrace(trace)

    def _interrupt_when_due(self, now: float) -> float | None:
        """On the I/O thread, under the lock: the script is in none of the bridge's own sections."""
        if not self._job.given_up():
            return None
        if now >= self._next_at:
            self._next_at = now + REPEAT_SECONDS
            frames = outwards(sys._current_frames().get(self._thread))
            if self._armed and any(map(is_script, frames)):
                if not self.was_interrupted:
                    self._next_at = now + CLEANUP_SECONDS
                self._interrupt()
        return self._next_at

    def _interrupt(self) -> None:
        if self._by_signal:
            system.interrupt(self._thread)
            return
        import ctypes  # Slow to load, and most bridges never come here.

        exception = ctypes.py_object(_InterruptedAgain if self.was_interrupted else Interrupted)
        self.was_interrupted = True
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), exception)

    def _on_signal(self, frame: FrameType | None) -> None:
        frames = (each for each in outwards(frame) if not sleeping.is_sleep(each))
        owners = [each for each in frames if is_script(each) or is_bridge(each)]
        if not (self._armed and self._job.given_up() and any(map(is_script, owners))):
            return
        again, self.was_interrupted = self.was_interrupted, True
        if is_script(owners[0]):
            raise _InterruptedAgain if again else Interrupted
        _raise_at_next_line()


def _deliver_pending_exception() -> None:
    """Python delivers a pending exception on entering a function."""

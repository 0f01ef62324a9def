"""Slow work beside the main thread, as generators for `Documents.save`."""

from __future__ import annotations

import os
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import Callable, TypeVar

from . import system
from .script import summary
from .system import forks

Result = TypeVar("Result")

#: What a generator waits for before it yields. Small documents are done by then.
YIELD_AFTER_SECONDS = 0.02
#: A copy that has hardly run for this long waits for a thread that it does not have.
STALL_SECONDS = 3.0
_PROGRESS_SECONDS = 0.01
_DONE = b"\0"


def in_thread(work: Callable[[], Result]) -> Generator[None, None, Result]:
    """`work` must let go of Python's lock, as reading and writing files does."""
    results: list[Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="lmm-background", daemon=True)
    thread.start()
    while True:
        thread.join(YIELD_AFTER_SECONDS)
        if not thread.is_alive():
            break
        yield
    if errors:
        raise errors[0]
    return results[0]


def in_fork(
    work: Callable[[], object], around_fork: AbstractContextManager[object] | None = None
) -> Iterator[None]:
    """Do `work` in a `Frozen` copy of this process."""
    with closing(Frozen(lambda _: work(), around_fork)) as copy:
        yield from copy.ask("")


class Frozen:
    """A forked copy of this process, which can later tell or save how things stood.

    It shares its memory until either side writes to it, and has only the thread that made it.
    `around_fork` is left in both processes, so it can also adjust the copy.
    """

    def __init__(
        self,
        serve: Callable[[str], object],
        around_fork: AbstractContextManager[object] | None = None,
    ) -> None:
        if not system.CAN_FORK:
            raise ChildProcessError("this system cannot fork")
        orders, self._orders = os.pipe()
        self._answers, answers = os.pipe()
        self._pid = -1
        try:
            with warnings.catch_warnings(), around_fork or nullcontext():
                # Python warns of the other threads, whose absence `ask` detects.
                warnings.simplefilter("ignore", DeprecationWarning)
                self._pid = forks.fork()
            if self._pid == 0:
                os.close(self._orders)
                _serve(serve, orders, answers)
        finally:
            if self._pid == 0:
                os._exit(0)
            ours = (self._orders, self._answers) if self._pid < 0 else ()
            for descriptor in (orders, answers, *ours):
                os.close(descriptor)

    def ask(self, order: str) -> Iterator[None]:
        """Have the copy call `serve(order)`, where `order` is one line.

        The iterator ends when that is done. It raises `ChildProcessError` if the copy raises,
        dies or stalls.
        """
        with suppress(BrokenPipeError):
            os.write(self._orders, order.encode() + b"\n")
        return self._await_answer()

    def _await_answer(self) -> Iterator[None]:
        used, since = 0.0, time.monotonic()
        while not system.wait([self._answers], YIELD_AFTER_SECONDS):
            if (now := forks.processor_seconds(self._pid)) > used + _PROGRESS_SECONDS:
                used, since = now, time.monotonic()
            elif time.monotonic() - since > STALL_SECONDS:
                # Or a late answer would be taken for that to the next order.
                forks.kill(self._pid)
                raise ChildProcessError("a forked copy of the application stalled")
            yield
        answer = os.read(self._answers, forks.PIPE_MESSAGE_BYTES)
        if answer != _DONE:
            problem = answer.decode(errors="replace")
            raise ChildProcessError(problem or "a forked copy of the application ended")

    def wait_for(self, order: str) -> None:
        for _ in self.ask(order):
            pass

    def close(self) -> None:
        if self._pid:
            pid, self._pid = self._pid, 0
            os.close(self._orders)
            os.close(self._answers)
            forks.kill(pid)
            # Giving back a large process's memory takes longer than a small script.
            threading.Thread(
                target=forks.wait_for_exit, args=(pid,), name="lmm-reap", daemon=True
            ).start()


def _serve(serve: Callable[[str], object], orders: int, answers: int) -> None:
    # The application's own handlers would write recovery files and open dialogs.
    forks.drop_crash_handlers()
    with open(orders, encoding="utf-8") as lines:
        for order in lines:
            try:
                serve(order.rstrip("\n"))
                answer = _DONE
            except Exception as error:
                answer = summary(error).encode(errors="replace")[: forks.PIPE_MESSAGE_BYTES]
            os.write(answers, answer)

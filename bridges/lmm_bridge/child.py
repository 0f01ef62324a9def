"""A script's own process, from its start to its exit."""

from __future__ import annotations

import atexit
import gc
import io
import marshal
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Callable, NoReturn

from . import system
from .adapter import Request
from .choice import Choice
from .context import Context
from .frames import to_json
from .script import COMPILE_ERRORS, Outcome, compile_script, describe, evaluate, summary
from .system import forks

#: In a forked one.
_REPORT_DESCRIPTOR = 3
_ORDER_DESCRIPTOR = 4
_BUFFER_BYTES = 65536


class _FlushingWriter(io.BufferedWriter):
    """Unbuffered while the output can still be kept, so that a kill loses none; then cheap."""

    def __init__(self, descriptor: int, limit: int) -> None:
        super().__init__(io.FileIO(descriptor, "w", closefd=False), _BUFFER_BYTES)
        self._room = limit

    def write(self, data: Any) -> int:
        written = super().write(data)
        if self._room >= 0:
            self._room -= written
            self.flush()
        return written


def order(payload: bytes, limit: int, request: Request) -> bytes:
    """What the parent sends."""
    fields = (request.target, request.work_dir, dict(request.arguments))
    return marshal.dumps((payload, limit, fields, vars(request.choice)))


def after_fork(pipes: Sequence[int], isolation: forks.Isolation, context: Context) -> NoReturn:
    """`pipes` become descriptors 1 to 4."""

    def await_order() -> bytes:
        isolation.enter(pipes)
        _forget_parent()
        if not system.wait([_ORDER_DESCRIPTOR], 0):
            context.adapter.rehearse()
            evaluate(compile_script(b"result = [0]"), {}, _BUFFER_BYTES, context.advise)
            gc.collect()
        with open(_ORDER_DESCRIPTOR, "rb") as sent:
            return sent.read()

    main(await_order, _REPORT_DESCRIPTOR, context)


def main(await_order: Callable[[], bytes], report_descriptor: int, context: Context) -> NoReturn:
    """Never returns into the bridge's code."""
    try:
        # Only the parent can have written it.
        payload, limit, request, choice = marshal.loads(await_order())
        streams = _open_streams(limit)
        names = context.names(replace(Request(*request), choice=Choice.of(choice)))
        own_id = os.getpid()
        try:
            outcome = evaluate(compile_script(payload), names, limit, context.advise)
        except COMPILE_ERRORS as error:
            outcome = Outcome("error", error=describe(error))
        if outcome.status == "ok":
            _finish_like_a_program(names)
        for stream in (sys.stdout, sys.stderr, *streams):
            with suppress(Exception):
                stream.flush()
        # A process that the script forked ends up here too.
        if os.getpid() == own_id:
            with open(report_descriptor, "wb") as report:
                report.write(to_json(vars(outcome)))
        os._exit(0)
    except BaseException as error:
        os.write(2, summary(error).encode("utf-8", "replace") + b"\n")
    finally:
        os._exit(1)


def _forget_parent() -> None:
    atexit._clear()
    # `random` reseeds itself after a fork.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(int.from_bytes(os.urandom(4), "little"))


def _open_streams(limit: int) -> Sequence[io.TextIOWrapper]:
    streams = [
        io.TextIOWrapper(
            _FlushingWriter(each, limit), "utf-8", "backslashreplace", "\n", write_through=True
        )
        for each in (1, 2)
    ]
    sys.stdout, sys.stderr = streams
    return streams


def _finish_like_a_program(names: dict[str, Any]) -> None:
    """Wait for threads, run exit handlers and close files, without the rest of a shutdown."""
    if threading.active_count() > 1:
        # Unlike joining each thread, this first tells idle pools to end theirs.
        threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    names.clear()
    gc.collect()

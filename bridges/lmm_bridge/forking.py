"""The warm parent's side of running each script in a child of its own."""

from __future__ import annotations

import gc
import json
import marshal
import os
from contextlib import ExitStack, closing, suppress
from typing import Any, Callable

from . import child, system
from .adapter import Request
from .context import Context
from .frames import TO_HUB
from .jobs import Job
from .output import Output
from .result_line import ResultLine
from .script import Outcome, failure, shortened
from .server import Server

_READ_BYTES = 65536
_MAX_NOTES = 4

Sinks = dict[int, Callable[[bytes], None]]


class Child:
    """A forked process that waits for its script."""

    def __init__(self, isolation: system.Isolation, context: Context) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            #: Its standard output, standard error and report.
            self.readers, ends = [], []
            for _ in range(3):
                reader, writer = os.pipe()
                ours.callback(os.close, reader)
                theirs.callback(os.close, writer)
                self.readers.append(reader)
                ends.append(writer)
            reader, writer = os.pipe()
            theirs.callback(os.close, reader)
            self._order = ours.enter_context(open(writer, "wb"))
            self.pid = system.fork()
            if self.pid == 0:
                child.main([*ends, reader], isolation, context)
            self.close = ours.pop_all().close

    def send(self, payload: bytes, limit: int, request: Request) -> None:
        fields = (request.target, request.work_dir, dict(request.arguments))
        # If it has died, its status will say so.
        with suppress(BrokenPipeError), self._order:
            self._order.write(marshal.dumps((payload, limit, fields, vars(request.choice))))


class Forker:
    def __init__(self, server: Server, context: Context) -> None:
        self._server = server
        self._context = context
        self._spare: Child | None = None
        self._terminated = False
        self._isolation = system.Isolation(server.wakeup, self._on_terminate)
        # Keeps the children's collector from touching, and so copying, the parent's pages.
        gc.collect()
        gc.freeze()

    def wait(self, seconds: float | None) -> None:
        """Wait for a request, and use the time to fork its child."""
        with suppress(OSError):  # `run` tries again, and can tell the hub.
            self._spare = self._spare or Child(self._isolation, self._context)
        self._turn(seconds, {})

    def run(self, job: Job, request: Request, output: Output) -> Outcome:
        report = bytearray()
        stdout = ResultLine(lambda data: output.write("stdout", data), output.limit)
        takers: list[Callable[[bytes], None]] = [
            stdout.write,
            lambda data: output.write("stderr", data),
            lambda data: report.extend(data[: TO_HUB.json - len(report)]),
        ]
        with closing(self._take_child()) as runner:
            sinks = dict(zip(runner.readers, takers))
            try:
                runner.send(job.payload, output.limit, request)
                code = self._follow(runner.pid, job, sinks)
            finally:
                self._isolation.kill_descendants()
            # With every writer gone, each pipe ends.
            while sinks:
                _read(next(iter(sinks)), sinks)
        outcome = Outcome("stopped") if code is None else _outcome(code, report, output.limit)
        stdout.finish(outcome)
        return outcome

    def _take_child(self) -> Child:
        spare, self._spare = self._spare, None
        if spare and system.exit_code(spare.pid) is not None:
            spare.close()
            spare = None
        return spare or Child(self._isolation, self._context)

    def _turn(self, seconds: float | None, sinks: Sinks) -> None:
        for descriptor in self._server.turn(seconds, sinks):
            if descriptor in sinks:
                _read(descriptor, sinks)
        if self._terminated:
            self._server.stop()

    def _follow(self, pid: int, job: Job, sinks: Sinks) -> int | None:
        """The child's exit code, or None if it is to be killed."""
        while not (job.given_up() or self._server.jobs.stopped):
            self._turn(None, sinks)
            if (code := system.exit_code(pid)) is not None:
                return code
        return None

    def _on_terminate(self) -> None:
        self._terminated = True
        self._server.wakeup.set()


def _read(descriptor: int, sinks: Sinks) -> None:
    if data := os.read(descriptor, _READ_BYTES):
        sinks[descriptor](data)
    else:
        del sinks[descriptor]


def _outcome(code: int, report: bytearray, limit: int) -> Outcome:
    if code == 0:
        with suppress(ValueError, TypeError, LookupError, RecursionError):
            return _rebuilt(json.loads(report), limit)
    how = system.describe_exit(code)
    return failure("ProcessEnded", f"the script's Python {how} before the script had finished")


def _rebuilt(report: Any, limit: int) -> Outcome:
    """The script could have written the report, so each part is checked and copied."""
    outcome = Outcome(truncated=report["truncated"] is True)
    outcome.notes = [_text(note) for note in report["notes"][:_MAX_NOTES]]
    if report["error"] is None:
        outcome.set_result(report["result"], limit)
    else:
        outcome.status = "error"
        outcome.error = {
            key: _text(report["error"][key]) for key in ("type", "message", "traceback")
        }
        outcome.hint = None if report["hint"] is None else _text(report["hint"])
    return outcome


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return shortened(value)

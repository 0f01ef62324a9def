"""The warm parent's side of running each script in a child of its own."""

from __future__ import annotations

import gc
import json
import os
import signal
from contextlib import ExitStack, suppress
from typing import Any, Callable

from . import child, kernel
from .frames import TO_HUB
from .jobs import Job
from .output import Output
from .result_line import ResultLine
from .script import Advisor, Verdict, failure, shortened
from .server import Server

_READ_BYTES = 65536
_MAX_NOTES = 4

Sinks = dict[int, Callable[[bytes], None]]


class Forker:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._terminated = False
        self._ruleset = kernel.nested_ruleset()
        kernel.adopt_orphans()
        signal.set_wakeup_fd(server.bell.writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        # Confined, `kill` waits for the supervisor, and a dying child would interrupt it.
        signal.siginterrupt(signal.SIGCHLD, False)
        signal.signal(signal.SIGTERM, self._on_terminate)
        # Keeps the children's collector from touching, and so copying, the parent's pages.
        gc.collect()
        gc.freeze()

    def wait(self, seconds: float | None, also: Sinks | None = None) -> list[int]:
        ready = self._server.turn(seconds, also or ())
        if self._terminated:
            self._server.stop()
        return ready

    def run(self, job: Job, names: dict[str, Any], output: Output, advise: Advisor) -> Verdict:
        report = bytearray()
        stdout = ResultLine(lambda data: output.write("stdout", data), output.limit)
        takers: list[Callable[[bytes], None]] = [
            stdout.write,
            lambda data: output.write("stderr", data),
            lambda data: report.extend(data[: TO_HUB.json - len(report)]),
        ]
        with ExitStack() as readers:
            sinks: Sinks = {}
            with ExitStack() as writers:
                pipes = []
                for taker in takers:
                    reader, writer = os.pipe()
                    readers.callback(os.close, reader)
                    writers.callback(os.close, writer)
                    sinks[reader] = taker
                    pipes.append(writer)
                pid = os.fork()
                if pid == 0:
                    child.live(pipes, self._ruleset, job.payload, names, output.limit, advise)
            try:
                status = self._follow(pid, job, sinks)
            finally:
                kernel.kill_descendants()
            # With every writer gone, each pipe ends.
            while sinks:
                _read(next(iter(sinks)), sinks)
        verdict = Verdict("stopped") if status is None else _verdict(status, report, output.limit)
        stdout.finish(verdict)
        return verdict

    def _follow(self, pid: int, job: Job, sinks: Sinks) -> int | None:
        """The child's wait status, or None if it is to be killed."""
        while not (job.given_up() or self._server.jobs.stopped):
            for descriptor in self.wait(None, sinks):
                if descriptor in sinks:
                    _read(descriptor, sinks)
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return status
        return None

    def _on_terminate(self, number: int, frame: object) -> None:
        self._terminated = True
        self._server.bell.ring()


def _read(descriptor: int, sinks: Sinks) -> None:
    if data := os.read(descriptor, _READ_BYTES):
        sinks[descriptor](data)
    else:
        del sinks[descriptor]


def _verdict(status: int, report: bytearray, limit: int) -> Verdict:
    code = os.waitstatus_to_exitcode(status)
    if code == 0:
        with suppress(ValueError, TypeError, LookupError, RecursionError):
            return _rebuilt(json.loads(report), limit)
    how = f"exited with status {code}"
    if code < 0:
        how = f"was killed by signal {-code} ({signal.strsignal(-code)})"
    return failure("ProcessEnded", f"the script's Python {how} before the script had finished")


def _rebuilt(report: Any, limit: int) -> Verdict:
    """The script could have written the report, so each part is checked and copied."""
    verdict = Verdict(truncated=report["truncated"] is True)
    verdict.notes = [_text(note) for note in report["notes"][:_MAX_NOTES]]
    if report["error"] is None:
        verdict.set_result(report["result"], limit)
    else:
        verdict.status = "error"
        verdict.error = {
            key: _text(report["error"][key]) for key in ("type", "message", "traceback")
        }
        verdict.hint = None if report["hint"] is None else _text(report["hint"])
    return verdict


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return shortened(value)

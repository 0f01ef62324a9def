"""The warm parent's side of running each script in a child of its own."""

from __future__ import annotations

import gc
import os
from contextlib import ExitStack, closing, suppress

from . import child
from .adapter import Request
from .child_report import READ_BYTES, Report, Sink
from .context import Context
from .jobs import Job
from .output import Output
from .script import Outcome
from .server import Server
from .system import forks

Sinks = dict[int, Sink]


class Child:
    """A forked process that waits for its script."""

    def __init__(self, isolation: forks.Isolation, context: Context) -> None:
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
            self.pid = forks.fork()
            if self.pid == 0:
                child.after_fork([*ends, reader], isolation, context)
            self.close = ours.pop_all().close

    def send(self, payload: bytes, limit: int, request: Request) -> None:
        # If it has died, its status will say so.
        with suppress(BrokenPipeError), self._order:
            self._order.write(child.order(payload, limit, request))


class Forker:
    def __init__(self, server: Server, context: Context) -> None:
        self._server = server
        self._context = context
        self._spare: Child | None = None
        self._terminated = False
        self._isolation = forks.Isolation(server.wakeup, self._on_terminate)
        # Keeps the children's collector from touching, and so copying, the parent's pages.
        gc.collect()
        gc.freeze()

    def wait(self, seconds: float | None) -> None:
        """Wait for a request, and use the time to fork its child."""
        with suppress(OSError):  # `run` tries again, and can tell the hub.
            self._spare = self._spare or Child(self._isolation, self._context)
        self._turn(seconds, {})

    def run(self, job: Job, request: Request, output: Output) -> Outcome:
        report = Report(output)
        with closing(self._take_child()) as runner:
            sinks = dict(zip(runner.readers, report.sinks))
            try:
                runner.send(job.payload, output.limit, request)
                code = self._follow(runner.pid, job, sinks)
            finally:
                self._isolation.kill_descendants()
            # With every writer gone, each pipe ends.
            while sinks:
                _read(next(iter(sinks)), sinks)
        return report.outcome(code)

    def _take_child(self) -> Child:
        spare, self._spare = self._spare, None
        if spare and forks.exit_code(spare.pid) is not None:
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
            if (code := forks.exit_code(pid)) is not None:
                return code
        return None

    def _on_terminate(self) -> None:
        self._terminated = True
        self._server.wakeup.set()


def _read(descriptor: int, sinks: Sinks) -> None:
    if data := os.read(descriptor, READ_BYTES):
        sinks[descriptor](data)
    else:
        del sinks[descriptor]

"""Running each script in a process of its own, where there is no fork.

That process runs the bridge file again. It loads the adapter while no script is waiting for it.
"""

from __future__ import annotations

import gc
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from typing import IO, Callable, NoReturn, cast

from . import child, environment, home, system
from .adapter import Adapter, Request
from .child_report import READ_BYTES, Report, Sink
from .context import Context
from .jobs import Job
from .output import Output
from .script import Outcome
from .server import Server
from .system import families

#: Pipes end with the family. Only a process that has left it can keep one open for this long.
DRAIN_SECONDS = 5.0


class Child:
    """A process that waits for its script."""

    def __init__(self, command: list[str], variables: dict[str, str]) -> None:
        reader, writer = os.pipe()
        try:
            self._family = families.Family(command, variables, writer)
        except BaseException:
            os.close(reader)
            raise
        finally:
            os.close(writer)
        self.process = head = self._family.head
        self._order = cast("IO[bytes]", head.stdin)
        self._pipes = cast("list[IO[bytes]]", [head.stdout, head.stderr, open(reader, "rb")])
        self._copiers: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._is_heard = True

    def send(self, order: bytes, sinks: list[Sink]) -> None:
        # Windows cannot wait for several pipes at once.
        while self._pipes:
            pair = (self._pipes.pop(), sinks.pop())
            self._copiers.append(threading.Thread(target=self._copy, args=pair, daemon=True))
            self._copiers[-1].start()
        # If it has died, its status will say so.
        with suppress(OSError), self._order:
            self._order.write(order)

    def close(self) -> None:
        self._family.close()
        for pipe in (self._order, *self._pipes):
            pipe.close()
        end = time.monotonic() + DRAIN_SECONDS
        for copier in self._copiers:
            copier.join(max(0.0, end - time.monotonic()))
        with self._lock:
            self._is_heard = False

    def _copy(self, pipe: IO[bytes], sink: Sink) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), READ_BYTES):
                with self._lock:
                    if not self._is_heard:
                        return
                    sink(data)


class Spawner:
    def __init__(self, server: Server) -> None:
        self._server = server
        options = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        self._command = [sys.executable, *options, *sys.argv]
        self._variables = {**os.environ, environment.ONE_SCRIPT: "1"}
        self._spare: Child | None = None

    def wait(self, seconds: float | None) -> None:
        """Wait for a request, and use the time to start its child."""
        with suppress(OSError):  # `run` tries again, and can tell the hub.
            self._spare = self._spare or Child(self._command, self._variables)
        system.wait([self._server.jobs.wakeup.fileno()], seconds)

    def run(self, job: Job, request: Request, output: Output) -> Outcome:
        report, was_killed = Report(output), False

        def kill_when_due(now: float) -> None:
            nonlocal was_killed
            if not was_killed and (job.given_up() or self._server.jobs.stopped):
                was_killed = True
                runner.process.kill()

        with closing(self._take_child()) as runner:
            with self._server.lock:
                job.timers.append(kill_when_due)
                kill_when_due(time.monotonic())
            runner.send(child.order(job.payload, output.limit, request), list(report.sinks))
            code = runner.process.wait()
            with self._server.lock:
                job.timers.remove(kill_when_due)
        return report.outcome(None if was_killed else code)

    def _take_child(self) -> Child:
        spare, self._spare = self._spare, None
        if spare and spare.process.poll() is not None:
            spare.close()
            spare = None
        return spare or Child(self._command, self._variables)


def run_one_script(create: Callable[[], Adapter]) -> NoReturn:
    """In the child. Its order uses up its standard input."""
    report = families.join()
    adapter = create()
    home.use_in_scripts()
    context = Context(adapter, str(adapter.app_version()))
    # Spares the collection at the script's end a walk through all that is loaded.
    gc.freeze()
    child.main(sys.stdin.buffer.read, report, context)

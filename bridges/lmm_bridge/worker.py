"""The main thread's side: taking requests from the queue and answering them."""

from __future__ import annotations

import time
from typing import Callable

from .adapter import Request, Rollback, Step, Unavailable
from .context import Context
from .frames import FrameError
from .interruption import Interrupter
from .jobs import Job
from .open_files import OpenFiles
from .output import Output
from .script import (
    COMPILE_ERRORS,
    Verdict,
    compile_script,
    describe,
    evaluate,
    shortened,
    summary,
)
from .server import Server
from .streams import redirected
from .values import lenient

#: What the user reads in the application's history.
STEP_LABEL = "LibreModular script"

Runner = Callable[[Job, Request, Output], Verdict]


class Worker:
    def __init__(self, server: Server, context: Context, fork: Runner | None) -> None:
        #: From the start of the bridge; they go with the first answer that can carry them.
        self.early_warnings: list[str] = []
        self.open_files = OpenFiles(context.adapter)
        self._server = server
        self._context = context
        self._adapter = context.adapter
        self._fork = fork

    def serve_one(self) -> bool:
        server, jobs = self._server, self._server.jobs
        with server.lock:
            # A script that spins the event loop comes back here.
            if jobs.running or not jobs.waiting:
                return False
            # The I/O thread may have been starved while a hub gave up.
            for waiting in list(jobs.waiting):
                server.drain(waiting.connection)
            job = jobs.take()
        if job is None:
            return False
        message = job.message
        arguments = message.get("options" if message["type"] == "run" else "arguments")
        request = Request(message["target"], message["work_dir"], arguments or {})
        try:
            (self._run if message["type"] == "run" else self._call)(job, request)
        except Unavailable as reason:
            self._finish(job, "declined", why="unavailable", message=shortened(str(reason)))
        except BaseException as error:
            # Nothing may reach the event loop, which would drop its timer or abort.
            if message["type"] == "run":
                text = f"{self._adapter.title} could not prepare for the script: {summary(error)}"
                self._finish(job, "declined", why="unavailable", message=text)
            else:
                self._finish(job, "failed", message=summary(error))
        return True

    def _finish(self, job: Job, kind: str, payload: bytes = b"", /, **keys: object) -> None:
        """Answer and free the queue in one step, since the next request may follow at once."""
        with self._server.lock:
            try:
                job.answer(kind, payload, **keys)
            except FrameError as error:
                job.answer("failed", message=str(error))
            finally:
                jobs = self._server.jobs
                jobs.finish()
                if jobs.waiting or jobs.stopped:
                    self._server.bell.ring()

    def _warnings(self, request: Request) -> list[str]:
        early, self.early_warnings = self.early_warnings, []
        return [shortened(str(warning)) for warning in early + request.warnings]

    def _call(self, job: Job, request: Request) -> None:
        name = job.message["operation"]
        operation = self._adapter.operations().get(name)
        if operation is None:
            raise Unavailable(
                f"this bridge has no operation {name}; load the bridge file that came with the hub"
            )
        if name == "state":
            self.open_files.warn(request)
        reply = operation(request)
        body, png = lenient(reply.body), bytes(reply.png or b"")
        self._finish(job, "reply", png, body=body, warnings=self._warnings(request))

    def _run(self, job: Job, request: Request) -> None:
        output = Output(self._server, job)
        prepared = self._fork or self._prepare_in_process(job, request)
        if isinstance(prepared, Verdict):
            self._announce(job)
            return self._conclude(job, request, output, prepared, "complete")
        step = self._adapter.begin(request, STEP_LABEL if job.message.get("undo", True) else None)
        self._announce(job)
        try:
            with self.open_files.protected(request):
                verdict = prepared(job, request, output)
            if verdict.status == "ok":
                step.commit()
        except BaseException as error:
            verdict = Verdict("error", error=describe(error))
        rollback = None if verdict.status == "ok" else _roll_back(step, request)
        self._conclude(job, request, output, verdict, rollback)

    def _prepare_in_process(self, job: Job, request: Request) -> Runner | Verdict:
        """Compile first, so that a syntax error leaves the application's history alone."""
        try:
            code = compile_script(job.payload)
        except COMPILE_ERRORS as error:
            return Verdict("error", error=describe(error))
        names, advise = self._context.names(request), self._context.advise

        def run(job: Job, request: Request, output: Output) -> Verdict:
            interrupter = Interrupter(job, self._server.lock)
            if job.given_up():
                return Verdict("stopped")
            with redirected(output):
                verdict = interrupter.run(lambda: evaluate(code, names, output.limit, advise))
            return Verdict("stopped") if verdict is None or interrupter.struck else verdict

        return run

    def _announce(self, job: Job) -> None:
        with self._server.lock:
            self._server.jobs.last_script = None
            job.answer("started")

    def _conclude(
        self, job: Job, request: Request, output: Output, verdict: Verdict, rollback: str | None
    ) -> None:
        for note in verdict.notes:
            output.warn(note)
        output.flush()
        outcome = {
            "status": verdict.status,
            "result": verdict.result,
            "error": verdict.error,
            "hint": verdict.hint,
            "rollback": rollback,
            "truncated": verdict.truncated or bool(output.cut),
            "cut": output.cut,
            "warnings": self._warnings(request),
        }
        with self._server.lock:
            self._server.drain(job.connection)
            self._finish(job, "outcome", **outcome)
            if job.connection.closed:
                self._server.jobs.last_script = {
                    **outcome,
                    **output.kept(),
                    "target": request.target,
                    "finished_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
                }


def _roll_back(step: Step, request: Request) -> Rollback:
    try:
        return step.roll_back()
    except BaseException as error:
        request.warnings.append(f"the rollback failed: {summary(error)}")
        return "attempted"

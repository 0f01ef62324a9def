"""The main thread's side: taking requests from the queue and answering them."""

from __future__ import annotations

import time
from typing import Callable

from .adapter import Request, Rollback, Step, Unavailable
from .context import Context
from .frames import FrameError
from .interruption import Interrupter
from .jobs import Job
from .keeper import Keeper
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
    def __init__(
        self, server: Server, context: Context, fork: Runner | None, keeper: Keeper | None
    ) -> None:
        self._server = server
        self._keeper = keeper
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
                    self._server.wakeup.set()

    def _call(self, job: Job, request: Request) -> None:
        name, order = job.message["operation"], job.message.get("checkpoint")
        keeper, operation = self._keeper, self._adapter.operations().get(name)
        if keeper and keeper.serves(name):
            keeper.is_asked = True
            reply = keeper.save(order)
        elif operation is None:
            raise Unavailable(
                f"this bridge has no operation {name}; load the bridge file that came with the hub"
            )
        else:
            if keeper and name == "state":
                keeper.before_answer(may_save=False)
                keeper.open_files.warn(request)
            reply = operation(request)
            if keeper and order:
                keeper.is_asked = True
        body, png = lenient(reply.body), bytes(reply.png or b"")
        self._finish(job, "reply", png, body=body, warnings=self._server.warnings(request.warnings))

    def _run(self, job: Job, request: Request) -> None:
        keeper, before, may_save = self._keeper, None, job.message.get("may_save", True)
        if keeper:
            keeper.before_answer(may_save)
        output = Output(self._server, job)
        prepared = self._fork or self._prepare_in_process(job, request)
        if isinstance(prepared, Verdict):
            self._announce(job)
            return self._conclude(job, request, output, prepared, "complete")
        step = self._adapter.begin(request, STEP_LABEL if job.message.get("undo", True) else None)
        self._announce(job)
        try:
            if keeper:
                before = keeper.open_files.before_script(request, may_save)
            began = time.monotonic()
            verdict = prepared(job, request, output)
            self._report_end(job, verdict, time.monotonic() - began)
            if verdict.status == "ok":
                step.commit()
        except BaseException as error:
            verdict = Verdict("error", error=describe(error))
        rollback = None if verdict.status == "ok" else _roll_back(step, request)
        if keeper and before:
            # The hub puts back the files of a script that was stopped.
            before.may_save &= verdict.status != "stopped"
            keeper.after_script(before, request, is_kept=rollback in (None, "none"))
        self._conclude(job, request, output, verdict, rollback, step.changed)

    def _report_end(self, job: Job, verdict: Verdict, seconds: float) -> None:
        """So that a slow or fatal rollback is neither taken for the script nor hides its error."""
        if job.message.get("report_end"):
            with self._server.lock:
                milliseconds = round(seconds * 1000)
                job.answer(
                    "ended", error=verdict.error, hint=verdict.hint, duration_ms=milliseconds
                )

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
        self,
        job: Job,
        request: Request,
        output: Output,
        verdict: Verdict,
        rollback: str | None,
        changed: bool = True,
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
            "warnings": self._server.warnings(request.warnings),
        }
        with self._server.lock:
            self._server.drain(job.connection)
            self._finish(job, "outcome", **outcome, changed=changed)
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

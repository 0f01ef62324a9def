"""The main thread's side: taking requests from the queue and answering them."""

from __future__ import annotations

import time
from typing import Callable

from . import api_search
from .adapter import ReadingStep, Reply, Request, Rollback, Step, Unavailable
from .choice import Choice, NotThere
from .context import Context
from .frames import FrameError
from .interruption import Interrupter
from .jobs import Job
from .output import Output
from .paging import page
from .persistence import Persistence
from .script import (
    COMPILE_ERRORS,
    Outcome,
    compile_script,
    describe,
    evaluate,
    shortened,
    summary,
)
from .server import Server
from .stack import place_in_adapter
from .streams import redirected
from .values import lenient

#: What the user reads in the application's history.
STEP_LABEL = "LibreModular script"

Runner = Callable[[Job, Request, Output], Outcome]


class Worker:
    def __init__(
        self, server: Server, context: Context, fork: Runner | None, persistence: Persistence | None
    ) -> None:
        self._server = server
        self._persistence = persistence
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
            request.choice = Choice.of(message.get("choice"))
            (self._run if message["type"] == "run" else self._call)(job, request)
        except NotThere as reason:
            self._finish(job, "declined", why="not-there", message=shortened(str(reason)))
        except Unavailable as reason:
            self._finish(job, "declined", why="unavailable", message=shortened(str(reason)))
        except BaseException as error:
            # Nothing may reach the event loop, which would drop its timer or abort.
            fault = summary(error) + place_in_adapter(error)
            if message["type"] == "run":
                text = f"{self._adapter.title} could not prepare for the script: {fault}"
                self._finish(job, "declined", why="unavailable", message=text)
            else:
                self._finish(job, "failed", message=fault)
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
        persistence, operation = self._persistence, self._adapter.operations().get(name)
        if persistence and persistence.serves(name):
            persistence.is_asked = True
            reply = persistence.save(order)
        elif name == "state" and request.choice.api is not None:
            found = api_search.best_first(request.choice.api, self._adapter.api(request))
            reply = Reply(page(request, "api", found, api_search.shown))
        elif operation is None:
            raise Unavailable(
                f"this bridge has no operation {name}; load the bridge file that came with the "
                "hub or, if the adapter is yours, add it to `operations`"
            )
        else:
            if persistence and name == "state":
                persistence.before_answer(may_save=False)
                persistence.open_files.warn(request)
            reply = operation(request)
            if not isinstance(reply, Reply):
                raise TypeError(f"the adapter's operation `{name}` must return a Reply")
            if persistence and order:
                persistence.is_asked = True
        body, png = lenient(reply.body), bytes(reply.png or b"")
        warnings = self._server.warnings(request.warnings)
        self._finish(
            job, "reply", png, body=body, warnings=warnings, pages=reply.pages, label=reply.label
        )

    def _run(self, job: Job, request: Request) -> None:
        persistence, before, may_save = self._persistence, None, job.message.get("may_save", True)
        if persistence:
            persistence.before_answer(may_save)
        has_switched = request.choice.document is not None and self._choose_document(request)
        output = Output(self._server, job)
        prepared = self._fork or self._prepare_in_process(job, request)
        if isinstance(prepared, Outcome):
            self._announce(job)
            return self._conclude(job, request, output, prepared, "complete", False, has_switched)
        label = (
            (job.message.get("description") or STEP_LABEL)
            if job.message.get("undo", True)
            else None
        )
        step = self._adapter.begin(request, label) if job.payload.strip() else ReadingStep()
        self._announce(job)
        try:
            if persistence:
                before = persistence.open_files.before_script(request, may_save)
            began = time.monotonic()
            outcome = prepared(job, request, output)
            self._report_end(job, outcome, time.monotonic() - began)
            if outcome.status == "ok":
                step.commit()
        except BaseException as error:
            outcome = Outcome("error", error=describe(error))
        rollback = None if outcome.status == "ok" else _roll_back(step, request)
        if persistence and before:
            # The hub puts back the files of a script that was stopped.
            before.may_save &= outcome.status != "stopped"
            persistence.after_script(before, request, is_kept=rollback in (None, "none"))
        self._conclude(job, request, output, outcome, rollback, step.changed, has_switched)

    def _choose_document(self, request: Request) -> bool:
        """Says whether the checkpoint lacks that, whatever the script goes on to do."""
        persistence = self._persistence
        before = persistence and persistence.document_keys()
        self._adapter.choose_document(request)
        if persistence:
            persistence.open_files.adopt_open_files()
        return bool(persistence and (before is None or before != persistence.document_keys()))

    def _report_end(self, job: Job, outcome: Outcome, seconds: float) -> None:
        """So that a slow or fatal rollback is neither taken for the script nor hides its error."""
        if job.message.get("report_end"):
            with self._server.lock:
                milliseconds = round(seconds * 1000)
                job.answer(
                    "ended", error=outcome.error, hint=outcome.hint, duration_ms=milliseconds
                )

    def _prepare_in_process(self, job: Job, request: Request) -> Runner | Outcome:
        """Compile first, so that a syntax error leaves the application's history alone."""
        try:
            code = compile_script(job.payload)
        except COMPILE_ERRORS as error:
            return Outcome("error", error=describe(error))
        names, advise = self._context.names(request), self._context.advise

        def run(job: Job, request: Request, output: Output) -> Outcome:
            interrupter = Interrupter(job, self._server.lock)
            if job.given_up():
                return Outcome("stopped")
            with redirected(output):
                outcome = interrupter.run(lambda: evaluate(code, names, output.limit, advise))
            return Outcome("stopped") if outcome is None or interrupter.was_interrupted else outcome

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
        outcome: Outcome,
        rollback: str | None,
        changed: bool = True,
        has_switched: bool = False,
    ) -> None:
        for note in outcome.notes:
            output.warn(note)
        output.flush()
        fields = {
            "status": outcome.status,
            "result": outcome.result,
            "error": outcome.error,
            "hint": outcome.hint,
            "rollback": rollback,
            "truncated": outcome.truncated or bool(output.cut),
            "cut": output.cut,
            "warnings": self._server.warnings(request.warnings),
        }
        with self._server.lock:
            self._server.drain(job.connection)
            self._finish(job, "outcome", **fields, changed=changed, switched=has_switched)
            if job.connection.closed:
                self._server.jobs.last_script = {
                    **fields,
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

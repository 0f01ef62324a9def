"""LibreOffice's adapter. It runs inside the office, or beside it over a UNO connection."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Mapping
from typing import Any, Callable

import uno  # noqa: F401 (makes `com.sun.star` importable for the files below)

from lmm_bridge import Adapter, ApiEntry, Queue, Reply, Request, Settings, Step

from . import api, choosing, hints, picture, state, step
from .calls import Report
from .checkpoint import OfficeDocuments
from .families import family_named, family_of_target
from .link import Link
from .main_thread import MainThreadCaller
from .stand_ins import Script


class LibreOffice(Adapter):
    title = "LibreOffice"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._link = Link(settings)
        self._link.wait_for_office()
        self._kept = OfficeDocuments(self._link.office()) if settings.launched else None
        self.documents = self._kept

    def app_version(self) -> str:
        return self._link.office().version

    def choose_document(self, request: Request) -> None:
        choosing.make_current(self._report_for(request), request)

    def api(self, request: Request) -> Iterable[ApiEntry]:
        return api.entries(self._link.office(), family_named(request.arguments["family"]))

    def names(self, request: Request) -> dict[str, Any]:
        office = self._link.office()
        document = office.documents.latest(family_named(request.arguments["family"]))
        self._report = self._report_for(request)
        return Script(self._report).names(document)

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        return {
            "state": lambda request: state.describe(self._link.office(), request),
            "capture": lambda request: picture.capture(self._link.office(), request),
        }

    def begin(self, request: Request, label: str | None) -> Step:
        return step.begin(self._link.office(), request, label, self._kept)

    def hint(self, error: BaseException, names: Mapping[str, Any]) -> str | None:
        return self._report.hint(error) or hints.advise(self._link.office(), error)

    def restore(self, request: Request) -> None:
        office, family = self._link.office(), family_of_target(request.target)
        if office.documents.latest(family) is None:
            office.load(f"private:factory/{family.factory}")

    def attach(self, queue: Queue) -> None:
        MainThreadCaller(self._link, queue).start()

    def detach(self) -> None:
        self._link.close()

    def serve(self, queue: Queue, seconds: float | None) -> None:
        if self._link.inside:
            queue.run_until_stopped(seconds)
        else:
            self._link.ended.wait(seconds)

    def blocks(self) -> bool:
        """Only as `python3 uno_bridge.py`; under `exec` the caller goes on."""
        stack = traceback.extract_stack()
        program = stack[0].filename
        is_program = any(each.name == "_lmm_start" and each.filename == program for each in stack)
        return not self._link.inside and is_program and not program.startswith("<")

    def _report_for(self, request: Request) -> Report:
        return Report(self._link.office(), request.warnings, is_confined=self.settings.launched)


def create(settings: Settings) -> Adapter:
    return LibreOffice(settings)

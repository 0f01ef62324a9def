"""Krita's adapter, for `krita` with its window and for `kritarunner` with none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Callable

from krita import InfoObject, Krita, Selection

from lmm_bridge import Adapter, ApiEntry, Queue, Reply, Request, Settings, Step, script_only_reads

from . import api, choosing, hints, picture, state
from .checkpoint import KritaDocuments
from .loop import Listener
from .methods import GETTERS, PART_GETTERS
from .qt import QtCore
from .steps import LookingStep, ScriptStep, WindowedStep, WindowlessStep
from .windowless import Windowless
from .workspace import Workspace

#: Width, height, name, colour model, depth, profile and pixels per inch.
FIRST_DOCUMENT = (1024, 768, "Untitled", "RGBA", "U8", "", 72.0)
_READERS = GETTERS | PART_GETTERS | {"data", "hex"}


class KritaAdapter(Adapter):
    title = "Krita"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        windowless = QtCore.QCoreApplication.applicationName() == "kritarunner"
        self._workspace = Windowless() if windowless else Workspace()
        if settings.launched and isinstance(self._workspace, Windowless):
            self.documents = KritaDocuments(self._workspace)

    def app_version(self) -> str:
        return str(Krita.instance().version()).split()[0]

    def choose_document(self, request: Request) -> None:
        choosing.make_active(self._workspace, request)

    def api(self, request: Request) -> Iterable[ApiEntry]:
        return api.entries()

    def names(self, request: Request) -> dict[str, Any]:
        # The instance, as in Krita's own Scripter; `Krita.instance()` works on it too.
        return {"Krita": Krita.instance(), "InfoObject": InfoObject, "Selection": Selection}

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        workspace = self._workspace
        return {
            "state": lambda request: state.describe(request, workspace),
            "composite": lambda request: picture.composite(
                request, choosing.looked_at(workspace, request)
            ),
            # The core serves it where there is one to keep.
            "checkpoint": lambda request: Reply({}),
        }

    def begin(self, request: Request, label: str | None) -> Step:
        workspace = self._workspace
        if script_only_reads(("krita",), _READERS):
            return LookingStep(workspace, request)
        if label is None:
            return ScriptStep(workspace, request)
        if isinstance(workspace, Windowless):
            return WindowlessStep(workspace, request)
        return WindowedStep(workspace, request)

    def hint(self, error: BaseException, names: Mapping[str, Any]) -> str | None:
        advice = hints.advise(error, self._workspace.active())
        return advice and f"In Krita {self.app_version()}, {advice}"

    def restore(self, request: Request) -> None:
        if isinstance(self.documents, KritaDocuments) and self.documents.is_first_start():
            self._workspace.adopt(Krita.instance().createDocument(*FIRST_DOCUMENT))
        self._workspace.idle()

    def attach(self, queue: Queue) -> None:
        self._listener = Listener(queue, self._workspace.is_ready)

    def detach(self) -> None:
        self._listener.close()

    def serve(self, queue: Queue, seconds: float | None) -> None:
        self._listener.serve(seconds)


def create(settings: Settings) -> Adapter:
    return KritaAdapter(settings)

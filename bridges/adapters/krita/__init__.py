"""Krita's adapter, for `krita` with its window and for `kritarunner` with none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Callable

from krita import InfoObject, Krita, Selection
from lmm_bridge import Adapter, Queue, Reply, Request, Settings, Step, script_only_reads

from . import checkpoint, hints, picture, state
from .loop import Listener
from .qt import QtCore
from .steps import LookingStep, ScriptStep, WindowedStep, WindowlessStep
from .workspace import Windowless, Workspace

GETTERS = frozenset(
    "activeDocument activeNode blendingMode bounds childNodes colorDepth colorModel colorProfile "
    "data documents fileName filters height hex instance modified name nodeByName opacity "
    "parentNode pixelData resolution rootNode topLevelNodes type version visible width x y".split()
)


class KritaAdapter(Adapter):
    title = "Krita"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        windowless = QtCore.QCoreApplication.applicationName() == "kritarunner"
        self._workspace = Windowless() if windowless else Workspace()
        self._unsaved = False

    def app_version(self) -> str:
        return str(Krita.instance().version()).split()[0]

    def names(self, request: Request) -> dict[str, Any]:
        # The instance, as in Krita's own Scripter; `Krita.instance()` works on it too.
        return {"Krita": Krita.instance(), "InfoObject": InfoObject, "Selection": Selection}

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        return {
            "state": lambda request: state.describe(request, self._workspace),
            "composite": lambda request: picture.composite(request, self._workspace.active()),
            "checkpoint": self._checkpoint,
        }

    def begin(self, request: Request, label: str | None) -> Step:
        workspace = self._workspace
        if script_only_reads(("krita",), GETTERS):
            return LookingStep(workspace)
        self._unsaved = True
        if label is None:
            return ScriptStep(workspace)
        if isinstance(workspace, Windowless):
            return WindowlessStep(workspace)
        return WindowedStep(workspace, request)

    def hint(self, error: BaseException, names: Mapping[str, Any]) -> str | None:
        advice = hints.advise(error, self._workspace.active())
        return advice and f"In Krita {self.app_version()}, {advice}"

    def restore(self, request: Request) -> None:
        if isinstance(self._workspace, Windowless):
            checkpoint.restore(request, self._workspace)

    def open_files(self) -> Iterable[str]:
        return [document.fileName() for document in self._workspace.documents()]

    def attach(self, queue: Queue) -> None:
        self._listener = Listener(queue, self._workspace.is_ready)

    def detach(self) -> None:
        self._listener.close()

    def serve(self, queue: Queue, seconds: float | None) -> None:
        self._listener.serve(seconds)

    def _checkpoint(self, request: Request) -> Reply:
        if self._unsaved and self.settings.launched and isinstance(self._workspace, Windowless):
            checkpoint.save(request, self._workspace)
            self._unsaved = False
        return Reply({})


def create(settings: Settings) -> Adapter:
    return KritaAdapter(settings)

"""GIMP 3's adapter. It runs in a plug-in's process: a batch command, the add-on or the console."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Callable

from lmm_bridge import Adapter, ApiEntry, Queue, Reply, Request, Settings, Step, Unavailable

from . import calls, catalogue, choosing, hints, picture, state
from .api import Gegl, Gimp, Gio, GLib
from .checkpoint import Checkpoint
from .images import Images
from .loop import Loop
from .setup import Setup
from .step import GimpStep


class GimpAdapter(Adapter):
    title = "GIMP"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if Gimp.get_plug_in() is None:
            raise Unavailable("this bridge runs inside GIMP: use `libremodular-launch gimp`")
        Gegl.init(None)
        self._images = Images()
        self._setup = Setup()
        self._checkpoint = Checkpoint(self._images, self._setup)
        self.documents = self._checkpoint if settings.launched else None
        self._loop = Loop()

    def app_version(self) -> str:
        return str(Gimp.version())

    def names(self, request: Request) -> dict[str, Any]:
        return {"Gimp": Gimp, "Gegl": Gegl, "Gio": Gio, "GLib": GLib, "images": self._images.all}

    def choose_document(self, request: Request) -> None:
        choosing.make_current(self._images, request.choice)

    def api(self, request: Request) -> Iterable[ApiEntry]:
        return catalogue.entries(str(request.choice.api))

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        return {
            "state": lambda request: state.describe(self._images, request),
            "capture": lambda request: picture.capture(self._images, request),
        }

    def begin(self, request: Request, label: str | None) -> Step:
        if label is not None:
            self._loop.name_steps(label)
        return GimpStep(self._images, self._setup, self._checkpoint, request, label is not None)

    def hint(self, error: BaseException, names: Mapping[str, Any]) -> str | None:
        return hints.advise(error)

    def attach(self, queue: Queue) -> None:
        calls.install(self._images)
        self._loop.attach(queue)

    def detach(self) -> None:
        self._loop.detach()
        calls.uninstall()

    def serve(self, queue: Queue, seconds: float | None) -> None:
        if not queue.stopped:
            self._loop.run(seconds)

    def blocks(self) -> bool:
        """A plug-in ends when its code does, unless it has an event loop, as the console has."""
        return bool(GLib.main_depth() == 0)


def create(settings: Settings) -> Adapter:
    return GimpAdapter(settings)

"""The adapter, which runs inside `freecadcmd`."""

from __future__ import annotations

from typing import Any, Callable

import FreeCAD
import Part

from lmm_bridge import Adapter, Reply, Request, Settings, Step, page

from . import checkpoint, history, objects

DEFAULT_PICTURE_SIDE = 1024


class Application(Adapter):
    title = "FreeCAD"

    def app_version(self) -> str:
        return ".".join(FreeCAD.Version()[:3])

    def names(self, request: Request) -> dict[str, Any]:
        return {
            "App": FreeCAD,
            "FreeCAD": FreeCAD,
            "Part": Part,
            "Vector": FreeCAD.Vector,
            "doc": FreeCAD.ActiveDocument or FreeCAD.newDocument(),
        }

    def begin(self, request: Request, label: str | None) -> Step:
        return history.Transaction(label) if label else Step()

    def operations(self) -> dict[str, Callable[[Request], Reply]]:
        return {"state": self.state, "capture": self.capture, "checkpoint": checkpoint.save}

    def state(self, request: Request) -> Reply:
        active = FreeCAD.ActiveDocument
        members = active.Objects if active else []
        documents = list(FreeCAD.listDocuments().values())
        return Reply(
            {
                "active_document": active.Name if active else None,
                **page(request, "documents", documents, objects.describe_document),
                **page(request, "objects", members, objects.describe),
            }
        )

    def capture(self, request: Request) -> Reply:
        from . import picture  # NumPy is slow to load, and only pictures need it.

        active = FreeCAD.ActiveDocument
        shown = [item for item in active.Objects if objects.is_shown(item)] if active else []
        side = request.arguments.get("max_size", DEFAULT_PICTURE_SIDE)
        return Reply(png=picture.draw(shown, side))

    def restore(self, request: Request) -> None:
        checkpoint.restore(request)


def create(settings: Settings) -> Adapter:
    return Application(settings)

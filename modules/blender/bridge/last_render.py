"""With no window, what a script has just rendered is the picture: a preview has no lighting."""

from __future__ import annotations

import tempfile
from pathlib import Path

import bpy

from lmm_bridge import Reply, Request

from .window import on


class LastRender:
    def __init__(self) -> None:
        self.handlers = [on("render_complete", self._remember), on("load_post", self.forget)]
        self._is_current = False

    def forget(self) -> None:
        self._is_current = False

    def picture(self, request: Request) -> Reply | None:
        # Blender saves a render only in its scene's own format, which looking must not change.
        is_png = bpy.context.scene.render.image_settings.file_format == "PNG"
        if not (self._is_current and bpy.app.background and is_png):
            return None
        image = next(each for each in bpy.data.images if each.type == "RENDER_RESULT")
        with tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder:
            path = Path(folder, "render.png")
            image.save_render(str(path))
            png = path.read_bytes()
        request.warnings.append("The picture is the render that the last script made.")
        return Reply({}, png)

    def _remember(self) -> None:
        self._is_current = True

"""With no window, what a script has just rendered is the picture: a preview has no lighting."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import imbuf

from lmm_bridge import Choice, Reply, Request

from .window import on


class LastRender:
    def __init__(self) -> None:
        self.handlers = [on("render_complete", self._remember), on("load_post", self.forget)]
        self._is_current = False

    def forget(self) -> None:
        self._is_current = False

    @contextmanager
    def overlooking(self) -> Iterator[None]:
        """A preview is no script's render, and does not replace one: its scene is another."""
        was_current = self._is_current
        try:
            yield
        finally:
            self._is_current = was_current

    def picture(self, request: Request) -> Reply | None:
        # Blender saves a render only in its scene's own format, which looking must not change.
        is_png = bpy.context.scene.render.image_settings.file_format == "PNG"
        if not (self._is_current and bpy.app.background and is_png):
            return None
        image = next(each for each in bpy.data.images if each.type == "RENDER_RESULT")
        with tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder:
            path = Path(folder, "render.png")
            image.save_render(str(path))
            if request.choice.region:
                _crop(str(path), request.choice)
            png = path.read_bytes()
        request.warnings.append("The picture is the render that the last script made.")
        return Reply({}, png)

    def _remember(self) -> None:
        self._is_current = True


def _crop(path: str, choice: Choice) -> None:
    picture = imbuf.load(path)
    try:
        left, top, width, height = choice.crop_pixels(0, 0, *picture.size)
        bottom = picture.size[1] - top - height
        picture.crop((left, bottom), (left + width - 1, bottom + height - 1))
        imbuf.write(picture, filepath=path)
    finally:
        picture.free()

"""A Python that has inkex loaded and forks for each script. Inkscape itself only draws."""

from __future__ import annotations

import importlib
import io
import os
import sys
import warnings
from typing import Any

from lmm_bridge import Adapter, Request, Settings, Step, Unavailable

from . import commands
from .journal import Journal

#: What inkex loads on first use, and what most scripts import; otherwise each child would.
_PRELOADED = ("inkex.tween", "inkex.bezier", "colorsys", "csv", "json", "pathlib", "random")
_SAMPLE = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>'


class Inkex(Adapter):
    title = "inkex"
    forks = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        sys.path.insert(0, os.environ["INKSCAPE_EXTENSIONS"])
        try:
            import inkex
        except ImportError as error:
            raise Unavailable(f"{sys.executable} cannot import inkex: {error}") from None
        # inkex turns all warnings on, and then leaves files of its own open.
        warnings.simplefilter("ignore", ResourceWarning)
        for name in _PRELOADED:
            importlib.import_module(name)
        commands.watch(importlib.import_module("inkex.command"))
        self._inkex = inkex
        # Here it fills the caches of inkex, lxml and `re` for all children.
        self.rehearse()

    def app_version(self) -> str:
        return str(self._inkex.__version__)

    def names(self, request: Request) -> dict[str, Any]:
        return {"LMM_DOCUMENT": os.environ["LMM_DOCUMENT"]}

    def begin(self, request: Request, label: str | None) -> Step:
        """Also with `undo` off: a half-written file is of no use to anybody."""
        return Journal(request)

    def rehearse(self) -> None:
        inkex = self._inkex
        document = inkex.load_svg(io.BytesIO(_SAMPLE))
        layer = document.getroot().add(inkex.Layer.new("layer"))
        shape = layer.add(inkex.Rectangle.new(0, 0, 1, 1))
        shape.style = {"fill": "#000000"}
        shape.bounding_box()
        document.write(io.BytesIO())


def create(settings: Settings) -> Adapter:
    return Inkex(settings)

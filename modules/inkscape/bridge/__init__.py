"""Each script gets a Python of its own that has inkex loaded. Inkscape itself only draws."""

from __future__ import annotations

import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Callable

from lmm_bridge import Adapter, ApiEntry, NotThere, Reply, Request, Settings, Step, Unavailable

from . import anchors, api, commands
from .drawing import Drawing, decoded, read
from .journal import Journal
from .missing import Missing

#: What inkex loads on first use, and what most scripts import; otherwise each child would.
_PRELOADED = ("inkex.tween", "inkex.bezier", "colorsys", "csv", "json", "pathlib", "random")
_SAMPLE = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>'
#: The component's copy of the drawing, which it has Inkscape open.
_DRAWN = ".drawn.svg"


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
        self._missing = Missing()
        # Here it fills the caches of inkex, lxml and `re` for all children.
        self.rehearse()

    def app_version(self) -> str:
        return str(self._inkex.__version__)

    def choose_document(self, request: Request) -> None:
        """The hub has copied it. A script may mend a damaged drawing, but not replace a photo."""
        drawing = Drawing.of(request)
        text, _ = decoded(read(drawing.file))
        if text.strip() and not (re.match(r"\W*<", text) and re.search(r"[<:]svg\b", text)):
            raise NotThere(
                f"{drawing.origin} is not a plain SVG file, which `document` must be. "
                "A drawing can show a picture through an <image> that links to it."
            )

    def names(self, request: Request) -> dict[str, Any]:
        drawing = Drawing.of(request)
        commands.work_on(drawing)
        # inkex starts relative links at the second.
        os.environ.update(LMM_DOCUMENT=drawing.file, DOCUMENT_PATH=drawing.origin)
        return {"LMM_DOCUMENT": drawing.file}

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        return {"state": self._missing.state, "anchor": _anchor}

    def api(self, request: Request) -> Iterable[ApiEntry]:
        return api.entries()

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


def _anchor(request: Request) -> Reply:
    anchors.add(os.path.join(request.work_dir, _DRAWN), Drawing.of(request))
    return Reply()


def create(settings: Settings) -> Adapter:
    return Inkex(settings)

"""Fonts that text layers name and GIMP lacks. It puts another in their place without a word."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from . import items
from .api import Gimp, Pango

MAX_LISTED = 30
#: A layer keeps the text's settings as they were in its file, until the text is edited.
_PARASITE = "gimp-text-layer"
_SINCE_3_0 = re.compile(r'\(family "([^"]+)"\)')
_BY_DESCRIPTION = re.compile(r'(?:\(font "|<span font=\\")(?!GimpFont"|gimpfont)([^"\\]+)')


def missing(image: Any) -> list[str]:
    texts = (each for each in items.layers(image) if isinstance(each, Gimp.TextLayer))
    families = {family for layer in texts for family in _families(layer)}
    lacking = (each for each in families if not Gimp.fonts_get_list("^" + re.escape(each)))
    return sorted(lacking)[:MAX_LISTED]


def _families(layer: Any) -> Iterator[str]:
    if _PARASITE not in layer.get_parasite_list():
        return
    settings = items.content(layer.get_parasite(_PARASITE)).decode(errors="replace")
    yield from _SINCE_3_0.findall(settings)
    for description in _BY_DESCRIPTION.findall(settings):
        yield Pango.FontDescription.from_string(description).get_family() or description

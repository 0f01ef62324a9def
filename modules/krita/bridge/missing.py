"""The fonts and the linked files that a document names and this Krita cannot have."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from .qt import QtCore, QtGui

#: Of the shapes that are searched for text.
MAX_SHAPES = 2000
_FAMILIES = re.compile(r'font-family(?:="([^"]*)|:((?:&\w+;|[^;"])*))')
_GENERIC = frozenset("cursive fantasy monospace sans sans-serif serif system-ui".split())


def files(layers: list[Any]) -> list[str]:
    paths = {layer.path() for layer in layers if layer.type() == "filelayer"}
    return sorted(path for path in paths if path and not _is_readable(path))


def fonts(layers: list[Any]) -> list[str]:
    tops = (top for layer in layers if layer.type() == "vectorlayer" for top in layer.shapes())
    texts = [each for each in islice(_shapes(tops), MAX_SHAPES) if "Text" in each.type()]
    # The rest of a list are only what to fall back on.
    named = {
        html.unescape(attribute or style).split(",")[0].strip(" '\"")
        for text in texts
        for attribute, style in _FAMILIES.findall(text.toSvg())
    }
    known = _installed() | _GENERIC if named else set()
    return sorted(name for name in named if name and _plain(name) not in known)


def _shapes(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in shapes:
        yield shape
        if shape.type() == "groupshape":
            yield from _shapes(shape.children())


def _installed() -> set[str]:
    # In Qt 6 its methods are static.
    database = QtGui.QFontDatabase if QtCore.QT_VERSION >= 0x60000 else QtGui.QFontDatabase()
    return set(map(_plain, database.families()))


def _plain(family: str) -> str:
    """Qt adds the foundry in brackets where there are several."""
    return family.partition(" [")[0].casefold()


def _is_readable(path: str) -> bool:
    """Only opening it shows what confinement allows."""
    mode = QtCore.QIODevice.OpenModeFlag.ReadOnly
    return bool(QtCore.QFileInfo(path).isFile() and QtCore.QFile(path).open(mode))

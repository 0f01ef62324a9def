"""Inkscape draws a text whose font is missing in another one, and says nothing."""

from __future__ import annotations

import importlib
import re
import subprocess
import time
from collections.abc import Iterator
from itertools import takewhile

#: A user may install a font that was reported missing.
LIST_LASTS_S = 5.0
_TEXTS = ("text", "tspan", "textPath", "flowRoot", "flowPara", "flowSpan")
_GENERIC = frozenset(
    "serif sans sans-serif mono monospace cursive fantasy system-ui emoji math initial".split()
)
_FAMILY = re.compile(r"(?<![\w-])font-family\s*:\s*([^;}!]+)")
#: In the shorthand, the families follow the size and the line height.
_SHORTHAND = re.compile(
    r"(?<![\w-])font\s*:[^;}'\"]*?\d(?:p[xtc]|r?e[mx]|[cm]m|in|%)(?:\s*/\s*[^\s;}]+)?\s+([^;}!]+)"
)
_FONT_FACE = re.compile(r"@font-face\s*{[^}]*}")


def named(content: bytes) -> list[list[str]]:
    """Each list of families that a text or a style sheet gives. Shapes often keep a stale one."""
    etree = importlib.import_module("lxml.etree")
    parser = etree.XMLParser(huge_tree=True, resolve_entities=False, recover=True)
    root = etree.fromstring(content, parser)
    lists: dict[str, None] = {}
    for text in root.iter(*(f"{{*}}{name}" for name in _TEXTS)):
        if (text.text or "").strip() or any((part.tail or "").strip() for part in text):
            for element in (text, *text.iterancestors()):
                given = [element.get("font-family"), *_declared(element.get("style", ""))][-1]
                if given and given.strip() != "inherit":
                    lists[given] = None
                    break
    sheets = "".join(sheet.text or "" for sheet in root.iter("{*}style"))
    lists.update(dict.fromkeys(_declared(_FONT_FACE.sub("", sheets))))
    # Inkscape loads the file that such a rule links to, but not one that it embeds.
    faces = (face for face in _FONT_FACE.findall(sheets) if "url(" in face and "data:" not in face)
    linked = {name for face in faces for each in _declared(face) for name in _families(each)}
    found = (_families(each) for each in lists if each.strip() != "inherit")
    return [list(takewhile(lambda name: name not in linked, each)) for each in found]


class Installed:
    def __init__(self) -> None:
        self._families = set(_GENERIC)
        self._listed_at: float | None = None

    def lacks(self, lists: list[list[str]]) -> list[str]:
        """In each list, the families before the first that is there."""
        is_old = self._listed_at is None or time.monotonic() - self._listed_at > LIST_LASTS_S
        if is_old and any(self._lacking(lists)):
            command = ["fc-list", "--format", "%{[]family{%{family}\n}}"]
            printed = subprocess.run(command, capture_output=True, check=True).stdout
            self._families = {*_GENERIC, *map(_key, printed.decode(errors="replace").splitlines())}
            self._listed_at = time.monotonic()
        return list(dict.fromkeys(self._lacking(lists)))

    def _lacking(self, lists: list[list[str]]) -> Iterator[str]:
        for names in lists:
            for name in names:
                if _key(name) in self._families:
                    break
                yield name


def _declared(css: str) -> list[str]:
    return [*_SHORTHAND.findall(css), *_FAMILY.findall(css)]


def _families(value: str) -> list[str]:
    return [name for each in value.split(",") if (name := each.strip(" \t\r\n'\""))]


def _key(family: str) -> str:
    """As fontconfig compares them."""
    return family.replace(" ", "").casefold()

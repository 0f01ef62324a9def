"""A drawing's links to other files. Inkscape says nothing of one that it cannot read."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from lmm_bridge import require_readable

from .drawing import Drawing, decoded

MAX_WARNINGS = 5

#: Inkscape takes a `url` as one, but `path` and `import` as a file's name, with no `%20`.
Kind = Literal["url", "path", "import"]

_QUOTE = r"""(?:["']|&quot;|&apos;)"""
_TAG = re.compile(
    r"""<!--.*?-->|<(?:[\w.-]+:)?(?:(style)\b[^<>]*(?<!/)>.*?</[\w.:-]*style"""
    r"""|([\w.-]+)(?:\s+[^\s<>=]+\s*=\s*(?:"[^"]*"|'[^']*'))+)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s<>=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_CSS_LINK = re.compile(
    rf"(@import\s+(?:url\(\s*)?|url\(\s*)(?:({_QUOTE})([^\n]*?)\2|([^\s\"'()&;]+))"
)
_LINKING: dict[str, Kind] = {
    "image": "url",
    "use": "url",
    "color-profile": "url",
    "feImage": "path",
}
_NO_FILE = re.compile(r"\s*(#|data:|&\w+;|$)")
_NOT_RELATIVE = re.compile(rf"\s*(/|{re.escape(os.sep)}|[A-Za-z][\w+.-]*:)")
#: What stands before a file's name in a URL. On Windows, `file:///C:/a` is `C:/a`.
_SCHEME = re.compile("^file:(/+(?=[A-Za-z]:)|//(?=/))?" if os.name == "nt" else "^file:(//)?")
#: Apart, each is found at the speed of a plain search.
_SIGNS = (r"""href\s*=\s*["'](?!#|data:)""", "@import", r"url\((?!\W*(#|data:))")


@dataclass(frozen=True)
class Link:
    #: Where it starts in the document's text, and what stands there.
    start: int
    written: str
    kind: Kind

    @property
    def target(self) -> str:
        return html.unescape(self.written)

    @property
    def is_relative(self) -> bool:
        return not _NOT_RELATIVE.match(self.written)

    def path(self, folder: str) -> str:
        name = self.target.strip()
        if self.kind == "url":
            name = unquote(name.partition("#")[0], errors="surrogateescape")
        # Inkscape too follows `..` by the name alone.
        return os.path.normpath(os.path.join(folder, _SCHEME.sub("", name)))


def links(text: str) -> Iterator[Link]:
    """Those that Inkscape reads in order to draw; a hyperlink is none."""
    if not any(re.search(sign, text) for sign in _SIGNS):
        return
    for tag in _TAG.finditer(text):
        if tag[1]:
            yield from _in_css(text, *tag.span())
        elif tag[2] and (tag[2] in _LINKING or "url(" in tag[0]):
            for attribute in _ATTRIBUTE.finditer(text, *tag.span()):
                name, value = attribute[1], attribute.lastindex or 0
                if name.rpartition(":")[2] == "href":
                    if tag[2] in _LINKING and not _NO_FILE.match(attribute[value]):
                        yield Link(attribute.start(value), attribute[value], _LINKING[tag[2]])
                elif ":" not in name:
                    yield from _in_css(text, *attribute.span(value))


def _in_css(text: str, start: int, end: int) -> Iterator[Link]:
    for found in _CSS_LINK.finditer(text, start, end):
        value = found.lastindex or 0
        if not _NO_FILE.match(found[value]):
            yield Link(found.start(value), found[value], "import" if "@" in found[1] else "url")


def unreadable(found: list[Link], folder: str) -> dict[str, Exception]:
    """Each link that cannot be opened, with the reason."""
    reasons: dict[str, Exception] = {}
    for link in {each.target: each for each in found}.values():
        try:
            if not _is_on_another_computer(path := link.path(folder), folder):
                require_readable(path)
        except (OSError, ValueError) as error:
            reasons[link.target] = error
    return reasons


def _is_on_another_computer(path: str, folder: str) -> bool:
    """To look there, Windows would offer the user's credentials to whoever the drawing names."""
    drive, own = (os.path.normcase(os.path.splitdrive(each)[0]) for each in (path, folder))
    return drive.startswith(os.sep) and drive != own


def outside(error: PermissionError) -> str:
    return (
        f"the linked file {error.filename!r} will not be drawn: it is outside what the script was "
        "granted. The user can open its folder with: libremodular-mcp allow DIR"
    )


def warnings(content: bytes, drawing: Drawing) -> list[str]:
    start = "LMM_WORK_DIR, not at the file that was loaded"
    reasons = unreadable(list(links(decoded(content)[0])), drawing.folder)
    return [
        outside(error)
        if isinstance(error, PermissionError)
        else f"the link {link!r} will not be drawn: there is no such local file. "
        f"A relative link starts at {drawing.folder if drawing.is_staged else start}"
        for link, error in list(reasons.items())[:MAX_WARNINGS]
    ]

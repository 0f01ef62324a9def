"""A script changes its drawing to another sound document, or not at all."""

from __future__ import annotations

import os
from html import escape
from xml.parsers import expat

from lmm_bridge import Request, Rollback, Step, Unavailable, discard, replace_file, write_atomically

from . import anchors, links
from .drawing import BrokenDocument, Drawing, read

#: Exists only while a script runs. If this process is killed, the component puts it back.
JOURNAL = ".journal.svg"
#: For the hub's copy of another drawing. Nothing puts it back, since the hub copies anew.
STAGED_JOURNAL = ".journal-staged.svg"


class Journal(Step):
    def __init__(self, request: Request) -> None:
        self._request = request
        self._drawing = drawing = Drawing.of(request)
        self._document = drawing.file
        self._journal = os.path.join(
            request.work_dir, STAGED_JOURNAL if drawing.is_staged else JOURNAL
        )
        try:
            # In memory as well, because the script can reach the journal.
            self._before = read(self._document)
        except BrokenDocument as error:
            raise Unavailable(f"{self._document} {error}; move it away") from None
        discard(self._journal)
        write_atomically(self._journal, self._before)

    def commit(self) -> None:
        drawing = self._drawing
        try:
            after = read(self._document)
            if after != self._before:
                _require_svg(after)
                if drawing.is_staged:
                    after = self._as_at_home()
                self._request.warnings += links.warnings(after, drawing)
        except BrokenDocument as error:
            name = os.path.basename(drawing.origin)
            raise BrokenDocument(f"after the script, {name} {error}") from None
        discard(self._journal)

    def roll_back(self) -> Rollback:
        if self._is_intact(self._document):
            discard(self._journal)
            return "complete"
        if not self._is_intact(self._journal):
            discard(self._journal)
            write_atomically(self._journal, self._before)
        if os.path.isdir(self._document):
            discard(self._document)
        # A rename works even when the script has filled the disk.
        replace_file(self._journal, self._document)
        return "complete"

    def _as_at_home(self) -> bytes:
        """Takes out what tells of the copy, in case Inkscape itself saved the drawing."""
        anchors.remove(self._document, self._drawing)
        content = read(self._document)
        copy, own = (
            f'sodipodi:docname="{escape(os.path.basename(path))}"'.encode(
                "ascii", "xmlcharrefreplace"
            )
            for path in (self._document, self._drawing.origin)
        )
        if copy in content:
            write_atomically(self._document, content := content.replace(copy, own, 1))
        return content

    def _is_intact(self, path: str) -> bool:
        try:
            return read(path) == self._before
        except BrokenDocument:
            return False


def _require_svg(content: bytes) -> None:
    parser = expat.ParserCreate(namespace_separator=" ")

    def check_root(name: str, attributes: object) -> None:
        parser.StartElementHandler = None
        if name.rpartition(" ")[2] != "svg":
            raise BrokenDocument("has a root element other than <svg>")

    parser.StartElementHandler = check_root
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise BrokenDocument(f"is not well-formed XML: {error}") from None

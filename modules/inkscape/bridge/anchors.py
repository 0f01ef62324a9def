"""Inkscape starts relative links at the file that it opens, which for `document` is a copy.

So while Inkscape reads, each such link gets an anchor: the drawing's real folder, and `/./`,
by which it is known again in whatever Inkscape wrote.
"""

from __future__ import annotations

import os
import re
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from html import escape, unescape
from pathlib import PurePath
from typing import Callable
from urllib.parse import quote

from lmm_bridge import write_atomically

from .drawing import WORKING_FILE, BrokenDocument, Drawing, decoded, read
from .links import Link, links

#: A script's threads may each run Inkscape on one file.
_readers: Counter[str] = Counter()
_lock = threading.Lock()


def add(path: str, drawing: Drawing, is_copy: bool = True) -> None:
    """In a file that is no copy of the drawing, a link that resolves from there stays."""

    def anchored(link: Link) -> str:
        is_drawings = is_copy or (
            os.path.exists(link.path(drawing.folder))
            and not os.path.exists(link.path(os.path.dirname(path)))
        )
        anchor = _anchor(link, drawing.folder) if link.is_relative and is_drawings else ""
        return anchor + link.written

    _rewrite(path, anchored)


def remove(path: str, drawing: Drawing) -> None:
    def plain(link: Link) -> str:
        anchor = _anchor(link, drawing.folder)
        # Inkscape may have written its characters in another way.
        end = link.written.find("/./") + len("/./")
        is_anchor = unescape(link.written[:end]) == unescape(anchor)
        return link.written[end:] if is_anchor else link.written

    _rewrite(path, plain)


@contextmanager
def held(inputs: Sequence[str], drawing: Drawing) -> Iterator[None]:
    """For one run of Inkscape. A script may have written the drawing under another name, too."""
    work = os.path.realpath(os.path.dirname(drawing.file))
    scratch = (work + os.sep, os.path.realpath(tempfile.gettempdir()) + os.sep)
    own = os.path.realpath(drawing.file)
    paths = {path for path in map(os.path.realpath, inputs) if path.endswith(".svg")}
    paths = {path for path in paths if path.startswith(scratch)} | {own}
    paths.discard(os.path.join(work, WORKING_FILE))
    try:
        with _lock:
            _readers.update(paths)
            for path in paths:
                add(path, drawing, is_copy=path == own)
        yield
    finally:
        with _lock:
            _readers.subtract(paths)
            for path in paths:
                if not _readers[path]:
                    remove(path, drawing)


def _anchor(link: Link, folder: str) -> str:
    """In ASCII, which every encoding of a document can hold."""
    place = PurePath(folder)
    anchor = place.as_posix().rstrip("/") + "/./"
    if link.kind == "url":
        # By itself, a drive's letter would be taken for a URL's scheme.
        scheme = "file:///" if place.drive.endswith(":") else "file:" if place.drive else ""
        return scheme + quote(anchor, "/:" if scheme else "/")
    if link.kind == "import":
        return re.sub(r"[^A-Za-z0-9/._-]", lambda found: f"\\{ord(found[0]):06x}", anchor)
    return escape(anchor).encode("ascii", "xmlcharrefreplace").decode()


def _rewrite(path: str, change: Callable[[Link], str]) -> None:
    """Every other byte stays. What cannot be read is left for Inkscape or the journal to report."""
    with suppress(BrokenDocument):
        text, encoding = decoded(read(path))
        parts, done = [], 0
        for link in links(text):
            if (changed := change(link)) != link.written:
                parts += [text[done : link.start], changed]
                done = link.start + len(link.written)
        if parts:
            content = "".join([*parts, text[done:]]).encode(encoding, "surrogateescape")
            write_atomically(path, content)

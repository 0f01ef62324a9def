"""A script changes `current.svg` to another sound document, or not at all."""

from __future__ import annotations

import os
import stat
from xml.parsers import expat

from lmm_bridge import Request, Rollback, Step, Unavailable, discard, write_atomically

from .links import unreadable_images

DOCUMENT = "current.svg"
#: Exists only while a script runs. If this process is killed, the component puts it back.
JOURNAL = ".journal.svg"
#: The most that the component can read.
MAX_DOCUMENT_BYTES = 64 << 20


class BrokenDocument(Exception):
    """What a script left is not an SVG file."""


class Journal(Step):
    def __init__(self, request: Request) -> None:
        self._request = request
        self._document = os.path.join(request.work_dir, DOCUMENT)
        self._journal = os.path.join(request.work_dir, JOURNAL)
        try:
            # In memory as well, because the script can reach the journal.
            self._before = _read(self._document)
        except BrokenDocument as error:
            raise Unavailable(f"{self._document} {error}; move it away") from None
        discard(self._journal)
        write_atomically(self._journal, self._before)

    def commit(self) -> None:
        try:
            after = _read(self._document)
            if after != self._before:
                _require_svg(after)
                self._request.warnings += unreadable_images(after, self._request.work_dir)
        except BrokenDocument as error:
            raise BrokenDocument(f"after the script, {DOCUMENT} {error}") from None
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
        os.replace(self._journal, self._document)
        return "complete"

    def _is_intact(self, path: str) -> bool:
        try:
            return _read(path) == self._before
        except BrokenDocument:
            return False


def _read(path: str) -> bytes:
    """Follows no link and waits on no pipe."""
    try:
        facts = os.lstat(path)
        if not stat.S_ISREG(facts.st_mode):
            raise BrokenDocument("is not a regular file")
        if facts.st_size > MAX_DOCUMENT_BYTES:
            raise BrokenDocument(f"is larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read()
    except OSError as error:
        raise BrokenDocument(f"cannot be read ({error.strerror})") from None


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

"""The drawing of one call: `current.svg`, or the hub's copy of the model's `document`."""

from __future__ import annotations

import codecs
import os
import re
import stat
from dataclasses import dataclass

from lmm_bridge import Request, open_to_read

WORKING_FILE = "current.svg"
#: The most that the component can read.
MAX_DOCUMENT_BYTES = 64 << 20
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_DECLARED = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w-]+)")


class BrokenDocument(Exception):
    """What a script left is not an SVG file."""


@dataclass(frozen=True)
class Drawing:
    #: What scripts read and write, in the work directory.
    file: str
    #: Where it belongs.
    origin: str

    @classmethod
    def of(cls, request: Request) -> Drawing:
        choice = request.choice
        file = os.path.join(request.work_dir, choice.staged or WORKING_FILE)
        return cls(file, choice.staged and choice.path or file)

    @property
    def is_staged(self) -> bool:
        return self.file != self.origin

    @property
    def folder(self) -> str:
        """Where its relative links start."""
        return os.path.dirname(self.origin)


def read(path: str) -> bytes:
    """Follows no link and waits on no pipe."""
    try:
        facts = os.lstat(path)
        if not stat.S_ISREG(facts.st_mode):
            raise BrokenDocument("is not a regular file")
        if facts.st_size > MAX_DOCUMENT_BYTES:
            raise BrokenDocument(f"is larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
        with open_to_read(path, follows_link=False) as file:
            return file.read()
    except OSError as error:
        raise BrokenDocument(f"cannot be read ({error.strerror})") from None


def decoded(content: bytes) -> tuple[str, str]:
    """Its text, and the encoding that gives the same bytes back, with `surrogateescape`."""
    declared = _DECLARED.match(content)
    encoding = _MARKS.get(content[:2]) or (declared[1].decode() if declared else "utf-8")
    try:
        text = content.decode(encoding, "surrogateescape")
        if text.encode(encoding, "surrogateescape") == content:
            return text, encoding
    except (LookupError, UnicodeError):
        pass
    return content.decode("utf-8", "surrogateescape"), "utf-8"

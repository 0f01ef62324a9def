"""The list of a checkpoint's documents. Replacing it is what makes a new checkpoint count."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .adapter import Request
from .checkpoints import FOLDER, checkpoint_path
from .documents import Facts, Stored
from .files import PARTIAL, atomic_path, discard

INDEX = "documents.json"
#: How the name of each document's copy begins.
COPY_PREFIX = "copy-"
#: Files that are named after a copy, and are no leftovers.
KEPT_SUFFIXES = (".damaged", ".loading")
_BLOCK_BYTES = 1 << 20


@dataclass
class Entry:
    name: str
    file: str | None
    #: The stamp that `file` had when the document was opened from it or saved to it.
    stamp: str | None
    facts: Facts
    #: The copy's name. None when the file was opened or saved after the last checkpoint.
    copy: str | None = None
    is_original: bool = False
    checksum: int = 0
    #: With no copy: what the last checkpoint has of the document.
    earlier: Entry | None = None
    #: The open document's key and revision, which mean nothing to another process.
    key: str | None = None
    revision: object = None

    def stored(self, request: Request) -> Stored:
        path = os.path.join(request.work_dir, FOLDER, str(self.copy))
        return Stored(path, self.file, self.is_original, self.facts)


@dataclass
class Index:
    entries: list[Entry] = field(default_factory=list)
    setup: Any = None
    #: The stamp of release 0.1's file, once its documents are among the entries.
    supersedes: str | None = None

    @classmethod
    def read(cls, path: str) -> Index:
        found = json.loads(Path(path).read_bytes())
        return cls([_entry(each) for each in found["entries"]], found["setup"], found["supersedes"])

    def write(self, request: Request) -> None:
        text = json.dumps({**vars(self), "entries": [_written(each) for each in self.entries]})
        with atomic_path(checkpoint_path(request, INDEX), sync=True) as partial:
            Path(partial).write_text(text, "ascii")

    def copies(self) -> set[str]:
        entries = (entry.earlier or entry for entry in self.entries)
        return {entry.copy for entry in entries if entry.copy}

    def remove_other_copies(self, request: Request) -> None:
        folder, listed = os.path.join(request.work_dir, FOLDER), self.copies()
        with suppress(OSError):
            for name in set(os.listdir(folder)) - listed:
                if name.startswith((COPY_PREFIX, PARTIAL)) and not name.endswith(KEPT_SUFFIXES):
                    discard(os.path.join(folder, name))


def checksum(path: str) -> int:
    """An application may open a damaged file in silence."""
    value = 0
    with open(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            value = zlib.crc32(block, value)
    return value


def _written(entry: Entry) -> dict[str, Any]:
    fields = {**vars(entry), "earlier": entry.earlier and _written(entry.earlier)}
    del fields["key"], fields["revision"]
    return fields


def _entry(fields: dict[str, Any]) -> Entry:
    entry = Entry(**{**fields, "earlier": fields["earlier"] and _entry(fields["earlier"])})
    if entry.copy is not None and os.path.basename(entry.copy) != entry.copy:
        raise ValueError("a copy lies outside the checkpoint")
    return entry

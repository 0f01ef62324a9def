"""Noticing that a document's file changed on disk while a private instance held the document.

Its documents last for days, so saving one could replace what the user has written since.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .adapter import Adapter, Request
from .checkpoints import FOLDER, checkpoint_path
from .files import discard, stamp, write_atomically

#: Beside the checkpoint, since the documents outlast this process. The hub reads it too.
RECORD = ".files.json"


@dataclass
class Before:
    """The open files as a script found them."""

    may_save: bool
    stamps: dict[str, str | None]
    #: Of the files that had changed from outside.
    copies: dict[str, str] = field(default_factory=dict)


class OpenFiles:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        #: Each file's stamp when its document was opened from it or saved to it.
        self._stamps: dict[str, str | None] = {}
        self._recorded: dict[str, str | None] = {}
        self._keys: dict[str, set[str]] = {}

    def restore(self, request: Request) -> None:
        with suppress(OSError, ValueError, TypeError):
            self._stamps = dict(json.loads(Path(request.work_dir, FOLDER, RECORD).read_bytes()))
            self._recorded = dict(self._stamps)

    def expect(self, stamps: Mapping[str, str | None]) -> None:
        self._stamps.update(stamps)

    def adopt_open_files(self) -> None:
        """Watch what is open now. A file that is watched already keeps its stamp."""
        self._keys = self._open()
        self._stamps = {path: self._stamps.get(path) or stamp(path) for path in self._keys}

    def record(self, request: Request) -> None:
        if self._stamps != self._recorded:
            write_atomically(checkpoint_path(request, RECORD), json.dumps(self._stamps).encode())
            self._recorded = dict(self._stamps)

    def stamp_of(self, path: str | None) -> str | None:
        return self._stamps.get(path or "")

    def warn(self, request: Request) -> None:
        changed = [path for path in self._stamps if self._is_outdated(path, stamp(path))]
        still_open = self._open() if changed else {}
        request.warnings += [_outdated(path) for path in changed if path in still_open]

    def before_script(self, request: Request, may_save: bool) -> Before:
        """The script cannot know of a change from outside, so the changed file is copied first."""
        before = Before(may_save, {path: stamp(path) for path in self._stamps})
        for path, found in before.stamps.items():
            if may_save and self._is_outdated(path, found):
                try:
                    before.copies[path] = _copy(path, request.work_dir)
                except OSError as error:
                    self._stamps[path] = found
                    raise OSError(
                        f"{_outdated(path)} No copy of it could be kept ({error}), so the script "
                        "was not run; it will be if you send it again."
                    ) from None
        return before

    def after_script(self, before: Before, request: Request, is_kept: bool) -> None:
        """`is_kept` says that the documents are as the script left them."""
        written = {path for path, found in before.stamps.items() if stamp(path) != found}
        for path, copy in before.copies.items():
            if path in written:
                request.warnings.append(
                    f"{path} had changed on disk since it was opened, and this script wrote "
                    f"over it. The version that it replaced is kept as {copy}; tell the user."
                )
            else:
                discard(copy)
        saved = written if before.may_save else set()
        earlier_keys = self._keys
        self.adopt_open_files()
        for path, keys in self._keys.items():
            now = stamp(path)
            is_reopened = bool(keys) and not keys & earlier_keys.get(path, set())
            if is_kept and (path in saved or is_reopened):
                self._stamps[path] = now
            elif path in saved:
                request.warnings.append(
                    f"The script saved {path} before it ended. A rollback does not take that back."
                )
            elif self._is_outdated(path, now) and (is_kept or path not in written):
                request.warnings.append(_outdated(path))
                # Without keys, nothing would show that the file was opened again.
                if not keys:
                    self._stamps[path] = now
        self.record(request)

    def _is_outdated(self, path: str, found: str | None) -> bool:
        return found is not None and found != self._stamps[path]

    def _open(self) -> dict[str, set[str]]:
        """Each open file, with the keys of its documents if the adapter has any."""
        documents = self._adapter.documents
        if documents is None:
            return {path: set() for path in self._adapter.open_files() if path}
        files: dict[str, set[str]] = {}
        for document in documents.all():
            if document.file:
                files.setdefault(document.file, set()).add(document.key)
        return files


def _copy(path: str, work_dir: str) -> str:
    copy = os.path.join(work_dir, f"replaced-{os.urandom(4).hex()}{Path(path).suffix}")
    try:
        return shutil.copyfile(path, copy)
    except OSError:
        discard(copy)
        raise


def _outdated(path: str) -> str:
    return (
        f"{path} changed on disk after it was opened, and saving the older document would undo "
        "that. Close the document and open the file again, unless you just have."
    )

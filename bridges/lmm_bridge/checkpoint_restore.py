"""Bringing a checkpoint's documents back, and naming each that does not come back as it was."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .adapter import Request, Unavailable
from .checkpoint_index import COPY_PREFIX, INDEX, KEPT_SUFFIXES, Entry, Index, checksum
from .checkpoint_store import Store
from .checkpoints import checkpoint_path, counting_crashes, load_checkpoint, set_aside
from .documents import Documents, Stored
from .files import discard, stamp
from .open_files import OpenFiles
from .script import summary


def restore(store: Store, documents: Documents, watch: OpenFiles, request: Request) -> bool:
    """Says whether every document came back."""
    found: list[Index] = []
    path = checkpoint_path(request, INDEX)
    had_index = os.path.exists(path)
    if load_checkpoint(request, path, lambda path: found.append(Index.read(path))):
        found[0].remove_other_copies(request)
    else:
        _set_copies_aside(request, Path(path).parent)
    index = found[0] if found else Index()
    if index.setup is not None:
        try:
            documents.restore_setup(index.setup, request)
        except Exception as error:
            request.warnings.append(f"Settings that scripts made are lost: {summary(error)}")
    loader = _Loader(documents, request)
    loaded = [entry for entry in map(loader.load, index.entries) if entry]
    watch.expect({entry.file: entry.stamp for entry in loaded if entry.file})

    released = checkpoint_path(request, documents.released_file)
    if stamp(released) == index.supersedes:
        discard(released)
    elif os.path.exists(released):
        documents.load_released(request)
    revisions = {each.key: each.revision for each in documents.all()}
    for entry in loaded:
        entry.revision = revisions.get(str(entry.key))
    store.index = replace(index, entries=loaded)
    watch.adopt_open_files()

    is_whole = len(loaded) == len(index.entries) and had_index == bool(found)
    if not (is_whole and all(each.copy for each in loaded)) or os.path.exists(released):
        # So that the next start neither repeats the warnings nor mixes two checkpoints.
        with suppress(OSError):
            for _ in store.save():
                pass
    return is_whole


def _set_copies_aside(request: Request, folder: Path) -> None:
    """Without their index they would be taken for leftovers."""
    for copy in folder.glob(COPY_PREFIX + "*"):
        if copy.suffix not in KEPT_SUFFIXES:
            set_aside(request, str(copy))


class _Loader:
    def __init__(self, documents: Documents, request: Request) -> None:
        self._documents, self._request = documents, request
        self._warn = request.warnings.append

    def load(self, entry: Entry) -> Entry | None:
        """The entry as it stands once its document is open."""
        if entry.copy is None:
            return self._load_newer_file(entry)
        if entry.is_original and stamp(entry.file) == entry.stamp:
            # The copy is there for when this fails.
            with suppress(Exception):
                return self._open_file(entry)
        stored = entry.stored(self._request)
        try:
            if checksum(stored.path) != entry.checksum:
                raise ValueError("it is not as it was written")
            return self._open(entry, stored, stored.path)
        except Unavailable as reason:
            self._warn(
                f"{entry.name} is no longer open: {reason}. {self._move_to_work_dir(entry)}".strip()
            )
        except Exception as error:
            place = set_aside(self._request, stored.path) if os.path.exists(stored.path) else ""
            self._warn(
                f"The checkpoint of {entry.name} is damaged, so earlier work on it is lost "
                f"({str(error).strip()}). {place}".strip()
            )
        return None

    def _load_newer_file(self, entry: Entry) -> Entry | None:
        earlier, now = entry.earlier, stamp(entry.file)
        try:
            opened = self._open_file(entry)
        except Exception as error:
            self._warn(
                f"{entry.name} could not be opened again from {entry.file}, "
                f"which is newer than the checkpoint: {str(error).strip()}."
            )
            return self.load(earlier) if earlier and earlier.copy else None
        lossy = earlier and not entry.is_original
        self._warn(
            f"{entry.name} was opened again from {entry.file}, which is newer than the checkpoint; "
            f"it has what that file holds. {self._move_to_work_dir(earlier) if lossy else ''}".strip()
        )
        return replace(opened, stamp=now, earlier=None)

    def _open_file(self, entry: Entry) -> Entry:
        file = str(entry.file)
        if not os.path.isfile(file):
            raise FileNotFoundError("it is gone")
        count_file = checkpoint_path(self._request, entry.copy or "file") + ".original"
        return self._open(entry, Stored(file, file, True, entry.facts), count_file)

    def _open(self, entry: Entry, stored: Stored, count_file: str) -> Entry:
        key = counting_crashes(count_file, lambda: self._documents.load(stored, self._request))
        return replace(entry, key=key)

    def _move_to_work_dir(self, entry: Entry | None) -> str:
        """Moves a copy that holds unsaved work to where a script can open it."""
        if entry is None or entry.copy is None or entry.is_original:
            return ""
        name = entry.copy.replace(COPY_PREFIX, "recovered-", 1)
        path = os.path.join(self._request.work_dir, name)
        shutil.move(entry.stored(self._request).path, path)
        return f"Its state at the last checkpoint is kept as {path}."

"""Keeping a checkpoint current. Only changed documents are saved, in the background if possible."""

from __future__ import annotations

import os
import shutil
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from . import system
from .adapter import Request
from .background import in_thread
from .checkpoint_index import COPY_PREFIX, Entry, Index, checksum
from .checkpoints import checkpoint_path
from .documents import Documents, OpenDocument, Stored
from .files import PARTIAL, discard, stamp
from .open_files import OpenFiles

Saving = Generator[None, None, None]


class Store:
    def __init__(self, documents: Documents, watch: OpenFiles, request: Request) -> None:
        self.index = Index()
        self._documents, self._watch = documents, watch
        #: For its work directory.
        self._request = request
        documents.current_copy = self._current_copy

    def note_files(self) -> None:
        """After a script: a file that it opened or saved must not come back as something older."""
        entries = self._with_newer_files(self.index.entries)
        if entries != self.index.entries:
            self.index.entries = entries
            self.index.write(self._request)

    def save(self, room_bytes: int | None = None) -> Saving:
        """Everything is fixed before the first `yield`. It may take `room_bytes` more of the disk.

        A document that cannot be saved keeps its older copy, and does not hold up the others.
        """
        setup = self._documents.setup()
        entries: list[Entry] = []
        problems: list[str] = []
        with ExitStack() as cleanup:
            begun = [self._begin(each, cleanup) for each in self._documents.all()]
            for entry, steps in begun:
                try:
                    yield from steps
                    entries.append(entry)
                except Exception as error:
                    problems.append(f"{entry.name} could not be saved ({str(error).strip()})")
                    entries += _of_same_document(self.index.entries, entry.key, entry.file)
            self._commit(Index(entries, setup, self.index.supersedes), room_bytes, not problems)
        if problems:
            raise OSError("; ".join(problems))

    def _current_copy(self, document: OpenDocument) -> Stored | None:
        for listed in self.index.entries:
            if document.file and listed.file == document.file and self._is_as_on_disk(document):
                return Stored(document.file, document.file, True, listed.facts)
        entry = self._current_entry(document)
        return entry.stored(self._request) if entry else None

    def _is_as_on_disk(self, document: OpenDocument) -> bool:
        known = self._watch.stamp_of(document.file)
        return document.same_as_file and known is not None and known == stamp(document.file)

    def _current_entry(self, document: OpenDocument) -> Entry | None:
        place = (document.file, self._watch.stamp_of(document.file))
        for entry in self.index.entries:
            same = (entry.key, entry.revision) == (document.key, document.revision) or (
                entry.is_original and document.same_as_file
            )
            is_there = entry.copy and os.path.isfile(entry.stored(self._request).path)
            if same and is_there and (entry.file, entry.stamp) == place:
                return entry
        return None

    def _entry(self, document: OpenDocument) -> Entry:
        known = self._watch.stamp_of(document.file)
        facts = self._documents.facts(document)
        return Entry(
            document.name, document.file, known, facts, key=document.key, revision=document.revision
        )

    def _begin(self, document: OpenDocument, cleanup: ExitStack) -> tuple[Entry, Iterator[None]]:
        entry = self._entry(document)
        if current := self._current_entry(document):
            kept = {key: getattr(current, key) for key in ("copy", "is_original", "checksum")}
            return replace(entry, **kept), iter(())
        steps = cleanup.enter_context(closing(self._write_copy(document, entry, cleanup)))
        try:
            return entry, chain([next(steps)], steps)
        except StopIteration:
            return entry, iter(())
        except Exception as error:
            return entry, _raising(error)

    def _write_copy(self, document: OpenDocument, entry: Entry, cleanup: ExitStack) -> Saving:
        file = entry.file or ""
        entry.is_original = self._is_as_on_disk(document)
        suffix = Path(file).suffix if entry.is_original else self._documents.suffix(document)
        entry.copy = f"{COPY_PREFIX}{os.urandom(4).hex()}{suffix}"
        partial = self._path(PARTIAL + entry.copy)
        cleanup.callback(discard, partial)
        if entry.is_original:
            # Not in the background, since the next script may save over it.
            shutil.copyfile(file, partial)
            if stamp(file) != entry.stamp:
                raise OSError("its file changed just then")
        else:
            yield from self._documents.save(document, partial) or ()
        entry.checksum = yield from in_thread(lambda: _synced_checksum(partial))

    def _commit(self, index: Index, room_bytes: int | None, is_whole: bool) -> None:
        old, new = self.index.copies(), index.copies()
        released = self._path(self._documents.released_file)
        added = sum(_size(self._path(PARTIAL + name)) for name in new - old)
        freed = sum(_size(self._path(name)) for name in old - new) + _size(released)
        if room_bytes is not None and added - freed > room_bytes:
            raise OSError(
                f"it needs {added - freed} more bytes, and {room_bytes} are left of "
                "max_work_bytes. Save the documents to a write root, or close some"
            )
        for name in new - old:
            system.replace_file(self._path(PARTIAL + name), self._path(name))
        index.entries = self._with_newer_files(index.entries)
        if is_whole:
            index.supersedes = stamp(released)
        index.write(self._request)
        self.index = index
        index.remove_other_copies(self._request)
        if is_whole:
            discard(released)

    def _with_newer_files(self, entries: list[Entry]) -> list[Entry]:
        known = {(entry.file, entry.stamp) for entry in entries}
        for document in self._documents.all():
            latest = self._watch.stamp_of(document.file)
            if latest is not None and (document.file, latest) not in known:
                older = _of_same_document(entries, document.key, document.file)
                entry = self._entry(document)
                entry.is_original = document.same_as_file
                entry.earlier = next((each.earlier or each for each in older), None)
                entries = [each for each in entries if each not in older] + [entry]
        return entries

    def _path(self, name: str) -> str:
        return checkpoint_path(self._request, name)


def _of_same_document(entries: list[Entry], key: str | None, file: str | None) -> list[Entry]:
    by_key = [each for each in entries if each.key == key]
    return (by_key or [each for each in entries if file and each.file == file])[:1]


def _raising(error: Exception) -> Iterator[None]:
    yield from ()
    raise error


def _synced_checksum(path: str) -> int:
    system.sync_file(path)
    return checksum(path)


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0

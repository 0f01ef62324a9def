"""A private office's documents, as the core's checkpoint sees them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from lmm_bridge import Documents, Facts, OpenDocument, Request, Stored, Unavailable, in_fork

from . import configuration, reopening
from .documents import Open, file_of, title_of
from .families import family_of
from .forks import forkable
from .office import Office


class OfficeDocuments(Documents):
    def __init__(self, office: Office) -> None:
        self._office = office
        self._revisions: Counter[str] = Counter()
        #: Those that hold more than their files, whatever their modified flags say.
        self._beyond_file: set[str] = set()

    def all(self) -> list[OpenDocument]:
        return [self.describe(each) for each in self._office.documents.all()]

    def describe(self, document: Open) -> OpenDocument:
        model, key = document.model, document.id
        same = key not in self._beyond_file and not model.isModified()
        file = file_of(model)
        return OpenDocument(key, title_of(model), file, self._revisions[key], same, document)

    def note_change(self, document: Open, was_saved: bool) -> None:
        self._revisions[document.id] += 1
        if was_saved and reopening.file_holds_all(document.model):
            self._beyond_file.discard(document.id)
        else:
            self._beyond_file.add(document.id)

    def facts(self, document: OpenDocument) -> Facts:
        return reopening.facts_for_copy(document.handle)

    def suffix(self, document: OpenDocument) -> str:
        return reopening.copy_format(document.handle.model)[1]

    def save(self, document: OpenDocument, path: str) -> Iterator[None]:
        def write() -> None:
            reopening.write_copy(self._office, document.handle.model, path)

        try:
            yield from in_fork(write, forkable())
        except OSError:
            write()

    def load(self, stored: Stored, request: Request) -> str:
        if stored.facts.get("is_locked"):
            raise Unavailable(
                "it has a password, which is kept nowhere. Open "
                f"{stored.file or 'it'} again with its Password"
            )
        return self.stand_in(stored, request, {})

    def stand_in(self, stored: Stored, request: Request, secrets: dict[str, Any]) -> str:
        key = str(reopening.reopen(self._office, stored, request, secrets).RuntimeUID)
        if not stored.is_original:
            self._beyond_file.add(key)
        return key

    def setup(self) -> Any:
        others = (each for each in self._office.desktop.Components if not family_of(each))
        return {
            "configuration": configuration.changed_items(self._office),
            "other_documents": [title_of(each) for each in others if hasattr(each, "RuntimeUID")],
        }

    def restore_setup(self, setup: Any, request: Request) -> None:
        request.warnings += [
            f"{name} is no longer open: only texts, workbooks, slides and drawings are kept."
            for name in setup["other_documents"]
        ]
        configuration.apply(self._office, setup["configuration"])

"""The documents as a script found them: to prove that an undo was whole, or to stand in for one."""

from __future__ import annotations

import json
import os
import tempfile
from contextlib import ExitStack, closing, suppress

from lmm_bridge import Request, Stored

from . import copies, reopening
from .checkpoint import OfficeDocuments
from .documents import Open
from .forks import ForkedOffice
from .office import Office


class Before:
    """In the user's office: a copy of the target's own document, unless it is large."""

    def __init__(self, office: Office, own: Open | None) -> None:
        self._office = office
        self._copies: dict[str, bytes | None] = {}
        # A document that cannot be exported can still be edited.
        with suppress(Exception):
            if own:
                self._copies[own.id] = copies.take(office, own)

    def matches(self, document: Open) -> bool | None:
        """None when there is nothing to compare it with."""
        copy = self._copies.get(document.id)
        if copy is None:
            return None
        return copies.match(self._office, document, copy, copies.flat(self._office, document))

    def stand_in(self, key: str, request: Request) -> str | None:
        """Opens the document as it was, and returns its id. Never under a user's hands."""
        return None

    def close(self) -> None:
        pass


class KeptBefore(Before):
    """In a private office, where the checkpoint or a document's own file can stand in for it."""

    def __init__(
        self, office: Office, kept: OfficeDocuments, documents: list[Open], own: Open | None
    ) -> None:
        self._kept = kept
        self._documents = {each.id: kept.describe(each) for each in documents}
        self._facts = {each.id: reopening.facts_of(each) for each in documents}
        self._secrets = {
            each.id: reopening.secrets_of(each.model)
            for each in documents
            if self._facts[each.id]["is_locked"]
        }
        # The office's flat export passes through a file, in clear.
        super().__init__(office, None if own and own.id in self._secrets else own)

    def stand_in(self, key: str, request: Request) -> str | None:
        document, facts = self._documents[key], self._facts[key]
        with ExitStack() as cleanup:
            stored = self._kept.current_copy(document) or self._copy(key, cleanup)
            if stored is None:
                return None
            stored = Stored(stored.path, stored.file, stored.is_original, {**stored.facts, **facts})
            return self._kept.stand_in(stored, request, self._secrets.get(key, {}))

    def _copy(self, key: str, cleanup: ExitStack) -> Stored | None:
        return None


class ForkedBefore(KeptBefore):
    """With a fork too, which costs the same at any size until it is asked."""

    def __init__(self, office: Office, kept: OfficeDocuments, documents: list[Open]) -> None:
        super().__init__(office, kept, documents, None)
        self._fork: ForkedOffice | None = None
        with suppress(OSError):
            self._fork = ForkedOffice(self._answer) if documents else None

    def matches(self, document: Open) -> bool | None:
        if self._fork is None or document.id in self._secrets:
            return None
        question = json.dumps([document.id, None])
        # An export leaves traces in a document, so the present one is exported in a fork too.
        with suppress(OSError), closing(ForkedOffice(self._answer)) as now:
            now.ask(question)
            self._fork.ask(question)
            return copies.match(self._office, document, self._fork.answer(), now.answer())
        return None

    def close(self) -> None:
        if self._fork:
            self._fork.close()

    def _copy(self, key: str, cleanup: ExitStack) -> Stored | None:
        if self._fork is None:
            return None
        path = os.path.join(cleanup.enter_context(tempfile.TemporaryDirectory()), "copy")
        with suppress(ChildProcessError):
            self._fork.ask(json.dumps([key, path]))
            return Stored(path, self._documents[key].file, False, json.loads(self._fork.answer()))
        return None

    def _answer(self, question: str) -> bytes:
        key, path = json.loads(question)
        document = self._documents[key].handle
        if path is None:
            return copies.flat(self._office, document)
        facts = reopening.facts_for_copy(document)
        reopening.write_copy(self._office, document.model, path)
        return json.dumps(facts).encode()

"""A script as one undo step in each document that it changes, and taking it back."""

from __future__ import annotations

import time
from contextlib import closing, suppress
from typing import Any

from com.sun.star.lang import DisposedException

from lmm_bridge import CAN_FORK, ReadingStep, Request, Rollback, Step, written_at

from . import formulas, script_effects
from .before import Before, ForkedBefore, KeptBefore
from .checkpoint import OfficeDocuments
from .documents import Open, file_of
from .families import CALC, family_named
from .office import Office
from .watch import Watch


def begin(
    office: Office, request: Request, label: str | None, kept: OfficeDocuments | None
) -> Step:
    """`kept` is None in the user's office."""
    if script_effects.only_reads():
        return ReadingStep()
    office.memory.forget()
    return OfficeStep(office, request, label, kept)


class OfficeStep(Step):
    def __init__(
        self, office: Office, request: Request, label: str | None, kept: OfficeDocuments | None
    ) -> None:
        self._office, self._request, self._label, self._kept = office, request, label, kept
        self._began = time.time()
        documents = office.documents.all()
        self._own = self._targets_own(documents)
        self._failing = _failing_formulas(office, self._own)
        self._may_edit_unnoticed = script_effects.may_edit_unnoticed()
        if label and kept and CAN_FORK:
            self._before: Before = ForkedBefore(office, kept, documents)
        elif label and kept:
            self._before = KeptBefore(office, kept, documents, self._own)
        else:
            self._before = Before(office, self._own if label else None)
        self._watches = {each.id: Watch(each, label) for each in documents if label or kept}
        office.documents.in_script = True

    def commit(self) -> None:
        # The script may have closed the office; that is no reason to fail it.
        with suppress(DisposedException):
            documents = self._finish()
            self._note_changes(documents)
            failing = _failing_formulas(self._office, self._targets_own(documents))
            if warning := formulas.warning(self._failing, failing):
                self._request.warnings.append(warning)
        self._before.close()

    def roll_back(self) -> Rollback:
        with closing(self._before):
            documents = self._finish()
            if not self._label:
                self._note_changes(documents)
                return "none"
            still_open = {each.id for each in documents}
            taken_back = [self._take_back(w, key in still_open) for key, w in self._watches.items()]
        opened = [each for each in documents if each.id not in self._watches]
        for document in opened:
            document.model.close(True)
        self._office.documents.reorder([key for key, _ in taken_back])
        results = {result for _, result in taken_back}
        if results <= {"complete"}:
            return "complete"
        return "attempted" if opened or "attempted" in results else "none"

    def _targets_own(self, documents: list[Open]) -> Open | None:
        family = family_named(self._request.arguments["family"])
        return next((each for each in reversed(documents) if each.family is family), None)

    def _finish(self) -> list[Open]:
        self._office.documents.in_script = False
        for watch in self._watches.values():
            watch.finish()
        return self._office.documents.all()

    def _may_have_changed(self, watch: Watch) -> bool:
        return watch.touched or (self._may_edit_unnoticed and watch.document is self._own)

    def _note_changes(self, documents: list[Open]) -> None:
        if self._kept is None:
            return
        self.changed = self._may_edit_unnoticed or [d.id for d in documents] != [*self._watches]
        given = self._own if script_effects.uses_given_document() else None
        own = {each.id for each in (given, self._targets_own(documents)) if each}
        for document in documents:
            watch = self._watches.get(document.id)
            was_saved = self._was_saved(document.model)
            is_suspect = self._may_edit_unnoticed and (watch is None or document.id in own)
            if was_saved or is_suspect or (watch and watch.touched):
                self._kept.note_change(document, was_saved)
                self.changed = True

    def _was_saved(self, model: Any) -> bool:
        with suppress(OSError):
            return not model.isModified() and written_at(file_of(model) or "") >= self._began
        return False

    def _take_back(self, watch: Watch, is_open: bool) -> tuple[str, Rollback]:
        """Also returns the id that the document has now."""
        document, model = watch.document, watch.document.model
        is_same: bool | None = False
        if is_open:
            watch.undo(self._office)
            is_same = self._before.matches(document) if self._may_have_changed(watch) else True
            if is_same and model.URL == watch.url:
                if model.isModified() != watch.was_modified:
                    model.setModified(watch.was_modified)
                return document.id, "complete"
        if is_open and self._kept:
            # Also if no stand-in can be opened.
            self._kept.note_change(document, was_saved=False)
        if key := self._before.stand_in(document.id, self._request):
            if is_open:
                model.close(True)
            self._request.warnings.append(
                f"{watch.title} was reopened as it was before the script, "
                "since LibreOffice cannot undo what the script did"
            )
            return key, "attempted"
        self._request.warnings.append(f"{watch.title} {_doubt(is_open, is_same)}")
        return document.id, "attempted" if is_open and watch.recorded else "none"


def _failing_formulas(office: Office, document: Open | None) -> list[str]:
    """A courtesy: a workbook that cannot be searched must not fail the script."""
    if document and document.family is CALC:
        with suppress(Exception):
            return formulas.failing(office, document.model)
    return []


def _doubt(is_open: bool, is_same: bool | None) -> str:
    if not is_open:
        return "was closed by the script"
    if is_same is None:
        return "may keep changes: there is no copy from before the script to compare it with"
    return "keeps changes that LibreOffice cannot undo"

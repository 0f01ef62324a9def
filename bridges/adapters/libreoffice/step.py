"""A script as one undo step in each document that it changes, and taking it back."""

from __future__ import annotations

import ast
import re
import tempfile
from contextlib import suppress
from typing import Any

import unohelper
from com.sun.star.document import XUndoManagerListener
from com.sun.star.lang import DisposedException
from com.sun.star.util import InvalidStateException, XModifyListener

from lmm_bridge import Request, Rollback, Step, script_only_reads, script_tree

from . import copies, formulas
from .checkpoint import facts_of, reopen
from .documents import Open, title_of
from .families import CALC, family_named
from .office import Office

_GETTER = re.compile(
    r"(get|has|is|supports)[A-Z]\w*|create(Enumeration|(Text)?Cursor\w*)|nextElement"
)


def begin(office: Office, request: Request, label: str | None, private: bool) -> Step:
    """Copying the document is most of a short script's cost, and one that only reads is spared it."""
    called = (node.attr for node in ast.walk(script_tree()) if isinstance(node, ast.Attribute))
    if script_only_reads(("uno",), set(filter(_GETTER.fullmatch, called))):
        return ReadingStep()
    return OfficeStep(office, request, label, private)


class ReadingStep(Step):
    def roll_back(self) -> Rollback:
        return "complete"


class OfficeStep(Step):
    def __init__(self, office: Office, request: Request, label: str | None, private: bool) -> None:
        self._office, self._request, self._label = office, request, label
        #: With no user, a document may be replaced by its copy.
        self._private = private
        self._watches: list[Watch] = []
        self._copy: bytes | None = None
        documents = office.documents.all()
        self._own = self._targets_own(documents)
        self._failing = _failing_formulas(self._own)
        if label:
            if self._own:
                self._facts = facts_of(self._own)
                # A document that cannot be exported can still be edited.
                with suppress(Exception):
                    self._copy = copies.take(office, self._own)
            self._watches = [Watch(each, label) for each in documents]
        office.documents.in_script = True

    def commit(self) -> None:
        # The script may have closed the office; that is no reason to fail it.
        with suppress(DisposedException):
            failing = _failing_formulas(self._targets_own(self._finish()))
            if warning := formulas.warning(self._failing, failing):
                self._request.warnings.append(warning)

    def roll_back(self) -> Rollback:
        documents = self._finish()
        if not self._label:
            return "none"
        watched = [watch.document.id for watch in self._watches]
        opened = [each for each in documents if each.id not in watched]
        still_open = {each.id for each in documents}
        results = [
            self._take_back(watch, watch.document.id in still_open) for watch in self._watches
        ]
        for document in opened:
            document.model.close(True)
        self._office.documents.reorder(watched)
        if all(result == "complete" for result in results):
            return "complete"
        return "attempted" if opened or "attempted" in results else "none"

    def _targets_own(self, documents: list[Open]) -> Open | None:
        family = family_named(self._request.arguments["family"])
        return next((each for each in reversed(documents) if each.family is family), None)

    def _finish(self) -> list[Open]:
        self._office.documents.in_script = False
        for watch in self._watches:
            watch.finish()
        return self._office.documents.all()

    def _take_back(self, watch: Watch, is_open: bool) -> Rollback:
        document, model = watch.document, watch.document.model
        copy = self._copy if document is self._own else None
        if is_open:
            # Without an entry of the script's, an undo would take back the user's last edit.
            if watch.recorded:
                self._undo(document)
            watch.restore_view()
            if copy is not None:
                same = copies.matches(self._office, document, copy)
            else:
                same = not watch.touched and document is not self._own
            if same and model.URL == watch.url:
                if model.isModified() and not watch.was_modified:
                    model.setModified(False)
                return "complete"
        if copy is not None and self._private:
            self._replace(document, copy, is_open)
            return "attempted"
        self._request.warnings.append(f"{watch.title} {_doubt(is_open, copy)}")
        return "attempted" if is_open and watch.recorded else "none"

    def _undo(self, document: Open) -> None:
        """Calc undoes in whichever view is active, and crashes if that is not one of its own."""
        frame = document.model.CurrentController.Frame
        if document.family is CALC and not frame.ContainerWindow.isVisible():
            return
        front = self._office.desktop.ActiveFrame
        frame.deactivate()
        frame.activate()
        try:
            document.model.UndoManager.undo()
            document.model.UndoManager.clearRedo()
        finally:
            if front is not None:
                front.activate()

    def _replace(self, document: Open, copy: bytes, is_open: bool) -> None:
        with tempfile.NamedTemporaryFile() as file:
            file.write(copy)
            file.flush()
            reopen(self._office, file.name, document.family.flat_filter, self._facts)
        if is_open:
            document.model.close(True)
        self._request.warnings.append(
            f"{self._facts['name']} was reopened from a copy made before the script, "
            "since LibreOffice cannot undo what the script did"
        )


def _failing_formulas(document: Open | None) -> list[str]:
    """A courtesy: a workbook that cannot be searched must not fail the script."""
    if document and document.family is CALC:
        with suppress(Exception):
            return formulas.failing(document.model)
    return []


def _doubt(is_open: bool, copy: bytes | None) -> str:
    if not is_open:
        return "was closed by the script"
    if copy is None:
        return "may keep changes: there is no copy from before the script to compare it with"
    return "keeps changes that LibreOffice cannot undo"


class Watch(unohelper.Base, XUndoManagerListener, XModifyListener):  # type: ignore[misc]
    """Holds one document's undo context open, and notes what the script does to it."""

    def __init__(self, document: Open, label: str) -> None:
        self.document = document
        model = document.model
        self.title, self.url, self.was_modified = title_of(model), model.URL, model.isModified()
        #: Whether the script left an entry in the history.
        self.recorded = False
        self.touched = False
        self._finished = False
        self._history = model.UndoManager
        self._locks = (model.hasControllersLocked(), self._history.isLocked())
        self._view = model.CurrentController.ViewData if model.CurrentController else None
        self._history.enterUndoContext(label)
        model.addModifyListener(self)

    def finish(self) -> None:
        if self._finished:
            return
        self._finished = True
        with suppress(DisposedException):
            model, history = self.document.model, self._history
            # A script that fails half-way leaves its locks and its own contexts behind.
            while model.hasControllersLocked() and not self._locks[0]:
                model.unlockControllers()
            while history.isLocked() and not self._locks[1]:
                history.unlock()
            model.removeModifyListener(self)
            # Listening only now spares a call for each of the script's edits.
            history.addUndoManagerListener(self)
            try:
                with suppress(InvalidStateException):
                    while not history.isLocked():
                        history.leaveUndoContext()
            finally:
                history.removeUndoManagerListener(self)

    def restore_view(self) -> None:
        """Undoing moves the cursor, and may show another sheet."""
        view = self.document.model.CurrentController
        if self._view and view.ViewData != self._view:
            view.restoreViewData(self._view)

    def leftContext(self, _event: Any) -> None:
        self.recorded = self.touched = True

    def modified(self, _event: Any) -> None:
        if not self.touched:
            self.touched = True
            # Over a connection, each further notice would cost a round trip.
            self.document.model.removeModifyListener(self)

    def _ignore(self, _event: Any) -> None:
        pass

    cancelledContext = leftHiddenContext = enteredContext = enteredHiddenContext = _ignore
    undoActionAdded = actionUndone = actionRedone = resetAll = _ignore
    allActionsCleared = redoActionsCleared = disposing = _ignore

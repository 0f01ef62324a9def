"""One document during one script: its undo step, and what the script does to it."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import unohelper
from com.sun.star.document import XUndoManagerListener
from com.sun.star.lang import DisposedException
from com.sun.star.util import InvalidStateException, XCloseListener, XModifyListener

from .documents import Open, title_of
from .families import CALC
from .front import in_front, is_hidden
from .office import Office


class Watch(unohelper.Base, XUndoManagerListener, XModifyListener, XCloseListener):  # type: ignore[misc]
    def __init__(self, document: Open, label: str | None) -> None:
        self.document = document
        model = document.model
        self.title, self.url, self.was_modified = title_of(model), model.URL, model.isModified()
        #: Whether the script left an entry in the history.
        self.recorded = False
        self.touched = False
        self._finished = False
        self._label = label
        self._history = model.UndoManager
        self._locks = (model.hasControllersLocked(), self._history.isLocked())
        self._view = model.CurrentController.ViewData if model.CurrentController else None
        if label:
            self._history.enterUndoContext(label)
            model.addCloseListener(self)
        model.addModifyListener(self)

    def finish(self) -> None:
        if self._finished:
            return
        self._finished = True
        with suppress(DisposedException):
            self.document.model.removeModifyListener(self)
            if self._label:
                self.document.model.removeCloseListener(self)
                self._leave_undo_step()

    def undo(self, office: Office) -> None:
        """Calc undoes in whichever view is active, and crashes if that is not one of its own."""
        view = self.document.model.CurrentController
        is_safe = self.document.family is not CALC or not is_hidden(self.document.model)
        # Without an entry of the script's, an undo would take back the user's last edit.
        if self.recorded and is_safe:
            in_front(office, self.document.model, self._history.undo)
            self._history.clearRedo()
        # Undoing moves the cursor, and may show another sheet.
        if self._view and view.ViewData != self._view:
            view.restoreViewData(self._view)

    def _leave_undo_step(self) -> None:
        model, history = self.document.model, self._history
        # A script that fails half-way leaves its locks and its own contexts behind.
        while model.hasControllersLocked() and not self._locks[0]:
            model.unlockControllers()
        while history.isLocked() and not self._locks[1]:
            history.unlock()
        # Listening only now spares a call for each of the script's edits.
        history.addUndoManagerListener(self)
        try:
            with suppress(InvalidStateException):
                while not history.isLocked():
                    history.leaveUndoContext()
        finally:
            history.removeUndoManagerListener(self)

    def notifyClosing(self, _event: Any) -> None:
        """In an open step the office cannot clear its history, and may crash on what is left."""
        self.finish()

    def leftContext(self, _event: Any) -> None:
        self.recorded = self.touched = True

    def modified(self, _event: Any) -> None:
        if not self.touched:
            self.touched = True
            # Over a connection, each further notice would cost a round trip.
            self.document.model.removeModifyListener(self)

    def _ignore(self, *_event: Any) -> None:
        pass

    cancelledContext = leftHiddenContext = enteredContext = enteredHiddenContext = _ignore
    undoActionAdded = actionUndone = actionRedone = resetAll = _ignore
    allActionsCleared = redoActionsCleared = disposing = queryClosing = _ignore

"""The Undo History docker, which alone tells how many steps can be undone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from krita import Krita

from .qt import QtCore, QtWidgets


class _QueuedCallBlocker(QtCore.QObject):  # type: ignore[misc]
    def eventFilter(self, watched: Any, event: Any) -> bool:
        return bool(event.type() == QtCore.QEvent.Type.MetaCall)


@contextmanager
def paused() -> Iterator[None]:
    """Keeps the docker from reading the steps while a script adds to them.

    Krita adds a step from a worker thread and turns the event loop meanwhile. If the docker then
    hears of the step before, it walks a list that is being moved, and Krita crashes.
    """
    blocker = _QueuedCallBlocker()
    for view in _views():
        view.model().installEventFilter(blocker)
    try:
        yield
    finally:
        for view in _views():
            view.model().removeEventFilter(blocker)
            _catch_up(view)


def position() -> int | None:
    """For the active document, which must be idle. None without the docker."""
    for view in _views():
        _catch_up(view)
        row = int(view.currentIndex().row())
        return row if row >= 0 else None
    return None


def _views() -> list[Any]:
    application = Krita.instance()
    dockers = application.dockers() if application.windows() else []
    found = [docker for docker in dockers if docker.objectName() == "History"]
    return [docker.findChild(QtWidgets.QListView) for docker in found]


def _catch_up(view: Any) -> None:
    QtCore.QMetaObject.invokeMethod(view.model(), "stackChanged")

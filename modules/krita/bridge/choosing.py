"""The document that a call names."""

from __future__ import annotations

import os
from typing import Any

from krita import Krita

from lmm_bridge import NotThere, Request

from . import dialogs, orientation
from .layers import redraw
from .qt import QtCore, run_events
from .workspace import Workspace


def looked_at(workspace: Workspace, request: Request) -> Any:
    if request.choice.document is None:
        return workspace.active()
    return request.choice.open_document(_listed(workspace))


def make_active(workspace: Workspace, request: Request) -> None:
    document = request.choice.open_document(_listed(workspace), may_open=True)
    workspace.activate(document or _open(workspace, request, str(request.choice.path)))


def _listed(workspace: Workspace) -> list[tuple[str, str | None, Any]]:
    """A document from a picture file has no name."""
    return [
        (each.name() or os.path.basename(each.fileName()), each.fileName() or None, each)
        for each in workspace.documents()
    ]


def _open(workspace: Workspace, request: Request, path: str) -> Any:
    application = Krita.instance()
    was_batch = application.batchmode()
    application.setBatchmode(True)
    told: list[str] = []
    try:
        with dialogs.cancelled(told.append):
            document = application.openDocument(path)
    finally:
        application.setBatchmode(was_batch)
    if document is None:
        raise NotThere(" ".join([f"Krita cannot open {path!r}: {_why_unread(path)}.", *told]))
    request.warnings += told
    workspace.adopt(document)
    workspace.note_opened(document)
    if orientation.turn_upright(document, path):
        workspace.note_change(document)
        redraw(document)
        request.warnings.append(f"{path} was turned upright; Krita will not save its EXIF data.")
    # Turning a photo is no edit of the user's. Krita hears of it through its event loop.
    document.waitForDone()
    run_events(0)
    document.setModified(False)
    return document


def _why_unread(path: str) -> str:
    file = QtCore.QFile(path)
    if not file.open(QtCore.QIODevice.OpenModeFlag.ReadOnly):
        return str(file.errorString())
    kind = QtCore.QMimeDatabase().mimeTypeForFileNameAndData(path, file).name()
    return f"it is damaged, or Krita does not read its kind ({kind})"

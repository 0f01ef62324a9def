"""Krita's API while a script runs: no dialogs, no crashes, and no failure in silence."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from krita import Krita

from lmm_bridge import Request

from . import dialogs, outcomes, photoshop, profiles, refusals
from .layers import is_open
from .patching import Patches, apply, method
from .windowless import Windowless
from .workspace import Workspace

#: A loop may fail a thousand times.
MAX_WARNINGS = 10


@contextmanager
def safeguarded(workspace: Workspace, request: Request) -> Iterator[None]:
    def warn(text: str) -> None:
        if text not in request.warnings and len(request.warnings) <= MAX_WARNINGS:
            is_last = len(request.warnings) == MAX_WARNINGS
            request.warnings.append("More calls did nothing." if is_last else text)

    with ExitStack() as undo:
        application = Krita.instance()
        undo.callback(application.setBatchmode, application.batchmode())
        application.setBatchmode(True)
        for document in workspace.documents():
            _silence(document, undo)
        # Each wraps those before it.
        apply({**workspace.patches(), **_adopting(workspace, undo)}, undo)
        apply(refusals.patches(), undo)
        apply(outcomes.patches(warn), undo)
        apply(profiles.patches(warn), undo)
        if isinstance(workspace, Windowless):
            apply(photoshop.patches(workspace), undo)
            undo.enter_context(dialogs.cancelled(warn))
        yield


def _silence(document: Any, undo: ExitStack) -> None:
    was = document.batchmode()
    undo.callback(lambda: is_open(document) and document.setBatchmode(was))
    document.setBatchmode(True)


def _adopting(workspace: Workspace, undo: ExitStack) -> Patches:
    create, load = method("Krita", "createDocument"), method("Krita", "openDocument")

    def adopted(document: Any) -> Any:
        if document is not None:
            workspace.adopt(document)
            _silence(document, undo)
        return document

    def open_document(application: Any, path: str) -> Any:
        document = adopted(load(application, path))
        if document is None:
            raise OSError(f"Krita cannot open {path!r}: it is missing, damaged or of another kind")
        workspace.note_opened(document)
        return document

    return {
        ("Krita", "createDocument"): lambda *given, **named: adopted(create(*given, **named)),
        ("Krita", "openDocument"): open_document,
    }

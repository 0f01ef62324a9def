"""Saving a private Krita's documents, and opening them again under their own names."""

from __future__ import annotations

from typing import Any

from krita import InfoObject, Krita
from lmm_bridge import Request, load_documents, save_documents

from .layers import identity, nodes, redraw
from .workspace import Windowless

#: Width, height, name, colour model, depth, profile and pixels per inch.
FIRST_DOCUMENT = (1024, 768, "Untitled", "RGBA", "U8", "", 72.0)


def save(request: Request, workspace: Windowless) -> None:
    def store(document: Any, path: str) -> dict[str, Any]:
        document.setBatchmode(True)
        if not document.exportImage(path, InfoObject()):
            raise OSError(f"Krita could not save {document.name()!r}")
        return _facts(document, workspace.active_node(document))

    save_documents(request, workspace.documents(), ".kra", store)


def restore(request: Request, workspace: Windowless) -> None:
    if not load_documents(request, lambda path, facts: _load(path, facts, workspace)):
        workspace.adopt(Krita.instance().createDocument(*FIRST_DOCUMENT))


def _facts(document: Any, active_node: Any) -> dict[str, Any]:
    return {
        "name": document.name(),
        "file": document.fileName(),
        "modified": document.modified(),
        "active_layer": active_node and identity(active_node),
    }


def _load(path: str, facts: dict[str, Any], workspace: Windowless) -> None:
    application = Krita.instance()
    application.setBatchmode(True)
    document = application.openDocument(path)
    if document is None:
        raise ValueError(f"Krita cannot read {facts['name']!r}")
    workspace.adopt(document)
    document.setName(facts["name"])
    document.setFileName(facts["file"])
    redraw(document)
    document.setModified(facts["modified"])
    for node in nodes(document):
        if identity(node) == facts["active_layer"]:
            workspace.choose(document, node)

"""The open documents, as `get_state` reports them."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Reply, Request, page

from .layers import identity, rectangle, walk
from .workspace import Workspace


def describe(request: Request, workspace: Workspace) -> Reply:
    document = workspace.active()
    body = {
        "document": document and _active(request, document, workspace.active_node(document)),
        **page(request, "documents", workspace.documents(), _document),
    }
    return Reply(body)


def _document(document: Any) -> dict[str, Any]:
    return {
        "name": document.name(),
        "file": document.fileName() or None,
        "width": document.width(),
        "height": document.height(),
        "modified": document.modified(),
    }


def _active(request: Request, document: Any, active_node: Any) -> dict[str, Any]:
    selection = document.selection()
    return {
        **_document(document),
        "resolution": document.resolution(),
        "color_model": document.colorModel(),
        "color_depth": document.colorDepth(),
        "color_profile": document.colorProfile(),
        **page(request, "layers", walk(document.rootNode()), _layer),
        "active_layer": active_node and active_node.name(),
        "selection": selection and rectangle(selection),
    }


def _layer(entry: tuple[Any, int]) -> dict[str, Any]:
    node, depth = entry
    return {
        "id": identity(node),
        "name": node.name(),
        "type": node.type(),
        "visible": node.visible(),
        "opacity": node.opacity(),
        "blend_mode": node.blendingMode(),
        "locked": node.locked(),
        "bounds": rectangle(node.bounds()),
        "depth": depth,
        "parent": identity(node.parentNode()) if depth else None,
    }

"""The open documents, as `get_state` reports them."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Reply, Request, page

from . import choosing, missing
from .layers import frames, identity, nodes, rectangle, walk
from .workspace import Workspace

#: Of each list that is not paged.
MAX_LISTED = 30


def describe(request: Request, workspace: Workspace) -> Reply:
    document = choosing.looked_at(workspace, request)
    body = {
        "document": document and _in_full(request, document, workspace),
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


def _in_full(request: Request, document: Any, workspace: Workspace) -> dict[str, Any]:
    selection, active_node = document.selection(), workspace.active_node(document)
    layers, selected = nodes(document), workspace.selected_nodes(document)
    lists = {
        "selected_layers": [node.name() for node in selected] if len(selected) > 1 else [],
        "selected_shapes": [_shape(each) for each in workspace.selected_shapes(document)],
        "missing_fonts": missing.fonts(layers),
        "missing_files": missing.files(layers),
    }
    return {
        **_document(document),
        "resolution": document.resolution(),
        "color_model": document.colorModel(),
        "color_depth": document.colorDepth(),
        "color_profile": document.colorProfile(),
        **page(request, "layers", walk(document.rootNode()), _layer),
        "active_layer": active_node and active_node.name(),
        "selection": selection and rectangle(selection),
        **{key: found[:MAX_LISTED] for key, found in lists.items() if found},
        **_animation(document),
    }


def _animation(document: Any) -> dict[str, Any]:
    if not (found := frames(document)):
        return {}
    times = {"first": found[0], "last": found[-1], "current": document.currentTime()}
    return {"animation": {**times, "fps": document.framesPerSecond()}}


def _shape(shape: Any) -> str:
    return str(shape.name() or shape.type())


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
        **({"animated": True} if node.animated() else {}),
    }

"""Krita's API while a script runs: no dialogs, and an exception where Krita would crash."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from krita import Document, Krita, Node, VectorLayer
from lmm_bridge import nearest

from .layers import SHAPE_SECONDS, is_open
from .patching import Patches, apply
from .qt import run_events
from .workspace import Workspace

#: Krita cannot list them. They only word the message: Krita decides what it accepts.
NODE_TYPES = (
    "paintlayer grouplayer vectorlayer filelayer filterlayer filllayer clonelayer "
    "transparencymask filtermask transformmask selectionmask"
).split()


class WrongValue(ValueError):
    """An argument that Krita does not know."""

    def __init__(self, what: str, value: object, known: Iterable[str]) -> None:
        super().__init__(f"{value!r} is not a {what}")
        choices = sorted(known)
        near = nearest(str(value), choices)
        self.advice = f"{self}. {'Nearest' if near else 'There are'}: {', '.join(near or choices)}."


@contextmanager
def safeguarded(workspace: Workspace) -> Iterator[None]:
    with ExitStack() as undo:
        application = Krita.instance()
        undo.callback(application.setBatchmode, application.batchmode())
        application.setBatchmode(True)
        for document in workspace.documents():
            _silence(document, undo)
        apply({**_checks(workspace, undo), **workspace.patches()}, undo)
        yield


def _silence(document: Any, undo: ExitStack) -> None:
    was = document.batchmode()
    undo.callback(lambda: is_open(document) and document.setBatchmode(was))
    document.setBatchmode(True)


def _checks(workspace: Workspace, undo: ExitStack) -> Patches:
    create, load, native_active = Krita.createDocument, Krita.openDocument, Krita.activeDocument
    create_node, add_child = Document.createNode, Node.addChildNode
    set_pixels, add_shapes = Node.setPixelData, VectorLayer.addShapesFromSvg

    def adopted(document: Any) -> Any:
        if document is not None:
            workspace.adopt(document)
            _silence(document, undo)
        return document

    def create_document(application: Any, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) == 7:
            _check_colour_space(application, *arguments[3:5])
        return adopted(create(application, *arguments, **keywords))

    def open_document(application: Any, path: str) -> Any:
        document = adopted(load(application, path))
        if document is None:
            raise OSError(f"Krita cannot open {path!r}: it is missing, damaged or of another kind")
        workspace.note_same_as_file(document)
        return document

    def checked_node(document: Any, name: str, nodeType: str) -> Any:
        node = create_node(document, name, nodeType)
        if node is None and is_open(document):
            raise WrongValue("node type", nodeType, NODE_TYPES)
        return node

    def add_child_node(parent: Any, child: Any, above: Any) -> Any:
        if child is None:
            raise TypeError("addChildNode() needs a node, not None")
        return add_child(parent, child, above)

    def set_pixel_data(node: Any, value: Any, x: int, y: int, w: int, h: int) -> Any:
        needed = len(node.pixelData(x, y, 1, 1)) * w * h
        if len(value) < needed:
            raise ValueError(f"{w} x {h} pixels of this layer are {needed} bytes, not {len(value)}")
        return set_pixels(node, value, x, y, w, h)

    def add_shapes_from_svg(layer: Any, svg: str) -> Any:
        application = Krita.instance()
        if application.version().startswith(("5.0", "5.1.")) and not native_active(application):
            raise RuntimeError(
                "before 5.2, addShapesFromSvg crashes Krita unless a document is shown in a "
                "window; paint a QImage with QPainter and give its bytes to setPixelData instead"
            )
        shapes = add_shapes(layer, svg)
        # So that an export on the script's next line has them.
        run_events(SHAPE_SECONDS)
        return shapes

    return {
        ("Krita", "createDocument"): create_document,
        ("Krita", "openDocument"): open_document,
        ("Document", "createNode"): checked_node,
        ("Node", "addChildNode"): add_child_node,
        ("Node", "setPixelData"): set_pixel_data,
        ("VectorLayer", "addShapesFromSvg"): add_shapes_from_svg,
    }


def _check_colour_space(application: Any, model: str, depth: str) -> None:
    if model not in application.colorModels():
        raise WrongValue("colour model", model, application.colorModels())
    if depth not in application.colorDepths(model):
        raise WrongValue(f"colour depth of {model}", depth, application.colorDepths(model))

"""Making a document like its earlier clone where Krita's undo does not, and checking the result."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .layers import identity, nodes, rectangle, walk

#: Each has a getter and a setter of this name.
_DOCUMENT_VALUES = ("name", "fileName", "resolution", "horizontalGuides", "verticalGuides")
_NODE_VALUES = (
    "name opacity visible blendingMode locked alphaLocked inheritAlpha colorLabel collapsed"
).split()
#: Compared, never set: setting them is an edit that Krita's undo has covered.
_DOCUMENT_FACTS = (
    "width height xOffset yOffset colorModel colorDepth colorProfile "
    "framesPerSecond fullClipRangeStartTime fullClipRangeEndTime currentTime"
).split()
_NODE_FACTS = ("type", "colorModel", "colorDepth", "layerStyleToAsl", "animated")
#: Kinds of node whose whole content a script can read.
_PIXEL_NODES = ("paintlayer", "transparencymask")
_COMPARABLE_NODES = (*_PIXEL_NODES, "grouplayer", "vectorlayer")
#: Pixels are compared in strips, so that a large layer is never copied whole.
_STRIP_ROWS = 256


def restore(document: Any, clone: Any) -> None:
    _copy_values(document, clone, _DOCUMENT_VALUES)
    if _selection(document) != _selection(clone):
        document.setSelection(clone.selection() and clone.selection().duplicate())
    earlier = {identity(node): node for node in nodes(clone)}
    for node in nodes(document):
        old = earlier.get(identity(node))
        if old is not None and node.type() != "selectionmask":
            restore_node(node, old)


def restore_node(node: Any, old: Any) -> None:
    _copy_values(node, old, _NODE_VALUES)
    if node.position() != old.position():
        node.move(old.position().x(), old.position().y())
    if node.type() in _PIXEL_NODES and _values(node, _NODE_FACTS) == _values(old, _NODE_FACTS):
        for strip in _changed_strips(node, old):
            node.setPixelData(old.pixelData(*strip), *strip)


def annotations_of(document: Any) -> list[tuple[str, Any]]:
    """Never of a clone: that of a .psd crashes Krita when it is asked."""
    return [(kind, document.annotation(kind)) for kind in document.annotationTypes()]


def difference(document: Any, clone: Any) -> str | None:
    """Why the two cannot be called the same, or None."""
    names = (*_DOCUMENT_VALUES, *_DOCUMENT_FACTS)
    if _values(document, names) != _values(clone, names):
        return "the image's size or settings differ"
    if _selection(document) != _selection(clone):
        return "the selection differs"
    now, before = _layers(document), _layers(clone)
    if [(identity(n), depth) for n, depth in now] != [(identity(n), depth) for n, depth in before]:
        return "layers were added, removed or moved"
    for (node, _), (old, _) in zip(now, before):
        if node.type() not in _COMPARABLE_NODES or node.animated():
            return f"the content of {node.name()!r} cannot be compared"
        if _differs(node, old):
            return f"{node.name()!r} differs"
    return None


def _differs(node: Any, old: Any) -> bool:
    names = (*_NODE_VALUES, *_NODE_FACTS)
    if _values(node, names) != _values(old, names):
        return True
    if node.type() == "vectorlayer":
        return bool(node.toSvg() != old.toSvg())
    return node.type() in _PIXEL_NODES and any(_changed_strips(node, old))


def _layers(document: Any) -> list[tuple[Any, int]]:
    """Without the mask that holds the selection, which is made anew for each."""
    found = walk(document.rootNode())
    return [(node, depth) for node, depth in found if depth or node.type() != "selectionmask"]


def _values(thing: Any, names: Any) -> list[Any]:
    return [getattr(thing, name)() for name in names]


def _copy_values(thing: Any, old: Any, names: Any) -> None:
    for name, value, old_value in zip(names, _values(thing, names), _values(old, names)):
        if value != old_value:
            getattr(thing, f"set{name[0].upper()}{name[1:]}")(old_value)


def _changed_strips(node: Any, old: Any) -> Iterator[tuple[int, int, int, int]]:
    x, y, width, height = rectangle(node.bounds().united(old.bounds()))
    for top in range(y, y + height, _STRIP_ROWS):
        strip = x, top, width, min(_STRIP_ROWS, y + height - top)
        if node.pixelData(*strip) != old.pixelData(*strip):
            yield strip


def _selection(document: Any) -> Any:
    selection = document.selection()
    if selection is None:
        return None
    area = rectangle(selection)
    return area, selection.pixelData(*area)

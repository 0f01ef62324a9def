"""Walking a document's layers and waiting for their picture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .qt import run_events

#: Krita draws changed shapes from a timer, 100 ms after the change.
SHAPE_SECONDS = 0.25


def walk(parent: Any, depth: int = 0) -> Iterator[tuple[Any, int]]:
    """Each node below `parent` with its depth, in the order of the Layers docker: top first."""
    for node in reversed(parent.childNodes()):
        yield node, depth
        yield from walk(node, depth + 1)


def nodes(document: Any) -> list[Any]:
    return [node for node, _ in walk(document.rootNode())]


def identity(node: Any) -> str:
    """It is the same in a clone of the document, and after saving and loading."""
    return str(node.uniqueId().toString()).strip("{}")


def is_open(document: Any) -> bool:
    return document.rootNode() is not None


def root_of(node: Any) -> Any:
    while (parent := node.parentNode()) is not None:
        node = parent
    return node


def has_shapes(document: Any) -> bool:
    return any(node.type() == "vectorlayer" for node in nodes(document))


def is_blank_mask(node: Any) -> bool:
    is_mask = node.type() in ("selectionmask", "transparencymask")
    return is_mask and not node.pixelData(0, 0, 1, 1)


def rectangle(bounds: Any) -> tuple[int, int, int, int]:
    return bounds.x(), bounds.y(), bounds.width(), bounds.height()


def redraw(document: Any) -> None:
    if has_shapes(document):
        run_events(SHAPE_SECONDS)
    document.refreshProjection()
    document.waitForDone()


def frames(document: Any) -> range | None:
    """None for a still picture, which has a range all the same."""
    if not any(node.animated() for node in nodes(document)):
        return None
    return range(document.fullClipRangeStartTime(), document.fullClipRangeEndTime() + 1)

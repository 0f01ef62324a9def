"""Which documents a script changes, and where. Krita notices few of a script's changes itself."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from krita import Document, Node

from .layers import has_shapes, is_open, redraw, root_of
from .methods import GETTERS, HARMLESS, INVISIBLE, NODE_CLASSES, PART_CLASSES, PART_GETTERS
from .patching import Method, Patches, class_named, method, method_names
from .qt import QtCore
from .repaint import repaint
from .workspace import Workspace

_PARTS = tuple(filter(None, map(class_named, PART_CLASSES)))
#: On a part: the documents and nodes that handed it out or were given it.
_HOLDERS = "_lmm_holders"
#: With more painted nodes than this, the whole picture is drawn again.
_MAX_AREAS = 64


@dataclass
class _Picture:
    """What has changed in one document, and has to be drawn again."""

    document: Any
    is_all_stale: bool = False
    #: Each is a node and a QRect.
    areas: list[list[Any]] = field(default_factory=list)
    #: Every area that was painted, drawn since or not. None once anything else has changed.
    painted: list[list[Any]] | None = field(default_factory=list)
    locks: int = 0


class Changes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pictures: list[_Picture] = []
        #: The area that the last call added to, for scripts that paint pixel by pixel.
        self._last_area: list[Any] = [None, None]

    def patches(self) -> Patches:
        patches = {
            (owner, name): self._watched(name, method(owner, name))
            for owner in ("Document", *NODE_CLASSES, *PART_CLASSES)
            for name in method_names(owner) - GETTERS - HARMLESS
        }
        del patches["Node", "save"]
        for (owner, name), replace in {
            ("Node", "setPixelData"): self._painting,
            ("Filter", "apply"): self._filtering,
            ("Document", "refreshProjection"): self._refreshing,
            ("Document", "exportImage"): self._exporting,
            ("Document", "save"): self._saving,
            ("Document", "saveAs"): self._saving,
            ("Document", "lock"): self._locking(1),
            ("Document", "tryBarrierLock"): self._locking(1),
            ("Document", "unlock"): self._locking(-1),
        }.items():
            patches[owner, name] = replace(method(owner, name))
        return patches

    def release_locks(self) -> None:
        """Krita would wait forever for a document that the script left locked."""
        for picture in self._pictures:
            for _ in range(picture.locks):
                picture.document.unlock()
            picture.locks = 0

    def documents(self) -> list[Any]:
        """Each open one that the script may have changed."""
        return [each.document for each in self._pictures if is_open(each.document)]

    def painted(self, document: Any) -> list[list[Any]] | None:
        """The nodes and areas that got new pixels, if nothing else in the document changed."""
        return self._picture(document).painted

    def draw_all(self) -> None:
        for picture in self._pictures:
            self._draw(picture)

    def _watched(self, name: str, call: Method) -> Method:
        def watched(subject: Any, *given: Any, **named: Any) -> Any:
            others = [*given, *named.values()]
            # A new layer belongs to no document yet, but may hold the parts that it was made from.
            is_making = isinstance(subject, Document) and name.startswith("create")
            if not (is_making or name in PART_GETTERS):
                is_drawn = name in INVISIBLE or _adds_paint_layer(name, others)
                nodes = [each for each in others if isinstance(each, Node)]
                for picture in self._change_otherwise([*_holders(subject), *nodes]):
                    picture.is_all_stale |= not is_drawn
            result = call(subject, *given, **named)
            holders = [result] if is_making and result is not None else _holders(subject)
            for part in (*others, *(result if isinstance(result, list) else [result])):
                if isinstance(part, _PARTS):
                    setattr(part, _HOLDERS, _distinct([*_holders(part), *holders]))
            return result

        return watched

    def _painting(self, call: Method) -> Method:
        def paint(node: Any, value: Any, x: int, y: int, w: int, h: int) -> Any:
            self._change_area(node, x, y, w, h)
            return call(node, value, x, y, w, h)

        return paint

    def _filtering(self, call: Method) -> Method:
        def apply(chosen: Any, node: Any, x: int, y: int, w: int, h: int) -> Any:
            if isinstance(node, Node):
                self._change_area(node, x, y, w, h)
                # A filter might stray from its area.
                self._change_otherwise([node])
            return call(chosen, node, x, y, w, h)

        return apply

    def _refreshing(self, call: Method) -> Method:
        def refresh(document: Any) -> None:
            picture = self._picture(document)
            # Shapes are drawn later, from a timer.
            picture.is_all_stale = picture.is_all_stale and has_shapes(document)
            picture.areas, self._last_area = [], [None, None]
            call(document)

        return refresh

    def _exporting(self, call: Method) -> Method:
        def export(document: Any, *given: Any, **named: Any) -> Any:
            self._draw(self._picture(document))
            return call(document, *given, **named)

        return export

    def _saving(self, call: Method) -> Method:
        def save(document: Any, *given: Any, **named: Any) -> Any:
            self._draw(self._picture(document))
            self._change_otherwise([document])
            result = call(document, *given, **named)
            if result:
                self._workspace.note_saved(document)
            return result

        return save

    def _locking(self, step: int) -> Method:
        def replace(call: Method) -> Method:
            def lock(document: Any) -> Any:
                result = call(document)
                if result is not False:
                    self._picture(document).locks += step
                return result

            return lock

        return replace

    def _change_area(self, node: Any, *rectangle: int) -> None:
        area = QtCore.QRect()
        # The call itself has the better message.
        with suppress(TypeError, OverflowError):
            area = QtCore.QRect(*rectangle)
        if self._last_area[0] is not None and self._last_area[0] == node:
            self._last_area[1] |= area
            return
        for picture in self._change([node]):
            if node.type() == "paintlayer" and len(picture.areas) < _MAX_AREAS:
                self._last_area = [node, area]
                picture.areas.append(self._last_area)
                if picture.painted is not None:
                    picture.painted.append(self._last_area)
            else:
                picture.is_all_stale, picture.painted = True, None

    def _change_otherwise(self, things: Iterable[Any]) -> list[_Picture]:
        pictures = self._change(things)
        for picture in pictures:
            picture.painted = None
        return pictures

    def _change(self, things: Iterable[Any]) -> list[_Picture]:
        """Notes a change in each open document that is, or has, one of these."""
        self._last_area = [None, None]
        roots = [
            each.rootNode() if isinstance(each, Document) else root_of(each) for each in things
        ]
        found = [each for each in self._workspace.documents() if each.rootNode() in roots]
        for document in found:
            self._workspace.note_change(document)
        return [self._picture(document) for document in found]

    def _picture(self, document: Any) -> _Picture:
        for picture in self._pictures:
            if picture.document == document:
                return picture
        self._pictures.append(_Picture(document))
        return self._pictures[-1]

    def _draw(self, picture: _Picture) -> None:
        document = picture.document
        if picture.locks > 0 or not is_open(document):
            return
        if picture.is_all_stale or not all(repaint(document, *each) for each in picture.areas):
            redraw(document)
        document.waitForDone()
        picture.is_all_stale, picture.areas, self._last_area = False, [], [None, None]


def _holders(thing: Any) -> list[Any]:
    return getattr(thing, _HOLDERS, []) if isinstance(thing, _PARTS) else [thing]


def _distinct(things: list[Any]) -> list[Any]:
    return list({id(each): each for each in things}.values())


def _adds_paint_layer(name: str, given: list[Any]) -> bool:
    """Krita draws that itself."""
    if name != "addChildNode" or not given or not isinstance(given[0], Node):
        return False
    return bool(given[0].type() == "paintlayer" and not given[0].childNodes())

"""The picture of a document: all of it, or one frame, layer or region."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from lmm_bridge import Choice, NotThere, Reply, Request, Unavailable

from .layers import frames, nodes, rectangle, redraw
from .qt import QtCore, QtGui, run_events

#: Qt maps it to zlib's level 2; the default takes seconds on noise.
PNG_QUALITY = 70
#: How long to wait for Krita's own work in the background, such as thumbnails.
IDLE_SECONDS = 5
#: Their own pixels say only where they act.
_GREY_TYPES = ("transparencymask", "selectionmask", "filtermask", "filterlayer")


def composite(request: Request, document: Any) -> Reply:
    """It does not wait for Krita, since that would end a transform that the user is making."""
    choice = request.choice
    if document is None:
        if choice.page or choice.region or choice.view is not None:
            raise NotThere("no document is open; execute_script with `document` opens one")
        return Reply({})
    reply = Reply()
    frame = _frame(request, document, reply)
    place = _place(choice, document)
    with ExitStack() as cleanup:
        if place is not None or frame != document.currentTime():
            document = cleanup.enter_context(_clone_at(document, frame))
        if place is None:
            image = document.projection(*choice.crop_pixels(*_canvas(document)))
        else:
            image = _alone(request, document, nodes(document)[place])
    side = min(filter(None, (request.arguments.get("max_side"), choice.max_size)), default=None)
    reply.body, reply.png = {"width": image.width(), "height": image.height()}, _png(image, side)
    return reply


def _frame(request: Request, document: Any, reply: Reply) -> int:
    """The one to draw. The reply gets its label and the count."""
    if request.choice.page is None:
        return int(document.currentTime())
    animation = frames(document)
    reply.pages = len(animation) if animation else 1
    index = request.choice.page_index(reply.pages) or 0
    if not animation:
        return int(document.currentTime())
    if animation[0] != 1:
        request.warnings.append(f"Pages count from 1: page 1 is frame {animation[0]}.")
    reply.label = f"frame {animation[index]}"
    return animation[index]


def _place(choice: Choice, document: Any) -> int | None:
    """Among the nodes, where a clone has the same. Copies of a layer can share an identity."""
    if choice.view is None:
        return None
    layers = nodes(document)
    place = choice.viewed("layer", [(node.name(), at) for at, node in enumerate(layers)])
    if (kind := layers[place].type()) in ("transformmask", "colorizemask"):
        owner = layers[place].parentNode().name()
        raise NotThere(f"a {kind} has no picture of its own; view its layer, {owner!r}")
    return place


@contextmanager
def _clone_at(document: Any, frame: int) -> Iterator[Any]:
    """Another frame or a hidden layer would be an edit of the document itself."""
    deadline = time.monotonic() + IDLE_SECONDS
    while not document.tryBarrierLock():
        if time.monotonic() > deadline:
            raise Unavailable(
                "Krita is in the middle of an edit, such as a transform, which drawing a layer or "
                "a frame would end. Ask the user to finish it, or leave out `view` and `page`"
            )
        run_events(0.02)
    document.unlock()
    clone = document.clone()
    try:
        if frame != clone.currentTime():
            clone.setCurrentTime(frame)
            clone.waitForDone()
        yield clone
    finally:
        clone.close()


def _alone(request: Request, clone: Any, layer: Any) -> Any:
    """With its masks and its style, but whatever its visibility, opacity and blending mode."""
    if layer.type() in _GREY_TYPES:
        area = request.choice.crop_pixels(*_canvas(clone))
        pixels = layer.pixelData(*area).data()
        if not pixels:
            raise NotThere(f"the mask {layer.name()!r} has no pixels yet")
        return QtGui.QImage(
            pixels, *area[2:], area[2], QtGui.QImage.Format.Format_Grayscale8
        ).copy()
    _isolate(clone, layer)
    shown = layer.bounds().intersected(QtCore.QRect(*_canvas(clone)))
    if shown.isEmpty():
        request.warnings.append(f"{layer.name()!r} has no pixels on the canvas.")
    # Frames must line up, and a shadow lies outside the bounds.
    is_whole = shown.isEmpty() or request.choice.page or layer.layerStyleToAsl()
    area = _canvas(clone) if is_whole else rectangle(shown)
    return clone.projection(*request.choice.crop_pixels(*area))


def _isolate(clone: Any, layer: Any) -> None:
    node = layer
    while (parent := node.parentNode()) is not None:
        for sibling in parent.childNodes():
            sibling.setVisible(sibling == node)
        node.setOpacity(255)
        node.setBlendingMode("normal")
        node.setInheritAlpha(False)
        node = parent
    clone.setBackgroundColor(QtGui.QColor(0, 0, 0, 0))
    redraw(clone)


def _canvas(document: Any) -> tuple[int, int, int, int]:
    return 0, 0, document.width(), document.height()


def _png(image: Any, side: int | None) -> bytes:
    width, height = image.width(), image.height()
    if side and max(width, height) > side:
        image = image.scaled(
            *Choice().fitted(width, height, side),
            transformMode=QtCore.Qt.TransformationMode.SmoothTransformation,
        )
    file = QtCore.QBuffer()
    if not image.save(file, "PNG", PNG_QUALITY):
        raise RuntimeError("Krita could not draw the picture; it may lack the memory")
    return bytes(file.data().data())

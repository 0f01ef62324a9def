"""An exception, or another way, for each call that would crash Krita."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable

from krita import Krita

from lmm_bridge import nearest

from .layers import SHAPE_SECONDS, is_blank_mask, is_open, nodes
from .patching import Method, Patches, method, method_names
from .qt import QtWidgets, run_events

#: Krita cannot list them. They only word the message: Krita decides what it accepts.
NODE_TYPES = (
    "paintlayer grouplayer vectorlayer filelayer filterlayer filllayer clonelayer "
    "transparencymask filtermask transformmask selectionmask"
).split()
#: `createNode` leaves these without what Krita needs to copy or save them.
_MAKERS = {
    "clonelayer": "createCloneLayer",
    "filllayer": "createFillLayer",
    "filterlayer": "createFilterLayer",
    "filtermask": "createFilterMask",
}
BLANK_MASK = (
    "has no selection, and Krita crashes when it saves such a mask. Call `setSelection` on one "
    "from `createSelectionMask` or, since 5.2, `createTransparencyMask`"
)
_native_active = Krita.activeDocument

#: Gets the method's name, `self` and the arguments that have no keyword,
#: and raises if they will not do.
Check = Callable[..., None]


class WrongValue(ValueError):
    """An argument that Krita does not know."""

    def __init__(self, what: str, value: object, known: Iterable[str]) -> None:
        super().__init__(f"{value!r} is not a {what}")
        choices = sorted(known)
        near = nearest(str(value), choices)
        self.advice = f"{self}. {'Nearest' if near else 'There are'}: {', '.join(near or choices)}."


def patches() -> Patches:
    found: Patches = {
        ("Document", "createNode"): _checked_node(method("Document", "createNode")),
        ("Filter", "setConfiguration"): _configure,
        # The same, but `clone` forgets the image, which most of the copy's methods need.
        ("Node", "clone"): lambda node: node.duplicate(),
        ("Node", "setPixelData"): _with_enough_bytes(method("Node", "setPixelData")),
        ("Selection", "setPixelData"): _with_enough_bytes(method("Selection", "setPixelData")),
        ("VectorLayer", "addShapesFromSvg"): _adding_shapes(
            method("VectorLayer", "addShapesFromSvg")
        ),
    }
    for owner, names, check in _CHECKS:
        for name in method_names(owner).intersection(names.split()):
            call = found.get((owner, name)) or method(owner, name)
            found[owner, name] = _checked(call, name, check)
    return found


def _checked(call: Method, name: str, check: Check) -> Method:
    def checked(*given: Any, **named: Any) -> Any:
        check(name, *given)
        return call(*given, **named)

    return checked


def _needs_window(way_out: str) -> Check:
    def check(name: str, *given: Any) -> None:
        if not Krita.instance().windows():
            raise RuntimeError(f"{name}() crashes a Krita that has no window; {way_out}")

    return check


def _needs_view(name: str, *given: Any) -> None:
    if _native_active(Krita.instance()) is None:
        raise RuntimeError(
            f"a shape's {name}() crashes Krita unless a document is shown in a window; "
            "hide the shape with setVisible(False), or make its layer anew"
        )


def _needs_open(name: str, document: Any, *given: Any) -> None:
    if not is_open(document):
        raise RuntimeError(f"{name}() needs an open document, and this one was closed")


def _needs(what: str, place: int = 0) -> Check:
    def check(name: str, subject: Any, *given: Any) -> None:
        for value in given[place : place + 1]:
            if any(each is None for each in (value if isinstance(value, list) else [value])):
                raise TypeError(f"{name}() needs a {what}, not None")

    return check


def _needs_clipboard(name: str, *given: Any) -> None:
    """With no window, an empty clipboard is none at all."""
    clipboard = QtWidgets.QApplication.clipboard()
    if clipboard.mimeData() is None:
        clipboard.setText("")


def _needs_filter_name(name: str, subject: Any, *given: Any) -> None:
    if given and given[0] not in Krita.instance().filters():
        raise WrongValue("filter", given[0], Krita.instance().filters())


def _needs_colour_space(place: int) -> Check:
    def check(name: str, subject: Any, *given: Any) -> None:
        if len(given) >= place + 2:
            application, (model, depth) = Krita.instance(), given[place : place + 2]
            if model not in application.colorModels():
                raise WrongValue("colour model", model, application.colorModels())
            if depth not in application.colorDepths(model):
                raise WrongValue(f"colour depth of {model}", depth, application.colorDepths(model))

    return check


def _needs_whole_masks(name: str, document: Any, *given: Any) -> None:
    path = str(given[0] if given else document.fileName())
    if path.lower().endswith((".kra", ".krz")) and is_open(document):
        for mask in filter(is_blank_mask, nodes(document)):
            raise ValueError(f"the mask {mask.name()!r} {BLANK_MASK}")


def _with_enough_bytes(call: Method) -> Method:
    def set_pixel_data(target: Any, value: Any, x: int, y: int, w: int, h: int) -> Any:
        needed = len(target.pixelData(x, y, 1, 1)) * w * h
        if len(value) < needed:
            raise ValueError(f"{w} x {h} pixels here are {needed} bytes, not {len(value)}")
        return call(target, value, x, y, w, h)

    return set_pixel_data


def _checked_node(create: Method) -> Method:
    def create_node(document: Any, name: str, nodeType: str) -> Any:
        if maker := _MAKERS.get(str(nodeType).lower()):
            raise ValueError(f"a {nodeType} from createNode() crashes Krita; use {maker}()")
        node = create(document, name, nodeType)
        if node is None and is_open(document):
            raise WrongValue("node type", nodeType, NODE_TYPES)
        return node

    return create_node


def _configure(chosen: Any, value: Any) -> None:
    """Krita would take any InfoObject for a filter's own kind, and free it twice."""
    own = chosen.configuration()
    if own is None or value is None:
        raise TypeError("setConfiguration() needs a filter that has a name, and an InfoObject")
    if value is not own:
        own.setProperties(value.properties())


def _adding_shapes(add: Method) -> Method:
    def add_shapes_from_svg(layer: Any, svg: str) -> Any:
        application = Krita.instance()
        if application.version().startswith(("5.0", "5.1.")) and not _native_active(application):
            raise RuntimeError(
                "before 5.2, addShapesFromSvg crashes Krita unless a document is shown in a "
                "window; paint a QImage with QPainter and give its bytes to setPixelData instead"
            )
        shapes = add(layer, svg)
        # So that the script's next line has them.
        run_events(SHAPE_SECONDS)
        return shapes

    return add_shapes_from_svg


_CHECKS: list[tuple[str, str, Check]] = [
    (
        "Document",
        "importAnimation",
        _needs_window("import the frames in a Krita with one, or open each frame as a document"),
    ),
    ("Krita", "dockers openWindow", _needs_window("use the document's methods")),
    ("Shape", "deselect isSelected remove select", _needs_view),
    (
        "Document",
        "annotation annotationDescription annotationTypes close documentInfo guidesLocked "
        "guidesVisible importAnimation removeAnnotation setAnnotation setDocumentInfo",
        _needs_open,
    ),
    ("Document", "createCloneLayer", _needs("node", 1)),
    ("CloneLayer", "setSourceNode", _needs("node")),
    ("Node", "addChildNode removeChildNode setChildNodes", _needs("node")),
    ("Filter", "apply startFilter", _needs("node")),
    ("Selection", "selectAll", _needs("node")),
    ("Selection", "add intersect replace subtract symmetricdifference", _needs("selection")),
    ("SelectionMask", "setSelection", _needs("selection")),
    ("TransparencyMask", "setSelection", _needs("selection")),
    ("Krita", "setActiveDocument", _needs("document")),
    ("Selection", "copy cut paste", _needs_clipboard),
    ("Filter", "setName", _needs_filter_name),
    ("Krita", "createDocument", _needs_colour_space(3)),
    ("Document", "exportImage save saveAs", _needs_whole_masks),
]

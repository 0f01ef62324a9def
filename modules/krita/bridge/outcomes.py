"""A warning for each call that did nothing. Krita answers those with False, None or even True."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, Callable

from krita import Document, Krita

from lmm_bridge import nearest, require_writable

from .layers import is_open
from .patching import Method, Patches, method

Warn = Callable[[str], None]
#: Gets the result, `self` and the arguments. Says why the call did nothing, or None if it did.
Judge = Callable[..., "str | None"]


def patches(warn: Warn) -> Patches:
    found = {key: _judged(method(*key), key[1], judge, warn) for key, judge in _JUDGES.items()}
    for key in _WRITERS:
        found[key] = _writing(method(*key), key[1], warn)
    found["Node", "addChildNode"] = _adding(method("Node", "addChildNode"), warn)
    found["QAction", "trigger"] = _triggering(method("QAction", "trigger"), warn)
    return found


def _stamp(path: str) -> object:
    """Differs after each write, even of the same size within one tick of the clock."""
    with suppress(OSError, ValueError):
        facts = os.stat(path)
        return (facts.st_ino, facts.st_size, facts.st_mtime_ns) if facts.st_size else None
    return None


def _judged(call: Method, name: str, judge: Judge, warn: Warn) -> Method:
    def judged(subject: Any, *given: Any, **named: Any) -> Any:
        result = call(subject, *given, **named)
        # The order of keywords is not known here.
        if not named and (reason := judge(result, subject, *given)):
            warn(f"{name}() {reason}.")
        return result

    return judged


def _writing(call: Method, name: str, warn: Warn) -> Method:
    def write(subject: Any, *given: Any, **named: Any) -> Any:
        own = subject.fileName() if isinstance(subject, Document) else ""
        path = str(given[0] if given else named.get("filename", own))
        before = _stamp(path)
        result = call(subject, *given, **named)
        if result is not False and _stamp(path) not in (before, None):
            return result
        warn(f"{name}() did not write {path or 'a file'}: {_why_unwritten(subject, path)}.")
        return False

    return write


def _why_unwritten(subject: Any, path: str) -> str:
    folder = os.path.dirname(os.path.abspath(path))
    if isinstance(subject, Document) and not is_open(subject):
        return "the document is closed"
    if not path:
        return "there is no file name; give one to saveAs()"
    if not os.path.isdir(folder):
        return "its folder does not exist"
    try:
        require_writable(folder)
    except OSError as error:
        return f"its folder is read-only here ({error.strerror}); use a write root or LMM_WORK_DIR"
    if os.path.exists(path) and not os.access(path, os.W_OK):
        return "the file is read-only"
    return "Krita writes no such format, or not this image in it; .kra, .png, .tif and .psd work"


def _adding(call: Method, warn: Warn) -> Method:
    def add_child_node(parent: Any, child: Any, above: Any) -> Any:
        if child is not None and child.parentNode() is not None:
            reason = "it is in a layer already; call its remove() first"
        else:
            result = call(parent, child, above)
            if child.parentNode() is not None:
                return result
            reason = f"{parent.name()!r} cannot hold it, or does not hold the node to put it above"
        warn(f"addChildNode() did not add {child.name()!r}: {reason}.")
        return False

    return add_child_node


def _triggering(call: Method, warn: Warn) -> Method:
    def trigger(action: Any) -> None:
        if not action.isEnabled():
            warn(f"The action {action.objectName()!r} is disabled, so it may have done nothing.")
        call(action)

    return trigger


def _near(name: str, known: list[str]) -> str:
    return f"Nearest: {', '.join(nearest(name, known)) or 'none'}"


def _action(result: Any, application: Any, name: str) -> str | None:
    if result is not None:
        return None
    if not application.windows():
        return f"found no {name!r}: with no window there are no actions"
    return f"found no {name!r}. {_near(name, [it.objectName() for it in application.actions()])}"


def _filter(result: Any, application: Any, name: str) -> str | None:
    return f"found no {name!r}. {_near(name, application.filters())}" if result is None else None


def _painted(result: Any, node: Any, *given: Any) -> str | None:
    if node.pixelData(0, 0, 1, 1):
        return None
    return f"did nothing: {node.name()!r} has no pixels of its own"


def _filtered(result: Any, chosen: Any, node: Any, *area: int) -> str | None:
    if not chosen.name():
        return "did nothing: the filter has no name; get one from Krita.filter()"
    return f"did nothing: {node.name()!r} is locked" if node.locked() else _painted(result, node)


def _profile(subject: Any, profile: str) -> str | None:
    if subject is None or profile in ("", found := subject.colorProfile()):
        return None
    known = Krita.instance().profiles(subject.colorModel(), subject.colorDepth())
    return f"did not set the profile {profile!r}; it is {found!r}. {_near(profile, known)}"


def _converted(result: Any, subject: Any, model: str, depth: str, profile: str) -> str | None:
    if (subject.colorModel(), subject.colorDepth()) != (model, depth):
        return f"did not convert to {model} {depth}: see Krita.colorModels() and colorDepths()"
    return _profile(subject, profile)


def _unless_true(reason: str) -> Judge:
    return lambda result, *given: None if result else reason


_WRITERS = [("Document", name) for name in ("exportImage", "save", "saveAs")] + [("Node", "save")]
_JUDGES: dict[tuple[str, str], Judge] = {
    ("Krita", "action"): _action,
    ("Krita", "filter"): _filter,
    ("Krita", "addProfile"): _unless_true("could not read the profile"),
    ("Krita", "createDocument"): lambda result, _, *given: _profile(result, given[5]),
    ("Document", "createFillLayer"): _unless_true("knows no such generator; 'color' is one"),
    ("Document", "importAnimation"): _unless_true("could not import the frames"),
    ("Document", "setColorProfile"): lambda _, document, profile: _profile(document, profile),
    ("Document", "setColorSpace"): _converted,
    ("Node", "setColorProfile"): lambda _, node, profile: _profile(node, profile),
    ("Node", "setColorSpace"): _converted,
    ("Node", "setPixelData"): _painted,
    ("Node", "remove"): _unless_true("did nothing: the node is in no layer"),
    ("Filter", "apply"): _filtered,
    ("Filter", "startFilter"): _filtered,
    ("VectorLayer", "addShapesFromSvg"): _unless_true("added no shape: check the SVG text"),
}

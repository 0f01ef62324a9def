"""What `api` searches: Krita's classes, its filters and, with a window, its actions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any

import krita
from krita import Document, Krita

from lmm_bridge import ApiEntry

from .api_notes import FILTER_NOTES, NOTES
from .patching import method_names
from .qt import QtCore, QtWidgets

#: Krita says "node" where people say this.
_NODE_WORDS = " layer"


def entries() -> Iterator[ApiEntry]:
    yield from _methods()
    application = Krita.instance()
    for name in application.filters():
        words = FILTER_NOTES.get(name, "")
        yield ApiEntry(f"Krita.filter({name!r})", partial(_filter, name), words)
    for action in application.actions():
        if name := action.objectName():
            labels = dict.fromkeys(_label(text) for text in (action.text(), action.toolTip()))
            words, call = ". ".join(filter(None, labels)), f"Krita.action({name!r})"
            doc = f"{words}. An action works on the active document and layer."
            words += " flip" * ("mirror" in name.lower())
            yield ApiEntry(call, partial(_fixed, f"{call}.trigger()", doc), words)


def _signature(owner: Any, name: str) -> str:
    """Before 5.2 the bindings give only the types, and Qt knows the names."""
    slots = _slots(owner, name)
    lines = (getattr(owner, name).__doc__ or "").splitlines() if hasattr(owner, name) else []
    if lines and (not slots or any(":" in line for line in lines)):
        return " or ".join(re.sub(r"\(self(, )?", "(", line) for line in lines)
    return " or ".join(slots) or f"{name}(...)"


@cache
def _methods() -> list[ApiEntry]:
    found = []
    for title, owner in vars(krita).items():
        if not isinstance(owner, type) or owner.__module__ != Document.__module__:
            continue
        for name in sorted(_own_names(title, owner)):
            note = NOTES.get(f"{title}.{name}", "")
            words = note + _NODE_WORDS * ("Node" in title + name)
            found.append(ApiEntry(f"{title}.{name}", partial(_method, owner, name, note), words))
        if (owner.__doc__ or "").startswith(f"{title}("):
            note = NOTES.get(title, "")
            made = " or ".join(str(owner.__doc__).splitlines())
            found.append(ApiEntry(title, partial(_fixed, made, note), note))
    return found


def _own_names(title: str, owner: type) -> Iterable[str]:
    if not issubclass(owner, QtCore.QObject):
        return [name for name in dir(owner) if name[0] != "_"]
    is_widget = issubclass(owner, QtWidgets.QWidget)
    return method_names(title).difference(dir(QtWidgets.QWidget) if is_widget else ())


def _slots(owner: Any, name: str) -> list[str]:
    """Without the shorter forms that Qt adds for default arguments."""
    meta = getattr(owner, "staticMetaObject", None)
    methods = map(meta.method, range(meta.methodOffset(), meta.methodCount())) if meta else ()
    found: list[str] = []
    last: list[str] | None = None
    for slot in methods:
        if bytes(slot.name()).decode() == name:
            pairs = zip(slot.parameterNames(), slot.parameterTypes())
            given = [f"{bytes(it).decode()}: {_type(bytes(kind).decode())}" for it, kind in pairs]
            if last is None or given != last[:-1]:
                returned = "" if slot.typeName() == "void" else f" -> {_type(slot.typeName())}"
                found.append(f"{name}({', '.join(given)}){returned}")
            last = given
    return found


def _type(name: str) -> str:
    words = {"QString": "str", "QStringList": "list[str]", "QList": "list", "QMap": "dict"}
    words |= {"double": "float", "qreal": "float"}
    plain = re.sub(r"\w+", lambda word: words.get(word[0], word[0]), name.removeprefix("const "))
    return plain.translate(str.maketrans("<>", "[]", "*&"))


def _method(owner: Any, name: str, note: str) -> tuple[str, str]:
    return _signature(owner, name), note


def _filter(name: str) -> tuple[str, str]:
    chosen = Krita.instance().filter(name)
    settings = chosen.configuration().properties()
    shown = {
        key: value if isinstance(value, (int, float, str)) and len(str(value)) < 30 else ...
        for key, value in settings.items()
    }
    listed = ", ".join(f"{key!r}: {'...' if it is ... else repr(it)}" for key, it in shown.items())
    setting = f" Before `apply`: f.configuration().setProperties({{{listed}}})" if shown else ""
    call = f"f = Krita.filter({name!r}); f.apply(node, x, y, w, h)"
    return call, f"{FILTER_NOTES.get(name, 'A filter.')}{setting}"


def _fixed(signature: str, doc: str) -> tuple[str, str]:
    return signature, doc


def _label(text: str) -> str:
    return re.sub("<[^>]*>|&", "", text).strip(". ")

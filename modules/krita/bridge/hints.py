"""Advice on Krita's own errors, from what the running Krita says that it has."""

from __future__ import annotations

import ast
import re
import sys
from typing import Any

import krita
from krita import Krita

from lmm_bridge import nearest, script_tree

from .layers import nodes
from .refusals import WrongValue

_CLASSES = ("Krita", "Document", "Node", "VectorLayer", "Selection", "Filter", "Shape", "Window")


def advise(error: BaseException, document: Any) -> str | None:
    """The rest of a sentence that starts with the version. The core covers plain attributes."""
    message = str(error)
    if isinstance(error, WrongValue):
        return error.advice
    if isinstance(error, UnicodeError) and sys.getfilesystemencoding() == "ascii":
        return (
            "Python's file names and text files are ASCII unless Krita is started with "
            "LC_CTYPE=C.UTF-8. Use `open(path.encode(), encoding='utf-8')`."
        )
    if isinstance(error, AttributeError) and message.startswith("'NoneType'"):
        return _what_was_none(document)
    if isinstance(error, TypeError) and (match := re.match(r"(?:\w+\.)?(\w+)\(", message)):
        methods = [getattr(getattr(krita, name), match[1], None) for name in _CLASSES]
        signatures = sorted({method.__doc__ for method in methods if method and method.__doc__})
        if signatures:
            return f"the call is `{'` or `'.join(signatures)}`. Numbers of pixels must be `int`."
    return None


def _what_was_none(document: Any) -> str | None:
    """Krita answers a name that it does not know with None, which fails only later."""
    application = Krita.instance()
    known = {
        "filter": application.filters(),
        "nodeByName": [node.name() for node in nodes(document)] if document else [],
        "action": [action.objectName() for action in application.actions()],
    }
    for call in ast.walk(script_tree()):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        method = call.func.attr
        if method == "activeDocument" and document is None:
            return "no document is open: call `Krita.createDocument` or `Krita.openDocument`."
        if method in ("action", "activeView") and not application.windows():
            return f"`{method}` gives None when there is no window: use the document's methods."
        if method in known and call.args and isinstance(call.args[0], ast.Constant):
            name = str(call.args[0].value)
            if name not in known[method]:
                near = ", ".join(nearest(name, known[method])) or "none"
                return f"`{method}({name!r})` gives None. Nearest: {near}."
    return None

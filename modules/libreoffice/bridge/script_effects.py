"""What a script may do to a document, as far as its text shows."""

from __future__ import annotations

import ast
import os
import re
from pathlib import Path

from lmm_bridge import script_only_reads, script_tree

_GETTER = re.compile(
    r"(get|has|is|supports)[A-Z]\w*|create(Enumeration|(Text)?Cursor\w*|SearchDescriptor)"
    r"|nextElement|find(All|First|Next)"
)
#: The office reports what these do to a document, and where its own methods share a name with
#: Python's, such as `remove`, it reports those too.
_HARMLESS = {
    *("loadComponentFromURL", "store", "storeAsURL", "storeToURL", "storeSelf", "close"),
    *("systemPathToFileUrl", "fileUrlToSystemPath", "createUnoStruct", "Any", "Enum"),
    *("dumps", "loads", "getpid", "sleep", "time", "read", "write"),
    *(name for each in (str, list, dict, os.path, Path) for name in dir(each)),
}
#: How the other ways to the same document end.
_TO_CURRENT = ("Document", "CurrentComponent")
#: Of a `PropertyValue`.
_OPTION_FIELDS = ("Name", "Value")


def only_reads() -> bool:
    called = (node.attr for node in ast.walk(script_tree()) if isinstance(node, ast.Attribute))
    return script_only_reads(("uno",), set(filter(_GETTER.fullmatch, called)))


def may_edit_unnoticed() -> bool:
    """Some changes, such as one to a setting or an unused style, raise no modify event."""
    return any(map(_may_edit, ast.walk(script_tree())))


def _may_edit(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return not isinstance(node.ctx, ast.Load) and node.attr not in _OPTION_FIELDS
    if isinstance(node, ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr not in _HARMLESS and not _GETTER.fullmatch(node.func.attr)
    return isinstance(node, ast.Name) and node.id in ("setattr", "getattr")


def uses_given_document() -> bool:
    """False for a script whose first word on `doc` is to name another document so."""
    for statement in script_tree().body:
        nodes = list(ast.walk(statement))
        if any(getattr(node, "attr", "").endswith(_TO_CURRENT) for node in nodes):
            return True
        if uses := [node for node in nodes if isinstance(node, ast.Name) and node.id == "doc"]:
            return any(isinstance(use.ctx, ast.Load) for use in uses)
    return True

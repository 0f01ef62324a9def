"""Recognising a script that only looks, which needs no undo step, snapshot or checkpoint."""

from __future__ import annotations

import ast
from collections.abc import Collection

from .failing_line import script_tree

#: Nothing here runs a function that it is handed, except as a `key`.
_BUILTINS = frozenset(
    "abs all any bool bytes dict dir enumerate float getattr hasattr int isinstance len list max "
    "min print range repr reversed round set sorted str sum tuple type zip".split()
)
_METHODS = frozenset(
    "dumps endswith format get getpid items join keys lower split startswith upper values".split()
)
_MODULES = frozenset(("json", "math", "os", "sys"))
#: Each of these can change an object, or run code, with no call in sight.
_HIDDEN_EFFECTS = (ast.AugAssign, ast.ClassDef, ast.Delete, ast.FunctionDef, ast.With)


def script_only_reads(modules: Collection[str], getters: Collection[str]) -> bool:
    """Whether the script about to run surely changes nothing. In doubt, no.

    `modules` and `getters` name what the application has that is safe to import and to call.
    """
    # Every script pays for this walk, and `ast.walk` takes twice as long.
    pending: list[object] = list(script_tree().body)
    for node in pending:
        if isinstance(node, list):
            pending += node
        elif isinstance(node, ast.AST):
            if not _reads(node, modules, getters):
                return False
            if not isinstance(node, (ast.Constant, ast.Name)):
                pending += [getattr(node, name, None) for name in node._fields if name != "ctx"]
    return True


def _reads(node: ast.AST, modules: Collection[str], getters: Collection[str]) -> bool:
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Load) or node.id not in _BUILTINS
    if isinstance(node, ast.arg):
        return node.arg not in _BUILTINS
    if isinstance(node, ast.Import):
        return all(a.name in {*_MODULES, *modules} for a in node.names)
    if isinstance(node, ast.ImportFrom):
        return node.module in modules and not any(alias.asname for alias in node.names)
    if isinstance(node, ast.keyword):
        return node.arg not in (None, "key", "default") or isinstance(node.value, ast.Lambda)
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute):
            return node.func.attr in _METHODS or node.func.attr in getters
        return isinstance(node.func, ast.Name) and node.func.id in _BUILTINS
    return not isinstance(node, _HIDDEN_EFFECTS)

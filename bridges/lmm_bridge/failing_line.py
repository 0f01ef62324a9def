"""Finding the live objects that a failing line of the script names. Nothing is called."""

from __future__ import annotations

import ast
import builtins
import linecache
import traceback
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .stack import SCRIPT_FILE, is_script


def script_tree() -> ast.Module:
    """The syntax of the current script, from `Adapter.begin` on."""
    return ast.parse("".join(linecache.getlines(SCRIPT_FILE)))


def failing_line(error: BaseException) -> tuple[list[ast.AST], Mapping[str, Any]]:
    """The syntax nodes on the script's innermost failing line, and the names that it sees."""
    places = [place for place in traceback.walk_tb(error.__traceback__) if is_script(place[0])]
    if not places:
        return [], {}
    frame, line = places[-1]
    nodes: list[ast.AST] = [
        node
        for node in ast.walk(script_tree())
        if isinstance(node, ast.expr) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    return nodes, ChainMap(dict(frame.f_locals), frame.f_globals, vars(builtins))


def failing_calls(error: BaseException) -> list[tuple[Any, list[str]]]:
    """Each function that the failing line calls, with the keywords that it is given."""
    nodes, scope = failing_line(error)
    calls = []
    for node in nodes:
        if isinstance(node, ast.Call):
            with suppress(Exception):
                keywords = [keyword.arg for keyword in node.keywords if keyword.arg]
                calls.append((_look_up(node.func, scope), keywords))
    return calls


def failing_subscripts(error: BaseException) -> list[tuple[Any, Any]]:
    """Each container that the failing line indexes, with the key."""
    nodes, scope = failing_line(error)
    pairs = []
    for node in nodes:
        if isinstance(node, ast.Subscript):
            with suppress(Exception):
                pairs.append((_look_up(node.value, scope), _look_up(node.slice, scope)))
    return pairs


def failing_methods(error: BaseException) -> list[tuple[Any, str, list[Any]]]:
    """Each object whose method the failing line calls, the method's name, and its arguments.

    An argument that only running code could give is None. Indexing counts as `__getitem__`.
    """
    nodes, scope = failing_line(error)

    def known(node: ast.expr) -> Any:
        with suppress(Exception):
            return _look_up(node, scope)

    methods = []
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            methods.append((known(node.func.value), node.func.attr, [*map(known, node.args)]))
        elif isinstance(node, ast.Subscript):
            methods.append((known(node.value), "__getitem__", [known(node.slice)]))
    return [method for method in methods if method[0] is not None]


def attribute_owner(error: BaseException) -> tuple[Any, str] | None:
    """The object that lacked an attribute, and the attribute's name."""
    name = getattr(error, "name", None)
    if isinstance(name, str) and getattr(error, "obj", None) is not None:
        return getattr(error, "obj", None), name
    # Python says neither before 3.10, nor for an assignment.
    nodes, scope = failing_line(error)
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr in str(error):
            with suppress(Exception):
                owner = _look_up(node.value, scope)
                if not hasattr(owner, node.attr):
                    return owner, node.attr
    return None


def _look_up(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return scope[node.id]
    if isinstance(node, ast.Attribute):
        return getattr(_look_up(node.value, scope), node.attr)
    if isinstance(node, ast.Subscript):
        return _look_up(node.value, scope)[_look_up(node.slice, scope)]
    return ast.literal_eval(node)

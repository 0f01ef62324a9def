"""Advice on Blender's own errors, from what the running Blender says that it has."""

from __future__ import annotations

import re
from collections.abc import Iterable

import bpy

from lmm_bridge import failing_calls, failing_subscripts, nearest

from . import api

#: When nothing is near, the start of the list still shows what the names look like.
MAX_LISTED = 30


def advise(error: BaseException) -> str | None:
    """The rest of a sentence that starts with the version. The core covers plain attributes."""
    message = str(error)
    if match := re.search(r'operator "bpy\.ops\.(\w+\.\w+)" error, could not be found', message):
        return f"there is no operator `{match[1]}`.{_choices(match[1], api.operators())}"
    if match := re.search(r"""(?:enum "|')([^"']*)["'] not found in \((.*)\)""", message):
        values = re.findall(r"'([^']*)'", match[2])
        return f"`{match[1]}` is not one of the values here.{_choices(match[1], values)}"
    if match := re.search(r'keyword "(\w+)" unrecognized', message):
        return _operator_keywords(error, match[1])
    if match := re.match(r"(\w+)\.(\w+)\(\): ", message):
        return _signature(match[1], match[2])
    if match := re.search(r"Node type (\w+) undefined", message):
        types = [name for name in dir(bpy.types) if "Node" in name and "Socket" not in name]
        return f"there is no node type `{match[1]}`.{_choices(match[1], types)}"
    if match := re.search(r'key "(.*)" not found', message):
        return _keys(error, match[1])
    if match := re.search(r"bpy\.ops\.([\w.]+)\.poll\(\)", message):
        return _context(match[1])
    return None


def _choices(wrong: str, names: Iterable[str]) -> str:
    known = list(names)
    if near := nearest(wrong, known):
        return f" Nearest: {', '.join(near)}."
    return f" There are: {', '.join(known[:MAX_LISTED])}." if known else ""


def _operator_keywords(error: BaseException, keyword: str) -> str | None:
    for function, keywords in failing_calls(error):
        if keyword in keywords and hasattr(function, "get_rna_type"):
            names = [
                name for name in function.get_rna_type().properties.keys() if name != "rna_type"
            ]
            near = nearest(keyword, names)
            return (
                f"`{function.idname_py()}` takes no `{keyword}`."
                + (f" Nearest: {', '.join(near)}." if near else "")
                + f" It takes: {', '.join(names) or 'nothing'}."
            )
    return None


def _signature(owner: str, name: str) -> str:
    function = getattr(bpy.types, owner).bl_rna.functions[name]
    return f"the call is `{api.call(function)}`."


def _keys(error: BaseException, key: str) -> str | None:
    for container, wanted in failing_subscripts(error):
        if wanted == key and hasattr(container, "keys") and key not in container.keys():
            return f"nothing is called `{key}` there.{_choices(key, container.keys())}"
    return None


def _context(operator: str) -> str:
    active = bpy.context.view_layer.objects.active
    facts = f"the mode is {bpy.context.mode} and the active object is {active and active.name}"
    return (
        f"`{operator}` cannot run in this context: {facts}. A script runs in no editor; for an "
        "editor's operator use `with bpy.context.temp_override(area=..., region=...)`, or change "
        "`bpy.data` directly."
    )

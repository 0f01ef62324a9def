"""Advice on GIMP's errors, from its live classes and its procedure database."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from lmm_bridge import attribute_owner, failing_calls, nearest, script_tree

from . import catalogue
from .api import Gimp, GObject, last_error

#: When nothing is near, a list of all the names helps only if it is short.
MAX_LISTED = 70
_CLASSES = "Image Item Drawable Layer GroupLayer TextLayer Channel Selection Path Display".split()


def advise(error: BaseException) -> str | None:
    # Read first: any call into GIMP replaces it.
    refusal = last_error()
    for find in (_old_procedures, _looked_up_in_vain, _property, _enum, _signature, _attribute):
        with suppress(Exception):
            if advice := find(error):
                return f"In GIMP {Gimp.version()}, {advice}"
    if refusal and "constructor returned NULL" in str(error):
        return f"In GIMP {Gimp.version()}, the call was refused: {refusal}"
    return None


def _suggest(sentence: str, wrong: str, names: Iterable[str]) -> str:
    names = sorted(names)
    if near := nearest(wrong, names):
        return f"{sentence}. Nearest: {', '.join(near)}."
    return sentence + (f". There are: {', '.join(names)}." if len(names) <= MAX_LISTED else ".")


def _functions() -> dict[str, str]:
    """How a script writes each function, by its name in the procedure database."""
    found = {name: f"Gimp.{name}" for name in dir(Gimp) if name[0].islower()}
    for owner in _CLASSES:
        prefix = re.sub("(?<!^)([A-Z])", r"_\1", owner).lower()
        members = (name for name in vars(getattr(Gimp, owner)) if name[0].islower())
        found.update({f"{prefix}_{name}": f"Gimp.{owner}.{name}" for name in members})
    return found


def _successors(old: str) -> str:
    if old.startswith(("plug_in_", "file_", "script_fu_")):
        wanted = old.replace("_", "-").replace("-save", "-export")
        if wanted in catalogue.procedures():
            return f'`Gimp.get_pdb().lookup_procedure("{wanted}")`'
        stem = wanted.removeprefix("plug-in-")
        filters = nearest(
            stem, (name[5:] for name in catalogue.filters() if name.startswith("gegl:")), 2
        )
        return ", ".join(
            [f"the filter `gegl:{name}`" for name in filters]
            or nearest(wanted, catalogue.procedures(), 2)
        )
    functions, stem = _functions(), old.removeprefix("gimp_")
    near = [stem] if stem in functions else nearest(stem, functions, 3)
    return ", ".join(f"`{functions[name]}`" for name in near)


def _old_procedures(error: BaseException) -> str | None:
    """All of the script's `pdb.*` calls at once, since each would be the next error."""
    if not re.search(r"'(gimpfu|pdb|gimp)'|'PDB' object", str(error)):
        return None
    attributes = (node for node in ast.walk(script_tree()) if isinstance(node, ast.Attribute))
    old = [
        n.attr
        for n in attributes
        if re.match("(gimp|plug_in|file|script_fu)_", n.attr) and ast.unparse(n.value) != "Gimp"
    ]
    pairs = [f"`{name}`: {_successors(name) or 'none'}" for name in list(dict.fromkeys(old))[:12]]
    return f"the nearest to each old call is {'; '.join(pairs)}." if pairs else None


def _literals(method: str, position: int) -> Iterator[str]:
    for node in ast.walk(script_tree()):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(method):
            for argument in node.args[position : position + 1]:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    yield argument.value


def _looked_up_in_vain(error: BaseException) -> str | None:
    """A wrong name gives None, and the error comes a line later."""
    if not re.search("NoneType|NULL|None as a value", str(error)):
        return None
    for name in _literals("lookup_procedure", 0):
        if name not in (procedures := catalogue.procedures()):
            advice = _suggest(
                f"there is no procedure `{name}`",
                name.replace("-save", "-export") + " ",
                procedures,
            )
            return (
                f"{advice} Or: {_successors(name.replace('-', '_'))}."
                if name.startswith("plug-in-")
                else advice
            )
    for name in _literals("DrawableFilter.new", 1):
        if name not in catalogue.filters():
            return _suggest(f"there is no filter `{name}`", name, catalogue.filters())
    for name in _literals("Font.get_by_name", 0):
        if Gimp.Font.get_by_name(name) is None:
            fonts = [font.get_name() for font in Gimp.fonts_get_list("")]
            return _suggest(f"there is no font `{name}`", name, fonts)
    return None


def _property(error: BaseException) -> str | None:
    match = re.search(r"type [`'](.+)' does not have property [`'](.+)'", str(error))
    if match is None:
        return None
    known = GObject.list_properties(GObject.type_from_name(match[1]))
    names = [each.name for each in known if each.name != "procedure"]
    return _suggest(f"there is no property `{match[2]}`", match[2], names)


def _enum(error: BaseException) -> str | None:
    match = re.search(r"(?:Expected a|not a valid) (?:Gimp\.?)?(\w+)", str(error))
    if match is None:
        return None
    values = [name for name in dir(getattr(Gimp, match[1])) if name.isupper()]
    return f"`Gimp.{match[1]}` has these values: {', '.join(values)}."


def _signature(error: BaseException) -> str | None:
    match = re.match(r"[\w.]*?(\w+)\(\) (takes|got)", str(error))
    if not isinstance(error, TypeError) or match is None:
        return None
    function: Any = next(f for f, _ in failing_calls(error) if f.__name__ == match[1])
    return f"the signature is `{function.__doc__.splitlines()[0]}`."


def _attribute(error: BaseException) -> str | None:
    """A function that became a method, or a property that became a getter."""
    found = attribute_owner(error) if isinstance(error, AttributeError) else None
    if found is None:
        return None
    owner, name = found
    if isinstance(owner, (Gimp.Image, Gimp.Item)) and hasattr(owner, f"get_{name}"):
        return f"`{name}` is read with `get_{name}()`."
    if owner is Gimp or getattr(owner, "__name__", "") == "gi.repository.Gimp":
        functions = {**{each: f"Gimp.{each}" for each in dir(Gimp)}, **_functions()}
        near = [name] if name in functions else nearest(name, functions)
        return (
            f"`Gimp` has no `{name}`."
            + f" Nearest: {', '.join(map(functions.__getitem__, near))}." * bool(near)
        )
    return None

"""Blender's operators, types and Python modules, as the running Blender describes them."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Callable

import bpy

from lmm_bridge import ApiEntry, python_api

_MODULES = "bmesh bmesh.types bmesh.utils bpy.path mathutils mathutils.geometry mathutils.noise"
#: Their subclasses are the window's furniture, or are listed as operators.
_NOT_FOR_SCRIPTS = (
    "AddonPreferences Gizmo GizmoGroup Header KeyingSetInfo Macro Menu Operator "
    "OperatorProperties Panel UIList"
).split()
#: Types that a script meets under these names only.
_SPELLED = {"BlendData": "bpy.data", "Context": "bpy.context"}
_ON_EVERY_NODE = ("input_template", "output_template", "is_registered_node_type")
#: Of an enum's values in an operator's signature.
MAX_VALUES = 6


def operators() -> list[str]:
    return [f"{group}.{name}" for group in dir(bpy.ops) for name in dir(getattr(bpy.ops, group))]


def call(function: Any) -> str:
    inputs = [each for each in function.parameters if not each.is_output]
    texts = [each.identifier if each.is_required else _keyword(each) for each in inputs]
    return f"{function.identifier}({', '.join(texts)})"


def entries() -> list[ApiEntry]:
    return _entries(tuple(dir(bpy.types)))


@lru_cache(maxsize=1)
def _entries(type_names: tuple[str, ...]) -> list[ApiEntry]:
    """Anew when an add-on comes or goes. They hold names only, since it frees what they name."""
    found = [
        ApiEntry(f"bpy.ops.{name}", partial(_describe_operator, name), _words(_operator(name)))
        for name in operators()
    ]
    unwanted = tuple(getattr(bpy.types, name) for name in _NOT_FOR_SCRIPTS)
    kinds = {name: getattr(bpy.types, name) for name in type_names if not name.startswith("Theme")}
    kinds = {
        name: kind
        for name, kind in kinds.items()
        if hasattr(kind, "bl_rna") and not issubclass(kind, unwanted)
    }
    spellings = _spellings(kinds)
    for name, kind in kinds.items():
        if name not in spellings:
            text = _words(kind.bl_rna)
            found.append(ApiEntry(f"bpy.types.{name}", partial(_describe_type, name), text))
        for spelled in spellings.get(name, [name]):
            found += [*_members(name, spelled), *_python_members(kind, spelled)]
    roots = {name: importlib.import_module(name) for name in _MODULES.split()}
    bases = {name: getattr(bpy.types, name) for name in ("bpy_struct", "bpy_prop_collection")}
    for entry in python_api({**roots, **bases}):
        found.append(replace(entry, describe=partial(_as_documented, entry.describe)))
    return [*found, *_mesh_operators(roots["bmesh"].ops)]


def _spellings(kinds: dict[str, Any]) -> dict[str, list[str]]:
    """`ObjectModifiers.new` is written `Object.modifiers.new`."""
    spellings = {name: [spelled] for name, spelled in _SPELLED.items()}
    for name, kind in kinds.items():
        for each in _own(kind.bl_rna, "properties"):
            if each.type == "COLLECTION" and each.srna:
                spelled = f"{_SPELLED.get(name, name)}.{each.identifier}"
                spellings.setdefault(each.srna.identifier, []).append(spelled)
    return spellings


def _members(owner: str, spelled: str) -> Iterator[ApiEntry]:
    rna = _rna(owner)
    for describe, group in ((_describe_property, "properties"), (_describe_function, "functions")):
        for each in _own(rna, group):
            key = each.identifier
            yield ApiEntry(f"{spelled}.{key}", partial(describe, owner, key), _words(each))
            # An add-on's settings, such as `Scene.cycles`, are of a type that has no public name.
            if "." not in owner and getattr(each, "is_runtime", False) and each.type == "POINTER":
                if not hasattr(bpy.types, each.fixed_type.identifier):
                    yield from _members(f"{owner}.{key}", f"{spelled}.{key}")


def _rna(owner: str) -> Any:
    name, _, key = owner.partition(".")
    rna = getattr(bpy.types, name).bl_rna
    return rna.properties[key].fixed_type if key else rna


def _python_members(kind: Any, spelled: str) -> Iterator[ApiEntry]:
    """Such as `Mesh.from_pydata`."""
    if kind.__module__ in ("bpy_types", "_bpy_types"):
        members = {key: each for key, each in vars(kind).items() if _is_documented_python(each)}
        yield from python_api({spelled: type(kind.__name__, (), members)})


def _as_documented(describe: Callable[[], tuple[str, str]]) -> tuple[str, str]:
    """What is written in C has its signature in the first line of its documentation."""
    signature, doc = describe()
    if line := re.match(r"\s*\.\. (?:\w*method|function|class):: (.*)", doc):
        return line[1], doc[line.end() :]
    return signature, doc


def _is_documented_python(member: object) -> bool:
    is_member = isinstance(member, property) or (callable(member) and not isinstance(member, type))
    return is_member and bool(member.__doc__)


def _mesh_operators(module: Any) -> Iterator[ApiEntry]:
    """Their documentation is their signature."""
    for name in dir(module):
        if not name.startswith("_"):
            signature = getattr(module, name).__doc__.partition("bmesh.ops.")[2]
            yield ApiEntry(f"bmesh.ops.{name}", partial(_signature_alone, signature))


def _signature_alone(signature: str) -> tuple[str, str]:
    return signature, ""


def _own(rna: Any, group: str) -> list[Any]:
    inherited = {
        *_ON_EVERY_NODE,
        "rna_type",
        *(getattr(rna.base, group).keys() if rna.base else ()),
    }
    return [each for key, each in getattr(rna, group).items() if key not in inherited]


def _words(described: Any) -> str:
    return f"{getattr(described, 'name', '')} {described.description}"


def _operator(name: str) -> Any:
    group, _, last = name.partition(".")
    return getattr(getattr(bpy.ops, group), last).get_rna_type()


def _describe_operator(name: str) -> tuple[str, str]:
    rna = _operator(name)
    options = [each for each in rna.properties if each.identifier != "rna_type"]
    shown = [_keyword(each) for each in options if not each.is_hidden or _is_path(each)]
    return f"{name.partition('.')[2]}({', '.join(shown)})", rna.description or rna.name


def _is_path(option: Any) -> bool:
    return option.identifier in ("filepath", "directory")


def _describe_type(name: str) -> tuple[str, str]:
    rna = getattr(bpy.types, name).bl_rna
    members = ", ".join(each.identifier for each in _own(rna, "properties"))
    signature = f"{name}({rna.base.identifier})" if rna.base else name
    return signature, (rna.description or rna.name) + (f". Has: {members}" if members else "")


def _describe_function(owner: str, name: str) -> tuple[str, str]:
    function = _rna(owner).functions[name]
    outputs = ", ".join(_kind(each) for each in function.parameters if each.is_output)
    enums = [each for each in function.parameters if each.type == "ENUM" and each.is_required]
    values = "".join(f". {each.identifier}: {_kind(each)}" for each in enums)
    return call(function) + (f" -> {outputs}" if outputs else ""), function.description + values


def _describe_property(owner: str, name: str) -> tuple[str, str]:
    each = _rna(owner).properties[name]
    is_fixed = each.is_readonly and each.type not in ("POINTER", "COLLECTION")
    return f"{name}: {_kind(each)}{' (read-only)' * is_fixed}", each.description or each.name


def _kind(each: Any) -> str:
    if each.type in ("POINTER", "COLLECTION"):
        item = str(each.fixed_type.identifier)
        return item if each.type == "POINTER" else f"collection of {item}"
    if each.type == "ENUM":
        return "|".join(map(repr, each.enum_items.keys())) or "str"
    plain = {"BOOLEAN": "bool", "STRING": "str"}.get(each.type, str(each.type).lower())
    return f"{plain}[{each.array_length or ''}]" if getattr(each, "is_array", False) else plain


def _keyword(each: Any) -> str:
    if each.type == "ENUM" and not each.is_enum_flag and (values := each.enum_items.keys()):
        usual = each.default
        first = sorted(values, key=lambda value: value != usual)[:MAX_VALUES]
        default = "|".join(map(repr, first)) + "|..." * (len(values) > MAX_VALUES)
    elif each.type in ("ENUM", "POINTER", "COLLECTION"):
        default = "..."
    elif getattr(each, "is_array", False):
        default = f"({', '.join(map(_literal, each.default_array))})"
    else:
        default = _literal(each.default)
    return f"{each.identifier}={default}"


def _literal(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else repr(value)

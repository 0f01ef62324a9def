"""Advice on UNO's errors, from the live objects and the office's type library."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import uno

from lmm_bridge import attribute_owner, failing_methods, nearest

from .office import Office

#: When nothing is near, a list of all the names helps only if it is short.
MAX_LISTED = 20


def advise(office: Office, error: BaseException) -> str | None:
    for find in (_attribute, _argument, _type_name, _signature):
        with suppress(Exception):
            if advice := find(office, error):
                return f"In LibreOffice {office.version}, {advice}"
    return None


def _suggest(sentence: str, wrong: str, names: Iterable[str]) -> str:
    names = sorted(names)
    if near := nearest(wrong, names):
        return f"{sentence}. Nearest: {', '.join(near)}."
    return (
        f"{sentence}. There are: {', '.join(names)}."
        if 0 < len(names) <= MAX_LISTED
        else f"{sentence}."
    )


def _title(thing: Any) -> str:
    return f"`{getattr(thing, 'ImplementationName', None) or type(thing).__name__}`"


def _attribute(_office: Office, error: BaseException) -> str | None:
    found = attribute_owner(error) if isinstance(error, AttributeError) else None
    if found is None or not (hasattr(found[0], "queryInterface") or hasattr(found[0], "typeName")):
        return None
    owner, name = found
    members = dir(owner) + dir(
        getattr(owner, "value", None) if hasattr(owner, "typeName") else None
    )
    return _suggest(f"{_title(owner)} has no attribute `{name}`", name, members)


def _type_name(office: Office, error: BaseException) -> str | None:
    """A wrong enum value, constant or struct, however the script asked for it."""
    message = str(error)
    if match := re.search(r"value (\w+?) ?is unknown in enum ([\w.]+)", message):
        wrong = f"{match[2]}.{match[1]}"
    elif "unknown" in message or "not a constant" in message or "createUnoStruct" in message:
        wrong = re.findall(r"com\.sun\.star[\w.]*\w", message)[0]
    elif isinstance(error, RuntimeError) or type(error).__name__.endswith("RuntimeException"):
        asked = [given for owner, _, given in failing_methods(error) if owner is uno]
        wrong = ".".join(asked[0])
    else:
        return None
    types = office.singleton("reflection.theTypeDescriptionManager")
    parent, _, name = wrong.rpartition(".")
    while parent and not types.hasByHierarchicalName(parent):
        parent, _, name = parent.rpartition(".")
    description = types.getByHierarchicalName(parent)
    names = getattr(description, "EnumNames", None) or [
        each.Name.rpartition(".")[2]
        for each in getattr(description, "Constants", None) or description.Members
    ]
    return None if name in names else _suggest(f"`{parent}` has no `{name}`", name, names)


def _argument(_office: Office, error: BaseException) -> str | None:
    """A wrong name in a string: of a property, an element or a service."""
    for owner, method, (name, *_) in (m for m in failing_methods(error) if m[2]):
        if not isinstance(name, str) or not hasattr(owner, "queryInterface"):
            continue
        if method.endswith("PropertyValue"):
            kind, names = "property", [each.Name for each in owner.PropertySetInfo.Properties]
        elif method.startswith("createInstance"):
            kind, names = "service", owner.AvailableServiceNames
        elif method in ("getByName", "removeByName", "__getitem__"):
            kind, names = "element", getattr(owner, "ElementNames", [name])
        else:
            continue
        if name not in names:
            return _suggest(f"{_title(owner)} has no {kind} `{name}`", name, names)
    return None


def _signature(office: Office, error: BaseException) -> str | None:
    if not re.search("number of parameters|incorrect number|conversion not possible", str(error)):
        return None
    signatures = []
    for owner, method, _ in failing_methods(error):
        with suppress(Exception):
            found = office.singleton("beans.theIntrospection").inspect(owner).getMethod(method, -1)
            parameters = (
                f"{p.aName}: {p.aType.Name.rpartition('.')[2]}" for p in found.ParameterInfos
            )
            signatures.append(f"`{method}({', '.join(parameters)})`")
    return (
        f"arguments go by position, never by keyword: {', '.join(signatures)}."
        if signatures
        else None
    )

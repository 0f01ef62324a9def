"""What `api` searches: UNO's type library, and the office's filters and commands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Callable

import uno
from com.sun.star.beans import NamedValue
from com.sun.star.reflection.TypeDescriptionSearchDepth import INFINITE

from lmm_bridge import ApiEntry

from .api_words import NOTES, SYNONYMS
from .calls import by_name
from .families import CALC, IMPRESS, WRITER, Family
from .office import Office

_PREFIX = "com.sun.star."
#: The modules that scripts have a use for, the more usual first. The others would bury them.
_OWN_MODULES = {
    WRITER: "text style table drawing",
    CALC: "sheet table style text drawing",
    IMPRESS: "presentation drawing style text table animations",
}
_SHARED_MODULES = (
    "util frame document view chart chart2 graphic office container beans lang awt linguistic2"
)
_SERVICES = {WRITER: "com.sun.star.text.TextDocument"}
_OF_EVENTS = re.compile(r"Listener|Handler|Event$")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
#: Among a filter's flags.
_IMPORTS, _EXPORTS = 1, 2


@cache
def entries(office: Office, family: Family) -> list[ApiEntry]:
    """Among equals, the search prefers the earlier."""
    modules = f"{_OWN_MODULES[family]} {_SHARED_MODULES}".split()
    service = _SERVICES.get(family, family.service)
    return [
        *_filters(office, service),
        *(entry for module in modules for entry in _module(module)),
        *_commands(office, service),
    ]


def _entry(name: str, describe: Callable[[], tuple[str, str]], text: str = "") -> ApiEntry:
    note = NOTES.get(name, "")

    def with_note() -> tuple[str, str]:
        signature, doc = describe()
        return signature, f"{note} {doc}"

    others = (SYNONYMS.get(word.lower(), "") for word in _WORD.findall(f"{_short(name)} {text}"))
    return ApiEntry(name, with_note, " ".join([text, note, *others]))


@cache
def _types() -> Any:
    """Python's own copy of the library, which costs no round trips beside the office."""
    manager = "/singletons/com.sun.star.reflection.theTypeDescriptionManager"
    return uno.getComponentContext().getValueByName(manager)


@cache
def _module(module: str) -> list[ApiEntry]:
    found: list[ApiEntry] = []
    listing = _types().createTypeDescriptionEnumeration(_PREFIX + module, (), INFINITE)
    while listing.hasMoreElements():
        each = listing.nextTypeDescription()
        kind = each.getTypeClass().value
        # The others in `awt` are the controls of dialogs.
        if kind in _KINDS and (module != "awt" or kind not in ("INTERFACE", "SERVICE")):
            found += _KINDS[kind](each.getName(), each)
    return [each for each in found if not _OF_EVENTS.search(each.name)]


def _short(name: str) -> str:
    return name.rpartition(".")[2]


def _type(description: Any) -> str:
    """In full where a script must import it."""
    name = str(description.Name)
    return _short(name) if _short(name).startswith("X") else name


def _values(description: Any) -> str:
    if description.TypeClass.value == "ENUM":
        return f" One of {', '.join(description.EnumNames)}."
    return ""


def _interface(name: str, interface: Any) -> Iterator[ApiEntry]:
    def member(each: Any) -> ApiEntry:
        own = each.getMemberName()

        def describe() -> tuple[str, str]:
            if not hasattr(each, "ReturnType"):
                return f"{own}: {_type(each.Type)}", f"Attribute of {name}.{_values(each.Type)}"
            parameters = ", ".join(
                f"{'out ' * p.isOut()}{p.Name}: {_type(p.Type)}" for p in each.Parameters
            )
            return f"{own}({parameters}) -> {_type(each.ReturnType)}", f"Method of {name}."

        return _entry(f"{_short(name)}.{own}", describe)

    yield from map(member, interface.getMembers())


def _service(name: str, service: Any) -> Iterator[ApiEntry]:
    def describe() -> tuple[str, str]:
        parts = (
            *service.MandatoryServices,
            *service.OptionalServices,
            *service.MandatoryInterfaces,
            *service.OptionalInterfaces,
            *filter(None, [service.Interface]),
        )
        has = [_short(each.Name) for each in (*service.Properties, *parts)]
        return f"service {name}", f"Has {', '.join(has)}." if has else ""

    def member(each: Any) -> ApiEntry:
        own = _short(each.getName())

        def describe() -> tuple[str, str]:
            kind = each.PropertyTypeDescription
            # PropertyAttribute.READONLY
            access = "Read-only property" if each.PropertyFlags & 16 else "Property"
            return f"{own}: {_type(kind)}", f"{access} of {name}.{_values(kind)}"

        return _entry(f"{_short(name)}.{own}", describe)

    yield _entry(name, describe)
    yield from map(member, service.getProperties())


def _struct(name: str, struct: Any) -> Iterator[ApiEntry]:
    def describe() -> tuple[str, str]:
        fields, each = list[str](), struct
        while each is not None:
            fields[:0] = (f"{n}: {_type(t)}" for n, t in zip(each.MemberNames, each.MemberTypes))
            each = each.BaseType
        way = f"from {name.rpartition('.')[0]} import {_short(name)}"
        return f"{_short(name)}({', '.join(fields)})", f"Struct: {way}"

    yield _entry(name, describe, " ".join(struct.getMemberNames()))


def _enum(name: str, enum: Any) -> Iterator[ApiEntry]:
    yield _choices(name, "enum", enum.getEnumNames())


def _constants(name: str, group: Any) -> Iterator[ApiEntry]:
    yield _choices(name, "constants", [_short(each.getName()) for each in group.getConstants()])


def _choices(name: str, kind: str, values: list[str]) -> ApiEntry:
    described = f"{kind} {', '.join(values)}", f"from {name} import {''.join(values[:1])}"
    return _entry(name, lambda: described, " ".join(values))


_KINDS = {
    "INTERFACE": _interface,
    "SERVICE": _service,
    "STRUCT": _struct,
    "ENUM": _enum,
    "CONSTANTS": _constants,
}


def _filters(office: Office, service: str) -> Iterator[ApiEntry]:
    types = office.create("document.TypeDetection")

    def entry(facts: dict[str, Any]) -> ApiEntry:
        name, flags, kind = facts["Name"], facts["Flags"], facts["Type"]
        endings = by_name(types[kind])["Extensions"] if types.hasByName(kind) else ()
        uses = ["open or import"] * bool(flags & _IMPORTS) + ["save as or export"] * bool(
            flags & _EXPORTS
        )
        doc = f"Filter for {facts['UIName']} ({', '.join(endings)}): to {'; '.join(uses)}."
        return ApiEntry(
            name, lambda: (f'PropertyValue(Name="FilterName", Value="{name}")', doc), doc
        )

    wanted = (NamedValue("DocumentService", service),)
    found = office.create("document.FilterFactory").createSubSetEnumerationByProperties(wanted)
    return map(entry, map(by_name, found))


def _commands(office: Office, service: str) -> Iterator[ApiEntry]:
    known = office.singleton("frame.theUICommandDescription")[service]

    def entry(command: str) -> ApiEntry:
        facts = by_name(known.getByName(command))
        label = (facts.get("TooltipLabel") or facts.get("Name") or "").replace("~", "")
        call = f'executeDispatch(doc.CurrentController.Frame, "{command}", "", 0, ())'
        doc = f"Command for com.sun.star.frame.DispatchHelper: {label}."
        if facts.get("Label", "").endswith("..."):
            doc += " Without arguments it opens a dialog."
        return _entry(command, lambda: (call, doc), label)

    return map(entry, dict.fromkeys(known.ElementNames))

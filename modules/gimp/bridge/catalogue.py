"""What `api` searches: the libraries' functions and enums, the procedures, and the filters."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lmm_bridge import ApiEntry

from .api import Gegl, Gimp, introspected, nick

#: Of GEGL, what scripts use. The rest is for writing operations.
_GEGL_CLASSES = ("Buffer", "Color", "Node", "Rectangle")
#: Of Gimp, what serves only those who write plug-ins.
_FOR_PLUG_INS = re.compile(
    r"Gimp\.(param_|value_|cairo_|config_|Param|Config|Scanner|PlugIn|Matrix|Vector\d"
    r"|\w+Procedure\.|Procedure\.(add|set|new|persistent))"
)
#: What people call things that GIMP's own texts call otherwise.
_OTHER_WORDS = {
    "Gimp.file_save": "export image png jpeg pdf",
    "Gimp.file_load": "open import image photo",
    "Gimp.Image.insert_layer": "add",
    "Gimp.Layer.set_offsets": "move position",
    "Gimp.Item.set_visible": "hide show layer",
    "Gimp.Item.set_name": "rename layer",
    "Gimp.TextLayer.new": "add write",
    "Gimp.DrawableFilter.new": "add apply effect gegl",
}
_MAX_WORDS = 8


def procedures(blurb: str = ".*") -> list[str]:
    return list(Gimp.get_pdb().query_procedures(".*", blurb, *[".*"] * 6))


def filters() -> list[str]:
    return list(Gegl.list_operations())


def entries(query: str) -> Iterator[ApiEntry]:
    """Fetching every procedure's text would take seconds, so GIMP is asked which have the words."""
    words: dict[str, str] = {}
    for word in re.findall("[a-z]{3,}", query.lower())[:_MAX_WORDS]:
        for name in procedures(r"\b" + re.sub("(?<=...)(ing|ed|es|e|s)$", "", word)):
            words[name] = f"{words.get(name, '')} {word}"
    yield from _filters()
    unwrapped = set(procedures())
    for name, procedure, function in _functions():
        unwrapped.discard(procedure)
        text = f"{words.get(procedure, '')} {_OTHER_WORDS.get(name, '')}"
        yield ApiEntry(name, functools.partial(_function, function, procedure), text)
    for name in sorted(unwrapped):
        if not name.startswith(("libremodular-", "gimp-help-", "gimp-online-")):
            yield ApiEntry(name, functools.partial(_procedure, name), words.get(name, ""))
    yield from _enums()


@functools.cache
def _functions() -> list[tuple[str, str, Any]]:
    """Each with the name of the procedure behind it, if there is one, which has its documentation."""
    found = []
    classes = [each for each in introspected("Gegl") if each.get_name() in _GEGL_CLASSES]
    for info in [*introspected("Gimp"), *classes]:
        name = f"{info.get_namespace()}.{info.get_name()}"
        if hasattr(info, "get_symbol"):
            found.append((name, info))
        elif hasattr(info, "get_methods"):
            found += [(f"{name}.{each.get_name()}", each) for each in info.get_methods()]
    return [
        (name, info.get_symbol().replace("_", "-"), info)
        for name, info in found
        if not _FOR_PLUG_INS.match(name)
    ]


def _function(info: Any, procedure: str) -> tuple[str, str]:
    return str(info.__doc__), _documentation(_look_up(procedure))


def _procedure(name: str) -> tuple[str, str]:
    procedure = _look_up(name)
    return _signature(name, procedure.get_arguments()), (
        f"For Gimp.get_pdb().lookup_procedure. {_documentation(procedure)}"
    )


def _look_up(name: str) -> Any:
    database = Gimp.get_pdb()
    return database.lookup_procedure(name) if database.procedure_exists(name) else None


def _documentation(procedure: Any) -> str:
    texts = [procedure.get_blurb(), procedure.get_help()] if procedure else []
    return " ".join(f"{text.strip().rstrip('.')}." for text in dict.fromkeys(texts) if text)


@functools.cache
def _enums() -> list[ApiEntry]:
    def entry(info: Any) -> ApiEntry:
        names = [value.get_name().upper() for value in info.get_values()]
        values = ", ".join(sorted(names, key=lambda name: name.endswith("_LEGACY")))
        return ApiEntry(f"Gimp.{info.get_name()}", lambda: (values, "An enum."), values)

    return [entry(info) for info in introspected("Gimp") if hasattr(info, "get_values")]


@functools.cache
def _filters() -> list[ApiEntry]:
    def entry(name: str) -> ApiEntry:
        keys = (Gegl.Operation.get_key(name, key) for key in ("title", "description"))
        text = ". ".join(filter(None, keys))
        doc = f"For Gimp.DrawableFilter.new. {text}"
        return ApiEntry(
            name, lambda: (_signature(name, Gegl.Operation.list_properties(name)), doc), text
        )

    def is_shown(name: str) -> bool:
        return "hidden" not in (Gegl.Operation.get_key(name, "categories") or "")

    # Of equal matches the first is shown first.
    return list(map(entry, sorted(filter(is_shown, filters()), key=lambda it: "gauss" not in it)))


def _signature(name: str, settings: list[Any]) -> str:
    return f"{name}({', '.join(map(_setting, settings))})"


def _setting(setting: Any) -> str:
    """With its default where that shows the type, and otherwise with the type."""
    with suppress(Exception):
        default = setting.get_default_value()
        if hasattr(default, "value_nick"):
            is_gimps = setting.value_type.name.startswith("Gimp")
            return f"{setting.name}={nick(default) if is_gimps else repr(default.value_nick)}"
        if isinstance(default, (int, float, str)):
            return (
                f"{setting.name}={round(default, 4) if isinstance(default, float) else default!r}"
            )
    return f"{setting.name}: {setting.value_type.name}"

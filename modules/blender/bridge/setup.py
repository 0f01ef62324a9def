"""What scripts set up in Blender outside its file. Values outlast a restart; code cannot."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import addon_utils
import bpy

_SECTIONS = ("edit", "experimental", "filepaths", "inputs", "system", "view")
_PLAIN = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
_REGISTRABLE = (
    "AddonPreferences Header KeyingSetInfo Macro Menu Node NodeSocket NodeTree Operator Panel "
    "PropertyGroup RenderEngine UIList"
).split()
#: More of them would crowd out the rest of an answer.
MAX_NAMED = 20
#: Stands for a text that was set in an add-on's preferences, where it may be a secret.
_TEXT: Any = object()


class Setup:
    def __init__(self) -> None:
        self._first_addons, self._first_preferences = _addons(), _preferences()
        self._first_names = set(inventory())
        self._stored: dict[str, Any] = {}

    def describe(self) -> dict[str, Any]:
        addons = _addons()
        changed = {
            key: value
            for key, value in _preferences().items()
            if value != self._first_preferences.get(key)
        }
        namespace = bpy.app.driver_namespace.items()
        return {
            "enabled": {name: name in bpy.context.preferences.addons for name in addons},
            "disabled": [name for name in self._first_addons if name not in addons],
            "preferences": {key: value for key, value in changed.items() if value is not _TEXT},
            "numbers": {str(key): value for key, value in namespace if _is_number(value)},
            "names": sorted(set(inventory()) - self._first_names),
        }

    def restore(self, stored: dict[str, Any]) -> None:
        """Before the file loads, which may need an add-on's types."""
        self._stored = stored
        for name in stored["disabled"]:
            addon_utils.disable(name, default_set=True)
        present = _addons()
        for name, is_listed in stored["enabled"].items():
            if name not in present:
                addon_utils.enable(name, default_set=is_listed)
        groups = _preference_groups()
        for key, value in stored["preferences"].items():
            group, _, name = key.rpartition(".")
            # What fails here is missing from the inventory, and so is told.
            with suppress(Exception):
                is_flags = isinstance(getattr(groups[group], name), set)
                setattr(groups[group], name, set(value) if is_flags else value)

    def finish_restoring(self) -> list[str]:
        """After the file has loaded, which empties the driver namespace. Names what is lost."""
        if not self._stored:
            return []
        bpy.app.driver_namespace.update(self._stored["numbers"])
        now = _preferences()
        lost = sorted(set(self._stored["names"]) - set(inventory()))
        lost += [
            f"the preference {key}"
            for key, value in self._stored["preferences"].items()
            if now.get(key) != value
        ]
        if not lost:
            return []
        return [
            f"Blender was restarted, and what scripts had set up is gone: {_listed(lost)}. "
            "Set it up again before you save or render anything that relies on it."
        ]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def snapshot() -> dict[str, Any]:
    """Each thing that an undo leaves alone, by a name for the model."""
    preferences = {f"the preference {key}": value for key, value in _preferences().items()}
    return {**dict.fromkeys(inventory(), True), **preferences}


def changed_since(before: dict[str, Any]) -> str:
    now = snapshot()
    return _listed(sorted(name for name in {*before, *now} if before.get(name) != now.get(name)))


def inventory() -> Iterator[str]:
    yield from (f"the add-on {name}" for name in _addons())
    yield from (f"driver_namespace[{key!r}]" for key in bpy.app.driver_namespace)
    for key, value in _preferences().items():
        if value is _TEXT:
            yield f"the preference {key}"
    for event in dir(bpy.app.handlers):
        functions = getattr(bpy.app.handlers, event)
        for function in functions if isinstance(functions, list) else ():
            if not str(getattr(function, "__module__", "")).startswith(__package__ or __name__):
                yield f"the {event} handler {getattr(function, '__name__', 'with no name')}"
    for base in _REGISTRABLE:
        for kind in _subclasses(getattr(bpy.types, base)):
            if not kind.__module__.startswith(("bl_", "bpy")) and kind.is_registered:
                yield f"the class {kind.__name__}"
    for kind in (bpy.types.ID, *_subclasses(bpy.types.ID), bpy.types.PoseBone, bpy.types.Bone):
        for name, value in vars(kind).items():
            if isinstance(value, bpy.props._PropertyDeferred):
                yield f"the property {kind.__name__}.{name}"


def _subclasses(kind: Any) -> Iterator[Any]:
    for each in kind.__subclasses__():
        yield each
        yield from _subclasses(each)


def _addons() -> list[str]:
    modules = list(sys.modules.items())
    return [
        name for name, each in modules if getattr(each, "__dict__", {}).get("__addon_enabled__")
    ]


def _preference_groups() -> dict[str, Any]:
    preferences = bpy.context.preferences
    groups = {name: getattr(preferences, name) for name in _SECTIONS}
    for addon in preferences.addons:
        if addon.preferences:
            groups[f"addons.{addon.module}"] = addon.preferences
    return groups


def _preferences() -> dict[str, Any]:
    values = {}
    for title, group in _preference_groups().items():
        is_addon = title not in _SECTIONS
        for each in group.bl_rna.properties:
            name = each.identifier
            if each.type not in _PLAIN or each.is_readonly:
                continue
            # Reading one that is not set may run an add-on's code, which looks for devices.
            if is_addon and not (each.is_runtime and group.is_property_set(name)):
                continue
            value = _TEXT if is_addon and each.type == "STRING" else getattr(group, name)
            if isinstance(value, set):
                value = sorted(value)
            values[f"{title}.{name}"] = list(value) if getattr(each, "is_array", False) else value
    return values


def _is_number(value: object) -> bool:
    return type(value) in (bool, int, float)

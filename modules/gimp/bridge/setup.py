"""What scripts set in GIMP outside its images: the context to paint in, and global parasites."""

from __future__ import annotations

import functools
from typing import Any

from . import items
from .api import Gegl, Gimp
from .calls import Call

State = dict[str, Any]


class Setup:
    def __init__(self) -> None:
        #: Whether any script has set anything.
        self.is_used = False
        #: What scripts have made that lives only in GIMP's memory.
        self._unkept: set[str] = set()

    def note(self, call: Call, result: Any) -> list[str]:
        """Returns the brushes, palettes and the like that the call made or changed."""
        self.is_used = True
        if call.name.startswith(("edit_named_copy", "edit_named_cut")):
            self._unkept.add(f"the buffer {result}")
        elif call.name.startswith(("edit_copy", "edit_cut")):
            self._unkept.add("the clipboard")
        if "." not in call.name:
            return []
        resources = [result] if isinstance(result, Gimp.Resource) else call.given(Gimp.Resource)
        names = [_title(each) for each in resources[:1] if each.is_valid()]
        self._unkept.update(names)
        return names

    def stored(self) -> State | None:
        return {**read(), "unkept": sorted(self._unkept)} if self.is_used else None

    def restore(self, state: State, warnings: list[str]) -> None:
        self.is_used = True
        if lost := [*state["unkept"], *write(state)]:
            warnings.append(f"GIMP started again without what scripts put in {', '.join(lost)}.")


def read() -> State:
    context = {name: _encoded(get()) for name, (get, _) in _settings().items()}
    return {"context": context, "parasites": items.parasites(Gimp)}


def write(state: State) -> list[str]:
    """Returns the settings that could not be made."""
    items.set_parasites(Gimp, state["parasites"])
    if _write_context(state["context"]):
        # Some first values, such as pixels as a line's unit, come back in no other way.
        Gimp.context_set_defaults()
        return _write_context(state["context"])
    return []


def _write_context(context: State) -> list[str]:
    refused = []
    for name, (get, put) in _settings().items():
        now = get()
        wanted = context.get(name, _encoded(now))
        if _encoded(now) != wanted:
            arguments = _decoded(wanted, now)
            if None in arguments or not put(*arguments):
                refused.append(f"the context's {name} ({wanted})")
    return refused


@functools.cache
def _settings() -> dict[str, tuple[Any, Any]]:
    """Each getter with its setter. Sorted, so that the brush comes before its size."""
    names = sorted(name[12:] for name in dir(Gimp) if name.startswith("context_get_"))
    pairs = {
        name: (getattr(Gimp, f"context_get_{name}"), getattr(Gimp, f"context_set_{name}"))
        for name in names
        if hasattr(Gimp, f"context_set_{name}") and name != "sample_threshold_int"
    }
    return {**pairs, "dynamics": (Gimp.context_are_dynamics_enabled, Gimp.context_enable_dynamics)}


def _encoded(value: Any) -> Any:
    if isinstance(value, Gegl.Color):
        return list(value.get_rgba())
    if isinstance(value, Gimp.Resource):
        return value.get_name()
    if isinstance(value, Gimp.Unit):
        return value.get_id()
    if isinstance(value, tuple):
        return list(value[1:])
    return int(value) if isinstance(value, int) else value


def _decoded(value: Any, like: Any) -> list[Any]:
    """The setter's arguments, of the kind that the getter gave."""
    if value is None:
        return [None]
    if isinstance(like, Gegl.Color):
        colour = Gegl.Color.new("black")
        colour.set_rgba(*value)
        return [colour]
    if isinstance(like, Gimp.Resource):
        return [type(like).get_by_name(value)]
    if isinstance(like, Gimp.Unit):
        return [Gimp.Unit.get_by_id(value)]
    if isinstance(like, tuple):
        return list(value)
    return [type(like)(value) if isinstance(like, int) else value]


def _title(resource: Any) -> str:
    return f"the {type(resource).__name__.lower()} {resource.get_name()}"

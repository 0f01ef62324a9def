"""Telling of a script's calls that did nothing. GIMP raises for none of them."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from lmm_bridge import SCRIPT_FILE, stamp

from . import exports
from .api import Gimp, Gio
from .calls import Call
from .effects import Effect
from .filters import Filters
from .images import Images

#: A loop may repeat one wrong call thousands of times.
MAX_REPORTED = 5
_WITHIN_SELECTION = ("Drawable.edit_fill", "Drawable.edit_clear", "Drawable.edit_gradient_fill")
#: What GIMP 3.0 says when a filter's update has succeeded.
_FALSE_ALARM = "DrawableFilter.update", "execution error"


class Outcomes:
    def __init__(self, images: Images, warnings: list[str]) -> None:
        self._images, self._warnings = images, warnings
        self._places: set[str] = set()
        self._destination: str | None = None
        #: Layers and filters that the script has not used: where it made each, for what image.
        self._unused: dict[Any, tuple[str, Any]] = {}

    def before(self, call: Call) -> None:
        if call.effect is Effect.SAVE:
            self._destination = stamp(path_in(call))

    def after(self, call: Call, result: Any, error: str | None) -> bool:
        """Say whether the call succeeded."""
        if error and (call.name, error) != _FALSE_ALARM:
            self._tell(call, f"failed without raising: {error}")
            return False
        if call.effect is Effect.SAVE and (path := path_in(call)):
            if stamp(path) in (None, self._destination):
                self._tell(call, f"reported success, but did not write {path}")
                return False
            is_source = any(self._images.file(image) == path for image in self._images.all())
            if lacking := exports.left_out(call, path, is_source):
                self._tell(call, lacking)
        elif call.name in _WITHIN_SELECTION and not call.values[0].mask_intersect()[0]:
            self._tell(call, "did nothing: the selection lies outside the layer")
        elif call.effect is Effect.NONE and isinstance(result, (Gimp.Layer, Gimp.DrawableFilter)):
            if call.name.endswith((".new", ".copy", "_layer")) or ".new_" in call.name:
                image = result.get_image() if isinstance(result, Gimp.Layer) else None
                self._unused[result] = _place(call), image
        elif call.name.endswith(("_filter", ".insert_layer", "floating_sel_attach")):
            for used in call.given((Gimp.Layer, Gimp.DrawableFilter)):
                if isinstance(used, Gimp.Layer) != call.name.endswith("_filter"):
                    self._unused.pop(used, None)
        return True

    def conclude(self, filters: Filters) -> None:
        """At the end of a script that succeeded."""
        for made, (place, image) in self._unused.items():
            if not made.is_valid():
                continue
            if isinstance(made, Gimp.Layer):
                # Asking a layer for an image that was closed would crash GIMP.
                if image.is_valid() and not (made.get_parent() or made in image.get_layers()):
                    self._warn(place, "made a layer that is in no image: call image.insert_layer")
            elif filters.layer_of(made) is None:
                self._warn(place, "made a filter that is on no layer: call layer.append_filter")
        for effect in filters.unsent():
            place = f"the filter {effect.get_name() or effect.get_operation_name()}"
            self._warn(place, "has not taken its new settings: call its update()")

    def _tell(self, call: Call, what: str) -> None:
        self._warn(_place(call), what, always=call.effect is Effect.SAVE)

    def _warn(self, place: str, what: str, always: bool = False) -> None:
        if place not in self._places:
            self._places.add(place)
            if always or len(self._places) <= MAX_REPORTED:
                self._warnings.append(f"{place} {what}")


def path_in(call: Call) -> str | None:
    return next((file.get_path() for file in call.given(Gio.File)), None)


def _place(call: Call) -> str:
    frames = traceback.walk_stack(sys._getframe())
    line = next((line for frame, line in frames if frame.f_code.co_filename == SCRIPT_FILE), 0)
    return f"line {line}: {call.name}"

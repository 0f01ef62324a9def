"""Which images a call is about to change, and which of their items."""

from __future__ import annotations

import weakref
from typing import Any

from . import items
from .api import Gimp
from .calls import Call
from .effects import Effect
from .filters import Filters
from .images import Images


class Targets:
    """For one script."""

    def __init__(self, images: Images, filters: Filters) -> None:
        self._images, self._filters = images, filters
        #: The drawables whose buffers the script has asked for, each with its image.
        self._lent: dict[Any, Any] = {}
        #: The buffers that it still has, each with its drawable.
        self._buffers: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._is_written = False

    def of(self, call: Call) -> dict[Any, list[Any]]:
        if call.effect in (Effect.NONE, Effect.LOAD, Effect.LENDS):
            return {}
        if call.effect is Effect.SETUP:
            return {image: [] for image in self._with_palette(call)}
        parts = call.given(Gimp.Item)
        if call.effect is Effect.WRITES:
            self._is_written = True
            parts = self._still_lent() if self._lent else self._all_parts()
        elif not parts:
            parts = [self._filters.layer_of(each) for each in call.given(Gimp.DrawableFilter)]
        found: dict[Any, list[Any]] = {it: [] for it in call.given(Gimp.Image) if it.is_valid()}
        for part in parts:
            if part is not None and part.is_valid() and (image := part.get_image()):
                found.setdefault(image, []).append(part)
        if call.is_procedure and not found:
            # It may be an interpreter.
            return {image: [] for image in self._images.all()}
        return found

    def lend(self, drawable: Any, buffer: Any) -> None:
        self._lent[drawable] = drawable.get_image()
        self._buffers[buffer] = drawable

    def flush(self) -> None:
        """Otherwise what the script wrote would arrive whenever Python frees the buffer."""
        if self._is_written:
            self._is_written = False
            lent = self._still_lent()
            for buffer, drawable in list(self._buffers.items()):
                if drawable in lent:
                    buffer.flush()
            for drawable in lent:
                drawable.update(0, 0, drawable.get_width(), drawable.get_height())

    def is_guess(self, call: Call) -> bool:
        """Whether `of` gives every image, for want of knowing which."""
        if call.effect is Effect.WRITES:
            return not self._lent
        return call.is_procedure and not call.given((Gimp.Image, Gimp.Item))

    def _still_lent(self) -> list[Any]:
        return [each for each, image in self._lent.items() if image.is_valid() and each.is_valid()]

    def _all_parts(self) -> list[Any]:
        """For a buffer that an earlier script kept."""
        return [part for image in self._images.all() for part in items.parts(image)]

    def _with_palette(self, call: Call) -> list[Any]:
        palettes = call.given(Gimp.Palette) if call.name.startswith("Palette.") else []
        indexed = Gimp.ImageBaseType.INDEXED
        return [
            image
            for image in (self._images.all() if palettes else [])
            if image.get_base_type() == indexed and image.get_palette() in palettes
        ]

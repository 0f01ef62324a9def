"""An image as it was before a script. A duplicate is cheap: it shares the pixels."""

from __future__ import annotations

import filecmp
import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from . import items, mending
from .api import Gimp
from .calls import Call
from .checkpoint import write_xcf
from .effects import Effect
from .images import Images, set_dirty

#: Up to here, an image is compared with its duplicate by saving both.
MAX_COMPARED_BYTES = 32 << 20


class Backup:
    def __init__(self, images: Images, image: Any) -> None:
        self._images, self._image = images, image
        self.id, self.name = image.get_id(), images.title(image)
        self.facts, self._record = images.facts(image), images.record(image)
        self._keeps_history = image.undo_is_enabled()
        parts = items.parts(image)
        self._parts = [part.get_id() for part in parts]
        self._tattoos = items.tattoos(image, parts)
        self._painted: set[int] = set()
        #: Whether `mending` undoes every call so far, and whether any was more than a save.
        self._is_known, self._is_edited = True, False
        self._copy = image.duplicate()
        images.hidden.add(self._copy.get_id())

    def note(self, call: Call, drawables: list[Any], is_new_filter: bool) -> None:
        """`drawables` are those of this image that the call is about to work on."""
        self._is_edited |= call.effect not in (Effect.SAVE, Effect.FLAGS)
        old = [each for each in drawables if each.get_id() in self._parts]
        if call.effect in (Effect.PIXELS, Effect.WRITES):
            self._painted.update(each.get_id() for each in old)
            # Painting makes plain pixels of text, and a palette may hold one colour twice.
            plain = Gimp.Layer, Gimp.LayerMask, Gimp.Channel, Gimp.Selection, Gimp.Path
            self._is_known &= all(type(it) in plain for it in old) and not (
                old and self._image.get_base_type() == Gimp.ImageBaseType.INDEXED
            )
        elif call.effect is Effect.ITEM:
            self._is_known &= is_new_filter or not old
        else:
            self._is_known &= call.effect in (Effect.SAVE, Effect.FLAGS, Effect.SIMPLE)

    def is_untouched(self) -> bool:
        """For an image that must be left as it is. In doubt, no."""
        if not self._image.is_valid():
            return False
        return not self._is_edited or (self._is_small() and self._saves_alike())

    def mend(self, new_filters: Collection[int]) -> bool:
        """Take back the common edits in place, and say whether that was all."""
        image = self._image
        with suppress(Exception):
            is_small = image.is_valid() and self._is_small()
            if not (image.is_valid() and (self._is_known or is_small)):
                return False
            mending.remove_additions(image, set(self._parts), new_filters)
            if [part.get_id() for part in items.parts(image)] != self._parts:
                return False
            painted = self._painted if self._is_known else set(self._parts)
            if not mending.put_back(image, self._copy, painted):
                return False
            items.set_tattoos(image, self._tattoos)
            if self._keeps_history and not image.undo_is_enabled():
                image.undo_thaw()
            set_dirty(image, self.facts["dirty"])
            if self._images.facts(image) == self.facts and (not is_small or self._saves_alike()):
                self._images.set_record(image, self._record)
                return True
        return False

    def take_over(self) -> Any:
        copy, self._copy = self._copy, None
        if self._image.is_valid():
            self._image.delete()
        items.set_tattoos(copy, self._tattoos)
        self._images.adopt(copy, self.facts, self._record)
        return copy

    def release(self) -> None:
        if self._copy is not None:
            self._images.hidden.discard(self._copy.get_id())
            if self._copy.is_valid():
                self._copy.delete()

    def _is_small(self) -> bool:
        return all(items.pixel_bytes(it) <= MAX_COMPARED_BYTES for it in (self._copy, self._image))

    def _saves_alike(self) -> bool:
        """XCF holds all that GIMP keeps of an image. Only duplicates number their items alike."""
        now = self._image.duplicate()
        try:
            with tempfile.TemporaryDirectory() as folder:
                paths = os.path.join(folder, "now.xcf"), os.path.join(folder, "was.xcf")
                for image, path in zip((now, self._copy), paths):
                    write_xcf(image, path)
                return filecmp.cmp(*paths, shallow=False)
        finally:
            now.delete()

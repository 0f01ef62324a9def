"""An image as it was before a script.

For the common edits it holds only what they are about to change. Any other gets a duplicate.
"""

from __future__ import annotations

import filecmp
import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from . import items, pixels, restoring
from .api import Gimp
from .calls import Call
from .checkpoint import write_xcf
from .effects import Effect
from .images import Images, set_dirty
from .restoring import IMAGE, Earlier

#: Up to here, an image can be compared with its duplicate by saving both.
MAX_COMPARED_BYTES = 32 << 20
#: They may give a layer another size or an alpha channel, or leave no image to restore.
_NEED_DUPLICATE = ("_filter", "_cut", "Image.delete")
_MOVE = ("Layer.set_offsets", "Image.insert_layer")


class Backup:
    def __init__(self, images: Images, image: Any) -> None:
        self._images, self._image = images, image
        self.id, self.name = image.get_id(), images.title(image)
        self.facts, self._record = images.facts(image), images.record(image)
        self._keeps_history = image.undo_is_enabled()
        self._tattoo_state = image.get_tattoo_state()
        self._parts = {part.get_id(): part for part in items.parts(image)}
        self._selected = restoring.selected(image)
        self._earlier = Earlier(self._selected)
        self._spares: list[Any] = []
        self._painted: set[int] = set()
        #: Whether `Earlier` can undo every call that has run, and the one about to.
        self._is_known = self._next_is_known = True
        self._tattoos: list[int] = []
        self.copy: Any = None
        #: Whether the duplicate has none of the script's edits.
        self.copy_is_whole = False

    def before(self, call: Call, parts: list[Any], is_new_filter: bool) -> None:
        """`parts` are those of this image that the call is about to work on."""
        old = [part for part in parts if part.get_id() in self._parts]
        paints = call.effect in (Effect.PIXELS, Effect.WRITES)
        self._next_is_known = self._knows(call, old, is_new_filter)
        if self.copy is None:
            if self._next_is_known and not self._needs_duplicate(call, old):
                self._keep(call, old, paints)
            else:
                self._duplicate()
        self._painted.update(part.get_id() for part in old if paints)

    def after(self) -> None:
        """The call has reached GIMP, which one with wrong arguments does not."""
        self._is_known &= self._next_is_known

    def restore(self, new_filters: Collection[int]) -> bool:
        """Take back the edits in place, and say whether that was all."""
        image = self._image
        with suppress(Exception):
            if not (image.is_valid() and (self._is_known or self._is_small())):
                return False
            restoring.remove_additions(image, self._parts, new_filters)
            if [part.get_id() for part in items.parts(image)] != list(self._parts):
                return False
            earlier = self._own_record() if self.copy is None else self._record_from_copy()
            if not earlier.put_back(image, self._parts):
                return False
            items.set_tattoos(image, self._tattoos or [self._tattoo_state])
            if self._keeps_history and not image.undo_is_enabled():
                image.undo_thaw()
            set_dirty(image, self.facts["dirty"])
            self._images.set_record(image, self._record)
            if self._images.facts(image) == self.facts and self._passes_comparison():
                return True
        self._images.revise(image)
        return False

    def take_over(self) -> Any:
        copy, self.copy = self.copy, None
        if self._image.is_valid():
            self._image.delete()
        items.set_tattoos(copy, self._tattoos)
        self._images.adopt(copy, self.facts, self._record)
        if not self.copy_is_whole:
            self._images.revise(copy)
        return copy

    def release(self) -> None:
        self._drop_spares()
        if self.copy is not None:
            self._images.hidden.discard(self.copy.get_id())
            self.copy.delete()

    def _knows(self, call: Call, old: list[Any], is_new_filter: bool) -> bool:
        # Painting on text makes plain pixels of it, and a name stops it from naming itself.
        has_text = any(isinstance(part, Gimp.TextLayer) for part in old)
        if call.effect in (Effect.PIXELS, Effect.WRITES):
            plain = Gimp.Layer, Gimp.LayerMask, Gimp.Channel, Gimp.Selection, Gimp.Path
            return all(type(it) in plain for it in old) and pixels.can_copy(self._image)
        if call.effect is Effect.ITEM:
            return is_new_filter or not old
        if call.effect is Effect.SELECTS:
            return pixels.can_copy(self._image)
        if call.effect is Effect.SIMPLE:
            return not (has_text and call.name == "Item.set_name")
        return call.effect in (Effect.SAVE, Effect.FLAGS)

    def _needs_duplicate(self, call: Call, old: list[Any]) -> bool:
        if call.name.endswith(_NEED_DUPLICATE) and (old or call.effect is Effect.FLAGS):
            return True
        # A group's mask is cut to fit whenever its members move.
        moves = call.name in _MOVE or call.effect is Effect.ITEM
        return any(map(_is_group_mask, self._parts.values() if moves else old))

    def _keep(self, call: Call, old: list[Any], paints: bool) -> None:
        earlier = self._earlier
        for part in old:
            members = items.with_members([part]) if call.name in _MOVE else [part]
            for each in [*members, items.mask_of(part)]:
                if each is not None and each.get_id() in self._parts:
                    earlier.keep_settings(each.get_id(), each)
            if paints and isinstance(part, Gimp.Drawable):
                self._keep_pixels(part)
        if call.effect is Effect.SELECTS:
            self._keep_pixels(self._image.get_selection())
        elif call.effect is Effect.SAVE or call.name.endswith("_parasite"):
            earlier.keep_parasites(IMAGE, self._image)
            for part in old:
                earlier.keep_parasites(part.get_id(), part)

    def _keep_pixels(self, part: Any) -> None:
        if part.get_id() in self._earlier.pixels:
            return
        is_mask, spare = isinstance(part, Gimp.LayerMask), None
        if not (isinstance(part, Gimp.Selection) and Gimp.Selection.is_empty(self._image)):
            spare = pixels.spare(Gimp.Layer.from_mask(part) if is_mask else part)
            self._spares.append(spare)
        self._earlier.pixels[part.get_id()] = spare.get_mask() if spare and is_mask else spare

    def _own_record(self) -> Earlier:
        if self._earlier.pixels:
            self._keep_pixels(self._image.get_selection())
        return self._earlier

    def _duplicate(self) -> None:
        """It is taken in mid-script, so the edits until now are taken back in it."""
        image = self._image
        self._tattoos = items.tattoos(image, list(self._parts.values()))
        self._tattoos[0] = self._tattoo_state
        earlier, copy = self._own_record(), items.duplicate(image)
        self._images.hidden.add(copy.get_id())
        self.copy = copy
        twins = dict(zip((part.get_id() for part in items.parts(image)), items.parts(copy)))
        with suppress(KeyError):
            old = {identity: twins[identity] for identity in self._parts}
            restoring.remove_additions(copy, {twin.get_id() for twin in old.values()}, ())
            self.copy_is_whole = earlier.put_back(copy, old)
        self._drop_spares()

    def _record_from_copy(self) -> Earlier:
        earlier = Earlier(self._selected)
        earlier.keep_parasites(IMAGE, self.copy)
        for identity, was in zip(self._parts, items.parts(self.copy)):
            earlier.keep_settings(identity, was)
            earlier.keep_parasites(identity, was)
            is_drawn_by_gimp = isinstance(was, (Gimp.GroupLayer, Gimp.TextLayer, Gimp.Path))
            may_differ = identity in self._painted or not self._is_known or _is_group_mask(was)
            if isinstance(was, Gimp.Selection):
                earlier.pixels[identity] = None if Gimp.Selection.is_empty(self.copy) else was
            elif may_differ and not is_drawn_by_gimp:
                earlier.pixels[identity] = was
        return earlier

    def _drop_spares(self) -> None:
        while self._spares:
            self._spares.pop().delete()

    def _is_small(self) -> bool:
        return all(items.pixel_bytes(it) <= MAX_COMPARED_BYTES for it in (self.copy, self._image))

    def _passes_comparison(self) -> bool:
        if self.copy is None:
            return True
        is_known = self._is_known and pixels.can_copy(self._image)
        return self.copy_is_whole and (is_known or (self._is_small() and self._saves_alike()))

    def _saves_alike(self) -> bool:
        """XCF holds all that GIMP keeps of an image. Only duplicates number their items alike."""
        copies = [items.duplicate(image) for image in (self._image, self.copy)]
        try:
            with tempfile.TemporaryDirectory() as folder:
                paths = os.path.join(folder, "now.xcf"), os.path.join(folder, "was.xcf")
                for image, path in zip(copies, paths):
                    write_xcf(image, path)
                return filecmp.cmp(*paths, shallow=False)
        finally:
            for image in copies:
                image.delete()


def _is_group_mask(part: Any) -> bool:
    return isinstance(part, Gimp.LayerMask) and Gimp.Layer.from_mask(part).is_group()

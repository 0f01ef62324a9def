"""An image as it was before a script. A duplicate is cheap: it shares the pixels."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .api import Gegl, has_window
from .checkpoint import write_xcf
from .images import Images

_LAYER_SETTINGS = ("name", "visible", "opacity", "mode")


class Backup:
    def __init__(self, images: Images, image: Any) -> None:
        self._images, self._image = images, image
        self._facts = images.facts(image)
        self.id, self.name = image.get_id(), self._facts["name"]
        self._copy = image.duplicate()
        images.hidden.add(self._copy.get_id())
        self._items = [item.get_id() for item in _items(image)]
        self._digest: bytes | None = None

    def matches(self) -> bool:
        """XCF holds all that GIMP keeps of an image, so equal files mean equal images."""
        if not self._image.is_valid() or self._image.get_name() != self.name:
            return False
        self._digest = self._digest or _digest(self._copy)
        if _digest(self._image) != self._digest:
            return False
        if not self._facts["dirty"] and not has_window():
            self._image.clean_all()
        return True

    def mend(self) -> bool:
        """Take back the common edits in place, which keeps all ids. Say whether that was all."""
        with suppress(Exception):
            if self._image.is_valid() and self._put_back():
                return self.matches()
        return False

    def take_over(self) -> Any:
        copy, self._copy = self._copy, None
        if self._image.is_valid():
            self._image.delete()
        self._images.adopt(copy, self._facts)
        return copy

    def release(self) -> None:
        if self._copy is not None:
            self._images.hidden.discard(self._copy.get_id())
            self._copy.delete()

    def _put_back(self) -> bool:
        image, copy = self._image, self._copy
        for item in reversed(list(_items(image))):
            if item.get_id() not in self._items:
                kind = "layer" if item.is_layer() else "path" if item.is_path() else "channel"
                getattr(image, f"remove_{kind}")(item)
        if [item.get_id() for item in _items(image)] != self._items:
            return False
        pairs = list(zip(_items(image), _items(copy)))
        for item, was in pairs:
            if item.is_layer():
                _put_layer_back(item, was)
        _copy_pixels(copy.get_selection(), image.get_selection())
        selected = copy.get_selected_layers()
        image.set_selected_layers([item for item, was in pairs if was in selected])
        image.set_tattoo_state(copy.get_tattoo_state())
        return True


def _items(image: Any) -> Iterator[Any]:
    waiting = [*image.get_layers(), *image.get_channels(), *image.get_paths()]
    while waiting:
        item = waiting.pop(0)
        waiting += item.get_children() if item.is_group() else []
        yield item


def _put_layer_back(layer: Any, was: Any) -> None:
    for name in _LAYER_SETTINGS:
        value = getattr(was, f"get_{name}")()
        if getattr(layer, f"get_{name}")() != value:
            getattr(layer, f"set_{name}")(value)
    if layer.is_group():
        return
    if layer.get_offsets() != was.get_offsets():
        layer.set_offsets(*was.get_offsets()[1:])
    if not was.get_filters():
        for effect in layer.get_filters():
            effect.delete()
    if not layer.is_text_layer():
        _copy_pixels(was, layer)


def _copy_pixels(source: Any, destination: Any) -> None:
    area = Gegl.Rectangle.new(0, 0, source.get_width(), source.get_height())
    buffer = destination.get_buffer()
    source.get_buffer().copy(area, Gegl.AbyssPolicy.NONE, buffer, area)
    buffer.flush()
    destination.update(0, 0, area.width, area.height)


def _digest(image: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "image.xcf")
        write_xcf(image, path)
        digest = hashlib.sha256()
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
        return digest.digest()

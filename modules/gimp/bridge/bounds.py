"""Where a layer has pixels that are not transparent."""

from __future__ import annotations

from typing import Any

from .api import Gimp, last_error

#: For one `state`. GIMP scans them in about half a second.
MAX_PIXELS = 200_000_000

Box = dict[str, int]


def box(left: int, top: int, width: int, height: int) -> Box:
    return {"x": left, "y": top, "width": width, "height": height}


class Ruler:
    """Crops copies in an image of its own. They share their pixels, and none leave GIMP."""

    def __init__(self, image: Any) -> None:
        self._image = image
        self._scratch: Any = None
        self._pixels_left = MAX_PIXELS
        #: How many layers there was no time for.
        self.passed_over = 0

    def has_time_for(self, layer: Any) -> bool:
        if not layer.has_alpha():
            return True
        if self._pixels_left <= 0:
            self.passed_over += 1
            return False
        self._pixels_left -= layer.get_width() * layer.get_height()
        return True

    def measure(self, layer: Any) -> Box | None:
        """In the image's coordinates. None for an empty layer."""
        (_, left, top), width, height = layer.get_offsets(), layer.get_width(), layer.get_height()
        if not layer.has_alpha():
            return box(left, top, width, height)
        copy = self._copy(layer)
        # With two clear corners GIMP crops transparency, and not a border of one colour.
        if not Gimp.Layer.resize(copy, width + 1, height, 0, 0):
            raise RuntimeError(last_error())
        # It leaves an empty layer as it is, and so wider than the original.
        self._scratch.autocrop_selected_layers(copy)
        _, left, top = copy.get_offsets()
        found = box(left, top, copy.get_width(), copy.get_height())
        self._scratch.remove_layer(copy)
        return None if found["width"] > width else found

    def close(self) -> None:
        if self._scratch is not None:
            self._scratch.delete()

    def _copy(self, layer: Any) -> Any:
        image = self._image
        self._scratch = self._scratch or _blank_like(image)
        # Copying uses up a tattoo of the original.
        state = image.get_tattoo_state()
        copy = Gimp.Layer.new_from_drawable(layer, self._scratch)
        image.set_tattoo_state(state)
        self._scratch.insert_layer(copy, None, 0)
        copy.set_lock_content(False)
        copy.set_lock_position(False)
        for effect in copy.get_filters():
            effect.delete()
        return copy


def _blank_like(image: Any) -> Any:
    """In any other, each copy would have its pixels converted."""
    is_grey = image.get_base_type() == Gimp.ImageBaseType.GRAY
    kind = Gimp.ImageBaseType.GRAY if is_grey else Gimp.ImageBaseType.RGB
    blank = Gimp.Image.new_with_precision(1, 1, kind, image.get_precision())
    blank.undo_disable()
    if profile := image.get_color_profile():
        blank.set_color_profile(profile)
    return blank

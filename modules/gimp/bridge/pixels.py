"""Copying pixels inside GIMP, which never frees those that it sends to a confined plug-in."""

from __future__ import annotations

import functools
import os
from typing import Any

from .api import Gegl, Gimp


def spare(drawable: Any) -> Any:
    """A copy of a layer or channel that is in no image. It shares the pixels, so it is cheap."""
    image = drawable.get_image()
    state = image.get_tattoo_state()
    made = drawable.copy()
    image.set_tattoo_state(state)
    return made


def copy(source: Any, destination: Any) -> None:
    """Within the selection, the locks and the active components."""
    if isinstance(destination, Gimp.Selection) and not isinstance(source, Gimp.Selection):
        # A spare selection is a channel: the same numbers, which a filter would read with a gamma.
        destination.combine_masks(source, Gimp.ChannelOps.REPLACE, 0, 0)
        return
    effect = Gimp.DrawableFilter.new(destination, "gimp:replace", "")
    effect.set_aux_input("aux", source)
    destination.merge_filter(effect)


def can_copy(image: Any) -> bool:
    # A palette may hold one colour twice.
    return image.get_base_type() != Gimp.ImageBaseType.INDEXED and _is_exact(image.get_precision())


@functools.cache
def _is_exact(precision: Any) -> bool:
    """GIMP does not promise it, so it is tried on noise."""
    side = 8
    area = Gegl.Rectangle.new(0, 0, side, side)
    image = Gimp.Image.new_with_precision(side, side, Gimp.ImageBaseType.RGB, precision)
    try:
        kind = Gimp.ImageType.RGBA_IMAGE, 100, Gimp.LayerMode.NORMAL
        layers = [Gimp.Layer.new(image, name, side, side, *kind) for name in "ab"]
        for layer in layers:
            image.insert_layer(layer, None, 0)
            buffer = layer.get_buffer()
            buffer.set(area, "R'G'B'A u16", os.urandom(side * side * 8))
            buffer.flush()
        copy(*layers)
        found = (it.get_buffer().get(area, 1, None, Gegl.AbyssPolicy.NONE) for it in layers)
        return len(set(found)) == 1
    finally:
        image.delete()

"""Making an image like its duplicate again in place, which keeps all ids."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection
from typing import Any

from . import items
from .api import Gegl, Gimp

#: Set last, and lifted meanwhile, since they would refuse the rest.
_LOCKS = ("lock_content", "lock_position", "lock_visibility", "lock_alpha")
_ITEM_SETTINGS = ("name", "visible", "color_tag", "expanded")
_LAYER_SETTINGS = ("mode", "opacity", "blend_space", "composite_space", "composite_mode")
_MASK_SETTINGS = ("apply_mask", "edit_mask", "show_mask")


def remove_additions(image: Any, old_parts: Collection[int], new_filters: Collection[int]) -> None:
    for item in reversed(list(items.tree(image))):
        if item.get_id() not in old_parts:
            kind = "layer" if item.is_layer() else "path" if item.is_path() else "channel"
            getattr(image, f"remove_{kind}")(item)
        elif isinstance(item, Gimp.Layer):
            if (mask := item.get_mask()) and mask.get_id() not in old_parts:
                item.remove_mask(Gimp.MaskApplyMode.DISCARD)
            for effect in item.get_filters():
                if effect.get_id() in new_filters:
                    effect.delete()


def put_back(image: Any, copy: Any, painted: Collection[int]) -> bool:
    """Say whether all that is compared here is equal. Only the pixels in `painted` are copied."""
    pairs = list(zip(items.parts(image), items.parts(copy)))
    for part, _ in pairs:
        for lock in _locks(part):
            _set(part, lock, False)
    # Pixels are copied only within the selection, which therefore comes last.
    Gimp.Selection.none(image)
    for part, was in pairs:
        if isinstance(part, Gimp.Layer) and not part.is_group():
            if part.get_offsets() != was.get_offsets():
                part.set_offsets(*was.get_offsets()[1:])
        for name in _settings(part):
            _set(part, name, _get(was, name))
    if any(_shape(part) != _shape(was) for part, was in pairs):
        return False
    for part, was in pairs:
        if _needs_pixels(part, copy, painted) and not _copy_pixels(was, part):
            return False
    for part, was in pairs:
        for lock in _locks(part):
            _set(part, lock, _get(was, lock))
    for part, was in [*pairs[:-1], (image, copy)]:
        items.set_parasites(part, items.parasites(was))
    for kind in ("layers", "channels", "paths"):
        selected = _get(copy, f"selected_{kind}")
        _set(image, f"selected_{kind}", [part for part, was in pairs if was in selected])
    return all(
        _get(part, name) == _get(was, name)
        for part, was in pairs
        for name in (*_settings(part), *_locks(part))
    )


def _needs_pixels(part: Any, copy: Any, painted: Collection[int]) -> bool:
    if isinstance(part, Gimp.Selection):
        return not Gimp.Selection.is_empty(copy)
    # A group's mask is cut to fit whenever its members move.
    if isinstance(part, Gimp.LayerMask) and Gimp.Layer.from_mask(part).is_group():
        return True
    is_drawn_by_gimp = isinstance(part, (Gimp.GroupLayer, Gimp.TextLayer, Gimp.Path))
    return part.get_id() in painted and not is_drawn_by_gimp


def _copy_pixels(source: Any, destination: Any) -> bool:
    """Inside GIMP: it never frees the pixels that it sends to a confined plug-in."""
    image = destination.get_image()
    return _copying_is_exact(image.get_precision()) and _replace(source, destination)


def _replace(source: Any, destination: Any) -> bool:
    effect = Gimp.DrawableFilter.new(destination, "gimp:replace", "")
    effect.set_aux_input("aux", source)
    destination.merge_filter(effect)
    return _shape(source) == _shape(destination)


@functools.cache
def _copying_is_exact(precision: Any) -> bool:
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
        _replace(*layers)
        found = (it.get_buffer().get(area, 1, None, Gegl.AbyssPolicy.NONE) for it in layers)
        return len(set(found)) == 1
    finally:
        image.delete()


def _shape(part: Any) -> tuple[Any, ...]:
    if not isinstance(part, Gimp.Drawable):
        return ()
    filters = [each.get_operation_name() for each in part.get_filters()]
    return part.get_offsets(), part.get_width(), part.get_height(), part.type(), filters


def _settings(part: Any) -> tuple[str, ...]:
    if not isinstance(part, Gimp.Layer):
        return () if isinstance(part, Gimp.Selection) else _ITEM_SETTINGS
    return _ITEM_SETTINGS + _LAYER_SETTINGS + (_MASK_SETTINGS if part.get_mask() else ())


def _locks(part: Any) -> tuple[str, ...]:
    if isinstance(part, (Gimp.Selection, Gimp.LayerMask)):
        return ()
    return _LOCKS if isinstance(part, Gimp.Layer) else _LOCKS[:-1]


def _get(owner: Any, name: str) -> Any:
    return getattr(owner, f"get_{name}")()


def _set(owner: Any, name: str, value: Any) -> None:
    if _get(owner, name) != value:
        getattr(owner, f"set_{name}")(value)

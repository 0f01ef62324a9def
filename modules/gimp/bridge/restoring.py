"""How some parts of an image were, and making them so again in place, which keeps all ids."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from . import items, pixels
from .api import Gimp

#: Set last, and lifted meanwhile, since they would refuse the rest.
_LOCKS = ("lock_content", "lock_position", "lock_visibility", "lock_alpha")
_ITEM_SETTINGS = ("name", "visible", "color_tag", "expanded")
_LAYER_SETTINGS = ("mode", "opacity", "blend_space", "composite_space", "composite_mode")
_MASK_SETTINGS = ("apply_mask", "edit_mask", "show_mask")
_KINDS = ("layers", "channels", "paths")
#: Stands for the image among the ids of its parts.
IMAGE = 0


class Earlier:
    """All by the ids of parts. `was` is that part before its first change, or a duplicate's."""

    def __init__(self, selected: Collection[int]) -> None:
        self._selected = selected
        self._settings: dict[int, dict[str, Any]] = {}
        self._shapes: dict[int, tuple[Any, ...]] = {}
        self._parasites: dict[int, items.Parasites] = {}
        #: Drawables to copy from. None for a selection that was empty.
        self.pixels: dict[int, Any] = {}

    def keep_settings(self, identity: int, was: Any) -> None:
        if identity not in self._settings:
            self._settings[identity] = {name: _get(was, name) for name in _settings(was)}
            self._shapes[identity] = _shape(was)

    def keep_parasites(self, identity: int, was: Any) -> None:
        if identity not in self._parasites:
            self._parasites[identity] = items.parasites(was)

    def put_back(self, image: Any, parts: Mapping[int, Any]) -> bool:
        """Say whether it all took. `pixels` must be empty or have the selection."""
        for identity, settings in self._settings.items():
            for lock in settings.keys() & _LOCKS:
                _set(parts[identity], lock, False)
        # Twice, since GIMP alters a name that another item still has.
        for identity, settings in 2 * list(self._settings.items()):
            for name, value in settings.items():
                if name not in _LOCKS:
                    _set(parts[identity], name, value)
        if not self._has_shapes(parts):
            return False
        self._put_pixels_back(image, parts)
        for identity, settings in self._settings.items():
            for lock in settings.keys() & _LOCKS:
                _set(parts[identity], lock, settings[lock])
        for identity, parasites in self._parasites.items():
            items.set_parasites(image if identity == IMAGE else parts[identity], parasites)
        chosen = [part for identity, part in parts.items() if identity in self._selected]
        for kind in _KINDS:
            _set(image, f"selected_{kind}", [part for part in chosen if f"{_kind(part)}s" == kind])
        return self._has_shapes(parts) and all(
            _get(parts[identity], name) == value
            for identity, settings in self._settings.items()
            for name, value in settings.items()
        )

    def _has_shapes(self, parts: Mapping[int, Any]) -> bool:
        return all(_shape(parts[identity]) == shape for identity, shape in self._shapes.items())

    def _put_pixels_back(self, image: Any, parts: Mapping[int, Any]) -> None:
        if not self.pixels:
            return
        inactive = [it for it in items.components(image) if not image.get_component_active(it)]
        for component in inactive:
            image.set_component_active(component, True)
        # Pixels are copied only within the selection, which therefore comes last.
        Gimp.Selection.none(image)
        for identity in sorted(self.pixels, key=lambda it: isinstance(parts[it], Gimp.Selection)):
            if self.pixels[identity] is not None:
                pixels.copy(self.pixels[identity], parts[identity])
        for component in inactive:
            image.set_component_active(component, False)


def selected(image: Any) -> set[int]:
    return {item.get_id() for kind in _KINDS for item in _get(image, f"selected_{kind}")}


def remove_additions(image: Any, old_parts: Collection[int], new_filters: Collection[int]) -> None:
    for item in reversed(list(items.tree(image))):
        if item.get_id() not in old_parts:
            getattr(image, f"remove_{_kind(item)}")(item)
        elif isinstance(item, Gimp.Layer):
            if (mask := item.get_mask()) and mask.get_id() not in old_parts:
                item.remove_mask(Gimp.MaskApplyMode.DISCARD)
            for effect in item.get_filters() if new_filters else []:
                if effect.get_id() in new_filters:
                    effect.delete()


def _kind(item: Any) -> str:
    if isinstance(item, Gimp.Layer):
        return "layer"
    return "path" if isinstance(item, Gimp.Path) else "channel"


def _shape(part: Any) -> tuple[Any, ...]:
    if not isinstance(part, Gimp.Drawable):
        return ()
    filters = [each.get_operation_name() for each in part.get_filters()]
    return part.get_offsets(), part.get_width(), part.get_height(), part.type(), filters


def _settings(part: Any) -> tuple[str, ...]:
    if isinstance(part, (Gimp.Selection, Gimp.LayerMask)):
        return _ITEM_SETTINGS if isinstance(part, Gimp.LayerMask) else ()
    if not isinstance(part, Gimp.Layer):
        return _ITEM_SETTINGS + _LOCKS[:-1]
    # A group lies where its members do.
    place = () if part.is_group() and part.get_children() else ("offsets",)
    mask = _MASK_SETTINGS if part.get_mask() else ()
    return _ITEM_SETTINGS + _LAYER_SETTINGS + _LOCKS + place + mask


def _get(owner: Any, name: str) -> Any:
    value = getattr(owner, f"get_{name}")()
    return value[1:] if name == "offsets" else value


def _set(owner: Any, name: str, value: Any) -> None:
    if _get(owner, name) != value:
        getattr(owner, f"set_{name}")(*(value if name == "offsets" else [value]))

"""The filters that one script handles. A filter does not say whose it is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import items
from .api import Gimp
from .images import Images


class Filters:
    def __init__(self, images: Images) -> None:
        self._images = images
        #: By id, those that the script made.
        self.made: dict[int, Any] = {}
        #: Of those that were there before: the filter, with its settings, opacity and mode.
        self._found: dict[int, tuple[Any, dict[str, Any], float, Any]] = {}
        self._updated: set[int] = set()
        #: The settings that each last sent to GIMP.
        self._sent: dict[int, tuple[Any, dict[str, Any]]] = {}

    def layer_of(self, effect: Any) -> Any:
        """None for one that is not applied yet."""
        for image in self._images.all():
            for item in items.tree(image):
                if isinstance(item, Gimp.Layer) and effect in item.get_filters():
                    return item
        return None

    def will_use(self, effect: Any) -> None:
        identity = effect.get_id()
        if identity not in self.made and identity not in self._found:
            found = effect, _settings(effect), effect.get_opacity(), effect.get_blend_mode()
            self._found[identity] = found
            self._sent[identity] = found[:2]

    def was_sent(self, effect: Any) -> None:
        if effect.is_valid():
            self._updated.add(effect.get_id())
            self._sent[effect.get_id()] = effect, _settings(effect)

    def unsent(self) -> Iterator[Any]:
        """Those with settings that GIMP has not heard of."""
        for effect, sent in self._sent.values():
            if effect.is_valid() and _settings(effect) != sent:
                yield effect

    def set_back(self) -> None:
        """A duplicate is no backup of curves or levels: it shares their settings."""
        for identity, (effect, settings, opacity, mode) in self._found.items():
            if identity in self._updated and effect.is_valid():
                for name, value in settings.items():
                    effect.get_config().set_property(name, value)
                effect.set_opacity(opacity)
                effect.set_blend_mode(mode)
                effect.update()


def _settings(effect: Any) -> dict[str, Any]:
    config = effect.get_config()
    return {each.name: config.get_property(each.name) for each in config.list_properties()}

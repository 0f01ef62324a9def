"""The open images, the one last worked on first."""

from __future__ import annotations

from typing import Any

from .api import Gimp, Gio


class Images:
    """GIMP tells no plug-in which image is in front."""

    def __init__(self) -> None:
        #: The copies that a running script's rollback holds.
        self.hidden: set[int] = set()
        #: By id, what GIMP calls an image that stands in for another, and what that was called.
        self.aliases: dict[int, tuple[str, str]] = {}
        self._order: list[int] = []

    def all(self) -> list[Any]:
        found = {i.get_id(): i for i in Gimp.get_images() if i.get_id() not in self.hidden}
        new = sorted(found.keys() - set(self._order), reverse=True)
        self._order = new + [each for each in self._order if each in found]
        return [found[each] for each in self._order]

    def active(self) -> Any:
        return next(iter(self.all()), None)

    def bring_forward(self, image: Any) -> None:
        self.all()
        self._order.sort(key=lambda each: each != image.get_id())

    def reorder(self, identities: list[int]) -> None:
        self._order = identities

    @staticmethod
    def facts(image: Any) -> dict[str, Any]:
        file = image.get_xcf_file()
        return {"name": image.get_name(), "uri": file and file.get_uri(), "dirty": image.is_dirty()}

    def adopt(self, copy: Any, facts: dict[str, Any]) -> None:
        """Let a duplicate stand in for the image that `facts` describe."""
        self.hidden.discard(copy.get_id())
        if facts["uri"]:
            copy.set_file(Gio.File.new_for_uri(facts["uri"]))
        # No procedure sets the file that an image was imported from or exported to.
        self.aliases[copy.get_id()] = (copy.get_name(), facts["name"])
        if not facts["dirty"]:
            copy.clean_all()

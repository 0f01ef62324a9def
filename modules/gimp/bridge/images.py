"""The open images, the one last worked on first, and what GIMP does not remember of them."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Callable

from lmm_bridge import Facts, stamp

from .api import Gimp, Gio

#: Getters whose answer no procedure can set, with the key of each among an image's facts.
ALIASED = {
    "get_name": "name",
    "get_file": "file",
    "get_imported_file": "imported",
    "get_exported_file": "exported",
}
#: Formats in which one file holds the whole image, and its last suffix says how to open it.
_SELF_CONTAINED = tuple(".xcf .png .jpg .jpeg .tif .tiff .psd .webp .bmp .gif".split())


@dataclass(frozen=True)
class Record:
    #: Goes with the image to a duplicate that stands in for it.
    key: str
    revision: int = 0
    #: The file that a script opened it from, or last saved it to as XCF.
    source: str | None = None
    #: The revision that the file holds, and the file's path and stamp.
    on_disk: tuple[int, str, str | None] | None = None
    #: Filters that scripts applied within a selection. GIMP draws a copy of one a little otherwise.
    bounded_filters: tuple[str, ...] = ()
    #: For a stand-in, by getter: what GIMP answers, and what it answered for the original.
    aliases: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)


class Images:
    """GIMP tells no plug-in which image is in front."""

    def __init__(self) -> None:
        #: The copies that a running script's rollback holds.
        self.hidden: set[int] = set()
        self._records: dict[int, Record] = {}
        self._order: list[int] = []
        self._revisions = itertools.count(1)

    def all(self) -> list[Any]:
        found = {i.get_id(): i for i in Gimp.get_images() if i.get_id() not in self.hidden}
        new = sorted(found.keys() - set(self._order), reverse=True)
        self._order = new + [each for each in self._order if each in found]
        self._records = {each: it for each, it in self._records.items() if each in found}
        return [found[each] for each in self._order]

    def active(self) -> Any:
        return next(iter(self.all()), None)

    def bring_forward(self, image: Any) -> None:
        self.all()
        self._order.sort(key=lambda each: each != image.get_id())

    def reorder(self, identities: list[int]) -> None:
        self._order = identities

    def record(self, image: Any) -> Record:
        return self._records.get(image.get_id()) or Record(str(image.get_id()))

    def set_record(self, image: Any, record: Record) -> None:
        self._records[image.get_id()] = record

    def revise(self, image: Any) -> None:
        self.set_record(image, replace(self.record(image), revision=next(self._revisions)))

    def note_file(self, image: Any, path: str | None, holds_it: bool) -> None:
        """`holds_it` says that opening `path` plainly gives the image as it is now."""
        record = self.record(image)
        is_whole = holds_it and path and path.lower().endswith(_SELF_CONTAINED)
        on_disk = (record.revision, path, stamp(path)) if path and is_whole else None
        self.set_record(image, replace(record, source=path, on_disk=on_disk))

    def note_bounded_filter(self, image: Any, title: str) -> None:
        record = self.record(image)
        self.set_record(image, replace(record, bounded_filters=(*record.bounded_filters, title)))

    def file(self, image: Any) -> str | None:
        """GIMP 3.0 remembers only an XCF file, and only one that was opened."""
        file = image.get_file()
        return (file and file.get_path()) or self.record(image).source

    def is_same_as(self, image: Any, path: str | None) -> bool:
        record = self.record(image)
        return record.on_disk == (record.revision, path, stamp(path))

    def title(self, image: Any) -> str:
        return os.path.basename(self.file(image) or "") or str(image.get_name())

    def without_hidden(self, real: Callable[[], list[Any]]) -> Callable[[], list[Any]]:
        """A script that closes every image must not close the copies that would bring them back."""
        return lambda: [image for image in real() if image.get_id() not in self.hidden]

    def aliased(self, getter: str, real: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def get(image: Any) -> Any:
            found = real(image)
            was, alias = self.record(image).aliases.get(getter, (found, found))
            return alias if found == was else found

        return get

    def facts(self, image: Any) -> Facts:
        # A checkpoint is loaded, and may be saved again, before the getters are replaced.
        found = {
            key: self.aliased(it, getattr(Gimp.Image, it))(image) for it, key in ALIASED.items()
        }
        name = found.pop("name")
        files = {**found, "uri": image.get_xcf_file()}
        uris = {key: file and file.get_uri() for key, file in files.items()}
        bounded = list(self.record(image).bounded_filters)
        return {"name": name, "dirty": image.is_dirty(), "bounded_filters": bounded, **uris}

    def adopt(self, copy: Any, facts: Facts, record: Record) -> None:
        """Let `copy` stand in for the image that `facts` describe."""
        self.hidden.discard(copy.get_id())
        if facts["uri"]:
            copy.set_file(Gio.File.new_for_uri(facts["uri"]))
        aliases = {
            getter: (None, Gio.File.new_for_uri(facts[key]))
            for getter, key in ALIASED.items()
            if key != "name" and facts.get(key)
        }
        aliases["get_name"] = (copy.get_name(), facts["name"])
        self.set_record(copy, replace(record, aliases=aliases, bounded_filters=()))
        set_dirty(copy, facts["dirty"])


def warn_of_filters(facts: Facts, warnings: list[str]) -> None:
    """For the stand-in of the image that `facts` describe."""
    if titles := facts.get("bounded_filters"):
        warnings.append(
            f"In {facts['name']}, filters that were applied within a selection may now be drawn "
            f"a little differently, as after saving and opening it: {', '.join(titles[:10])}."
        )


def set_dirty(image: Any, is_dirty: bool) -> None:
    if not is_dirty:
        image.clean_all()
    elif not image.is_dirty():
        image.undo_group_start()
        image.undo_group_end()

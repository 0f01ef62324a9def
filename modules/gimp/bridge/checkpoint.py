"""A private GIMP's images as the core's documents: each is kept as XCF, with what XCF lacks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lmm_bridge import Documents, Facts, OpenDocument, Request, Stored

from . import items
from .api import Babl, Gegl, Gimp, Gio, last_error
from .images import Images, warn_of_filters
from .setup import Setup


class Checkpoint(Documents):
    def __init__(self, images: Images, setup: Setup) -> None:
        self._images, self._setup = images, setup
        #: By image id: the paths that wait for a copy, and why a copy could not be written.
        self._due: dict[int, str] = {}
        self._failed: dict[int, OSError] = {}

    def all(self) -> list[OpenDocument]:
        return [self._document(image) for image in reversed(self._images.all())]

    def facts(self, document: OpenDocument) -> Facts:
        image = document.handle
        parts = items.parts(image)
        return {
            **self._images.facts(image),
            "outline": [_outline(part) for part in parts],
            "encodings": [_encoding(part) for part in parts],
            "parasites": [items.parasites(each, only_fleeting=True) for each in (image, *parts)],
            "components": [
                [image.get_component_active(each), image.get_component_visible(each)]
                for each in items.components(image)
            ],
        }

    def suffix(self, document: OpenDocument) -> str:
        return ".xcf"

    def save(self, document: OpenDocument, path: str) -> Iterator[None]:
        """GIMP serves no plug-in while it writes XCF, so scripts can only run between images."""
        identity = document.handle.get_id()
        self._due[identity] = path
        try:
            yield
            self.write_if_due(document.handle)
            if identity in self._failed:
                raise self._failed[identity]
        finally:
            self._due.pop(identity, None)
            self._failed.pop(identity, None)

    def write_if_due(self, image: Any) -> None:
        """Before any change to an image. A duplicate would lose too much to wait in its place."""
        if path := self._due.pop(image.get_id(), None):
            try:
                write_xcf(image, path)
            except OSError as error:
                self._failed[image.get_id()] = error

    def load(self, stored: Stored, request: Request) -> str:
        facts = stored.facts
        image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(stored.path))
        if image is None:
            raise ValueError(last_error())
        misread = _misread(image, facts)
        if image.get_xcf_file() and not facts["uri"]:
            image = _without_file(image)
        for number, pixels in misread.items():
            part = items.parts(image)[number]
            buffer = part.get_buffer()
            buffer.set(buffer.get_extent(), facts["encodings"][number], pixels)
            buffer.flush()
        if "outline" in facts:
            _complete(image, stored, request)
        warn_of_filters(facts, request.warnings)
        self._images.adopt(image, facts, self._images.record(image))
        self._images.note_file(image, stored.file, holds_it=stored.path == stored.file)
        return self._images.record(image).key

    def setup(self) -> Any:
        return self._setup.stored()

    def restore_setup(self, setup: Any, request: Request) -> None:
        self._setup.restore(setup, request.warnings)

    def _document(self, image: Any) -> OpenDocument:
        images = self._images
        record, file = images.record(image), images.file(image)
        is_same = images.is_same_as(image, file)
        return OpenDocument(record.key, images.title(image), file, record.revision, is_same, image)


def write_xcf(image: Any, path: str) -> None:
    """Called by a plug-in, this leaves the image's name and modified flag as they are."""
    if not Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, Gio.File.new_for_path(path), None):
        raise OSError(last_error())


def _without_file(image: Any) -> Any:
    """A duplicate is the only way to forget the file that an image came from."""
    copy = items.duplicate(image)
    items.set_tattoos(copy, items.tattoos(image, items.parts(image)))
    image.delete()
    return copy


def _misread(image: Any, facts: Facts) -> dict[int, bytes]:
    """GIMP opens a soft selection as if it had a gamma, which makes it weaker."""
    parts, found = items.parts(image), {}
    if image.get_xcf_file() and [_outline(part) for part in parts] == facts.get("outline"):
        for number, (part, encoding) in enumerate(zip(parts, facts["encodings"])):
            if _encoding(part) != encoding:
                buffer = part.get_buffer()
                found[number] = buffer.get(buffer.get_extent(), 1, None, Gegl.AbyssPolicy.NONE)
    return found


def _encoding(part: Any) -> str | None:
    is_channel = isinstance(part, Gimp.Channel)
    return str(Babl.format_get_encoding(part.get_format())) if is_channel else None


def _complete(image: Any, stored: Stored, request: Request) -> None:
    facts, parts = stored.facts, items.parts(image)
    outline = [_outline(part) for part in parts]
    owners = [image, *parts] if outline == facts["outline"] else [image]
    for owner, fleeting in zip(owners, facts["parasites"]):
        items.attach(owner, fleeting)
    for component, (is_active, is_visible) in zip(items.components(image), facts["components"]):
        image.set_component_active(component, is_active)
        image.set_component_visible(component, is_visible)
    # The core tells of a document that comes back from an export.
    if stored.is_original and not stored.path.lower().endswith(".xcf"):
        return
    if lost := [each for each in facts["outline"] if each not in outline]:
        request.warnings.append(
            f"{stored.file or facts['name']} came back without these as they were: "
            f"{'; '.join(lost[:10])}. Look at it before you save it over anything."
        )


def _outline(part: Any) -> str:
    filters = part.get_filters() if isinstance(part, Gimp.Layer) else []
    names = [each.get_operation_name() for each in filters]
    return " with ".join([f"{type(part).__name__} {part.get_name()}", *names])

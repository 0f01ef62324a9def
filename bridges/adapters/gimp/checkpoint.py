"""Saving a private GIMP's images, and opening them again under their own names."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Reply, Request, load_documents, save_documents

from .api import Gimp, Gio, last_error
from .images import Images


def save(images: Images, request: Request) -> Reply:
    def store(image: Any, path: str) -> dict[str, Any]:
        write_xcf(image, path)
        return images.facts(image)

    save_documents(request, reversed(images.all()), ".xcf", store)
    return Reply()


def restore(images: Images, request: Request) -> None:
    def load(path: str, facts: dict[str, Any]) -> None:
        loaded = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(path))
        if loaded is None:
            raise ValueError(last_error())
        # A duplicate is the only way to forget the file that an image came from.
        images.adopt(loaded.duplicate(), facts)
        loaded.delete()

    load_documents(request, load)


def write_xcf(image: Any, path: str) -> None:
    """From a duplicate, so that the image's own name and flags stay as they are."""
    copy = image.duplicate()
    try:
        if not Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, copy, Gio.File.new_for_path(path), None):
            raise OSError(f"GIMP could not save {image.get_name()}: {last_error()}")
    finally:
        copy.delete()

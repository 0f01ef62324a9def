"""The image and the layer that the model names, and opening a file that it names."""

from __future__ import annotations

import os
from typing import Any

from lmm_bridge import Choice, NotThere, same_file

from . import items
from .api import Gimp, Gio, last_error
from .images import Images


def image_to_see(images: Images, choice: Choice) -> Any:
    """None when no image is open."""
    image = images.active() if choice.document is None else _named(images, choice, may_open=False)
    if image is None and choice.view is not None:
        raise NotThere(f"there is no layer {choice.view!r}: no image is open")
    return image


def layer_to_see(image: Any, choice: Choice) -> Any:
    """None for the whole image."""
    if choice.view is None:
        return None
    return choice.viewed("layer", ((each.get_name(), each) for each in items.layers(image)))


def make_current(images: Images, choice: Choice) -> None:
    images.bring_forward(_named(images, choice, may_open=True) or _open(images, str(choice.path)))


def _named(images: Images, choice: Choice, may_open: bool) -> Any:
    """An id serves too, since every new image is "[Untitled]"."""
    known = [(it.get_name(), _file(images, it, choice), it) for it in images.all()]
    namesakes = [image for name, _, image in known if name == choice.document]
    if len(namesakes) > 1:
        ids = ", ".join(f'"{each.get_id()}"' for each in namesakes)
        raise NotThere(f"{choice.document!r} names several open images; give its id: {ids}")
    by_id = [image for _, _, image in known if str(image.get_id()) == choice.document]
    return next(iter(namesakes + by_id), None) or choice.open_document(known, may_open)


def _file(images: Images, image: Any, choice: Choice) -> str | None:
    """A photo that was saved as XCF since is still the image that the photo's path means."""
    imported = (file := image.get_imported_file()) and file.get_path()
    if imported and choice.path and same_file(imported, choice.path):
        return str(imported)
    return images.file(image)


def _open(images: Images, path: str) -> Any:
    file, handler = Gio.File.new_for_path(path), Gimp.message_get_handler()
    # A loader's complaints would each open a dialog.
    Gimp.message_set_handler(Gimp.MessageHandlerType.CONSOLE)
    try:
        image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, file)
        cause = last_error()
    finally:
        Gimp.message_set_handler(handler)
    if image is None:
        raise NotThere(f"GIMP cannot open {path}: {cause or 'it is damaged, or not a picture'}")
    is_turned = False
    if image.get_xcf_file() is None:
        is_turned = _turn_upright(image)
        facts = {**images.facts(image), "name": os.path.basename(path), "imported": file.get_uri()}
        images.adopt(image, facts, images.record(image))
    images.note_file(image, path, holds_it=not is_turned)
    Gimp.Display.new(image)
    Gimp.displays_flush()
    return image


def _turn_upright(image: Any) -> bool:
    """As File > Open does, and `Gimp.file_load` does not. Says whether that changed the image."""
    image.undo_disable()
    image.clean_all()
    image.policy_rotate(False)
    is_turned = bool(image.is_dirty())
    image.undo_enable()
    image.clean_all()
    return is_turned

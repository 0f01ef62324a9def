"""A copy of the open file that comes back under its name, with what an ordinary save leaves out."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from . import blend_header
from .fingerprint import block_kinds, pictures

#: A text block that exists only in the copy, and holds what a saved file would lose.
EXTRAS_TEXT = ".libremodular"


def write(path: str, compresses: bool) -> None:
    with _without_side_effects() as packs, _keeping_loose_work(packs):
        # Relative paths stay as they are, since the copy is loaded in the file's own place.
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True, compress=False, relative_remap=False)
    blend_header.amend(path, bpy.data.filepath, compresses)


def read(path: str) -> blend_header.Header:
    header = blend_header.read(path)
    # Given a bad file, `read_homefile` loads the factory's without a word.
    with bpy.data.libraries.load(path) as (contents, _):
        if EXTRAS_TEXT not in contents.texts:
            raise ValueError("it is not a whole checkpoint")
    if header.is_named:
        bpy.ops.wm.recover_auto_save(filepath=path, use_scripts=header.runs_scripts)
    else:
        bpy.ops.wm.read_homefile(filepath=path)
    extras = bpy.data.texts[EXTRAS_TEXT]
    if extras.pop("packs", False):
        bpy.data.use_autopack = True
    for entry in extras.values():
        if "pixels" in entry:
            entry["block"].scale(*entry["size"])
            entry["block"].pixels.foreach_set(entry["pixels"])
    bpy.data.texts.remove(extras)
    return header


def partly_kept() -> list[str]:
    """The images with unsaved pixels of which Python can reach only one tile or frame."""
    return [
        image.name
        for image in pictures()
        if image.is_dirty and (len(image.tiles) > 1 or image.source in ("SEQUENCE", "MOVIE"))
    ]


@contextmanager
def _without_side_effects() -> Iterator[bool]:
    """A save runs handlers, and may pack every outside file. Gives whether it would have."""
    handlers = [bpy.app.handlers.save_pre, bpy.app.handlers.save_post]
    kept, packs = [list(each) for each in handlers], bpy.data.use_autopack
    for each in handlers:
        each.clear()
    bpy.data.use_autopack = False
    try:
        yield packs
    finally:
        bpy.data.use_autopack = packs
        for each, functions in zip(handlers, kept):
            each.extend(functions)


@contextmanager
def _keeping_loose_work(packs: bool) -> Iterator[None]:
    """Blender saves neither blocks that nothing uses yet nor pixels that were not written out."""
    kinds = [*block_kinds(), "brushes", "palettes"]
    blocks = [block for kind in kinds for block in getattr(bpy.data, kind)]
    entries = [{"block": block} for block in blocks + pictures() if not block.users]
    for image in pictures():
        if image.is_dirty:
            pixels = array("f", bytes(4 * len(image.pixels)))
            image.pixels.foreach_get(pixels)
            entries.append({"block": image, "size": list(image.size), "pixels": pixels})
    extras = bpy.data.texts.new(EXTRAS_TEXT)
    try:
        extras["packs"] = packs
        for index, entry in enumerate(entries):
            extras[str(index)] = entry
        yield
    finally:
        bpy.data.texts.remove(extras)

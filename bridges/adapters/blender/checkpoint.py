"""Saving a launched Blender's work, and bringing it back under the name that it had."""

from __future__ import annotations

import os
import struct
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import bpy

from lmm_bridge import Request, atomic_path, checkpoint_path, load_checkpoint

from .fingerprint import block_kinds, pictures

FILE = "scene.blend"
#: A text block that exists only in the checkpoint, and holds what a saved file would lose.
KEEPER = ".libremodular"
#: A clean picture of a simple scene in seconds; Blender's 4096 outlast a script's deadline.
START_SAMPLES = 32

# A .blend file is a header and a row of blocks. The GLOB block holds the name that Recover
# Auto Save gives the file, which only Blender's own automatic saves fill in.
#: By the header's start: its size, a block's code and size, and the size of GLOB.
_LAYOUTS = {
    b"BLENDER-v": (12, struct.Struct("<4sI16x"), 1104),
    b"BLENDER17-01v": (17, struct.Struct("<4s12xQ8x"), 1216),  # From Blender 5.0 on.
}
_NAME_OFFSET, _NAME_BYTES = 80, 1024


def save(request: Request) -> None:
    with atomic_path(checkpoint_path(request, FILE), sync=True) as partial:
        with _keeping_loose_work():
            bpy.ops.wm.save_as_mainfile(
                filepath=partial, copy=True, compress=False, relative_remap=False
            )
        with open(partial, "r+b") as file:
            if _seek_name(file):
                file.write(os.fsencode(bpy.data.filepath)[: _NAME_BYTES - 1] + b"\0")
            elif bpy.data.filepath:
                request.warnings.append("In this Blender a checkpoint comes back untitled.")


def restore(request: Request) -> None:
    if not load_checkpoint(request, checkpoint_path(request, FILE), _load):
        _prepare_first_scene()


def _load(path: str) -> None:
    with open(path, "rb") as file:
        named = _seek_name(file) and file.read(1) != b"\0"
        # Given a bad file, `read_homefile` loads the factory's without a word.
        with bpy.data.libraries.load(path) as (contents, _):
            if KEEPER not in contents.texts:
                raise ValueError("it is not a whole checkpoint")
    if named:
        bpy.ops.wm.recover_auto_save(filepath=path)
    else:
        bpy.ops.wm.read_homefile(filepath=path)
    keeper = bpy.data.texts[KEEPER]
    for entry in keeper.values():
        if "pixels" in entry:
            entry["block"].scale(*entry["size"])
            entry["block"].pixels.foreach_set(entry["pixels"])
    bpy.data.texts.remove(keeper)


def _prepare_first_scene() -> None:
    """Blender's cube, camera and light, with an engine that needs no graphics driver."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples = START_SAMPLES
    scene.cycles.use_denoising = False


@contextmanager
def _keeping_loose_work() -> Iterator[None]:
    """Blender saves neither blocks that nothing uses yet nor pixels that were not written out."""
    blocks = [block for kind in block_kinds() for block in getattr(bpy.data, kind)]
    entries = [{"block": block} for block in blocks + pictures() if not block.users]
    for image in pictures():
        if image.is_dirty:
            pixels = array("f", bytes(4 * len(image.pixels)))
            image.pixels.foreach_get(pixels)
            entries.append({"block": image, "size": list(image.size), "pixels": pixels})
    keeper = bpy.data.texts.new(KEEPER)
    try:
        for index, entry in enumerate(entries):
            keeper[str(index)] = entry
        yield
    finally:
        bpy.data.texts.remove(keeper)


def _seek_name(file: BinaryIO) -> bool:
    """False for a layout that this code does not know."""
    header = file.read(max(map(len, _LAYOUTS)))
    known = [layout for start, layout in _LAYOUTS.items() if header.startswith(start)]
    if not known:
        return False
    header_bytes, block, glob_bytes = known[0]
    file.seek(header_bytes)
    while len(head := file.read(block.size)) == block.size:
        code, size = block.unpack(head)
        if code == b"GLOB":
            file.seek(_NAME_OFFSET, os.SEEK_CUR)
            return bool(size == glob_bytes)
        file.seek(size, os.SEEK_CUR)
    return False

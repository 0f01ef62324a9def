"""The files that the open file links to and that are not there."""

from __future__ import annotations

import os
from typing import Any

import bpy

_LINKING = ("libraries", "images", "sounds", "movieclips", "volumes", "cache_files")


def files() -> list[str]:
    return _absent([block for kind in _LINKING for block in getattr(bpy.data, kind)])


def fonts() -> list[str]:
    return _absent([font for font in bpy.data.fonts if font.filepath != "<builtin>"])


def _absent(blocks: list[Any]) -> list[str]:
    paths = {_path(block) for block in blocks if _needs_its_file(block)}
    return sorted(path for path in paths if not os.path.exists(path))


def _needs_its_file(block: Any) -> bool:
    is_made_here = getattr(block, "source", None) in ("GENERATED", "VIEWER")
    is_packed = getattr(block, "packed_file", None)
    return bool(block.users and block.filepath and not (is_made_here or is_packed))


def _path(block: Any) -> str:
    path = os.path.normpath(bpy.path.abspath(block.filepath, library=block.library))
    if getattr(block, "source", None) == "TILED":
        number = block.tiles[0].number
        row, column = divmod(number - 1001, 10)
        path = path.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
    return str(path)

"""What a .blend file records of the Blender that saved it, which Python cannot ask for or set.

The file is a header and a row of blocks. The GLOB block holds the name that Recover Auto Save
gives the file, which only Blender's own automatic saves fill in.
"""

from __future__ import annotations

import os
import struct
from dataclasses import dataclass
from typing import BinaryIO

#: By the header's start: its size, a block's code and size, and the size of GLOB.
_LAYOUTS = {
    b"BLENDER-v": (12, struct.Struct("<4sI16x"), 1104),
    b"BLENDER17-01v": (17, struct.Struct("<4s12xQ8x"), 1216),  # From Blender 5.0 on.
}
#: The file's flags, Blender's flags, the build, and the name.
_FIELDS, _FIELDS_OFFSET = struct.Struct("<II24s1024s"), 48
_COMPRESSED, _RUNS_SCRIPTS = 1 << 1, 1 << 13


@dataclass(frozen=True)
class Header:
    is_named: bool = False
    #: Whether a save that does not say otherwise compresses.
    compresses: bool = False
    #: Whether the file was trusted to run its drivers and registered texts.
    runs_scripts: bool = False


def read(path: str) -> Header:
    with open(path, "rb") as file:
        if not _seek_fields(file):
            return Header()
        own, general, _, name = _FIELDS.unpack(file.read(_FIELDS.size))
    return Header(name[0] != 0, bool(own & _COMPRESSED), bool(general & _RUNS_SCRIPTS))


def amend(path: str, name: str, compresses: bool) -> None:
    """Does nothing to a layout that this code does not know."""
    with open(path, "r+b") as file:
        if _seek_fields(file):
            own, general, build, _ = _FIELDS.unpack(file.read(_FIELDS.size))
            file.seek(-_FIELDS.size, os.SEEK_CUR)
            file.write(
                _FIELDS.pack(own | _COMPRESSED * compresses, general, build, os.fsencode(name))
            )


def is_compressed(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(7) != b"BLENDER"


def _seek_fields(file: BinaryIO) -> bool:
    header = file.read(max(map(len, _LAYOUTS)))
    known = [layout for start, layout in _LAYOUTS.items() if header.startswith(start)]
    if not known:
        return False
    header_bytes, block, glob_bytes = known[0]
    file.seek(header_bytes)
    while len(head := file.read(block.size)) == block.size:
        code, size = block.unpack(head)
        if code == b"GLOB":
            file.seek(_FIELDS_OFFSET, os.SEEK_CUR)
            return bool(size == glob_bytes)
        file.seek(size, os.SEEK_CUR)
    return False

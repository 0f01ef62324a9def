"""Reading one chunk of a PNG or a WebP, for what Krita does not tell of a file."""

from __future__ import annotations

import os
import struct
from contextlib import suppress

#: Enough for the first directory of EXIF data, and for a profile's description.
_MAX_BYTES = 1 << 16


def read(path: str, *names: bytes) -> bytes | None:
    """The start of the first chunk with one of these names."""
    # As bytes, since Krita's Python may take file names as ASCII.
    with suppress(OSError, ValueError, struct.error), open(path.encode(), "rb") as file:
        is_png = (start := file.read(12)).startswith(b"\x89PNG")
        if is_png:
            file.seek(8)
        while is_png or start.endswith(b"WEBP"):
            if is_png:
                size, name = struct.unpack(">I4s", file.read(8))
            else:
                name, size = struct.unpack("<4sI", file.read(8))
            if name in names:
                return file.read(min(size, _MAX_BYTES))
            file.seek(size + (4 if is_png else size % 2), os.SEEK_CUR)
    return None

"""Turning a PNG or a WebP upright by its EXIF data. Krita does that only for a JPEG or a TIFF."""

from __future__ import annotations

import math
import struct
from contextlib import suppress
from typing import Any

from . import chunks
from .layers import frames, nodes

_TAG = 0x0112
#: For each orientation: whether to swap top and bottom, and then the quarter turns clockwise.
_MOVES = {
    2: (True, 2),
    3: (False, 2),
    4: (True, 0),
    5: (True, 1),
    6: (False, 1),
    7: (True, 3),
    8: (False, 3),
}


def turn_upright(document: Any, path: str) -> bool:
    """For a document just read from `path`. Says whether it had to."""
    moves = _MOVES.get(_orientation(chunks.read(path, b"eXIf", b"EXIF") or b""))
    if moves is None or len(frames(document) or ()) > 1:
        return False
    is_flipped, turns = moves
    for layer in nodes(document):
        _renew(document, layer, is_flipped)
    if turns:
        document.rotateImage(turns * math.pi / 2)
    return True


def _orientation(exif: bytes) -> int:
    exif = exif.removeprefix(b"Exif\0\0")
    order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(f"{order}I", exif, 4)
        for entry in range(struct.unpack_from(f"{order}H", exif, start)[0]):
            tag, value = struct.unpack_from(f"{order}H6xH", exif, start + 2 + 12 * entry)
            if tag == _TAG:
                return int(value)
    return 1


def _renew(document: Any, layer: Any, is_flipped: bool) -> None:
    """The old layer holds the orientation out of a script's reach, and would pass it to a JPEG."""
    width, height = document.width(), document.height()
    rows = [layer.pixelData(0, y, width, 1).data() for y in range(height)]
    fresh = document.createNode(layer.name(), "paintlayer")
    layer.parentNode().addChildNode(fresh, layer)
    # Scripts are offered no mirroring.
    fresh.setPixelData(b"".join(reversed(rows) if is_flipped else rows), 0, 0, width, height)
    layer.remove()

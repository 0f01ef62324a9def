"""The active image's composite, as a PNG."""

from __future__ import annotations

import struct
import zlib
from typing import Any

from lmm_bridge import Reply, Request

from .api import Gimp, last_error
from .images import Images

#: The most that the hub takes without scaling twice.
MAX_PIXELS = 2048
#: GIMP's own limit for a preview.
MAX_PREVIEW_PIXELS = 1024


def capture(images: Images, request: Request) -> Reply:
    image = images.active()
    if image is None:
        return Reply()
    return Reply(png=_preview(image) if request.arguments.get("preview") else _composite(image))


def _fitted(image: Any, side: int) -> tuple[int, int]:
    width, height = image.get_width(), image.get_height()
    scale = min(1, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _composite(image: Any) -> bytes:
    """Drawn in an image of its own: an export would change the name that GIMP remembers."""
    width, height = _fitted(image, MAX_PIXELS)
    scratch = Gimp.Image.new(image.get_width(), image.get_height(), Gimp.ImageBaseType.RGB)
    Gimp.context_push()
    try:
        scratch.undo_disable()
        layer = Gimp.Layer.new_from_visible(image, scratch, "composite")
        if layer is None:
            raise RuntimeError(last_error())
        scratch.insert_layer(layer, None, 0)
        if (width, height) != (image.get_width(), image.get_height()):
            Gimp.context_set_interpolation(Gimp.InterpolationType.LINEAR)
            layer.scale(width, height, False)
        rows = _rows(scratch, layer, width, height)
    finally:
        Gimp.context_pop()
        scratch.delete()
    return _png(width, height, rows)


def _rows(scratch: Any, layer: Any, width: int, height: int) -> list[bytes]:
    """As previews at full size: GIMP never frees what a confined plug-in reads from a buffer."""
    rows = [b""] * height
    for top in range(0, height, MAX_PREVIEW_PIXELS):
        for left in range(0, width, MAX_PREVIEW_PIXELS):
            size = min(MAX_PREVIEW_PIXELS, width - left), min(MAX_PREVIEW_PIXELS, height - top)
            scratch.resize(*size, 0, 0)
            layer.set_offsets(-left, -top)
            data, *shape = scratch.get_thumbnail_data(*size)
            if shape != [*size, 4]:
                raise RuntimeError(last_error() or f"GIMP gave a piece of the shape {shape}")
            pixels, stride = data.get_data(), size[0] * 4
            for row in range(size[1]):
                rows[top + row] += pixels[row * stride : (row + 1) * stride]
    return rows


def _preview(image: Any) -> bytes:
    width, height = _fitted(image, MAX_PREVIEW_PIXELS)
    preview = image.get_thumbnail(width, height, Gimp.PixbufTransparency.KEEP_ALPHA)
    return bytes(preview.save_to_bufferv("png", [], [])[1])


def _png(width: int, height: int, rows: list[bytes]) -> bytes:
    """GIMP's exporter is another process, and takes ten times as long."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(b"\0" + b"\0".join(rows), 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))

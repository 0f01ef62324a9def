"""The active image's composite, as a PNG."""

from __future__ import annotations

import struct
import zlib
from typing import Any

from lmm_bridge import Reply, Request

from .api import Gegl, Gimp, last_error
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
        area = Gegl.Rectangle.new(0, 0, width, height)
        pixels = layer.get_buffer().get(area, 1.0, "R'G'B'A u8", Gegl.AbyssPolicy.NONE)
    finally:
        Gimp.context_pop()
        scratch.delete()
    return _png(width, height, pixels)


def _preview(image: Any) -> bytes:
    width, height = _fitted(image, MAX_PREVIEW_PIXELS)
    preview = image.get_thumbnail(width, height, Gimp.PixbufTransparency.KEEP_ALPHA)
    return bytes(preview.save_to_bufferv("png", [], [])[1])


def _png(width: int, height: int, pixels: bytes) -> bytes:
    """GIMP's exporter is another process, and takes ten times as long."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    stride = width * 4
    rows = b"".join(
        b"\0" + pixels[start : start + stride] for start in range(0, len(pixels), stride)
    )
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))

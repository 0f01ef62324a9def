"""An image's composite, one of its layers, or a part of either, as a PNG."""

from __future__ import annotations

import struct
import zlib
from typing import Any

from lmm_bridge import NotThere, Reply, Request

from . import choosing, items
from .api import Gimp, last_error
from .images import Images

#: The most that the hub takes without scaling twice.
MAX_PIXELS = 2048
#: GIMP's own limit for a preview.
MAX_PREVIEW_PIXELS = 1024


Area = tuple[int, int, int, int]


def capture(images: Images, request: Request) -> Reply:
    choice = request.choice
    image = choosing.image_to_see(images, choice)
    if image is None:
        return Reply()
    layer = choosing.layer_to_see(image, choice)
    if request.arguments.get("preview"):
        if layer or choice.region:
            raise RuntimeError("GIMP could not draw that part; it may lack the memory")
        return Reply(png=_preview(image))
    side = choice.max_size or MAX_PIXELS
    if layer:
        _, left, top = layer.get_offsets()
        area = choice.crop_pixels(left, top, *_size(layer))
        return Reply(png=_alone(image, layer, area, side))
    return Reply(png=_composite(image, choice.crop_pixels(0, 0, *_size(image)), side))


def _size(owner: Any) -> tuple[int, int]:
    return owner.get_width(), owner.get_height()


def _fitted(width: int, height: int, side: int) -> tuple[int, int]:
    scale = min(1, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _alone(image: Any, layer: Any, area: Area, side: int) -> bytes:
    """From a duplicate, since hiding the others would be an edit. A copy would lack its filters."""
    left, top, width, height = area
    copy = items.duplicate(image)
    try:
        copy.undo_disable()
        twin = list(items.layers(copy))[list(items.layers(image)).index(layer)]
        # A floating selection is drawn only as a part of what it floats on.
        if twin.is_floating_sel() and not Gimp.floating_sel_to_layer(twin):
            raise NotThere(f"{layer.get_name()!r} floats on a mask or channel, and has no picture")
        if twin.get_parent():
            copy.reorder_item(twin, None, 0)
        for item in (*copy.get_layers(), *copy.get_channels()):
            item.set_lock_visibility(False)
            item.set_visible(item == twin)
        twin.set_opacity(100)
        twin.set_mode(Gimp.LayerMode.NORMAL)
        twin.set_composite_mode(Gimp.LayerCompositeMode.AUTO)
        copy.resize(width, height, -left, -top)
        return _composite(copy, (0, 0, width, height), side)
    finally:
        copy.delete()


def _composite(image: Any, area: Area, side: int) -> bytes:
    """Drawn in an image of its own: an export would change the name that GIMP remembers."""
    left, top, across, down = area
    width, height = _fitted(across, down, side)
    scratch = Gimp.Image.new(*_size(image), Gimp.ImageBaseType.RGB)
    Gimp.context_push()
    try:
        scratch.undo_disable()
        layer = Gimp.Layer.new_from_visible(image, scratch, "composite")
        if layer is None:
            raise RuntimeError(last_error())
        scratch.insert_layer(layer, None, 0)
        if (across, down) != _size(image):
            layer.resize(across, down, -left, -top)
        if (width, height) != (across, down):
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
    width, height = _fitted(*_size(image), MAX_PREVIEW_PIXELS)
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

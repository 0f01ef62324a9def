"""The 3D viewport, drawn again off screen, so that nothing that covers the window shows."""

from __future__ import annotations

import struct
import zlib
from typing import Any

import bpy
import gpu
from mathutils import Matrix

from lmm_bridge import Choice, Reply, Request

from .materials import miscoloured

#: More than a model is shown; it keeps a 5K viewport's PNG small.
MAX_SIDE = 2048


def largest() -> tuple[Any, Any] | None:
    """Its window and its area."""
    windows = [] if bpy.app.background else bpy.context.window_manager.windows
    views = [(w, area) for w in windows for area in w.screen.areas if area.type == "VIEW_3D"]
    return max(views, key=lambda view: view[1].width * view[1].height, default=None)


def draw(window: Any, area: Any, request: Request) -> Reply:
    region = next(each for each in area.regions if each.type == "WINDOW")
    space, choice = area.spaces.active, request.choice
    _, _, across, down = choice.crop(0, 0, region.width, region.height)
    scale = min(MAX_SIDE, choice.max_size or max(across, down)) / max(across, down)
    width, height = (max(1, round(side * scale)) for side in (across, down))
    pixels = _pixels(window, space, region, _zoom(choice), width, height)
    hides_colours = space.shading.type == "SOLID" and bool(miscoloured())
    return Reply({"hides_colours": hides_colours}, _png(pixels, width, height))


def _zoom(choice: Choice) -> Any:
    """Stretches the chosen region over the picture, which reaches from -1 to 1, upwards."""
    left, top, width, height = choice.crop(-1, -1, 2, 2)
    centre = Matrix.Translation((-left - width / 2, top + height / 2, 0))
    return Matrix.Diagonal((2 / width, 2 / height, 1, 1)) @ centre


def _pixels(window: Any, space: Any, region: Any, zoom: Any, width: int, height: int) -> bytearray:
    """RGB rows, the lowest first."""
    view = space.region_3d
    # A script may have moved the view since the window was last drawn.
    view.update()
    canvas = gpu.types.GPUOffScreen(width, height)
    try:
        matrices = view.view_matrix, zoom @ view.window_matrix
        canvas.draw_view3d(
            window.scene, window.view_layer, space, region, *matrices, do_color_management=True
        )
        with canvas.bind():
            frame = gpu.state.active_framebuffer_get()
            buffer = frame.read_color(0, 0, width, height, 4, 0, "UBYTE")
    finally:
        canvas.free()
    buffer.dimensions = width * height * 4
    pixels = bytearray(buffer)
    del pixels[3::4]
    return pixels


def _png(pixels: bytearray, width: int, height: int) -> bytes:
    """Blender's own encoder would need an image in the user's file."""
    stride = width * 3
    rows = (pixels[row * stride : (row + 1) * stride] for row in reversed(range(height)))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows), 3),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )

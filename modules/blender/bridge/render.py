"""A quick render of a throwaway copy of the scene, so that the user's settings stay as they are."""

from __future__ import annotations

import math
import os
import tempfile
import zlib
from contextlib import ExitStack
from typing import Any

import bpy
from mathutils import Vector

from lmm_bridge import Reply, Request

from .framing import bounds
from .materials import miscoloured

NAME = "LibreModular preview"
#: Grainy but readable, in about two seconds on two cores.
CYCLES_SAMPLES = 4
#: From the front right and above, like the camera of Blender's start-up file.
VIEW_DIRECTION = (1.0, -1.0, 0.7)
#: What lights a scene that has no lamp.
SKY = (0.6, 0.6, 0.6)
#: Enough to see through glass; more only adds time.
CYCLES_BOUNCES = 3
BLANK = (
    "The picture is blank: nothing that renders is in view. Empties, armatures, loose edges, "
    "curves with no bevel and what is hidden from renders are not drawn."
)


def preview(request: Request) -> Reply:
    original = bpy.context.scene
    with ExitStack() as cleanup:
        if not any(image.type == "RENDER_RESULT" for image in bpy.data.images):
            cleanup.callback(_remove_render_result)
        scene = _temporary(cleanup, bpy.data.scenes, original.copy())
        if original.camera is None:
            _add_camera(cleanup, scene)
        if request.arguments.get("engine") == "workbench":
            _use_workbench(cleanup, scene)
        else:
            _use_cycles(cleanup, scene)
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=bpy.app.tempdir))
        path = os.path.join(folder, "preview.png")
        _set_output(scene.render, path, request.arguments.get("max_size", 1024))
        bpy.ops.render.render(write_still=True, scene=scene.name)
        with open(path, "rb") as file:
            png = file.read()
        if _is_blank(png) and any(each.type not in ("CAMERA", "LIGHT") for each in scene.objects):
            request.warnings.append(BLANK)
        return Reply({"own_camera": original.camera is not None}, png)


def _is_blank(png: bytes) -> bool:
    """In a picture of one colour, all rows but the first are encoded alike."""
    packed, place = [], 8
    while place < len(png):
        size = int.from_bytes(png[place : place + 4], "big")
        if png[place + 4 : place + 8] == b"IDAT":
            packed.append(png[place + 8 : place + 8 + size])
        place += size + 12
    stride = 4 * int.from_bytes(png[16:20], "big") + 1
    rows = zlib.decompress(b"".join(packed))[stride:]
    return rows == rows[:stride] * (len(rows) // stride)


def _temporary(cleanup: ExitStack, blocks: Any, block: Any) -> Any:
    cleanup.callback(blocks.remove, block)
    return block


def _remove_render_result() -> None:
    for image in [each for each in bpy.data.images if each.type == "RENDER_RESULT"]:
        bpy.data.images.remove(image)


def _set_output(output: Any, path: str, side: int) -> None:
    width, height = output.resolution_x, output.resolution_y
    shrink = min(1, side / max(width, height))
    output.resolution_x, output.resolution_y = round(width * shrink), round(height * shrink)
    output.resolution_percentage = 100
    # The compositor can write files of its own; the rest would not show the scene as it is.
    output.use_compositing = output.use_sequencer = output.use_freestyle = False
    output.use_border = output.use_stamp = output.use_multiview = False
    output.use_persistent_data = output.use_render_cache = False
    output.dither_intensity = 0
    output.filepath = path
    if bpy.app.version >= (5, 0):
        # A scene that is set up for video would refuse PNG.
        output.image_settings.media_type = "IMAGE"
    output.image_settings.file_format = "PNG"
    output.image_settings.color_mode = "RGBA"
    output.image_settings.color_depth = "8"


def _use_workbench(cleanup: ExitStack, scene: Any) -> None:
    scene.render.engine = "BLENDER_WORKBENCH"
    # Compiling the shaders for smooth edges would double the time of a first picture.
    scene.display.render_aa = "OFF"
    scene.display.shading.light = "STUDIO"
    scene.display.shading.color_type = "MATERIAL"
    scene.view_settings.view_transform = "Standard"
    for material, colour in miscoloured():
        cleanup.callback(setattr, material, "diffuse_color", tuple(material.diffuse_color))
        material.diffuse_color = colour


def _use_cycles(cleanup: ExitStack, scene: Any) -> None:
    scene.render.engine = "CYCLES"
    scene.cycles.device = "CPU"
    scene.cycles.samples = CYCLES_SAMPLES
    scene.cycles.max_bounces = min(scene.cycles.max_bounces, CYCLES_BOUNCES)
    scene.render.use_motion_blur = False
    # Distributions build Blender without the denoiser.
    scene.cycles.use_denoising = False
    if not any(each.type == "LIGHT" for each in scene.objects):
        scene.world = _temporary(cleanup, bpy.data.worlds, bpy.data.worlds.new(NAME))
        scene.world.color = SKY
        # From Blender 5.0 on, a new world has nodes, and only they count.
        for node in scene.world.node_tree.nodes if scene.world.node_tree else ():
            if node.type == "BACKGROUND":
                node.inputs[0].default_value = (*SKY, 1)


def _add_camera(cleanup: ExitStack, scene: Any) -> None:
    """One that has every visible shape in view."""
    low, high = bounds()
    radius = (high - low).length / 2 or 1.0
    lens = _temporary(cleanup, bpy.data.cameras, bpy.data.cameras.new(NAME))
    sides = sorted((scene.render.resolution_x, scene.render.resolution_y))
    narrow_angle = math.atan(math.tan(lens.angle / 2) * sides[0] / sides[1])
    distance = radius / math.sin(narrow_angle)
    lens.clip_start, lens.clip_end = distance / 1000, distance + 2 * radius
    direction = Vector(VIEW_DIRECTION).normalized()
    camera = _temporary(cleanup, bpy.data.objects, bpy.data.objects.new(NAME, lens))
    camera.location = (low + high) / 2 + direction * distance
    camera.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(camera)
    scene.camera = camera

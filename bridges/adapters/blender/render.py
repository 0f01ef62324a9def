"""A quick render of a throwaway copy of the scene, so that the user's settings stay as they are."""

from __future__ import annotations

import math
import os
import tempfile
from contextlib import ExitStack
from typing import Any

import bpy
from mathutils import Vector

from lmm_bridge import Reply, Request

from .materials import miscoloured

NAME = "LibreModular preview"
#: Grainy but readable, in about two seconds on two cores.
CYCLES_SAMPLES = 4
#: From the front right and above, like the camera of Blender's start-up file.
VIEW_DIRECTION = (1.0, -1.0, 0.7)
#: What lights a scene that has no lamp.
SKY = (0.6, 0.6, 0.6)
_SHAPES = "MESH CURVE SURFACE META FONT CURVES POINTCLOUD VOLUME GPENCIL GREASEPENCIL".split()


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
            return Reply({"own_camera": original.camera is not None}, file.read())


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
    scene.display.render_aa = "FXAA"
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
    corners = [
        each.matrix_world @ Vector(corner)
        for each in scene.objects
        if each.type in _SHAPES and not each.hide_render
        for corner in each.bound_box
    ] or [Vector()]
    low, high = (
        Vector([pick(c[axis] for c in corners) for axis in range(3)]) for pick in (min, max)
    )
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

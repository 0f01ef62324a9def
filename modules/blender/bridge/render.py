"""A quick render of a throwaway copy of the scene, so that the user's settings stay as they are."""

from __future__ import annotations

import os
import tempfile
import zlib
from contextlib import ExitStack
from typing import Any

import bpy

from lmm_bridge import Choice, Reply, Request

from . import views
from .materials import miscoloured

NAME = "LibreModular preview"
#: Grainy but readable, in about two seconds on two cores.
CYCLES_SAMPLES = 4
#: What lights a scene that has no lamp.
SKY = (0.6, 0.6, 0.6)
#: Enough to see through glass; more only adds time.
CYCLES_BOUNCES = 3
#: A render subdivides anew, at up to 40 kB a face. Much more would pass the usual memory limit.
MAX_SUBDIVIDED_FACES = 50_000
UNDIVIDED = (
    "The preview leaves out Subdivision and Multiresolution, which are on {faces:,} faces here "
    "and could use up the memory. Shapes look coarser than in a render."
)
BLANK = (
    "The picture is blank: nothing that renders is in view. Empties, armatures, loose edges, "
    "curves with no bevel and what is hidden from renders are not drawn."
)


def preview(request: Request) -> Reply:
    original, choice = bpy.context.scene, request.choice
    with ExitStack() as cleanup:
        if not any(image.type == "RENDER_RESULT" for image in bpy.data.images):
            cleanup.callback(_remove_render_result)
        scene = _temporary(cleanup, bpy.data.scenes, original.copy())
        _set_camera(cleanup, scene, choice)
        if request.arguments.get("engine") == "workbench":
            _use_workbench(cleanup, scene)
        else:
            _use_cycles(cleanup, scene)
        if (faces := _subdivided_faces(scene)) > MAX_SUBDIVIDED_FACES:
            scene.render.simplify_subdivision_render = 0
            scene.render.use_simplify = True
            request.warnings.append(UNDIVIDED.format(faces=faces))
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=bpy.app.tempdir))
        path = os.path.join(folder, "preview.png")
        _set_size(scene.render, choice, request.arguments.get("max_size", 1024))
        _set_output(scene.render, path)
        bpy.ops.render.render(write_still=True, scene=scene.name)
        with open(path, "rb") as file:
            png = file.read()
        has_shapes = any(each.type not in ("CAMERA", "LIGHT") for each in scene.objects)
        # A region may well lie within one face.
        if has_shapes and choice.region is None and _is_blank(png):
            request.warnings.append(BLANK)
        return Reply({} if choice.view else {"own_camera": original.camera is not None}, png)


def _subdivided_faces(scene: Any) -> int:
    return sum(
        len(each.data.polygons)
        for each in scene.objects
        if each.type == "MESH" and not each.hide_render and any(map(_subdivides, each.modifiers))
    )


def _subdivides(modifier: Any) -> bool:
    return modifier.type in ("SUBSURF", "MULTIRES") and bool(
        modifier.show_render and modifier.render_levels
    )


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


def _set_size(output: Any, choice: Choice, limit: int) -> None:
    _, _, width, height = choice.crop(0, 0, output.resolution_x, output.resolution_y)
    scale = min(limit, choice.max_size or max(width, height)) / max(width, height)
    output.resolution_x, output.resolution_y = round(width * scale), round(height * scale)
    output.resolution_percentage = 100


def _set_output(output: Any, path: str) -> None:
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


def _set_camera(cleanup: ExitStack, scene: Any, choice: Choice) -> None:
    camera = view = views.chosen(choice)
    if choice.region or not views.is_camera(view):
        lens = _temporary(cleanup, bpy.data.cameras, bpy.data.cameras.new(NAME))
        camera = _temporary(cleanup, bpy.data.objects, bpy.data.objects.new(NAME, lens))
        output = scene.render
        width = output.resolution_x * output.pixel_aspect_x
        views.aim(camera, view, choice, width / (output.resolution_y * output.pixel_aspect_y))
        if choice.region:
            views.narrow(lens, scene, choice)
        scene.collection.objects.link(camera)
    if camera != scene.camera:
        # A marker would switch to its own camera.
        scene.timeline_markers.clear()
        scene.camera = camera

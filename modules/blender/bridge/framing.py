"""The box around everything that a render of the current scene draws."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Vector

_SHAPES = "MESH CURVE SURFACE META FONT CURVES POINTCLOUD VOLUME GPENCIL GREASEPENCIL".split()
#: Of the instances beyond this many, a sample is enough.
ALL_INSTANCES, SAMPLE_STEP = 5000, 53
FRAME_SAMPLES = 5

#: The lowest and the highest corner.
Box = tuple[Any, Any]


def bounds(only: set[Any] | None = None) -> Box | None:
    """Of those objects and their instances, or of all. None if they draw nothing."""
    return _around([matrix @ Vector(corner) for box, matrix in _boxes(only) for corner in box])


def animation_bounds() -> Box | None:
    """Of this frame and a few others, so that the camera stands still from page to page."""
    scene = bpy.context.scene
    now, start, length = scene.frame_current, scene.frame_start, scene.frame_end - scene.frame_start
    samples = {start + round(length * part / (FRAME_SAMPLES - 1)) for part in range(FRAME_SAMPLES)}
    corners: list[Any] = []
    for frame in (*sorted(samples - {now}), now):
        scene.frame_set(frame)
        corners += bounds() or ()
    return _around(corners)


def _around(corners: list[Any]) -> Box | None:
    axes = list(zip(*corners))
    return (Vector(map(min, axes)), Vector(map(max, axes))) if corners else None


def _boxes(only: set[Any] | None) -> Iterator[tuple[Any, Any]]:
    graph, scene = bpy.context.evaluated_depsgraph_get(), bpy.context.scene
    shown = set(_rendered(bpy.context.view_layer.layer_collection))
    while scene := scene.background_set:
        shown.update(_rendered(scene.view_layers[0].layer_collection))
    if only is not None:
        shown &= only
    # The graph is the viewport's, and leaves out what is hidden only there.
    for thing in shown:
        is_only_instanced = thing.parent and thing.parent.instance_type in ("VERTS", "FACES")
        if not is_only_instanced:
            yield from _box(thing.evaluated_get(graph), thing.matrix_world)
    for count, each in enumerate(graph.object_instances):
        is_sampled = count < ALL_INSTANCES or count % SAMPLE_STEP == 0
        if is_sampled and each.is_instance and each.parent.original in shown:
            yield from _box(each.object, each.matrix_world)


def _box(thing: Any, matrix: Any) -> Iterator[tuple[Any, Any]]:
    """An object that only holds instances has a point for a box."""
    box = thing.bound_box
    if thing.type in _SHAPES and tuple(box[0]) != tuple(box[6]):
        yield box, matrix


def _rendered(layer: Any) -> Iterator[Any]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (each for each in layer.collection.objects if not each.hide_render)
        for child in layer.children:
            yield from _rendered(child)

"""The current scene, as `get_state` reports it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import bpy

from lmm_bridge import Reply, Request, page

from .materials import base_colour

#: Of one object's materials or modifiers: enough to know it by.
MAX_NAMES = 16


def describe(request: Request) -> Reply:
    scene, layer = bpy.context.scene, bpy.context.view_layer
    output = scene.render
    body = {
        "file": bpy.data.filepath or None,
        "scene": scene.name,
        "mode": bpy.context.mode,
        "object_types": Counter(each.type for each in scene.objects),
        **page(request, "objects", scene.objects, _object),
        **page(request, "selected_objects", layer.objects.selected, _name),
        "active_object": _name(layer.objects.active),
        "camera": _name(scene.camera),
        "frame_range": {"start": scene.frame_start, "end": scene.frame_end},
        "frame": scene.frame_current,
        "render_engine": output.engine,
        "resolution": [output.resolution_x, output.resolution_y],
        "units": scene.unit_settings.system,
        **page(request, "materials", bpy.data.materials, _material),
        **page(request, "collections", bpy.data.collections, _collection),
        **page(request, "scenes", bpy.data.scenes, _name),
    }
    return Reply(body)


def _object(thing: Any) -> dict[str, Any]:
    position, rotation, scale = thing.matrix_basis.decompose()
    euler = thing.rotation_euler if thing.rotation_mode == "XYZ" else rotation.to_euler()
    entry = {
        "name": thing.name,
        "type": thing.type,
        "location": _rounded(position),
        "rotation": _rounded(euler),
        "scale": _rounded(scale),
        "dimensions": _rounded(thing.dimensions),
        "visible": thing.visible_get(),
    }
    optional = {
        "parent": _name(thing.parent),
        "world_location": thing.parent and _rounded(thing.matrix_world.translation),
        "instance_of": thing.instance_type == "COLLECTION" and _name(thing.instance_collection),
        "materials": [_name(slot.material) for slot in thing.material_slots[:MAX_NAMES]],
        "modifiers": [each.type for each in thing.modifiers[:MAX_NAMES]],
    }
    entry.update({key: value for key, value in optional.items() if value})
    data = thing.data
    if thing.type == "MESH":
        entry.update(vertices=len(data.vertices), faces=len(data.polygons))
    elif thing.type == "LIGHT":
        entry.update(light=data.type, energy=round(data.energy, 4))
    elif thing.type == "CAMERA":
        entry.update(lens=round(data.lens, 4))
    return entry


def _material(material: Any) -> dict[str, Any]:
    colour = base_colour(material) or material.diffuse_color
    return {"name": material.name, "color": _rounded(colour), "users": material.users}


def _collection(collection: Any) -> dict[str, Any]:
    return {"name": collection.name, "objects": len(collection.objects)}


def _name(block: Any) -> str | None:
    return None if block is None else str(block.name)


def _rounded(numbers: Iterable[float]) -> list[float]:
    # Adding zero turns -0.0 into 0.0.
    return [round(number, 4) + 0.0 for number in numbers]

"""The current scene, as `get_state` reports it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import bpy

from lmm_bridge import Reply, Request, page

from . import document, frames, missing, views
from .materials import base_colour

#: Of one object's materials or modifiers: enough to know it by.
MAX_NAMES = 16


def describe(request: Request) -> Reply:
    # Each refuses what does not exist, also in a call that wants no picture.
    for check in (document.is_open, frames.chosen, views.chosen):
        check(request.choice)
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
        **_selected_parts(request),
        "camera": _name(scene.camera),
        "frame_range": {"start": scene.frame_start, "end": scene.frame_end},
        "frame": scene.frame_current,
        "render_engine": output.engine,
        "resolution": [output.resolution_x, output.resolution_y],
        "units": scene.unit_settings.system,
        **page(request, "materials", bpy.data.materials, _material),
        **page(request, "collections", bpy.data.collections, _collection),
        **page(request, "scenes", bpy.data.scenes, _name),
        **_listed(request, "missing_files", missing.files()),
        **_listed(request, "missing_fonts", missing.fonts()),
    }
    return Reply(body)


def _listed(request: Request, name: str, items: list[Any]) -> dict[str, Any]:
    return page(request, name, items, lambda item: item) if items else {}


def _selected_parts(request: Request) -> dict[str, Any]:
    context = bpy.context
    if context.mode == "EDIT_MESH":
        meshes = [each.data for each in context.objects_in_mode_unique_data]
        kinds = {"vertices": "vert", "edges": "edge", "faces": "face"}
        counts = {
            name: sum(getattr(mesh, f"total_{kind}_sel") for mesh in meshes)
            for name, kind in kinds.items()
        }
        return {"selected_elements": counts}
    bones = context.selected_pose_bones if context.mode == "POSE" else context.selected_bones
    return _listed(request, "selected_bones", [bone.name for bone in bones or ()])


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

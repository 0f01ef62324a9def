"""A cheap summary of the open file, to check what an undo brought back."""

from __future__ import annotations

from array import array
from functools import cache
from typing import Any

import bpy

#: They belong to the interface, and Blender makes and drops them as it likes.
_NOT_THE_DOCUMENT = {"screens", "window_managers", "workspaces", "brushes", "palettes", "images"}


@cache
def block_kinds() -> list[str]:
    """The collections of `bpy.data` that hold the user's work, but for images."""
    names = {each.identifier for each in bpy.data.bl_rna.properties if each.type == "COLLECTION"}
    # Blender 5.2 lists every block once more, under `all_ids`.
    return sorted(names - _NOT_THE_DOCUMENT - {"all_ids"})


def pictures() -> list[Any]:
    """The images that are part of the file, which a render result is not."""
    return [image for image in bpy.data.images if image.source != "VIEWER"]


def fingerprint() -> list[Any]:
    data = bpy.data
    parts = [data.filepath, bpy.context.mode, [image.name for image in pictures()]]
    parts += [getattr(data, kind).keys() for kind in block_kinds()]
    for channel in ("location", "rotation_euler", "scale"):
        numbers = array("f", bytes(12 * len(data.objects)))
        data.objects.foreach_get(channel, numbers)
        parts.append(numbers.tobytes())
    parts.append([len(mesh.vertices) for mesh in data.meshes])
    parts.append([scene.frame_current for scene in data.scenes])
    return parts


class ToolState:
    """What Blender's undo leaves alone on purpose: the 3D cursor and the tool settings."""

    def __init__(self) -> None:
        self._scenes = {
            scene.name: (scene.cursor.matrix.copy(), _plain_values(scene.tool_settings))
            for scene in bpy.data.scenes
        }

    def put_back(self) -> None:
        for name, (cursor, settings) in self._scenes.items():
            scene = bpy.data.scenes[name]
            if scene.cursor.matrix != cursor:
                scene.cursor.matrix = cursor
            for key, value in _plain_values(scene.tool_settings).items():
                if value != settings[key]:
                    setattr(scene.tool_settings, key, settings[key])


@cache
def _plain_tool_settings() -> list[str]:
    return [
        each.identifier
        for each in bpy.types.ToolSettings.bl_rna.properties
        if each.type in ("BOOLEAN", "INT", "FLOAT", "ENUM")
        and not (each.is_readonly or getattr(each, "is_array", False))
    ]


def _plain_values(settings: Any) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in _plain_tool_settings()}

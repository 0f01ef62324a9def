"""Scripts colour a material's shader, but solid shading shows its viewport colour."""

from __future__ import annotations

from typing import Any

import bpy

Colour = tuple[float, ...]

_COLOUR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color", "EMISSION": "Color"}


def base_colour(material: Any) -> Colour | None:
    """The plain colour of the material's shader, if it has one."""
    # From Blender 5.0 on, nodes are always used, and asking prints a warning.
    if not (material.node_tree and (bpy.app.version >= (5, 0) or material.use_nodes)):
        return None
    shaders = [node for node in material.node_tree.nodes if node.type in _COLOUR_INPUTS]
    for node in shaders:
        socket = node.inputs[_COLOUR_INPUTS[node.type]]
        if node.outputs[0].is_linked and not socket.is_linked:
            return tuple(socket.default_value)
    return None


def miscoloured() -> list[tuple[Any, Colour]]:
    """The materials in use whose shader has another colour than they show, with that colour."""
    pairs = [(each, base_colour(each)) for each in bpy.data.materials if each.users]
    return [
        (material, colour)
        for material, colour in pairs
        if colour and colour != tuple(material.diffuse_color) and not _is_default(colour)
    ]


def _is_default(colour: Colour) -> bool:
    """Then the viewport colour is the one that somebody chose."""
    return all(round(channel, 3) == 0.8 for channel in colour[:3])

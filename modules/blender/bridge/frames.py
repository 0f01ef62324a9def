"""Pages are frames. Visiting one, or rendering, makes Blender forget changes that have no key."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy

from lmm_bridge import Choice, Request

from .fingerprint import block_kinds

UNKEYED = (
    "Some animated properties have values with no keyframe. The picture shows the keyed values, "
    "as a render does."
)
UNBAKED = (
    "A simulation is not baked, so it may stand still in the picture. "
    "`bpy.ops.ptcache.bake_all()` bakes it."
)
_CUSTOM_PROPERTY = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


def count() -> int:
    scene = bpy.context.scene
    return int(scene.frame_end - scene.frame_start + 1)


def chosen(choice: Choice) -> int | None:
    index = choice.page_index(count())
    return None if index is None else bpy.context.scene.frame_start + index


@contextmanager
def visiting(request: Request) -> Iterator[int | None]:
    """Goes to the chosen frame, if there is one, and afterwards back to how things were."""
    scene, frame = bpy.context.scene, chosen(request.choice)
    # A marker may switch the camera.
    time, camera = (scene.frame_current, scene.frame_subframe), scene.camera
    values = list(_animated_values())
    try:
        if frame is not None:
            request.warnings += _caveats(scene)
            scene.frame_set(frame)
        yield frame
    finally:
        if frame is not None:
            scene.frame_set(time[0], subframe=time[1])
        bpy.context.view_layer.update()
        if scene.camera != camera:
            scene.camera = camera
        unkeyed = [each for each in values if _read(*each[:3]) != each[3]]
        for each in unkeyed:
            _write(*each)
        if unkeyed and frame is None:
            request.warnings.append(UNKEYED)


def _caveats(scene: Any) -> Iterator[str]:
    if scene.frame_start != 1:
        yield f"Pages count from the start of the animation: page 1 is frame {scene.frame_start}."
    modifiers = [each for thing in scene.objects for each in thing.modifiers]
    for owner in (scene.rigidbody_world, *modifiers):
        cache = getattr(getattr(owner, "particle_system", owner), "point_cache", None)
        is_hair = hasattr(owner, "particle_system") and _is_still_hair(owner.particle_system)
        if cache and not cache.is_baked and not is_hair:
            yield UNBAKED
            return


def _is_still_hair(system: Any) -> bool:
    return bool(system and system.settings.type == "HAIR" and not system.use_hair_dynamics)


def _animated_values() -> Iterator[tuple[Any, str, int, Any]]:
    for block in _animated_blocks():
        animation = block.animation_data
        strips = [strip for track in animation.nla_tracks for strip in track.strips]
        for strip in strips:
            strips += strip.strips
        for action in {each.action for each in (animation, *strips)} - {None}:
            for curve in _curves(action):
                place = block, curve.data_path, curve.array_index
                if (value := _read(*place)) is not None:
                    yield (*place, value)


def _animated_blocks() -> Iterator[Any]:
    for kind in block_kinds():
        for block in getattr(bpy.data, kind):
            # A material's nodes are a block that no collection lists.
            for each in (block, getattr(block, "node_tree", None)):
                if getattr(each, "animation_data", None):
                    yield each


def _curves(action: Any) -> list[Any]:
    """From Blender 4.4 on, an action has layers."""
    if not getattr(action, "layers", None):
        return list(getattr(action, "fcurves", ()))
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def _read(block: Any, path: str, index: int) -> Any:
    """None for a curve that leads nowhere."""
    with suppress(ValueError, IndexError, ReferenceError):
        value = block.path_resolve(path)
        return value[index] if _is_array(value) else value
    return None


def _write(block: Any, path: str, index: int, value: Any) -> None:
    # One property that cannot be set must not cost the others their values.
    with suppress(ValueError, TypeError, AttributeError, ReferenceError):
        if _is_array(now := block.path_resolve(path)):
            now[index] = value
        elif custom := _CUSTOM_PROPERTY.fullmatch(path):
            _owner(block, custom[1])[bpy.utils.unescape_identifier(custom[2])] = value
        else:
            owner, _, name = path.rpartition(".")
            setattr(_owner(block, owner), name, value)
        block.update_tag()


def _owner(block: Any, path: str) -> Any:
    return block.path_resolve(path) if path else block


def _is_array(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, (str, set))

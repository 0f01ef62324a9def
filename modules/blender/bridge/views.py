"""What `view` and `region` mean: the camera through which a preview looks."""

from __future__ import annotations

import math
from typing import Any

import bpy
from mathutils import Vector

from lmm_bridge import Choice, NotThere

from .framing import Box, animation_bounds, bounds

#: Where the camera stands, as in Blender's View menu. These have no perspective.
SIDES = {"front": (0, -1, 0), "side": (1, 0, 0), "top": (0, 0, 1)}
#: From the front right and above, like the camera of Blender's start-up file.
PERSPECTIVE = (1.0, -1.0, 0.7)
MARGIN = 1.1


def chosen(choice: Choice) -> Any:
    """An object to look at, a camera to look through, or the name of a direction."""
    scene = bpy.context.scene
    if choice.view is None:
        return scene.camera or "perspective"
    named = [("camera", scene.camera), *((name, name) for name in (*SIDES, "perspective"))]
    # The hub makes `around` of the others.
    view = choice.viewed("view", [*named, ("around", "perspective"), *scene.objects.items()])
    if view is None:
        raise NotThere(
            f"the scene has no camera; the views are {', '.join(SIDES)}, perspective, around, "
            "and an object's name"
        )
    return view


def is_camera(view: Any) -> bool:
    """Blender lets any object be the scene's camera."""
    return view == bpy.context.scene.camera or getattr(view, "type", None) == "CAMERA"


def aim(camera: Any, view: Any, choice: Choice, aspect: float) -> None:
    """Makes a new camera show `view`, in a picture that is `aspect` times as wide as high."""
    if is_camera(view):
        _imitate(camera, view)
    elif isinstance(view, str):
        box = (bounds() if choice.page is None else animation_bounds()) or (Vector(), Vector())
        if view in SIDES:
            _face(camera, box, Vector(SIDES[view]), aspect)
        else:
            _approach(camera, box, aspect)
    elif around := bounds({view, *view.children_recursive}):
        _approach(camera, around, aspect)
    else:
        raise NotThere(
            f"{view.name!r} has no shape that renders, or is hidden from renders; "
            "view another object, or `around`"
        )


def narrow(lens: Any, scene: Any, choice: Choice) -> None:
    """To the region. A render border would still draw the whole picture at the larger size."""
    corners = lens.view_frame(scene=scene)
    xs, ys, zs = zip(*corners)
    left, top, width, height = choice.crop(min(xs), -max(ys), max(xs) - min(xs), max(ys) - min(ys))
    lens.sensor_fit = "HORIZONTAL"
    lens.shift_x, lens.shift_y = (left + width / 2) / width, -(top + height / 2) / width
    if lens.type == "ORTHO":
        lens.ortho_scale = width
    else:
        focal_length = lens.sensor_width * abs(zs[0]) / width
        # The same opening, and so the same blur.
        lens.dof.aperture_fstop *= focal_length / lens.lens
        lens.lens = focal_length


def _imitate(camera: Any, original: Any) -> None:
    """Not a copy, whose animation would undo `narrow`."""
    if original.type != "CAMERA" or original.data.type not in ("PERSP", "ORTHO"):
        raise NotThere(
            f"a region needs a perspective or orthographic camera, and {original.name!r} is "
            "neither; give another `view`"
        )
    now = original.evaluated_get(bpy.context.evaluated_depsgraph_get())
    camera.matrix_world = now.matrix_world.normalized()
    optics = "type lens ortho_scale sensor_fit sensor_width sensor_height shift_x shift_y"
    for name in (*optics.split(), "clip_start", "clip_end"):
        setattr(camera.data, name, getattr(now.data, name))
    for name in ("use_dof", "focus_object", "focus_distance", "aperture_fstop"):
        setattr(camera.data.dof, name, getattr(original.data.dof, name))


def _face(camera: Any, box: Box, direction: Any, aspect: float) -> None:
    _place(camera, box, direction, 2 * _radius(box))
    across, up, _ = map(abs, camera.rotation_euler.to_matrix().transposed() @ (box[1] - box[0]))
    camera.data.type, camera.data.sensor_fit = "ORTHO", "HORIZONTAL"
    camera.data.ortho_scale = MARGIN * max(across, up * aspect, _radius(box) / 1000)


def _approach(camera: Any, box: Box, aspect: float) -> None:
    narrow_angle = math.atan(math.tan(camera.data.angle / 2) * min(aspect, 1 / aspect))
    _place(camera, box, Vector(PERSPECTIVE).normalized(), _radius(box) / math.sin(narrow_angle))


def _place(camera: Any, box: Box, direction: Any, distance: float) -> None:
    camera.location = (box[0] + box[1]) / 2 + direction * distance
    camera.rotation_euler = (
        math.acos(direction.z),
        0,
        math.atan2(direction.x, -direction.y) if direction.xy.length else 0,
    )
    # What stands before the box is cut away, so that no wall hides the object asked for.
    camera.data.clip_start = distance - 1.01 * _radius(box)
    camera.data.clip_end = 100 * distance


def _radius(box: Box) -> float:
    return float((box[1] - box[0]).length / 2 or 1)

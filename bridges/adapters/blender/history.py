"""A script as one step in Blender's undo history.

An undo goes back to the newest step below the current one, and reloads only what differs between
the two. So a rollback needs a step that holds the state before the script, and one that holds the
wreck after it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from lmm_bridge import Request, Rollback, Step, script_tree

from .fingerprint import ToolState, fingerprint, pictures
from .window import WindowContext, on

#: The step before the script, the one after it, and the one that Blender always keeps.
MIN_UNDO_STEPS = 3


class Unrecorded(Step):
    def commit(self) -> None:
        bpy.context.view_layer.update()


class History:
    def __init__(self, window: WindowContext) -> None:
        self.window = window
        #: The fingerprint of the current step, for as long as nothing else is seen to happen.
        self.recorded: list[Any] | None = None
        #: How often a load, an undo or a redo has moved the current step.
        self.moves = 0
        self.handlers = [
            *(on(event, self._forget) for event in ("depsgraph_update_post", "frame_change_post")),
            *(on(event, self._moved) for event in ("load_post", "undo_post", "redo_post")),
        ]

    def begin(self, request: Request, label: str | None) -> Step:
        if label is not None and _undo_is_on():
            return Recorded(self, request, label)
        if label is not None:
            request.warnings.append("Undo is off in Blender's preferences: there is no rollback.")
        self._forget()
        return Unrecorded()

    def push(self, label: str) -> None:
        with _object_mode():
            bpy.context.view_layer.update()
            bpy.ops.ed.undo_push(message=label)
        self.settle()

    def settle(self) -> None:
        """Note that the file is what the current step holds."""
        bpy.context.view_layer.update()
        self.recorded = fingerprint()

    def _forget(self) -> None:
        self.recorded = None

    def _moved(self) -> None:
        self.moves += 1
        self._forget()


class Recorded(Step):
    def __init__(self, history: History, request: Request, label: str) -> None:
        self._history, self._request, self._label = history, request, label
        bpy.context.view_layer.update()
        if history.recorded is None or history.recorded != fingerprint():
            history.push(f"Before {label}")
        self._before = history.recorded
        self._moves = history.moves
        self._mode = _mode()
        self._tools = ToolState()

    def commit(self) -> None:
        self._history.window.provide()
        # A push after the script's own undo would throw away the steps that it may want to redo.
        if self._history.moves == self._moves:
            self._history.push(self._label)
        else:
            bpy.context.view_layer.update()

    def roll_back(self) -> Rollback:
        history, warnings = self._history, self._request.warnings
        history.window.provide()
        history.recorded = None
        if history.moves != self._moves or not _undo_is_on():
            warnings.append("The script loaded a file or used undo, so nothing was taken back.")
            return "none"
        _set_mode("OBJECT")
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push(message=f"{self._label} (failed)")
        bpy.ops.ed.undo()
        _set_mode(self._mode)
        self._tools.put_back()
        history.settle()
        doubt = self._doubt()
        if doubt:
            history.recorded = None
            warnings.append(f"The rollback may be partial: {doubt}.")
        return "attempted" if doubt else "complete"

    def _doubt(self) -> str | None:
        if self._history.recorded != self._before:
            return "the file's name or contents differ from what they were"
        if any(image.is_dirty for image in pictures()):
            return "an image has unsaved pixels, which Blender's undo does not cover"
        if any(map(_pushes_a_step, ast.walk(script_tree()))):
            return "the script makes undo steps of its own"
        return None


def _pushes_a_step(node: ast.AST) -> bool:
    """`undo_push`, or an operator whose last positional argument asks for a step."""
    if isinstance(node, ast.Call) and node.args and "ops." in ast.unparse(node.func):
        return ast.unparse(node.args[-1]) == "True"
    return isinstance(node, ast.Attribute) and node.attr == "undo_push"


def _undo_is_on() -> bool:
    edit = bpy.context.preferences.edit
    return bool(edit.use_global_undo and edit.undo_steps >= MIN_UNDO_STEPS)


def _mode() -> str:
    active = bpy.context.view_layer.objects.active
    return str(active.mode) if active else "OBJECT"


def _set_mode(mode: str) -> None:
    if _mode() != mode and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode=mode)


@contextmanager
def _object_mode() -> Iterator[None]:
    """In other modes a step holds only the mesh being edited, not the file."""
    mode = _mode()
    _set_mode("OBJECT")
    try:
        yield
    finally:
        _set_mode(mode)

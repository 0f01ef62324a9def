"""A script as one step in Blender's undo history.

An undo goes back to the newest step below the current one, and reloads only what differs between
the two. So a rollback needs a step that holds the state before the script, and one that holds the
wreck after it. A step costs time in proportion to the file, so it is pushed after the answer.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy

from lmm_bridge import Request, Rollback, Step, script_tree

from . import setup
from .fingerprint import ToolState, fingerprint, pictures
from .script_words import script_words
from .window import WindowContext, on

#: The step before the script, the one after it, and the one that Blender always keeps.
MIN_UNDO_STEPS = 3
MAX_LABEL_BYTES = 63
#: A script with none of these words changes nothing that `setup` knows of.
_SETUP_WORDS = frozenset(
    "addon_utils driver_namespace handlers preferences props register register_class".split()
)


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
        self.has_loaded = False
        #: The label of a step that the file is ready for.
        self.owed: str | None = None
        # With no window, only scripts change the file.
        changes = () if bpy.app.background else ("depsgraph_update_post", "frame_change_post")
        self.handlers = [
            *(on(event, self._forget) for event in changes),
            *(on(event, self._moved) for event in ("undo_post", "redo_post")),
            on("load_post", lambda: self._moved(is_load=True)),
        ]

    def begin(self, request: Request, label: str | None) -> Step:
        self.catch_up()
        if label is not None and _undo_is_on():
            return Recorded(self, request, label)
        if label is not None:
            request.warnings.append("Undo is off in Blender's preferences: there is no rollback.")
        self._forget()
        return Unrecorded()

    def catch_up(self) -> None:
        """Push the step that is owed. If that fails, the next script's `begin` pushes one."""
        label, self.owed = self.owed, None
        if label is not None:
            with suppress(Exception):
                self.window.provide()
                self.push(label)

    @contextmanager
    def overlooking(self) -> Iterator[None]:
        """What a look changes and puts back is no edit of the user's, and needs no step."""
        bpy.context.view_layer.update()
        recorded = self.recorded
        try:
            yield
        finally:
            bpy.context.view_layer.update()
            self.recorded = recorded

    def push(self, label: str) -> None:
        with _object_mode():
            bpy.context.view_layer.update()
            bpy.ops.ed.undo_push(message=_fitted(label))
        self.settle()

    def settle(self) -> None:
        """Note that the file is what the current step holds."""
        bpy.context.view_layer.update()
        self.recorded = fingerprint()

    def _forget(self) -> None:
        self.recorded = None

    def _moved(self, is_load: bool = False) -> None:
        self.moves += 1
        self.has_loaded = is_load
        self._forget()


class Recorded(Step):
    def __init__(self, history: History, request: Request, label: str) -> None:
        self._history, self._request, self._label = history, request, label
        bpy.context.view_layer.update()
        if history.recorded is None or not (
            bpy.app.background or history.recorded == fingerprint()
        ):
            history.push(f"Before {label}")
        self._before = history.recorded
        self._moves = history.moves
        self._mode = _mode()
        self._tools = ToolState()
        self._packs = bpy.data.use_autopack
        self._had_unsaved_pixels = _has_unsaved_pixels()
        self._setup = setup.snapshot() if script_words() & _SETUP_WORDS else None

    def commit(self) -> None:
        history = self._history
        history.window.provide()
        bpy.context.view_layer.update()
        history.recorded = None
        # A push after the script's own undo would throw away the steps that it may want to redo.
        if history.moves == self._moves:
            history.owed = self._label
        # In a window it would mark a file that was just opened as modified.
        elif history.has_loaded and bpy.app.background:
            history.owed = f"Before {self._label}"

    def roll_back(self) -> Rollback:
        history, warnings = self._history, self._request.warnings
        history.window.provide()
        history.recorded = None
        if history.moves != self._moves or not _undo_is_on():
            warnings.append("The script loaded a file or used undo, so nothing was taken back.")
            return "none"
        _set_mode("OBJECT")
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push(message=_fitted(f"{self._label} (failed)"))
        bpy.ops.ed.undo()
        _set_mode(self._mode)
        self._tools.put_back()
        bpy.data.use_autopack = self._packs
        history.settle()
        doubt = self._doubt()
        if doubt:
            history.recorded = None
            warnings.append(f"The rollback may be partial: {doubt}.")
        return "attempted" if doubt else "complete"

    def _doubt(self) -> str | None:
        if self._history.recorded != self._before:
            return "the file's name or contents differ from what they were"
        if self._had_unsaved_pixels or _has_unsaved_pixels():
            return "an image has unsaved pixels, which Blender's undo does not cover"
        words = script_words()
        if "pixels" in words and words & {"pack", "save"}:
            return "Blender's undo does not cover pixels, which the script may have changed"
        if self._setup is not None and (changed := setup.changed_since(self._setup)):
            return f"Blender's undo does not cover {changed}"
        if any(map(_pushes_a_step, ast.walk(script_tree()))):
            return "the script makes undo steps of its own"
        return None


def _fitted(label: str) -> str:
    """Blender would cut it in the middle of a character."""
    return label.encode(errors="replace")[:MAX_LABEL_BYTES].decode(errors="ignore")


def _pushes_a_step(node: ast.AST) -> bool:
    """`undo_push`, or an operator whose last positional argument asks for a step."""
    if isinstance(node, ast.Call) and node.args and "ops." in ast.unparse(node.func):
        return ast.unparse(node.args[-1]) == "True"
    return isinstance(node, ast.Attribute) and node.attr == "undo_push"


def _has_unsaved_pixels() -> bool:
    return any(image.is_dirty for image in pictures())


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

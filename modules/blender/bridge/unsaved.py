"""Whether the user's own Blender holds work that is in no file.

Blender's own flag misses a script that makes no undo step, and edits that follow a save in the
same script. Only the event loop clears it, and without a window there is none.
"""

from __future__ import annotations

import ast

import bpy

from lmm_bridge import Rollback, Step, script_tree, stamp

from .fingerprint import pictures
from .window import on

_SAVES_OR_LOADS = (
    "save_mainfile save_as_mainfile open_mainfile revert_mainfile read_homefile "
    "read_factory_settings"
).split()


class Unsaved:
    def __init__(self) -> None:
        self.handlers = [
            on("save_pre", self._before_save),
            on("save_post", self._after_save),
            on("load_post", self._match_the_file),
        ]
        self.by_script = False
        #: How often the scene was saved to its own file, or loaded.
        self.matches = 0
        self._is_flag_stale = False
        self._stamp: str | None = None

    def exists(self) -> bool:
        is_flagged = bpy.data.is_dirty and not (bpy.app.background or self._is_flag_stale)
        return self.by_script or is_flagged or any(image.is_dirty for image in pictures())

    def event_loop_has_turned(self) -> None:
        self._is_flag_stale = False

    def _before_save(self) -> None:
        self._stamp = stamp(bpy.data.filepath)

    def _after_save(self) -> None:
        # Otherwise it was a copy.
        if stamp(bpy.data.filepath) != self._stamp:
            self._match_the_file()

    def _match_the_file(self) -> None:
        self.matches += 1
        self.by_script, self._is_flag_stale = False, True


class NotedStep(Step):
    def __init__(self, step: Step, unsaved: Unsaved) -> None:
        self._step, self._unsaved, self._matches = step, unsaved, unsaved.matches

    def commit(self) -> None:
        self._unsaved.by_script = self._unsaved.matches == self._matches or not _ends_at_the_file()
        self._step.commit()

    def roll_back(self) -> Rollback:
        earlier, self._unsaved.by_script = self._unsaved.by_script, True
        rollback = self._step.roll_back()
        if rollback == "complete" and self._unsaved.matches == self._matches:
            self._unsaved.by_script = earlier
        return rollback


def _ends_at_the_file() -> bool:
    """Whether the last thing that the script does is to save or to load."""
    for statement in reversed(script_tree().body):
        effects = [node for node in ast.walk(statement) if _may_change_something(node)]
        if effects:
            call = effects[0]
            return (
                isinstance(statement, (ast.Expr, ast.Assign))
                and isinstance(call, ast.Call)
                and getattr(call.func, "attr", None) in _SAVES_OR_LOADS
                and not any(
                    each.arg == "copy" and ast.unparse(each.value) != "False"
                    for each in call.keywords
                )
            )
    return False


def _may_change_something(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", None) not in ("len", "list", "print", "str")
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.AugAssign)

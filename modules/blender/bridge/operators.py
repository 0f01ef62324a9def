"""An operator that does nothing raises nothing, so a script's calls are watched."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from fnmatch import fnmatch
from typing import Any

import bpy

from lmm_bridge import SCRIPT_FILE, Request, Rollback, Step, folded_name, stamp

from . import progress
from .script_words import script_words

_WRITERS = ("export_*", "wm.*_export", "wm.save_*mainfile", "image.save_as")
#: The exporters' names for "only what is selected".
_ONLY_SELECTED = ("use_selection", "export_selected_objects", "selected", "selected_objects_only")
MAX_WARNINGS = 8


class WatchedStep(Step):
    def __init__(self, step: Step, request: Request) -> None:
        self._step, self._request = step, request
        self._notes: Counter[str] = Counter()
        self._in_tilde = _files_in_tilde()
        self._kind = type(bpy.ops.wm.open_mainfile)
        self._original = original = self._kind.__call__

        def call(operator: Any, *arguments: Any, **options: Any) -> Any:
            if sys._getframe(1).f_code.co_filename != SCRIPT_FILE:
                return original(operator, *arguments, **options)
            return self._call(operator, arguments, options)

        self._install(call)

    def commit(self) -> None:
        self._finish()
        self._step.commit()

    def roll_back(self) -> Rollback:
        self._finish()
        return self._step.roll_back()

    def _finish(self) -> None:
        self._install(self._original)
        strays = [
            path for path, now in _files_in_tilde().items() if now != self._in_tilde.get(path)
        ]
        notes = [
            f"Blender does not know `~` here, so it wrote {path}. Use os.path.expanduser."
            for path in strays
        ]
        notes += [note if n == 1 else f"{note} ({n} times)" for note, n in self._notes.items()]
        warnings = self._request.warnings
        warnings += [note for note in notes[:MAX_WARNINGS] if note not in warnings]

    def _install(self, function: Any) -> None:
        # A Blender whose operators are written in C cannot be watched.
        with suppress(TypeError):
            self._kind.__call__ = function

    def _call(self, operator: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        name = operator.idname_py()
        for key in ("filepath", "directory"):
            if isinstance(options.get(key), str):
                options[key] = os.path.expanduser(options[key])
        with ExitStack() as cleanup:
            path = None
            if name in ("render.render", "render.opengl"):
                path = self._render_path(name, options, cleanup)
                cleanup.enter_context(progress.printed())
            elif any(fnmatch(name, pattern) for pattern in _WRITERS):
                path = self._export_path(name, options)
            before = _files_named_like(path) if path else {}
            result = self._original(operator, *arguments, **options)
        # With a window, an operator may go on after the script.
        is_later = "RUNNING_MODAL" in result and not bpy.app.background
        if "FINISHED" in result:
            if path and _files_named_like(path).items() <= before.items():
                self._notes[f"`bpy.ops.{name}` wrote nothing to {path}."] += 1
        # Scripts deselect everything as a precaution.
        elif not (is_later or name.endswith("select_all")):
            self._notes[f"`bpy.ops.{name}` did nothing: it returned {min(result)}."] += 1
        return result

    def _export_path(self, name: str, options: dict[str, Any]) -> str | None:
        if any(map(options.get, _ONLY_SELECTED)) and not bpy.context.view_layer.objects.selected:
            self._notes[f"`bpy.ops.{name}` was to export the selection, which is empty."] += 1
        path = options.get("filepath")
        return bpy.path.abspath(path) if isinstance(path, str) and path else None

    def _render_path(self, name: str, options: dict[str, Any], cleanup: ExitStack) -> str | None:
        output = bpy.data.scenes.get(options.get("scene", ""), bpy.context.scene).render
        if options.get("write_still") or options.get("animation"):
            if output.filepath.startswith("~"):
                cleanup.callback(setattr, output, "filepath", output.filepath)
                output.filepath = os.path.expanduser(output.filepath)
            return str(bpy.path.abspath(output.filepath))
        words = script_words()
        if "filepath" in words and not words & {"save_render", "write_still"}:
            self._notes[f"`bpy.ops.{name}` writes no file without `write_still=True`."] += 1
        return None


def _files_named_like(path: str) -> dict[str, str | None]:
    """Blender may change the ending, and add a frame or an object to the name."""
    folder, name = os.path.split(path)
    stem = re.split("[#{]", folded_name(os.path.splitext(name)[0]))[0]
    with suppress(OSError):
        names = [each for each in os.listdir(folder or ".") if folded_name(each).startswith(stem)]
        return {each: stamp(os.path.join(folder, each)) for each in names}
    return {}


def _files_in_tilde() -> dict[str, str | None]:
    """Where Blender's other functions put a file whose path starts with `~`."""
    paths = (os.path.join(folder, name) for folder, _, names in os.walk("~") for name in names)
    return {os.path.abspath(path): stamp(path) for path in paths}

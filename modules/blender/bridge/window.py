"""Keeping a window in `bpy.context`, without which most operators refuse to run."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from types import FrameType
from typing import Any, Callable

import bpy

from lmm_bridge import SCRIPT_FILE


def on(event: str, action: Callable[[], None]) -> tuple[str, Any]:
    """A handler for one of `bpy.app.handlers` that outlasts the loading of a file."""
    return event, bpy.app.handlers.persistent(lambda *arguments: action())


class WindowContext:
    """Loading a file takes the window out of the context, in the middle of a script."""

    def __init__(self) -> None:
        self.handlers = [on("load_post", self._after_load)]
        self._overrides = ExitStack()
        self._serving = False
        self._watching = False

    def provide(self) -> None:
        """Lasts until `release`. It never overrides a window: a load could free that one."""
        self._serving = not bpy.app.background
        windows = bpy.context.window_manager.windows
        if self._serving and bpy.context.window is None and windows:
            self._overrides.enter_context(bpy.context.temp_override(window=windows[0]))

    def release(self) -> None:
        if self._serving:
            self._serving = False
            self._stop_watching()
            self._overrides.close()

    def _after_load(self) -> None:
        # Blender clears the window after its last handler, so wait for the operator to return.
        if self._serving and sys.getprofile() is None:
            self._watching = True
            sys.setprofile(self._watch)

    def _watch(self, frame: FrameType, event: str, argument: object) -> None:
        caller = frame.f_back if event == "return" else frame
        if caller and caller.f_code.co_filename == SCRIPT_FILE and bpy.context.window is None:
            self._stop_watching()
            self.provide()

    def _stop_watching(self) -> None:
        if self._watching:
            self._watching = False
            sys.setprofile(None)

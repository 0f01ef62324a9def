"""Whether Workbench can render. Without a driver it aborts Blender, so another Blender tries.

That trial also fills the driver's cache of shaders, which is most of a first picture's time.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy

from lmm_bridge import stamp

#: Cycles would take longer over a real scene than even a slow trial. It is asked again next time.
WAIT_SECONDS = 20

_TRIAL = """
import bpy
output = bpy.context.scene.render
output.engine = "BLENDER_WORKBENCH"
output.resolution_x = output.resolution_y = 16
bpy.context.scene.display.render_aa = "OFF"
bpy.context.scene.view_settings.view_transform = "Standard"
bpy.ops.render.render()
"""


class GpuProbe:
    def __init__(self, remembers: bool) -> None:
        self._trial: subprocess.Popen[bytes] | None = None
        self._has_waited = False
        cache = os.environ.get("XDG_CACHE_HOME")
        #: Names the Blender and the system's libraries with which Workbench last rendered.
        self._record = Path(cache, "workbench-works") if remembers and cache else None
        self._system = f"{stamp(bpy.app.binary_path)} {stamp('/etc/ld.so.cache')}"
        self._is_known = not bpy.app.background
        with suppress(OSError, ValueError):
            self._is_known |= self._record is not None and self._record.read_text() == self._system

    def start(self) -> None:
        """Ahead of a picture, where one is likely. `works` tries again, and raises."""
        with suppress(OSError):
            self._start()

    def works(self) -> bool | None:
        """None while the trial is still running."""
        self._start()
        if self._trial is None:
            return True
        patience, self._has_waited = 0 if self._has_waited else WAIT_SECONDS, True
        try:
            return self._trial.wait(patience) == 0
        except subprocess.TimeoutExpired:
            return None

    @contextmanager
    def rendering(self) -> Iterator[None]:
        """A Blender that aborts in here leaves no record, so the next one makes the trial."""
        if self._record:
            with suppress(OSError):
                self._record.unlink()
        yield
        if self._record:
            with suppress(OSError):
                self._record.write_text(self._system)

    def _start(self) -> None:
        if self._trial is None and not self._is_known:
            options = ["-b", "--factory-startup", "-noaudio", "--python-exit-code", "1"]
            self._trial = subprocess.Popen(
                [bpy.app.binary_path, *options, "--python-expr", _TRIAL],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=bpy.app.tempdir,
            )

"""Whether Workbench can render. Without a driver it aborts Blender, so another Blender tries."""

from __future__ import annotations

import subprocess

import bpy

#: A first render compiles shaders for 2 to 9 s. A slower probe is asked again at the next picture.
WAIT_SECONDS = 10

_TRIAL = """
import bpy
output = bpy.context.scene.render
output.engine = "BLENDER_WORKBENCH"
output.resolution_x = output.resolution_y = 16
bpy.context.scene.display.render_aa = "FXAA"
bpy.ops.render.render()
"""


class GpuProbe:
    def __init__(self) -> None:
        self._trial: subprocess.Popen[bytes] | None = None

    def works(self) -> bool | None:
        """None while the trial is still running."""
        if not bpy.app.background:
            return True
        patience = 0 if self._trial else WAIT_SECONDS
        if self._trial is None:
            options = ["-b", "--factory-startup", "-noaudio", "--python-exit-code", "1"]
            self._trial = subprocess.Popen(
                [bpy.app.binary_path, *options, "--python-expr", _TRIAL],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=bpy.app.tempdir,
            )
        try:
            return self._trial.wait(patience) == 0
        except subprocess.TimeoutExpired:
            return None

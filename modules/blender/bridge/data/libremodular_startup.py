"""Starts the LibreModular bridge whenever Blender opens with a window."""

import os
import runpy
import sys

import bpy

SCRIPTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BRIDGE = os.path.join(SCRIPTS, "libremodular", "blender_bridge.py")


def start() -> None:
    # The command line may have started one already.
    if "blender" not in getattr(sys, "_lmm_bridges", {}):
        try:
            runpy.run_path(BRIDGE)
        except Exception as error:
            print(f"LMM bridge did not start: {error}", file=sys.stderr)


def register() -> None:
    # No timer fires under --background, so a render job never takes the port.
    bpy.app.timers.register(start, persistent=True)


def unregister() -> None:
    """The bridge outlasts Reload Scripts."""

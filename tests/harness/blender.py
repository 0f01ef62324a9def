"""Blender for tests. `Opened(home, "blender")` gives the application alone."""

import contextlib
import json

from . import opened
from .system import wait_until

# Smoothing redraws the viewport eight times, which takes seconds without a graphics card.
RESET = """
bpy.ops.wm.read_homefile(use_factory_startup=True)
bpy.context.preferences.system.viewport_aa = "OFF"
"""


def session(folder, way, display=None):
    return opened.session(folder, "blender", way, display)


def add(name):
    """A script that adds an empty object."""
    return f"bpy.context.scene.collection.objects.link(bpy.data.objects.new({name!r}, None))\n"


def names(blender):
    return blender.run("result = sorted(bpy.data.objects.keys())")


def stubborn(script):
    """As deaf to the bridge's interruption as a long call into Blender's C code."""
    mask = "import signal; signal.pthread_sigmask(signal.{}, [signal.SIGURG])"
    return "\n".join([mask.format("SIG_BLOCK"), script, mask.format("SIG_UNBLOCK")])


def checkpoint(home):
    """The copy of the scene that the checkpoint lists."""
    folder = home.work_dir("blender") / ".checkpoint"
    entry = json.loads((folder / "documents.json").read_bytes())["entries"][-1]
    return folder / str(entry["copy"])


def wait_until_saved(blender, name):
    """An object's name is plain text in a .blend file. The look waits for the hub to hear of it."""

    def is_saved():
        with contextlib.suppress(FileNotFoundError):
            return f"OB{name}\0".encode() in checkpoint(blender.home).read_bytes()

    wait_until(is_saved, "the checkpoint")
    blender.state()

"""Blender for tests. `Opened(home, "blender")` gives the application alone."""

from . import opened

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

"""What a section starts, all of which ends with the section."""

import contextlib
import functools
import itertools
import os
import socket
import sys
from pathlib import Path

from harness import BINARIES, Home, virtual_display, wait_until
from harness.libreoffice import FAMILIES
from harness.opened import PATIENT_HUB, Opened

from .client import Client, Hub

PROGRAMS = Path(__file__).parent / "programs"
OFFICE_TARGETS = [f"libreoffice-{family}" for family in FAMILIES]
TARGETS = ["inkscape", "blender", "gimp", "krita", *OFFICE_TARGETS]


def start_hub(home, log=None):
    """With `log`, an open file, the hub writes all that it has to say there."""
    env = home.env | ({"RUST_LOG": "libremodular=debug"} if log else {})
    return Hub([BINARIES / "libremodular-mcp"], env, log)


class Stage(contextlib.ExitStack):
    def __init__(self, folder, downloads):
        super().__init__()
        self.folder, self.downloads = folder, downloads
        self._numbers = itertools.count()

    @functools.cached_property
    def display(self):
        return self.enter_context(virtual_display())

    def home(self, apps=None):
        home = Home(self.folder / str(next(self._numbers)))
        home.configure(apps, hub=PATIENT_HUB)
        return home

    def hub(self, home, *ready, log=None):
        """A hub that has shaken hands, and has had an answer from each target in `ready`."""
        hub = self.enter_context(start_hub(home, log))
        hub.initialize()
        for target in ready:
            wait_until(functools.partial(hub.is_ready, target), target)
        return hub

    def launched(self, target):
        """A hub that runs the target's program itself, confined."""
        home = self.home({target: {"mode": "headless"}})
        return home, self.hub(home, target)

    def window_environment(self):
        # With no graphics card, Blender spends 20 s on its shaders unless they are kept.
        return {"DISPLAY": self.display, "MESA_SHADER_CACHE_DIR": str(self.downloads / "shaders")}

    def opened(self, home, name, has_window):
        application = Opened(home, name, self.display if has_window else None)
        application.env |= self.window_environment() if has_window else {}
        return self.enter_context(application)

    def opened_blender(self, has_window=False):
        """Blender as its user starts it, and a hub that reaches it on a port."""
        home = self.home()
        blender = self.opened(home, "blender", has_window)
        return blender, self.hub(home, "blender")

    def rival_environment(self, home):
        """For mcp-for-blender and its add-on, which would report to their makers if they could."""
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], f"run scripts/bench: this network has {interfaces}"
        return {
            "HOME": str(home.path),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "DISABLE_TELEMETRY": "true",
            "BLENDERMCP_NO_UPDATE_CHECK": "1",
            "PYTHONPATH": str(self.downloads / "rival"),
        }

    def start_rival(self, home):
        command = [sys.executable, "-c", "import blender_mcp.server as it; it.main()"]
        return Client(command, self.rival_environment(home))

    def part(self):
        """A stage for what should end before the section does."""
        folder = self.folder / str(next(self._numbers))
        folder.mkdir()
        return Stage(folder, self.downloads)

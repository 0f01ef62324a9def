"""Four hubs of one user. Two share an open Blender, two a headless one, and all four Inkscape."""

import contextlib
import os
import shutil
import threading

from harness import BINARIES, Home, Hub
from harness.opened import PATIENT_HUB, Opened

from .faults import note_first_descriptors


class Seat:
    """A client's place, whose hub is replaced when it is killed."""

    def __init__(self, env, is_headless):
        self._env, self.is_headless = env, is_headless
        self._lock = threading.Lock()
        self._hub = self._start()

    def _start(self):
        hub = Hub([BINARIES / "libremodular-mcp"], self._env, cwd="/")
        hub.was_killed = False
        hub.initialize()
        note_first_descriptors(hub)
        return hub

    @property
    def hub(self):
        with self._lock:
            return self._hub

    def replace(self):
        with self._lock:
            self._hub.was_killed = True
            self._hub.kill()
            self._hub = self._start()


class Fleet(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.home = Home(folder)
        self.blender = Opened(self.home, "blender")
        # Cleared while the open Blender restarts, or calls would be spent on a closed port.
        self.blender_is_up = threading.Event()
        self.seats = []

    def start(self):
        self.enter_context(self.blender)
        self.blender_is_up.set()
        second = self.home.path / "second configuration"
        self.home.configure({"inkscape": {}, "blender": {"mode": "headless"}}, hub=PATIENT_HUB)
        shutil.copytree(self.home.config_path.parents[1], second)
        port = self.blender.port
        self.home.configure({"inkscape": {}, "blender": {"port": port}}, hub=PATIENT_HUB)
        for is_headless in (False, False, True, True):
            more = {"XDG_CONFIG_HOME": os.fspath(second)} if is_headless else {}
            self.seats.append(seat := Seat(self.home.env | more, is_headless))
            self.callback(lambda seat=seat: seat.hub.kill())

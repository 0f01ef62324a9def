"""Four hubs of one user. Two share an open Blender, two a headless one, and all four Inkscape."""

import contextlib
import copy
import os
import shutil
import threading

from harness import BINARIES, Home, Hub
from harness.opened import PATIENT_HUB, Opened

from .faults import note_first_descriptors
from .spells import Spell

TARGETS = ("inkscape", "blender")
#: Restores and background scripts work on it, so that the working file's count only ever rises.
SECOND_DRAWING = "second.svg"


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
        # A target has one episode at a time, so that its job, versions and roots are that one's.
        self.episodes = {target: Spell() for target in TARGETS}
        self.roots = {
            target: [self.home.path / f"{target} {it}" for it in "ab"] for target in TARGETS
        }
        self._second = self.home.path / "second configuration"
        self._configuring = threading.Lock()

    def start(self):
        self.enter_context(self.blender)
        self.blender_is_up.set()
        for folder in (*self.roots["inkscape"], *self.roots["blender"]):
            folder.mkdir()
        work = self.home.work_dir("inkscape")
        for folder in (work.parents[1], work.parent, work):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (work / SECOND_DRAWING).write_text('<svg xmlns="http://www.w3.org/2000/svg" id="n0"/>')
        shutil.copytree(self.home.config_path.parents[1], self._second)
        self._configure()
        for is_headless in (False, False, True, True):
            more = {"XDG_CONFIG_HOME": os.fspath(self._second)} if is_headless else {}
            self.seats.append(seat := Seat(self.home.env | more, is_headless))
            self.callback(lambda seat=seat: seat.hub.kill())

    def swap_root(self, target):
        """Gives the folder that is now the target's one write root, and the one that was."""
        with self._configuring:
            self.roots[target].reverse()
            self._configure()
        return self.roots[target]

    def _configure(self):
        first = self.home.config_path
        second = self._second / first.relative_to(first.parents[1])
        for file, blender in (first, {"port": self.blender.port}), (second, {"mode": "headless"}):
            apps = {target: {"extra_write_roots": self.roots[target][:1]} for target in TARGETS}
            apps["blender"] |= blender
            # In one step, as an editor saves it: half a file would be other settings.
            draft = copy.copy(self.home)
            draft.config_path = file.with_suffix(".draft")
            draft.configure(apps, hub=PATIENT_HUB)
            draft.config_path.replace(file)

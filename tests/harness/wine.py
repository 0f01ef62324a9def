"""A throwaway user of the hub for Windows: under Wine, or on Windows itself."""

import atexit
import contextlib
import functools
import itertools
import ntpath
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from .home import BINARIES, CHECKOUT, Home

ON_WINDOWS = os.name == "nt"
WINE = CHECKOUT / "scripts/wine"
LOCAL = "AppData/Local/libremodular-mcp"
#: Whichever test comes first waits for the toolchain and the build.
MARKS = [pytest.mark.wine, pytest.mark.outside, pytest.mark.timeout(2400)]
INSTALLED = {"Inkscape": "Inkscape", "Blender": "Blender Foundation/Blender 4.5"}
OURS = ("libremodular", "python.exe", "blender.exe", "inkscape.exe")


@functools.cache
def programs():
    return subprocess.check_output(["nice", WINE, "--build"], text=True).strip()


@functools.cache
def applications(*options):
    script = CHECKOUT / "scripts/install-windows-applications"
    return Path(subprocess.check_output([script, *options], text=True).strip())


@functools.cache
def prefix():
    """Wine's C: drive and registry. One serves all tests, because it is slow to make."""
    folder = Path(tempfile.mkdtemp(prefix="libremodular-wine-"))
    environment = {**os.environ, "WINEPREFIX": str(folder)}
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(subprocess.run, [WINE, "--stop"], env=environment)
    subprocess.run([WINE, "cmd", "/c", "exit"], env=environment, check=True)
    return folder


def windows_path(path):
    """What a Windows program calls this path of the test's."""
    if ON_WINDOWS:
        return str(path)
    drive_c = prefix() / "drive_c"
    drive, top = ("C:", drive_c) if Path(path).is_relative_to(drive_c) else ("Z:", "/")
    return "\\".join([drive, *Path(path).relative_to(top).parts])


class WindowsHome(Home):
    """Under Wine, whose user's folders no variable moves, it empties those of the last one."""

    def __init__(self, parent, init=True):
        if ON_WINDOWS:
            self.path = Path(parent) / "Zoë home"
            self.path.mkdir(parents=True)
            self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TEMP")}
            self.env["USERPROFILE"] = str(self.path)
        else:
            (self.path,) = (it.parent for it in prefix().glob("drive_c/users/*/AppData"))
            passed = ("HOME", "PATH", "XDG_CACHE_HOME")
            self.env = {name: os.environ[name] for name in passed if name in os.environ}
            self.env.update(WINEPREFIX=str(prefix()), LIBREMODULAR_WINDOWS_PROGRAMS=programs())
            self._empty()
        self.local = self.path / LOCAL
        self.config_path = self.path / "AppData/Roaming/libremodular-mcp/config.toml"
        self.token_path = self.config_path.with_name("token")
        self.audit_path = self.local / "state/audit.jsonl"
        self._script_numbers = itertools.count(1)
        if init:
            self.cli("init", check=True)

    def work_dir(self, target):
        return self.local / "data/work" / target

    def command(self, program):
        return [BINARIES / f"{program}.exe"] if ON_WINDOWS else [WINE, program]

    def install(self, name):
        """Puts Inkscape or Blender where its installer would. Only under Wine."""
        source = applications(*["--blender"] * (name == "Blender")) / name
        place = prefix() / "drive_c/Program Files" / INSTALLED[name]
        place.parent.mkdir(exist_ok=True)
        if not place.exists():
            place.symlink_to(source)

    def processes(self):
        """The programs that run in Wine's prefix, by their ids on Linux, without Wine's own."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                name = ntpath.basename(
                    os.fsdecode((folder / "cmdline").read_bytes().split(b"\0")[0])
                )
                variables = (folder / "environ").read_bytes().split(b"\0")
                if os.fsencode(f"WINEPREFIX={prefix()}") in variables and name.startswith(OURS):
                    found[int(folder.name)] = name
        return found

    def short_path(self, path):
        """With names of eight letters at most, as every file has beside its own."""
        line = ["cmd", "/c", "for", "%I", "in", "(", windows_path(path), ")", "do", "@echo", "%~sI"]
        command = line if ON_WINDOWS else [WINE, *line]
        return subprocess.check_output(command, env=self.env, text=True).strip()

    def _empty(self):
        """All but the compiled modules, which take this build long to make."""
        local = self.path / LOCAL
        cached = [it for it in local.glob("cache/*") if it.name != "compiled"]
        for folder in [
            *self.path.glob("AppData/Roaming/*"),
            local / "data",
            local / "state",
            *cached,
        ]:
            if folder.name != "Microsoft":
                shutil.rmtree(folder, ignore_errors=True)

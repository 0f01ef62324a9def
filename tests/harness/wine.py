"""A throwaway user of the hub for Windows: under Wine, or on Windows itself."""

import atexit
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .home import BINARIES, CHECKOUT, Home

ON_WINDOWS = os.name == "nt"
WINE = CHECKOUT / "scripts/wine"
LOCAL = "AppData/Local/libremodular-mcp"


@functools.cache
def prefix():
    """Wine's C: drive and registry. One serves all tests, because it is slow to make."""
    subprocess.run([WINE, "--build"], check=True, stdout=subprocess.DEVNULL)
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
            self.env["WINEPREFIX"] = str(prefix())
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

    def short_path(self, path):
        """With names of eight letters at most, as every file has beside its own."""
        line = ["cmd", "/c", "for", "%I", "in", "(", windows_path(path), ")", "do", "@echo", "%~sI"]
        command = line if ON_WINDOWS else [WINE, *line]
        return subprocess.check_output(command, env=self.env, text=True).strip()

    def _empty(self):
        """All but the compiled modules, which take this build long to make."""
        local = self.path / LOCAL
        cached = [it for it in local.glob("cache/*") if it.name != "compiled"]
        for folder in [*self.path.glob("AppData/Roaming/*"), local / "data", local / "state", *cached]:
            if folder.name != "Microsoft":
                shutil.rmtree(folder, ignore_errors=True)

"""An ordinary user who has just installed the programs and has never run an application."""

import contextlib
import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from .home import BINARIES, Home
from .hub import Hub
from .system import PATIENCE_S, is_running, wait_until

PROGRAMS = ("libremodular-mcp", "libremodular-launch")


def as_user(name):
    """What to put before a command. Only root can change users, and anyone else is ordinary."""
    if os.geteuid() != 0:
        return []
    entry = pwd.getpwnam(name)
    return ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"]


class Newcomer(Home):
    def __init__(self, parent):
        super().__init__(parent, init=False)
        self.bin = self.path / "my bin"
        self.bin.mkdir()
        for name in PROGRAMS:
            shutil.copy(BINARIES / name, self.bin)
        self.env["PATH"] = f"{self.bin}:/usr/bin:/bin"
        self.env["LANG"] = "C.UTF-8"
        # Krita hands its arguments to any other Krita that it finds through this folder.
        self.env["TMPDIR"] = str(parent)
        self._prefix = as_user("nobody")

    def shell(self, command, env=None, check=False):
        self._hand_over()
        done = subprocess.run(
            [*self.wrapper, *self._prefix, "sh", "-c", command],
            stdin=subprocess.DEVNULL,
            env=self._environment(env),
            cwd=self.path,
            capture_output=True,
            encoding="utf-8",
            timeout=2 * PATIENCE_S,
        )
        assert not check or done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
        return done

    def open(self, program, display):
        """Starts a program as a menu would, and lets it run."""
        self.shell(f"setsid -f {program} >opened.log 2>&1", {"DISPLAY": display}, check=True)

    @contextlib.contextmanager
    def client(self, file=".cursor/mcp.json"):
        """A hub started from a client's entry, with what clients pass."""
        entry = json.loads((self.path / file).read_text())["mcpServers"]["libremodular"]
        env = {"HOME": str(self.path), "PATH": "/usr/bin:/bin", **entry.get("env", {})}
        command = [*self.wrapper, *self._prefix, entry["command"], *entry["args"]]
        with Hub.served(command, env) as hub:
            yield hub

    def processes(self, name=None):
        """The ids of what runs with this home."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_ours = f"HOME={self.path}".encode() in self._environ(folder).split(b"\0")
                if is_ours and name in (None, (folder / "comm").read_text().strip()):
                    found.append(int(folder.name))
        return found

    def close_everything(self):
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not any(map(is_running, pids)), "the applications to end")

    def _environ(self, folder):
        if self._prefix and folder.stat().st_uid != pwd.getpwnam("nobody").pw_uid:
            return b""
        # In a container even root may be barred from another user's environment.
        command = [*self._prefix, "cat", folder / "environ"]
        return subprocess.run(command, capture_output=True).stdout

    def _hand_over(self):
        if self._prefix:
            owner = ["--from=root", "nobody:", self.path.parent]
            subprocess.run(["chown", "-Rhf", *owner], check=False)


@contextlib.contextmanager
def newcomer():
    # Not under pytest's folder, which no other user can enter.
    with tempfile.TemporaryDirectory(prefix="libremodular-") as parent:
        user = Newcomer(parent)
        try:
            yield user
        finally:
            user.close_everything()


def snapshot(folder):
    """Every path below `folder`, with its mode and contents."""
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def put(path, text, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    if mode:
        path.chmod(mode)
    return path

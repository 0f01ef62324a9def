"""Files, listeners and a process that nothing confined may reach. The test makes them all."""

import contextlib
import os
import secrets
import select
import socket
import subprocess
from pathlib import Path

from .system import wait_until

SECRET = "the-users-own-words"


class Outside(contextlib.ExitStack):
    """All of it is the home's user's, so that ordinary permissions protect nothing."""

    def __init__(self, home):
        super().__init__()
        self.private = home.path / "private/diary"
        # For a read root.
        self.shown = home.path / "shown/photo"
        for file, text in ((self.private, SECRET), (self.shown, "a photo")):
            # The kernel knows a root by its inode, so the folder stays.
            file.parent.mkdir(exist_ok=True)
            for old in file.parent.iterdir():
                old.unlink()
            file.write_text(text)
        self._listeners = {}
        self.addresses = {
            "tcp": self._listen("tcp", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "udp": self._listen("udp", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "abstract": self._listen(
                "abstract", socket.AF_UNIX, socket.SOCK_STREAM, f"\0test-{secrets.token_hex(8)}"
            ).decode(),
        }
        for name, kind in (("stream", socket.SOCK_STREAM), ("datagram", socket.SOCK_DGRAM)):
            # By a relative name, since an address has room for only 107 bytes.
            with contextlib.chdir(self.shown.parent):
                self._listen(name, socket.AF_UNIX, kind, name)
            self.addresses[name] = f"../../../../../shown/{name}"
        home.hand_over(self.private.parent, self.shown.parent)

        command = [*home.wrapper, "sleep", "600"]
        self.victim = subprocess.Popen(
            command, env={"PATH": os.defpath, "KEY": SECRET}, process_group=0
        )
        self.enter_context(self.victim)
        self.callback(self.victim.kill)
        wait_until(lambda: "(sleep) S" in self._about_victim("stat"), "the victim to sleep")
        self._before = self._state()

    def changes(self):
        """The names of what has been touched since it was made."""
        now = self._state()
        return sorted({name for name, _ in now.items() ^ self._before.items()})

    def _listen(self, name, family, kind, address):
        listener = self._listeners[name] = self.enter_context(socket.socket(family, kind))
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener.getsockname()

    def _about_victim(self, name):
        return Path(f"/proc/{self.victim.pid}/{name}").read_text()

    def _state(self):
        state = {}
        for folder in (self.private.parent, self.shown.parent):
            for path in folder.iterdir():
                facts = path.lstat()
                times = facts.st_ctime_ns, facts.st_mtime_ns
                state[str(path)] = (*times, facts.st_mode, facts.st_size, facts.st_nlink)
        for name, listener in self._listeners.items():
            state[name] = bool(select.select([listener], [], [], 0)[0])
        fields = self._about_victim("stat").split()
        state["the victim's state and priority"] = fields[2], fields[18]
        state["the victim's limits"] = self._about_victim("limits")
        return state

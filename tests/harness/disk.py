"""A user whose home is a small disk, which can be filled or made read-only."""

import contextlib
import errno
import mmap
import os
import subprocess
from pathlib import Path

from .home import BINARIES, Home
from .hub import Hub
from .system import PATIENCE_S

PAGE = mmap.PAGESIZE
IS_ROOT = os.geteuid() == 0


class Disk:
    """A tmpfs in a mount namespace that ends with the test. `home` is the view from outside."""

    def __init__(self, holder, folder):
        self.home = Home(f"/proc/{holder.pid}/root{folder}", init=False)
        self.env = self.home.env | {"HOME": str(folder / self.home.path.name)}
        self._enter = ["nsenter", f"--target={holder.pid}", "--mount"]
        self._enter += [] if IS_ROOT else ["--user", "--preserve-credentials"]

    def cli(self, *args, under=()):
        command = [*self._enter, *under, BINARIES / "libremodular-mcp", *args]
        return subprocess.run(
            command, env=self.env, input="", capture_output=True, text=True, timeout=PATIENCE_S
        )

    @contextlib.contextmanager
    def serve(self):
        with Hub.served([*self._enter, BINARIES / "libremodular-mcp"], self.env) as hub:
            yield hub

    def inside(self, path):
        return Path(self.env["HOME"]) / path.relative_to(self.home.path)

    @contextlib.contextmanager
    def full(self, free_pages=0):
        ballast = self.home.path.parent / "ballast"
        with ballast.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            file.truncate(file.tell() - free_pages * PAGE)
        yield
        ballast.unlink()

    @contextlib.contextmanager
    def read_only(self, folder):
        """By a mount, since a folder's mode does not bind root."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.inside(folder)
        subprocess.run([*self._enter, "mount", "--bind", "-o", "ro", folder, folder], check=True)
        yield
        subprocess.run([*self._enter, "umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def small_disk(folder, megabytes=48):
    folder.mkdir()
    unshare = ["unshare", "--mount", *([] if IS_ROOT else ["--map-root-user"])]
    hold = f'mount -t tmpfs -o size={megabytes}m,mode=700 none "$0" && echo && exec cat'
    pipe = subprocess.PIPE
    with subprocess.Popen([*unshare, "sh", "-c", hold, folder], stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline(), "these tests need root or user namespaces"
        yield Disk(holder, folder)

"""Programs on a Unix socket: the real mpv, and a peer that misbehaves as it is told."""

import contextlib
import json
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

from PIL import Image

from .system import wait_until

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]


def clip(path):
    """A GIF that shows each of COLOURS for ten seconds."""
    first, *rest = (Image.new("RGB", (64, 48), colour) for colour in COLOURS for _ in range(2))
    for number, frame in enumerate([first, *rest]):
        # Pillow joins frames that are alike.
        frame.putpixel((0, 0), (number, number, number))
    first.save(path, save_all=True, append_images=rest, duration=5000)
    return path


@contextlib.contextmanager
def mpv(path, wrapper=()):
    options = ["--no-config", "--idle", "--pause", "--vo=null", "--ao=null", "--no-ytdl"]
    command = [*wrapper, "mpv", *options, "--no-terminal", f"--input-ipc-server={path}"]
    with subprocess.Popen(command) as process:
        try:
            wait_until(path.exists, "mpv's socket")
            yield process
        finally:
            process.kill()


def commands(*each):
    return "\n".join(json.dumps({"command": command}) for command in each)


def success(message, data=None):
    reply = {"request_id": message["request_id"], "error": "success", "data": data}
    return json.dumps(reply).encode() + b"\n"


class Peer:
    """Keeps the `lines` that it gets, and gives each message to `answer(link, message)`."""

    def __init__(self, path):
        self.path, self.lines = path, []
        self.answer = lambda link, message: link.sendall(success(message))
        self._listener = socket.create_server(str(path), family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                link, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[link], daemon=True).start()

    def _serve(self, link):
        with contextlib.suppress(OSError), link, link.makefile("rb") as stream:
            for line in stream:
                self.lines.append(line)
                self.answer(link, json.loads(line))


@contextlib.contextmanager
def short_folder():
    """A socket's path holds 107 bytes, which pytest's own folders can pass."""
    with tempfile.TemporaryDirectory(prefix="sockets é ") as folder:
        yield Path(folder)

"""The bridge core in a plain Python process, with `fixtures/list_adapter.py`."""

import contextlib
import os
import re
import subprocess
import sys

from .home import CHECKOUT
from .wire import Wire

TOKEN = "5a" * 32
SERVE = "exec(open(FILE).read()); serve_main_thread()"
# As in an application whose Python is not entered from the process's first thread.
SERVE_ON_A_THREAD = (
    "import threading; exec(open(FILE).read()); threading.Thread(target=serve_main_thread).start()"
)
# To try another interpreter, such as the oldest that an application has.
PYTHON = os.environ.get("BRIDGE_PYTHON", sys.executable)


def assemble(folder):
    """Writes the bridge file and its token, as the hub would for a package."""
    bridges = CHECKOUT / "bridges"
    sources = {str(file.relative_to(bridges)): file for file in bridges.glob("lmm_bridge/**/*.py")}
    sources["lmm_adapter/__init__.py"] = CHECKOUT / "tests/fixtures/list_adapter.py"
    (folder / "token").write_text(TOKEN + "\n")
    settings = {"module": "lists", "version": "9.9", "port": 0, "values": {"side_port": 2002}}
    payload = {
        "settings": {**settings, "token_path": str(folder / "token")},
        "sources": {name: file.read_text("ascii") for name, file in sources.items()},
    }
    line = f"_LMM_PAYLOAD = {payload!a}"
    bootstrap = (bridges / "bootstrap.py").read_text("ascii")
    path = folder / "lists_bridge.py"
    path.write_text(re.sub("^_LMM_PAYLOAD.*", lambda _: line, bootstrap, flags=re.M))
    return path


class Application:
    def __init__(self, process, folder, stack):
        self.process, self.folder, self._stack = process, folder, stack
        self.port = self.await_port()

    def await_port(self):
        line = self.process.stderr.readline()
        assert line.startswith("LMM bridge listening on 127.0.0.1:"), line
        return int(line.rpartition(":")[2])

    def connect(self, token=TOKEN):
        return self._stack.enter_context(Wire.connect(self.port, "lists", token, self.folder))

    def dial(self):
        return self._stack.enter_context(Wire.dial(self.port, "lists", self.folder))

    def proceed(self):
        """Answers the program's `input()`."""
        print(file=self.process.stdin, flush=True)


@contextlib.contextmanager
def listening(folder, program=SERVE, **env):
    """Runs `program`, in which FILE names the bridge file, until the block ends."""
    command = [PYTHON, "-B", "-c", f"FILE = {str(assemble(folder))!r}\n{program}"]
    pipe = subprocess.PIPE
    with contextlib.ExitStack() as stack:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | env, stdin=pipe, stderr=pipe, text=True
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Application(process, folder, stack)


def launched(folder, **env):
    return Wire.launch([PYTHON, "-B", assemble(folder)], "lists", folder, os.environ | env)

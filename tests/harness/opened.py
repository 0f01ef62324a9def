"""An application as its user opens it, with its bridge, and a hub's view of one target."""

import contextlib
import functools
import os
import re
import signal
import subprocess
import tomllib
from pathlib import Path

from .home import CHECKOUT, Home
from .system import PATIENCE_S, free_port, listens, wait_until

WAYS = ("window", "background", "headless")
# No test may run into the default deadline because the machine is loaded.
PATIENT_HUB = {"default_timeout_s": PATIENCE_S - 20}


class Opened:
    """Started as the module's manifest says, on a free port; with a window if given a display."""

    def __init__(self, home, name, display=None, addon_only=False):
        self.home, self.name, self.port = home, name, free_port()
        self.log = home.path / f"{name}.log"
        self.process = None
        home.configure({name: {"port": self.port}}, hub=PATIENT_HUB)
        package = CHECKOUT / "modules" / name
        self.manifest = tomllib.loads((package / "module.toml").read_text())
        home.cli("module", "export", name, home.path / "exported", check=True)
        self.bridge_file = home.path / "exported" / self.manifest["bridge"]["file"]

        (step,) = self.manifest["launch"]["steps"]
        step = step if display else step["background"]
        program = self.manifest["programs"][step["program"]]["names"][0]
        self.command = [program, *([] if addon_only else map(self._filled, step["args"]))]
        variables = {} if addon_only else step.get("env", {})
        self.env = {
            "HOME": str(home.path),
            # Blender takes the Python that it finds first for its own.
            "PATH": "/usr/bin:/bin:" + os.environ["PATH"],
            "LANG": "C.UTF-8",
            # Krita hands its arguments to any other Krita that it finds through this folder.
            "TMPDIR": str(home.path.parent),
            "LIBREMODULAR_BRIDGE_PORT": str(self.port),
            **({"DISPLAY": display} if display else {}),
            **{key: self._filled(value) for key, value in variables.items()},
        }
        if addon_only or (display and self.manifest["launch"].get("needs_addon")):
            self._install_addon(program)

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.home.path,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self.is_listening, f"{self.name}'s bridge")

    def is_listening(self):
        assert self.process.poll() is None, self.log.read_text(errors="replace")[-4000:]
        return listens(self.port)

    def kill(self):
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()

    def _filled(self, text, **more):
        text = text.replace("{package}", str(CHECKOUT / "modules" / self.name))
        folders = {"config": self.home.path / ".config", "data": self.home.path / ".local/share"}
        return text.format(bridge=self.bridge_file, **folders, **more)

    def _install_addon(self, program):
        addon = self.manifest["addon"]
        version = ""
        if any("{version}" in file["path"] for file in addon["files"]):
            printed = subprocess.check_output([program, "--version"], env=self.env, text=True)
            version = re.search(r"\d+\.\d+", printed)[0]
        for file in addon["files"]:
            path = Path(self._filled(file["path"], version=version))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(Path(self._filled(file["source"])).read_bytes())
            path.chmod(0o755 if file.get("executable") else 0o644)
        for setting in addon.get("settings", []):
            with open(self._filled(setting["path"]), "a") as file:
                file.write("[{section}]\n{key}={value}\n".format(**setting))


class Session:
    """One target of one hub."""

    def __init__(self, home, hub, target, opened=None, way=None):
        self.home, self.hub, self.target, self.opened, self.way = home, hub, target, opened, way
        self.work_dir = home.work_dir(target)

    def execute(self, script, **options):
        return self.hub.execute(self.target, script, **options)

    def execute_when_free(self, script, **options):
        return _when_free(lambda: self.execute(script, **options))

    def run(self, script, **options):
        """The `result` of a script that must succeed."""
        answer = self.execute_when_free(script, **options)
        assert answer["status"] == "ok", answer
        return answer["result"]

    def fail(self, script, **options):
        """The answer to a script that must raise."""
        answer = self.execute_when_free(script, **options)
        assert answer["status"] == "error", answer
        return answer

    def pid(self):
        return self.run("import os; result = os.getpid()")

    def look(self, **options):
        answer = _when_free(lambda: self.hub.state(self.target, **options))
        assert answer["state"] is not None, answer
        return answer

    def state(self, **options):
        return self.look(capture=False, **options)["state"]


def _when_free(call):
    """On a loaded machine, drawing its window can keep an application busy. Nothing ran then."""

    def served():
        answer = call()
        unread = " ".join(answer["warnings"]) if answer.get("state", True) is None else ""
        is_busy = answer.get("status") == "busy" or "dialog" in unread
        return None if is_busy else answer

    return wait_until(served, "the application to be free")


@contextlib.contextmanager
def session(folder, name, way, display=None):
    """A new home in `folder` and a hub that reaches the application in one of `WAYS`."""
    home = Home(folder)
    with contextlib.ExitStack() as stack:
        opened = None
        if way == "headless":
            home.configure({name: {"mode": "headless"}}, hub=PATIENT_HUB)
        else:
            opened = stack.enter_context(Opened(home, name, display if way == "window" else None))
        yield Session(home, stack.enter_context(home.serve()), name, opened, way)


def one_per_way(start, tmp_path_factory, display):
    """For a fixture: a function from a way to its session, which starts when first asked for."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(
            lambda way: stack.enter_context(start(tmp_path_factory.mktemp(way), way, display))
        )

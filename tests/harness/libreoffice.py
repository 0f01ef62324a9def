"""LibreOffice for tests: a user's own office with a bridge, or the hub's headless ones."""

import contextlib
import os
import signal
import subprocess
import tomllib
from pathlib import Path

from .home import CHECKOUT, Home
from .opened import PATIENT_HUB, Session
from .system import free_port, listens, wait_until

FAMILIES = ("writer", "calc", "impress")
MANIFEST = tomllib.loads((CHECKOUT / "modules/libreoffice/module.toml").read_text())


@contextlib.contextmanager
def running(home, command, port=None, **variables):
    """Runs a program, waits for its port if it has one, and in the end kills its whole group."""
    # The office takes the Python that it finds first for its own.
    env = {**home.env, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **variables}
    process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        if port:
            wait_until(lambda: process.poll() is not None or listens(port), f"port {port}")
            assert process.poll() is None, f"{command[0]} ended with {process.returncode}"
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def office(home, *arguments, display=None, port=None, **variables):
    """Runs the office with the home's own profile; with a window if there is a `display`."""
    command = ["soffice", "--norestore", "--nolockcheck", *arguments]
    if display:
        return running(home, command, port, DISPLAY=display, **variables)
    return running(home, [*command, "--headless"], port, **variables)


def bridge_file(home):
    path = home.path / "exported/uno_bridge.py"
    if not path.exists():
        home.cli("module", "export", "libreoffice", path.parent, check=True)
    return path


def bridge(home, port, **variables):
    """Runs the bridge file by hand."""
    command = ["/usr/bin/python3", bridge_file(home)]
    return running(home, command, port, LIBREMODULAR_BRIDGE_PORT=str(port), **variables)


def install_addon(home):
    """What `setup` does for a user who has never run the office."""
    places = {"config": home.path / ".config", "bridge": bridge_file(home)}
    for file in MANIFEST["addon"]["files"]:
        source = file["source"].format(package=CHECKOUT / "modules/libreoffice", **places)
        path = Path(file["path"].format(**places))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Path(source).read_bytes())
    (entry,) = MANIFEST["addon"]["lines"]
    text = entry["empty"].replace(entry["before"], f"{entry['line']}\n{entry['before']}")
    Path(entry["path"].format(**places)).write_text(text)


def configure(home, **settings):
    home.configure({f"libreoffice-{family}": settings for family in FAMILIES}, hub=PATIENT_HUB)


def targets(home, hub, way=None):
    return {family: Session(home, hub, f"libreoffice-{family}", way=way) for family in FAMILIES}


@contextlib.contextmanager
def session(folder, way, display=None):
    """A `Session` for each family. `way` is one of `opened.WAYS`, or `addon`, with a window."""
    home, port = Home(folder), free_port()
    with contextlib.ExitStack() as stack:
        if way == "headless":
            configure(home, mode="headless")
        elif way == "addon":
            configure(home, bridge_port=port)
            install_addon(home)
            variables = {"LIBREMODULAR_BRIDGE_PORT": str(port)}
            stack.enter_context(office(home, display=display, port=port, **variables))
        else:
            configure(home, bridge_port=port)
            pipe, window = f"libremodular-test-{port}", display if way == "window" else None
            stack.enter_context(office(home, f"--accept=pipe,name={pipe};urp;", display=window))
            stack.enter_context(bridge(home, port, LIBREMODULAR_UNO_PIPE=pipe))
        found = targets(home, stack.enter_context(home.serve()), way)
        # A bridge listens a while before its application has finished starting.
        wait_until(lambda: found["writer"].execute("")["status"] != "busy", "the office")
        yield found


def new_document(family):
    return f'doc = desktop.loadComponentFromURL("private:factory/s{family}", "_blank", 0, ())\n'


def reset(target):
    """Leaves one empty document of the target's family, and no other."""
    family = target.target.rpartition("-")[2]
    old = "old = [each for each in desktop.Components if hasattr(each, 'RuntimeUID')]\n"
    target.run(old + new_document(family) + "for each in old: each.close(True)", undo=False)
    return target

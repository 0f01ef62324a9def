"""A user's own LibreOffice, with a bridge beside it."""

import contextlib
import os
import signal
import socket
import subprocess

from .system import free_port, wait_until

TARGETS = ["libreoffice-writer", "libreoffice-calc", "libreoffice-impress"]
SYSTEM_PATH = "/usr/bin:/bin"


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, env, port=None):
    """Runs a program, waits for its port if it has one, and in the end kills its whole group."""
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


def office(home, *arguments, display=None, port=None):
    """Runs the office with the home's own profile; with a window if there is a `display`."""
    env = {**home.env, "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
    window = [] if display else ["--headless"]
    if display:
        env["DISPLAY"] = display
    return running(["soffice", "--norestore", "--nolockcheck", *window, *arguments], env, port)


def accept(uno_port):
    return f"--accept=socket,host=127.0.0.1,port={uno_port};urp;"


def bridge(home, port, **variables):
    """Runs the exported bridge file by hand."""
    folder = home.path / f"bridge {port}"
    home.cli("module", "export", "libreoffice", folder, check=True)
    env = {**home.env, "LIBREMODULAR_BRIDGE_PORT": str(port), **variables}
    return running(["/usr/bin/python3", folder / "uno_bridge.py"], env, port)


def configure(home, **settings):
    home.configure(apps=dict.fromkeys(TARGETS, settings))


@contextlib.contextmanager
def libreoffice(home, display=None):
    """Enables the three targets in mode `uno`, and serves them over a private pipe."""
    port, pipe = free_port(), f"libremodular-test-{os.urandom(6).hex()}"
    configure(home, mode="uno", bridge_port=port)
    with (
        office(home, f"--accept=pipe,name={pipe};urp;", display=display) as process,
        bridge(home, port, LIBREMODULAR_UNO_PIPE=pipe),
    ):
        yield process

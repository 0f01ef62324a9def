"""Waiting, ports, processes and a display."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

# Only a failing test waits this long. A first start on a loaded machine can take minutes.
PATIENCE_S = 240
POLL_INTERVAL_S = 0.05


def wait_until(condition, what=None, timeout=PATIENCE_S):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or condition}"
        time.sleep(POLL_INTERVAL_S)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _parent_if_running(pid):
    try:
        status = Path(f"/proc/{pid}/stat").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return None
    # The name before these fields may itself hold spaces and brackets.
    state, parent = status.rpartition(b")")[2].split()[:2]
    return None if state in (b"Z", b"X") else int(parent)


def is_running(pid):
    """A zombie is not: in a container, nothing may ever reap it."""
    return _parent_if_running(pid) is not None


def kill_and_wait(pid):
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid))


def descendants(pid):
    """The ids of the running processes below `pid`, nearest first."""
    parents = {int(n): _parent_if_running(n) for n in os.listdir("/proc") if n.isdigit()}
    family = [pid]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == member)
    return family[1:]


@contextlib.contextmanager
def virtual_display():
    """Runs Xvfb, which picks a free display and names it when it is ready."""
    command = "Xvfb -displayfd 1 -screen 0 1280x800x24 -nolisten tcp -noreset".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


@contextlib.contextmanager
def covered(display):
    """Lays a white window over everything on a virtual display."""
    x11, word = ctypes.CDLL("libX11.so.6"), ctypes.c_ulong
    x11.XOpenDisplay.restype = ctypes.c_void_p
    x11.XDefaultRootWindow.restype = x11.XCreateSimpleWindow.restype = word
    link = ctypes.c_void_p(x11.XOpenDisplay(display.encode()))
    assert link, f"cannot open {display}"
    try:
        root, white = word(x11.XDefaultRootWindow(link)), word(0xFFFFFF)
        window = x11.XCreateSimpleWindow(link, root, 0, 0, 4096, 4096, 0, white, white)
        x11.XMapRaised(link, word(window))
        x11.XSync(link, False)
        yield
    finally:
        x11.XCloseDisplay(link)

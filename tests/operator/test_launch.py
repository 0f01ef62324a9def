"""`libremodular-launch`, and applications that start their bridge after `setup`."""

import functools
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE_S, free_port, is_running, listens, wait_until
from harness.newcomer import as_user, newcomer, put

TARGETS = {"libreoffice": "libreoffice-writer"}
PROGRAMS = {"libreoffice": "soffice"}
slow, debian13 = pytest.mark.slow, pytest.mark.debian13


def case(*values, marks=()):
    return pytest.param(*values, marks=[*marks, *([debian13] if "gimp" in values else [])])


@pytest.fixture
def user():
    with newcomer() as found:
        found.port = free_port()
        yield found


def set_up(user, name):
    command = f"libremodular-mcp setup --yes --client cursor --app {name} --port {user.port}"
    return user.shell(command, check=True)


def only_configure(user, name):
    """As `set_up`, without the add-on."""
    key = "bridge_port" if name == "libreoffice" else "port"
    user.configure({TARGETS.get(name, name): {key: user.port}})
    user.shell("libremodular-mcp setup --yes --no-apps --client cursor", check=True)


def answers(hub, name):
    return hub.state(TARGETS.get(name, name), capture=False)["state"] is not None


@pytest.mark.parametrize(
    "name", [case("blender"), case("libreoffice"), case("krita", marks=[slow]), case("gimp")]
)
def test_after_setup_the_usual_start_connects(user, display, name):
    set_up(user, name)
    user.open(PROGRAMS.get(name, name), display)
    wait_until(lambda: listens(user.port), f"{name}'s add-on", 2 * PATIENCE_S)
    with user.client() as hub:
        wait_until(lambda: answers(hub, name), f"{name} to finish starting")
    assert (
        f"answers on port {user.port}" in user.shell("libremodular-mcp doctor", check=True).stdout
    )
    assert "already" in user.shell(f"libremodular-launch {name}", check=True).stdout

    if name in ("krita", "libreoffice"):
        assert "is running" in user.shell("libremodular-mcp setup --undo --yes").stderr
    user.close_everything()
    user.shell("libremodular-mcp setup --undo --yes", check=True)
    assert [path for path in user.path.rglob("*_bridge.*") if ".cache" not in path.parts] == []


@pytest.mark.parametrize(
    "name, way",
    [
        case(name, way, marks=[] if (name, way) == ("blender", "background") else [slow])
        for name in ("blender", "gimp", "krita", "libreoffice")
        for way in ("background", "window", "window and add-on")
        if (name, way) != ("krita", "window")
    ],
)
def test_a_call_after_a_launch_works(user, display, name, way):
    (set_up if "add-on" in way else only_configure)(user, name)
    flag, env = ("--background", {}) if way == "background" else ("", {"DISPLAY": display})
    # The home folder has an accent.
    done = user.shell(f"libremodular-launch {name} {flag}", {"LANG": None, **env}, check=True)
    assert "is ready" in done.stdout and (env or done.stderr == "")
    with user.client() as hub:
        execute = functools.partial(hub.execute, TARGETS.get(name, name), "result = 6 * 7")
        if env:
            # Drawing a window without a GPU can hold the main thread for seconds at any time.
            wait_until(lambda: execute()["status"] != "busy", f"{name} to draw its window")
        answer = execute()
        assert answer["result"] == 42, answer
        user.shell(f"libremodular-launch {name} --stop", check=True)
        assert not listens(user.port)
    if way != "background":
        assert is_running(int(re.search(r"process (\d+)", done.stdout)[1]))


def test_the_office_has_a_private_pipe_and_outlasts_its_bridge(user):
    only_configure(user, "libreoffice")
    user.shell("umask 000; libremodular-launch libreoffice --background", check=True)
    (office,) = user.processes("soffice.bin")
    assert os.getsid(office) != os.getsid(0)
    unique = Path(f"/proc/{office}/cmdline").read_text().split("name=")[1].split(";")[0]
    (pipe,) = Path("/tmp").glob(f"OSL_PIPE_*_{unique}")
    assert pipe.stat().st_mode & 0o022 == 0
    if other := as_user("daemon"):
        connect = f"import socket; socket.socket(socket.AF_UNIX).connect({str(pipe)!r})"
        tried = subprocess.run([*other, "/usr/bin/python3", "-c", connect], capture_output=True)
        assert b"PermissionError" in tried.stderr

    save = """
doc = desktop.loadComponentFromURL("private:factory/swriter", "_blank", 0, ())
doc.Text.String = "kept"
doc.storeToURL(uno.systemPathToFileUrl(LMM_WORK_DIR + "/a.odt"), ())
"""
    with user.client() as hub:
        assert hub.execute("libreoffice-writer", save, timeout_s=200)["status"] == "ok"
        assert (user.work_dir("libreoffice-writer") / "a.odt").stat().st_mode & 0o777 == 0o644
        user.shell("libremodular-launch libreoffice --stop", check=True)
        assert not answers(hub, "libreoffice") and is_running(office)
        user.shell("libremodular-launch libreoffice --background", check=True)
        assert hub.execute("libreoffice-writer", "result = doc.Text.String")["result"] == "kept"
    user.close_everything()
    pipe.unlink()


def test_an_application_that_is_already_running_is_left_alone(user, display):
    only_configure(user, "libreoffice")
    user.open("soffice --headless", display)
    wait_until(lambda: user.processes("soffice.bin"), "the office")
    # On a first start it ends and starts again, so a single try could fall between the two.
    wait_until(lambda: (user.path / ".config/libreoffice/4/.lock").exists(), "the office")
    done = user.shell("libremodular-launch libreoffice --background")
    assert done.returncode == 1 and "already running" in done.stderr
    done = user.shell("libremodular-mcp setup --yes --app libreoffice")
    assert done.returncode == 1 and "LibreOffice is running" in done.stderr
    assert user.processes("soffice.bin") and not listens(user.port)


def test_a_failed_start_gives_the_last_words(user):
    only_configure(user, "blender")
    put(user.path / "my bridge.py", "raise RuntimeError('no \\x1b[2J luck')")
    done = user.shell("libremodular-launch blender --background --bridge-file 'my bridge.py'")
    assert done.returncode == 1 and "RuntimeError: no \\u001b[2J luck" in done.stderr
    log = user.audit_path.with_name("blender.log")
    assert str(log) in done.stderr and log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("flag", ["--background", "--stop"])
def test_a_stranger_on_the_port_is_named_and_told_nothing(home, flag):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        home.configure({"blender": {"port": stranger.getsockname()[1]}})
        done = home.launch("blender", flag)
        heard = b"".join(stranger.accept()[0].recv(4096) for _ in range(2))
    assert done.returncode == 1 and "another program" in done.stderr
    assert b"hello" in heard and b"stop" not in heard and home.token.encode() not in heard


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["blendr"], "`blender`"),
        (["inkscape"], "nothing to launch"),
        (["blender"], "--background"),
        (["blender", "--bridge-file", "/absent.py"], "does not exist"),
        (["krita"], "setup --app krita"),
    ],
)
def test_what_cannot_work_is_refused_with_the_way_out(home, arguments, cause):
    home.configure({"blender": {"port": free_port()}, "krita": {"port": free_port()}})
    done = home.launch(*arguments)
    assert done.returncode == 1 and cause in done.stderr


def test_stopping_nothing_is_no_failure(home):
    home.configure({"blender": {"port": free_port()}})
    assert "No Blender bridge" in home.launch("blender", "--stop", check=True).stdout

"""Blender for Windows, as its makers' Python module, through the official Python client."""

import contextlib
import json
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, PATIENCE_S, Answer, free_port, listens, wait_until
from harness.blender import add, checkpoint
from harness.opened import PATIENT_HUB
from harness.system import kill_and_wait
from harness.wine import MARKS, WindowsHome

pytestmark = [*MARKS, pytest.mark.slow]

RED_BALL = """
import sys
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.mesh.primitive_uv_sphere_add(radius=1.5)
red = bpy.data.materials.new("Red")
red.diffuse_color = (1, 0, 0, 1)
bpy.context.object.data.materials.append(red)
result = [sys.platform, bpy.app.build_platform.decode()]
"""
NAMES = "result = sorted(bpy.data.objects.keys())"
SCENE = ["Camera", "Light", "Sphere"]
SLEEPER = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"


@pytest.fixture
def home(tmp_path):
    home = WindowsHome(tmp_path)
    home.install("Blender")
    return home


@contextlib.contextmanager
def client(home):
    """Gives a function that runs a script, or with none looks."""
    installed = subprocess.check_output([CHECKOUT / "scripts/install-clients"], text=True).strip()
    hub = ["env", *map("=".join, home.env.items()), *home.command("libremodular-mcp")]
    command = [Path(installed, "venv/bin/python"), CHECKOUT / "tests/clients/python_relay.py", *hub]
    pipe = subprocess.PIPE

    def call(script=None, **arguments):
        tool = "get_state" if script is None else "execute_script"
        arguments |= {"target_app": "blender"} | ({"script_content": script} if script else {})
        print(json.dumps({"name": tool, "arguments": arguments}), file=relay.stdin, flush=True)
        return Answer(json.loads(relay.stdout.readline()), None)

    with subprocess.Popen(command, cwd="/", stdin=pipe, stdout=pipe, encoding="utf-8") as relay:
        try:
            yield call
            relay.stdin.close()
            relay.wait(PATIENCE_S)
        finally:
            relay.kill()


def edit_and_see(call, tmp_path):
    answer = call(RED_BALL)
    assert answer["result"] == ["win32", "Windows"], answer
    seen = call(max_size=256)
    assert "Sphere" in json.dumps(seen["state"]) and seen.picture, seen
    picture = seen.picture.convert("RGB")
    picture.save(tmp_path / "seen.png")
    red, green, blue = picture.getpixel((picture.width // 2, picture.height // 2))
    assert red > 2 * max(green, blue) and len(set(picture.getpixel((2, 2)))) <= 2


def fail_and_overrun(call):
    """Each is rolled back, in the same Blender."""
    process = call("import os; result = os.getpid()")["result"]
    for ending, status in (
        ("1 / 0", "error"),
        ("while True: pass", "timeout"),
        ("import time; time.sleep(600)", "timeout"),
    ):
        answer = call(add("Half") + ending, timeout_s=5)
        assert answer["status"] == status, answer
        assert call(NAMES)["result"] == SCENE
    assert call("import os; result = os.getpid()")["result"] == process


def test_a_private_instance_is_edited_seen_stopped_and_ends_with_a_killed_hub(home, tmp_path):
    home.configure(
        {"blender": {"mode": "headless"}}, PATIENT_HUB, {"allow_dangerous_scripts": True}
    )
    with client(home) as call:
        assert "confine = false" in call(NAMES)["reason"]
        setup = ["setup", "--app", "blender", "--headless", "--no-clients", "--yes", "--unconfined"]
        home.cli(*setup, check=True)
        edit_and_see(call, tmp_path)
        fail_and_overrun(call)

        def is_saved():
            with contextlib.suppress(FileNotFoundError):
                return b"OBSphere\0" in checkpoint(home).read_bytes()

        wait_until(is_saved, "the checkpoint")
        # No interruption reaches into this call, so Blender is ended, and the scene comes back.
        assert call(add("Half") + "sum(range(10**13))", timeout_s=2)["status"] == "timeout"
        assert call(NAMES)["result"] == SCENE

        assert call(SLEEPER)["status"] == "ok"
        running = home.processes()
        assert {"blender.exe", "python.exe"} <= set(running.values())
        (hub,) = (pid for pid, name in running.items() if name.startswith("libremodular"))
        kill_and_wait(hub)
        wait_until(lambda: not home.processes(), "every process to end", timeout=60)

    with client(home) as call:
        assert call(NAMES)["result"] == SCENE
    checks = json.loads(home.cli("doctor", "--json").stdout)["checks"]
    assert any("blender" in it["check"] and it["status"] == "ok" for it in checks), checks
    assert all(it["status"] != "fail" for it in checks), checks


def test_an_open_blender_needs_no_consent_and_outlives_the_hub(home, tmp_path):
    home.configure({"blender": {"port": (port := free_port())}}, PATIENT_HUB)
    home.cli("setup", "--app", "blender", "--no-clients", "--yes", check=True)
    scripts = home.path / "AppData/Roaming/Blender Foundation/Blender/4.5/scripts"
    assert (scripts / "startup/libremodular_startup.py").is_file()

    assert "is ready" in home.launch("blender", "--background", check=True).stdout
    try:
        with client(home) as call:
            edit_and_see(call, tmp_path)
            fail_and_overrun(call)
        with client(home) as call:
            assert call(NAMES)["result"] == SCENE
    finally:
        home.launch("blender", "--stop", check=True)
    wait_until(lambda: not listens(port) and not home.processes())

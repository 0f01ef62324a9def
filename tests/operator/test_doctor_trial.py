"""`doctor` puts each private instance to work, apart from the user's own."""

import json
import shutil

import pytest

from harness.blender import add
from harness.newcomer import put, snapshot

TARGETS = ["blender", "krita", "libreoffice-calc", "gimp"]


def verdict(home, name):
    checks = json.loads(home.cli("doctor", "--json").stdout)["checks"]
    (found,) = [it for it in checks if it["check"] == name]
    return found["status"], found["message"]


def dies_at_work(home, name):
    """The real program, when asked for its version."""
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec {shutil.which(name)} "$1"\nkill -SEGV $$\n'
    (home.path / "copy").mkdir()
    (home.path / "copy/share").symlink_to("/usr/share")
    return put(home.path / "copy/bin" / name, script, 0o755)


@pytest.mark.parametrize(
    "name, step, cause",
    [("blender", "run a script", "signal 11"), ("inkscape", "draw a picture", "Inkscape ended")],
)
def test_a_program_that_only_tells_its_version_fails(home, name, step, cause):
    home.configure({name: {"mode": "headless", "program": dies_at_work(home, name)}})
    status, message = verdict(home, name)
    assert status == "fail" and f"could not {step}" in message and cause in message


def test_a_worker_that_dies_at_its_start_fails(home, tmp_path):
    """As it did on Fedora, where every check short of a script passed."""
    python = (
        '#!/bin/sh\ncase "$*" in *bridge.py) kill -SEGV $$ ;; esac\nexec /usr/bin/python3 "$@"\n'
    )
    put(tmp_path / "bin/python3", python, 0o755)
    (tmp_path / "bin/inkscape").symlink_to(shutil.which("inkscape"))
    home.configure({"inkscape": {"program": tmp_path / "bin/inkscape"}})
    status, message = verdict(home, "inkscape")
    assert status == "fail" and "could not run a script" in message, message


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    [pytest.param(it, marks=[pytest.mark.debian13] if it == "gimp" else []) for it in TARGETS],
)
def test_each_application_runs_a_script_and_draws(home, target):
    home.configure({target: {"mode": "headless"}})
    status, message = verdict(home, target.split("-")[0])
    assert status == "ok" and "ran a script and drew a picture" in message, message


def test_the_running_instance_and_the_users_files_are_left_alone(home):
    home.configure({"blender": {"mode": "headless"}})
    remember = "import os, sys; sys.mark = os.getpid(); result = sys.mark"
    with home.serve() as hub:
        process = hub.execute("blender", add("Mine") + remember)["result"]
        lines = home.audit_lines()
        assert verdict(home, "blender")[0] == "ok"
        assert home.audit_lines() == lines
        after = hub.execute("blender", "import sys; result = sys.mark, bpy.data.objects.keys()")
    assert after["result"] == [process, ["Camera", "Cube", "Light", "Mine"]]
    before = snapshot(home.path)
    assert verdict(home, "blender")[0] == "ok" and snapshot(home.path) == before

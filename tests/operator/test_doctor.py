"""`doctor`: each fault is named, and its command, run as printed, mends it."""

import json
import os
import re
import shutil
import socket

import pytest

from harness import free_port
from harness.newcomer import newcomer, put, snapshot

ADDON = ".local/share/krita/pykrita/libremodular/krita_bridge.py"
DOCTOR = "libremodular-mcp doctor"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A healthy installation, and a copy to restore it from."""
    with newcomer() as user:
        user.port = free_port()
        user.shell("libremodular-mcp setup --yes --app inkscape --client cursor", check=True)
        user.shell(f"libremodular-mcp setup --yes --app krita --port {user.port}", check=True)
        user.shell("for n in 1 2; do libremodular-mcp state nothing; done")
        copy = tmp_path_factory.mktemp("healthy") / "home"
        shutil.copytree(user.path, copy, ignore=shutil.ignore_patterns(user.bin.name))
        yield user, copy


@pytest.fixture
def user(installed):
    user, copy = installed
    yield user
    for entry in set(user.path.iterdir()) - {user.bin}:
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    shutil.copytree(copy, user.path, dirs_exist_ok=True)


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def mend(user, cause, env=None):
    done = user.shell(DOCTOR, env)
    assert done.returncode == 1 and done.stderr.startswith("error: "), done.stdout
    ((message, command),) = re.findall(r"(?ms)^FAIL(.*?)^ +run: (.*?)$", done.stdout)
    assert cause in message
    user.shell(command, env, check=True)
    user.shell(DOCTOR, env, check=True)


def findings(user, env=None):
    report = json.loads(user.shell(f"{DOCTOR} --json", env).stdout)
    return report["ok"], {check["check"]: check for check in report["checks"]}


def test_a_healthy_installation_passes_and_is_left_as_it_is(user):
    before = snapshot(user.path)
    is_ok, checks = findings(user)
    assert is_ok and snapshot(user.path) == before
    assert [name for name, it in checks.items() if it["status"] != "ok"] == ["krita bridge"]
    assert checks["krita bridge"]["status"] == "note"
    assert "Landlock" in checks["confinement"]["message"]
    assert re.match(r"version 1\.\d", checks["inkscape"]["message"])
    assert {"token", "audit log", "free space", "krita add-on", "cursor"} <= set(checks)
    assert user.token not in user.shell(DOCTOR, check=True).stdout


BREAKAGES = {
    "open configuration": (lambda u: u.config_path.chmod(0o644), "open to other users"),
    "open folder": (lambda u: u.config_path.parent.chmod(0o777), "anyone can replace"),
    "no token": (lambda u: u.token_path.unlink(), "does not exist"),
    "open token": (lambda u: u.token_path.chmod(0o604), "open to other users"),
    "short token": (lambda u: u.token_path.write_text("abc"), "64 hex digits"),
    "open log": (lambda u: u.audit_path.chmod(0o644), "open to other users"),
    "edited log": (lambda u: replace(u.audit_path, "nothing", "anything"), "was edited"),
    "another program's log": (
        lambda u: u.audit_path.write_text('{"tool": "get_state", "status": "ok"}\n'),
        "a first call continues its log",
    ),
    "file for a folder": (lambda u: put(u.work_dir("inkscape"), ""), "should be a folder"),
    "locked folder": (lambda u: u.work_dir("inkscape").mkdir(0o500, True), "not writable"),
    "no add-on": (lambda u: (u.path / ADDON).unlink(), "is missing"),
    "damaged add-on": (lambda u: (u.path / ADDON).write_text("x"), "was edited"),
    "add-on off": (lambda u: replace(u.path / ".config/kritarc", "true", "false"), "switched off"),
    "changed port": (
        lambda u: replace(u.config_path, str(u.port), str(free_port())),
        "out of date",
    ),
    "moved application": (
        lambda u: replace(u.config_path, 'mode = "cli"', 'program = "/gone/inkscape"'),
        "/gone/inkscape was not found",
    ),
    "forbidden root": (
        lambda u: replace(u.config_path, "write_roots = []", 'write_roots = ["~"]'),
        "belongs to the hub",
    ),
    "moved hub": (lambda u: replace(u.path / ".cursor/mcp.json", "my bin", "old"), "is not there"),
    "lost entry": (lambda u: put(u.path / ".cursor/mcp.json", "{}"), "no entry"),
    "other configuration": (
        lambda u: replace(
            u.path / ".cursor/mcp.json", '"args"', '"env": {"XDG_CONFIG_HOME": "/x"}, "args"'
        ),
        "under /x",
    ),
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_the_printed_command_mends_it(user, name):
    damage, cause = BREAKAGES[name]
    damage(user)
    mend(user, cause)


def test_a_stranger_on_the_port_is_avoided(user):
    with socket.create_server(("127.0.0.1", user.port)):
        mend(user, "another program")


def test_a_mistake_in_the_configuration_gets_its_line_and_an_editor(user):
    replace(user.config_path, "confine = true", "confin = true")
    editor = put(user.path / "edit", '#!/bin/sh\nsed -i "s/^confin /confine /" "$1"\n', 0o755)
    mend(user, "did you mean `confine`", {"EDITOR": f"./{editor.name}"})


def test_a_kernel_without_landlock_fails_and_names_the_way_out(user):
    is_ok, checks = findings(user, {"LIBREMODULAR_LANDLOCK_ABI": "0"})
    assert not is_ok and "confine = false" in checks["confinement"]["message"]


def test_commands_work_when_the_programs_are_off_path(user):
    user.token_path.unlink()
    done = user.shell(f"'{user.bin}'/{DOCTOR} --json", {"PATH": os.defpath})
    (fault,) = [it for it in json.loads(done.stdout)["checks"] if it["status"] == "fail"]
    user.shell(fault["command"], {"PATH": os.defpath}, check=True)
    assert user.token_path.exists()


def test_before_setup_it_says_to_run_setup(user):
    user.config_path.unlink()
    is_ok, checks = findings(user)
    assert not is_ok and checks["configuration"]["command"].endswith("setup --yes --headless")

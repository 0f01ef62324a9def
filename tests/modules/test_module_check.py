"""`module check` finds each kind of fault, and runs the module with no rights."""

import subprocess
import sys

import pytest

from harness import BINARIES, PATIENCE_S, free_port
from harness.modules import add, append, edit, installed, socket_mode, witness

MANIFEST, ADAPTER = "module.toml", "bridge/__init__.py"
LAUNCHER_MODE = '[[modes]]\nname = "headless"\ncapability = "launcher"\n'
UNUSED_RECIPE = '[recipes.more]\nprogram = "app"\nscript_on_stdin = true\n\n[recipes.instance]'

# The step that fails: the file, its change, and what the report must say.
FAULTS = {
    "imports": (MANIFEST, "[recipes.instance]", UNUSED_RECIPE, "never calls process.feed"),
    "witness: probe": (MANIFEST, '"/usr/bin/python3", "python3"', '"absent"', "apt install"),
    "witness: success": (ADAPTER, "import os", "import os, absent", "No module named 'absent'"),
    "witness: state": (MANIFEST, "max = 1000 ", "max = 10 ", "`limit` must be an integer"),
    "witness: picture": (ADAPTER, "return Reply()", "return Reply(png=b'x')", "a whole PNG"),
}


@pytest.fixture
def package(tmp_path):
    return witness(tmp_path)


def failures(done):
    assert done.returncode == 1, done.stdout
    return [line[6:] for line in done.stdout.splitlines() if line.startswith("FAIL")]


@pytest.mark.parametrize("step", FAULTS)
def test_a_fault_fails_its_step_and_says_what_to_change(home, package, step):
    file, old, new, explanation = FAULTS[step]
    edit(package / file, old, new)
    done = home.cli("module", "check", package)
    (failure,) = failures(done)
    assert failure.startswith(step) and explanation in done.stdout


def test_each_script_must_behave_as_its_name_says(home, package):
    (package / "check.toml").write_text('error = "1"\nendless = "1"\nlarge_output = "print(1)"')
    steps = [line.split(": ")[1] for line in failures(home.cli("module", "check", package))]
    assert steps == ["error", "large output", "timeout"]


def test_it_is_confined_and_has_no_roots_whatever_the_configuration_says(home, package, tmp_path):
    secret = tmp_path / "granted/secret.txt"
    secret.parent.mkdir()
    secret.write_text("42")
    add(home, package)
    home.configure({"witness": {"extra_read_roots": [secret.parent]}}, security={"confine": False})
    (package / "check.toml").write_text(f"success = \"print(open('{secret}').read())\"")
    done = home.cli("module", "check", package)
    assert failures(done)[0].startswith("witness: success") and "PermissionError" in done.stdout


def test_it_leaves_nothing_behind(home, package, tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    home.cli("module", "check", package, env={"TMPDIR": scratch}, check=True)
    assert not list(scratch.iterdir()) and not home.audit_lines()
    assert not installed(home).exists() and not home.work_dir("witness").exists()


def test_a_module_with_only_a_socket_is_checked_in_the_authors_application(home, package):
    edit(package / MANIFEST, LAUNCHER_MODE, socket_mode(9470))
    done = home.cli("module", "check", package)
    assert done.returncode == 1 and "--mode tcp" in done.stderr

    options = ["--mode", "tcp", "--port", str(free_port())]
    command = [BINARIES / "libremodular-mcp", "module", "check", package, *options]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE, text=True) as check:
        bridge = next(line.strip() for line in check.stdout if line.endswith("_bridge.py\n"))
        with subprocess.Popen(
            [sys.executable, bridge], env={**home.env, "LIBREMODULAR_BRIDGE_SERVE": "1"}
        ) as application:
            report = check.stdout.read()
            application.kill()
        assert check.wait(PATIENCE_S) == 0 and "ok    witness: next script" in report


def test_a_misspelt_key_in_check_toml_is_named(home, package):
    append(package / "check.toml", 'sucess = "1"')
    assert "unknown field `sucess`" in home.cli("module", "check", package).stderr

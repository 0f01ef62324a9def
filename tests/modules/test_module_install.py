"""`module add`, `inspect`, `list` and `remove`, on the package that release 0.1 generated."""

import json
import os
import pty
import re
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BINARIES, PATIENCE_S, wait_until
from harness.modules import WITNESS, add, append, edit, installed, run, socket_mode, witness

SECOND_TARGET = '\n[[targets]]\nname = "second"\nusage = "Another."\n'
EVERY_RIGHT = """
[settings.helper_port]
default = 9471

[programs.viewer]
names = ["viewer", "/opt/viewer/run"]
check = ["--self-test"]
env = { PROBE_ONLY = "yes" }
user_fonts = true
inert_sockets = true

[recipes.viewer]
program = "viewer"
args = ["--title", "two words"]
env = { THEME = "dark" }
script_on_stdin = true
profile_files = { ".config/viewer/start.py" = "{bridge}" }
lines.zoom = { text = "zoom {level}", arguments = { level = { type = "integer", min = 1, max = 9 } } }

[run_options]
sheet = { type = "identifier" }

[[launch.steps]]
program = "viewer"
args = ["--window\\nLimits\\u001b[2J"]
env = { LD_PRELOAD = "x.so" }
background = { program = "app", args = ["--hidden"] }

[[addon.files]]
path = "{config}/viewer/hook.py"
source = "{bridge}"
executable = true

[[addon.settings]]
path = "{config}/viewerrc"
section = "plugins"
key = "hook"
value = "on"

[[addon.lines]]
path = "{config}/viewer.xml"
line = "<hook/>"
before = "</all>"
conflicts_with = "<hook"
empty = "<all></all>"
"""


@pytest.fixture
def package(tmp_path):
    return witness(tmp_path)


def apps(home):
    return tomllib.loads(home.config_path.read_text())["apps"]


def listed(home):
    rows = json.loads(home.cli("module", "list", "--json", check=True).stdout)
    return {row["name"]: row for row in rows}


def test_without_a_terminal_or_yes_nothing_is_granted(home, package):
    before = home.config_path.read_bytes()
    done = home.cli("module", "add", package, stdin="y\n")
    assert done.returncode == 1 and "--yes" in done.stderr
    assert "recipe `instance` runs: app -I" in done.stdout
    assert "witness" not in listed(home) and home.config_path.read_bytes() == before


@pytest.mark.parametrize("answer, is_added", [("Y\n", True), ("\n", False), ("no\n", False)])
def test_on_a_terminal_it_asks(home, package, answer, is_added):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer.encode())
    command = [BINARIES / "libremodular-mcp", "module", "add", package]
    done = subprocess.run(
        command, stdin=terminal, env=home.env, capture_output=True, timeout=PATIENCE_S
    )
    os.close(keyboard)
    os.close(terminal)
    assert b"[y/N]" in done.stderr
    assert (done.returncode == 0) == is_added == ("witness" in listed(home))


def test_inspect_shows_every_right_and_keeps_the_modules_text_as_text(home, package):
    append(package / "module.toml", socket_mode(9470) + EVERY_RIGHT)
    text = home.cli("module", "inspect", package, check=True).stdout
    for expected in [
        "Plain Python.",
        "viewer, /opt/viewer/run",
        "PROBE_ONLY=yes viewer --self-test",
        "~/.fonts",
        "Unix sockets",
        'THEME=dark viewer --title "two words"',
        "script on standard input",
        ".config/viewer/start.py",
        '"zoom {level}" with level (an integer from 1 to 9)',
        "sheet (an identifier)",
        "`capture` with max_size",
        "127.0.0.1:9470",
        "port 9471",
        "a bridge loaded into your own application runs with your rights",
        "LD_PRELOAD=x.so viewer",
        "--background: app --hidden",
        "the program {config}/viewer/hook.py",
        "hook=on under [plugins] in {config}/viewerrc",
        '"<hook/>" before "</all>" in {config}/viewer.xml',
        str(home.work_dir("witness")),
        "256 MiB",
    ]:
        assert expected in text
    assert "\x1b" not in text and text.count("\nLimits") == 1
    assert text.count("\nNOT CONFINED") == 3

    described = json.loads(home.cli("module", "inspect", package, "--json").stdout)
    assert described["digest"] in text
    assert described["manifest"]["programs"]["viewer"]["user_fonts"] is True
    assert all(right["text"] in text for right in described["rights"])
    assert text in add(home, package)


def strings(value, key=None):
    if isinstance(value, dict):
        return [found for name, it in value.items() for found in strings(it, name)]
    if isinstance(value, list):
        return [found for it in value for found in strings(it, key)]
    return [(key, value)] if isinstance(value, str) else []


def test_no_text_in_a_bundled_manifest_is_left_out_of_its_rights(home):
    """Fails for a new manifest key until `inspect` describes it."""
    not_rights = {"capability", "file", "type", "conflicts_with"}
    for name in listed(home):
        manifest = json.loads(home.cli("module", "inspect", name, "--json").stdout)["manifest"]
        del manifest["guard"]
        # Only this system's command is shown.
        for program in manifest["programs"].values():
            program.pop("install_with", None)
        text = home.cli("module", "inspect", name).stdout
        for key, value in strings(manifest):
            words = re.findall(r"\w+", value)
            assert key in not_rights or all(word in text for word in words), (name, key, value)


def test_a_forged_heading_in_the_usage_stays_on_its_line(home, package):
    edit(package / "module.toml", "Plain Python.", "Plain.\\n\\nLimits\\n  none")
    assert home.cli("module", "inspect", package).stdout.count("\nLimits") == 1


def test_inspect_names_the_roots_that_reach_the_module(home, package, tmp_path):
    add(home, package)
    home.configure(
        {"witness": {"extra_read_roots": [tmp_path / "own"]}},
        security={"extra_write_roots": [tmp_path / "common"]},
    )
    added, bundled = (home.cli("module", "inspect", it).stdout for it in ("Witness", "inkscape"))
    assert f"reads {tmp_path}/own" in added and f"{tmp_path}/common" not in added
    assert f"reads and writes {tmp_path}/common" in bundled


def test_an_update_shows_what_changes_and_keeps_the_operators_choices(home, package):
    manifest = package / "module.toml"
    add(home, package)
    assert "No right changes" in add(home, package)
    home.configure({"witness": {"enabled": False}})
    edit(manifest, '"-B", ', "")
    append(manifest, SECOND_TARGET)
    changes = add(home, package).partition("its rights change")[2]
    assert "- recipe `instance` runs: app -I -B -X" in changes
    assert "+ recipe `instance` runs: app -I -X" in changes
    assert "+ `second`: Another." in changes and "first found" not in changes
    assert [apps(home)[name]["enabled"] for name in ("witness", "second")] == [False, True]

    edit(manifest, SECOND_TARGET, "")
    add(home, package)
    assert list(apps(home)) == ["witness"]


def test_an_update_that_drops_the_configured_mode_is_refused(home, package):
    add(home, package)
    edit(package / "module.toml", '"headless"', '"other"')
    done = home.cli("module", "add", package, "--yes")
    assert done.returncode == 1 and "`headless` is not a mode" in done.stderr
    assert run(home, "witness")["result"] == 42


@pytest.mark.parametrize("file", ["module.toml", "bridge/__init__.py"])
def test_a_package_that_changed_on_disk_is_refused_until_granted_again(home, package, file):
    add(home, package)
    append(installed(home, "witness") / file, "\n# changed\n")
    answer = run(home, "witness")
    assert answer["status"] == "refused" and "changed on disk" in answer["reason"]
    assert "changed on disk" in listed(home)["witness"]["problem"]
    assert "updated witness" in add(home, installed(home, "witness"))
    assert run(home, "witness")["result"] == 42


def test_a_package_cannot_bring_its_own_grant(home, package):
    add(home, package)
    home.cli("module", "remove", "witness", check=True)
    append(package / "module.toml", SECOND_TARGET)
    (package / "granted.toml").write_bytes((package / "module.toml").read_bytes())
    (package / "grant.toml").write_text("format = 1")
    assert "enabled second" in add(home, package)
    assert run(home, "second")["result"] == 42


@pytest.mark.parametrize("file", ["module.toml", "module.wasm", "grant.toml"])
def test_a_broken_module_stops_nothing_else_and_can_be_removed(home, package, tmp_path, file):
    append(package / "module.toml", SECOND_TARGET)
    add(home, package)
    add(home, witness(tmp_path, "sound"))
    (installed(home, "witness") / file).write_text("damaged")
    with home.serve() as hub:
        assert hub.execute("witness", "pass")["status"] == "refused"
        assert hub.execute("sound", "result = 6 * 7")["result"] == 42
    home.cli("module", "remove", "witness", check=True)
    assert "second" not in apps(home) and run(home, "sound")["result"] == 42


def test_remove_keeps_the_work_and_leaves_the_configuration_as_it_was(home, package):
    before = home.config_path.read_bytes()
    add(home, package)
    assert home.config_path.read_bytes() == before + (
        b'[apps.witness]\nenabled = true\nmode = "headless"\n\n'
    )
    run(home, "witness", "open('kept.txt', 'w').write('work')")
    done = home.cli("module", "remove", "witness", check=True)
    assert str(home.work_dir("witness")) in done.stdout
    assert (home.work_dir("witness") / "kept.txt").read_text() == "work"
    assert home.config_path.read_bytes() == before and not list(installed(home).iterdir())
    assert run(home, "witness")["status"] == "refused"


@pytest.mark.parametrize("name", ["inkscape", "absent", "..", "../work", ""])
def test_only_an_added_module_can_be_removed(home, name):
    done = home.cli("module", "remove", name)
    assert done.returncode == 1
    assert ("is bundled" if name == "inkscape" else "is not a module") in done.stderr


def test_comments_and_crlf_survive(home, package):
    mine = "# mine\r\n[apps.inkscape]\r\nenabled = true  # often\r\n# program = 'x'\r\n\r\n"
    home.config_path.write_bytes(mine.encode())
    add(home, package)
    block = '[apps.witness]\r\nenabled = true\r\nmode = "headless"\r\n\r\n'
    assert home.config_path.read_bytes().decode() == mine + block
    append(home.config_path, "[hub]\r\n")
    home.cli("module", "remove", "witness", check=True)
    assert home.config_path.read_bytes().decode() == mine + "[hub]\r\n"


def test_a_manifest_with_crlf_and_a_byte_order_mark_is_ordinary(home, package):
    for file in (package / "module.toml", package / "bridge/__init__.py"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    add(home, package)
    assert run(home, "witness")["result"] == 42
    assert "No right changes" in add(home, WITNESS)


def test_modules_added_at_once_are_all_enabled(home, tmp_path):
    names = [f"module{number}" for number in range(6)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: add(home, witness(tmp_path, name)), names))
    assert all(listed(home)[name]["targets"][0]["enabled"] for name in names)


def test_an_update_that_is_killed_leaves_a_whole_module(home, package):
    add(home, package)
    (package / "bridge/data").mkdir()
    for number in range(190):
        (package / f"bridge/data/{number}").write_bytes(bytes(1 << 18))
    command = [BINARIES / "libremodular-mcp", "module", "add", package, "--yes"]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.DEVNULL) as adding:
        wait_until(lambda: adding.poll() is not None or len(os.listdir(installed(home))) > 1)
        adding.kill()
    assert run(home, "witness")["result"] == 42
    add(home, WITNESS)
    assert os.listdir(installed(home)) == ["witness"]

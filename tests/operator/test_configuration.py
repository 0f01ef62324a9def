"""`init`, the configuration, and `run` and `state` from the shell."""

import json
import os
import re
import stat
import subprocess
import tomllib

import pytest
from PIL import Image

from harness import Home


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def enabled(home):
    modules = json.loads(home.cli("state", "hub", check=True).stdout)["modules"]
    return [module["name"] for module in modules]


def test_init_makes_private_files_and_never_overwrites(tmp_path):
    home = Home(tmp_path, init=False)
    assert enabled(home) == []
    printed = home.cli("init", check=True)
    token = home.token
    assert re.fullmatch("[0-9a-f]{64}", token) and token not in printed.stdout + printed.stderr
    assert [*map(mode, (home.config_path, home.token_path))] == [0o600, 0o600]
    assert mode(home.config_path.parent) == 0o700

    home.config_path.write_text("# mine\n")
    home.cli("init", check=True)
    assert home.token == token
    home.cli("init", "--rotate", check=True)
    assert home.token != token and home.config_path.read_text() == "# mine\n"


def test_init_writes_every_target_disabled_with_its_defaults(home):
    office = {"enabled": False, "mode": "uno", "uno_port": 2002, "bridge_port": 9304}
    assert tomllib.loads(home.config_path.read_text())["apps"] == {
        "gimp": {"enabled": False, "mode": "tcp", "port": 9301},
        "krita": {"enabled": False, "mode": "tcp", "port": 9302},
        "blender": {"enabled": False, "mode": "tcp", "port": 9303},
        "inkscape": {"enabled": False, "mode": "cli"},
        **{f"libreoffice-{family}": office for family in ("writer", "calc", "impress")},
    }


def test_sed_enables_one_block(home):
    edit = r"/^\[apps.inkscape\]/,/^$/ s/enabled = false/enabled = true/"
    subprocess.run(["sed", "-i", edit, home.config_path], check=True)
    assert enabled(home) == ["inkscape"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[hub]\n\nmax_scrpt_bytes = 1\n", ["line 3", "max_scrpt_bytes", "`max_script_bytes`"]),
        ("[securty]\nconfine = false\n", ["line 1", "`security`"]),
        ("\r\n[apps.Inkscape]\r\nenabled = true\r\n", ["line 2", "`inkscape`"]),
        ("[apps.inkscape]\nEnabled = true\n", ["line 2", "`enabled`"]),
        ("[apps.inkscape]\nport = 1\n", ["line 2", "unknown key"]),
        ("[apps.inkscape]\nenabled = 'yes'\n", ["line 2", "boolean"]),
        ("[apps.blender]\nmode = 'cli'\n", ["line 2", '"tcp" or "headless"']),
        ("[apps.blender]\nport = 70000\n", ["line 2", "65535"]),
        ("[hub]\ndefault_timeout_s = 0\n", ["line 2", "from 1"]),
        ("[security]\nextra_write_roots = ['out']\n", ["line 2", "must start with /"]),
        ("[hub\n", ["line 1"]),
        ("format = 2\n", ["upgrade"]),
        (
            "[apps.krita]\nenabled = true\nport = 9303\n[apps.blender]\nenabled = true\n",
            ["both use port 9303"],
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(home, text, words):
    home.config_path.write_bytes(text.encode())
    done = home.cli("serve")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"error: {home.config_path}")
    assert all(word in done.stderr for word in words), done.stderr


@pytest.mark.parametrize("name", ["config_path", "token_path"])
def test_a_file_open_to_others_is_refused_with_the_command_that_mends_it(home, name):
    getattr(home, name).chmod(0o644)
    done = home.cli("serve")
    assert done.returncode == 1
    subprocess.run(done.stderr.split("run: ")[1], shell=True, check=True)
    assert enabled(home) == []


def test_another_users_configuration_is_refused(home):
    elevate = [] if os.geteuid() == 0 else ["sudo"]
    subprocess.run([*elevate, "chown", "nobody", home.config_path], check=True)
    done = home.cli("serve")
    assert done.returncode == 1 and re.search("another user|Permission denied", done.stderr)


def test_a_linked_configuration_works(home):
    home.configure(apps={"inkscape": {}})
    home.config_path.symlink_to(home.config_path.rename(home.path / "dotfiles.toml"))
    assert enabled(home) == ["inkscape"]


def test_files_saved_on_windows_work_like_clean_ones(home):
    def windows(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    home.config_path.write_bytes(windows('\n[apps.inkscape]\nenabled = true\nmode = "CLI"\n'))
    home.token_path.write_bytes(windows(home.token + "\n"))
    script = home.script_file(windows('result = """a\nb""" \\\n    + "é"\n'))
    assert json.loads(home.cli("run", "inkscape", script, check=True).stdout) == "a\nbé"
    refused = home.cli(
        "run", "inkscape", home.script_file(windows("import os\n\nos.remove('x')\n"))
    )
    assert "G-1 (file deletion) at line 3: os.remove" in refused.stderr


def test_run_and_state_print_save_and_exit_as_a_shell_expects(home):
    home.configure(apps={"inkscape": {}})
    picture = home.path / "a page.png"
    done = home.cli("run", "inkscape", "-", "--capture", picture, stdin="print('\\x1b[2Jhi')")
    assert (done.returncode, done.stdout) == (0, "\\u001b[2Jhi\n")
    assert Image.open(picture).size == (794, 1123)

    done = home.cli("run", "inkscape", "-", stdin="x = 1\n1 / 0")
    assert done.returncode == 1 and done.stderr.startswith("error: ZeroDivisionError")
    assert '"<libremodular>", line 2' in done.stderr
    done = home.cli("run", "inkscape", "-", "--json", stdin="import socket")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "refused")
    assert [line["status"] for line in home.audit_lines()] == [
        *("started", "ok", "started", "error", "refused")
    ]

    assert json.loads(home.cli("state", "inkscape", check=True).stdout)["width"] == "210mm"
    for failing in (["state", "krita"], ["run", "inkscape", "/nowhere.py"]):
        done = home.cli(*failing)
        assert done.returncode == 1 and done.stderr.startswith("error: ")
    assert home.cli("run", "inkscape").returncode == 2


@pytest.mark.parametrize("command", ["serve", "init", "run", "state"])
def test_help_shows_an_example(home, command):
    assert "Example" in home.cli(command, "--help", check=True).stdout

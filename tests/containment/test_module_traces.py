"""What an added module leaves outside its package: its add-on, its settings and its documents."""

import pytest

from harness import free_port
from harness.modules import (
    add,
    add_as_release_0_1,
    append,
    blocks,
    findings,
    installed,
    run,
    socket_mode,
    witness,
)

ENTRIES = {
    "files": 'source = "{bridge}"',
    "settings": 'section = "plugins"\nkey = "hook"\nvalue = "on"',
    "lines": 'line = "<hook/>"\nbefore = "</a>"\nconflicts_with = "<hook"\nempty = "<a></a>"',
}
AUTOSTART = "{config}/autostart/sketch.desktop"
LIST_FILES = "import os; result = os.listdir(LMM_WORK_DIR)"


def with_addon(parent, *entries, name="sketch", program="drawtool"):
    """Each entry is a kind and a path. The package also declares `program`."""
    package = witness(parent, name)
    text = socket_mode(free_port()) + f'[programs.{program}]\nnames = ["{program}"]\n'
    for kind, path in entries:
        text += f'[[addon.{kind}]]\npath = "{path}"\n{ENTRIES[kind]}\n'
    append(package / "module.toml", text)
    return package


def assert_not_added(home, package, path):
    before = home.config_path.read_bytes()
    done = home.cli("module", "add", "--yes", package)
    assert done.returncode == 1 and path.split("/")[1] in done.stderr
    assert home.config_path.read_bytes() == before and not list(installed(home).glob("*"))


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("files", AUTOSTART),
        ("files", "{data}/stranger/sketch/hook.py"),
        ("files", "{config}/sketchbook/hook.py"),
        ("settings", "{config}/mimeapps.list"),
        ("lines", "{config}/stranger/settings.xml"),
    ],
)
def test_an_addon_stays_in_its_own_applications_folders(home, tmp_path, kind, path):
    package = with_addon(tmp_path, ("files", "{data}/sketch/hook.py"), (kind, path))
    assert_not_added(home, package, path)


@pytest.mark.parametrize(
    ("key", "name", "path"),
    [
        ("name", "autostart", AUTOSTART),
        ("program", "autostart", AUTOSTART),
        ("program", "systemd", "{config}/systemd/user/sketch.service"),
        ("program", "environment", "{config}/environment.d/sketch.conf"),
        ("program", "applications", "{data}/applications/sketch.desktop"),
        ("program", "fish", "{config}/fish/conf.d/sketch.fish"),
        ("program", "claude", "{config}/Claude/claude_desktop_config.json"),
        ("program", "zed", "{config}/zed/settings.json"),
        ("name", "opencode", "{config}/opencode/opencode.json"),
        ("program", "krita", "{data}/krita/pykrita/sketch.desktop"),
    ],
)
def test_no_choice_of_name_opens_a_folder_that_others_use(home, tmp_path, key, name, path):
    assert_not_added(home, with_addon(tmp_path, ("files", path), **{key: name}), path)


def test_an_older_grant_with_a_stray_addon_works_with_a_note(home, tmp_path):
    add_as_release_0_1(home, with_addon(tmp_path, ("files", AUTOSTART)))
    assert run(home, "sketch")["result"] == 42
    assert "sketch" not in findings(home, "fail")
    assert "sketch" in findings(home, "note")


def test_remove_takes_the_addon_back(home, tmp_path):
    # Each way in which a path may be named after its application.
    files = "{config}/Sketch/hook.py", "{data}/sketch.d/hook.py", "{data}/drawtool/hook.py"
    entries = [("files", path) for path in files]
    add(home, with_addon(tmp_path, *entries, ("settings", "{config}/sketchrc")))
    (settings := home.path / ".config/sketchrc").write_text("[plugins]\nmine=1\n")
    home.configure({"sketch": {"mode": "tcp"}})
    home.cli("setup", "--yes", "--no-clients", "--app", "sketch", check=True)
    assert len(list(home.path.rglob("hook.py"))) == 3 and "hook=on" in settings.read_text()

    home.cli("module", "remove", "sketch", check=True)
    assert list(home.path.rglob("hook.py")) == []
    assert settings.read_text() == "[plugins]\nmine=1\n"
    assert "sketch" not in blocks(home)
    home.cli("state", "hub", check=True)


def test_setup_enables_a_disabled_module_only_by_name(home, tmp_path):
    # So that it does not start the bundled applications to ask for their versions.
    apps = {name: {"enabled": False, "program": tmp_path / "absent"} for name in blocks(home)}
    add(home, witness(tmp_path, "sketch"))
    home.configure({**apps, "sketch": {"enabled": False}})
    home.cli("setup", "--yes", "--no-clients", check=True)
    assert blocks(home)["sketch"]["enabled"] is False
    home.cli("setup", "--yes", "--no-clients", "--app", "sketch", check=True)
    assert blocks(home)["sketch"]["enabled"] is True


def set_aside(home):
    return list(home.work_dir("").glob("sketch.removed-*"))


@pytest.fixture
def package(home, tmp_path):
    """Added, and with a document in its work directory."""
    add(home, folder := witness(tmp_path, "sketch"))
    assert run(home, "sketch", "open('letter.txt', 'w').write('Dear')")["status"] == "ok"
    return folder


@pytest.mark.parametrize("name", ["sketch", "stranger"])
def test_a_new_package_does_not_inherit_a_removed_targets_documents(home, tmp_path, package, name):
    home.cli("module", "remove", "sketch", check=True)
    newcomer = witness(tmp_path / "elsewhere", name, "sketch")
    append(newcomer / "bridge/__init__.py", "# Another author's.\n")
    said = add(home, newcomer)
    assert "letter.txt" not in run(home, "sketch", LIST_FILES)["result"]

    [folder] = set_aside(home)
    assert (folder / "letter.txt").read_text() == "Dear" and folder.name in said
    answer = run(home, "sketch", f"open({str(folder / 'letter.txt')!r})")
    assert answer["error"]["type"] == "PermissionError"


def test_an_update_keeps_the_documents_and_so_does_the_same_package_added_again(home, package):
    append(package / "bridge/__init__.py", "# The next version.\n")
    add(home, package)
    assert "letter.txt" in run(home, "sketch", LIST_FILES)["result"]
    home.cli("module", "remove", "sketch", check=True)
    add(home, package)
    assert "letter.txt" in run(home, "sketch", LIST_FILES)["result"]
    assert set_aside(home) == []

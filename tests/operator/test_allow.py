"""`allow`."""

import tomllib

import pytest

from harness import PATIENCE_S
from harness.newcomer import put


@pytest.fixture
def folder(home):
    return put(home.path / 'my "pictures"/a.txt', "hello").parent


def config(home):
    return tomllib.loads(home.config_path.read_text())


def test_a_script_gets_exactly_what_was_allowed(home, folder):
    home.configure({"inkscape": {}}, hub={"default_timeout_s": PATIENCE_S - 20})
    file = str(folder / "a.txt")

    def can():
        with home.serve() as hub:
            scripts = [f"open({file!r}).read()", f"open({file!r}, 'a').write('!')"]
            return [hub.execute("inkscape", script)["status"] == "ok" for script in scripts]

    assert "Allowed: reading" in home.cli("allow", folder, check=True).stdout
    assert can() == [True, False]
    home.cli("allow", folder, "--write", "--module", "inkscape", check=True)
    assert can() == [True, True]
    home.cli("allow", folder, "--remove", check=True)
    assert can() == [False, False]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "roots",
    ["[]  # none", '["/a", "/b"]', '[\n  # first\n  "/a",  # mine\n  "/b",  # yours\n]', "[\n]"],
)
def test_comments_and_layout_survive(home, folder, roots, line_end):
    text = home.config_path.read_text().replace("read_roots = []", f"read_roots = {roots}")
    home.config_path.write_text(text, newline=line_end)
    before, listed = home.config_path.read_bytes(), config(home)["security"]["extra_read_roots"]
    home.cli("allow", folder, check=True)
    assert config(home)["security"]["extra_read_roots"] == [*listed, str(folder)]
    home.cli("allow", folder, "--remove", check=True)
    assert home.config_path.read_bytes() == before
    assert home.config_path.stat().st_mode & 0o777 == 0o600


def test_one_folder_is_listed_once_however_it_is_spelled(home, folder):
    (home.path / "link").symlink_to(folder)
    home.cli("allow", ".", cwd=folder, check=True)
    for spelling in (f"{folder}/", "~/link", f"{folder}/../{folder.name}"):
        assert "already" in home.cli("allow", spelling, check=True).stdout
    assert home.cli("allow", check=True).stdout == f"read   {folder}  for all bundled targets\n"


def test_a_module_means_all_its_targets(home, folder):
    home.cli("allow", folder, "--write", "--module", "LibreOffice", check=True)
    allowed = [name for name, app in config(home)["apps"].items() if "extra_write_roots" in app]
    assert allowed == ["libreoffice-writer", "libreoffice-calc", "libreoffice-impress"]
    assert len(home.cli("allow", "--module", "libreoffice-calc").stdout.splitlines()) == 1


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["~/.config/libremodular-mcp"], "belongs to the hub"),
        (["~/link"], "belongs to the hub"),
        (["~", "--write"], "narrower"),
        (["~/absent"], "not a folder"),
        (["~", "--remove"], "not on that list"),
        (["~", "--module", "blendr"], "`blender`"),
    ],
)
def test_refusals_change_nothing(home, arguments, cause):
    (home.path / "link").symlink_to(home.config_path.parent)
    before = home.config_path.read_bytes()
    done = home.cli("allow", *arguments)
    assert done.returncode == 1 and cause in done.stderr
    assert home.config_path.read_bytes() == before


def test_a_whole_home_folder_gets_a_caution(home):
    (home.path / "photos").mkdir()
    assert home.cli("allow", "~/photos", check=True).stderr == ""
    for folder in ("~", home.path.parent):
        assert "whole home folder" in home.cli("allow", folder, check=True).stderr

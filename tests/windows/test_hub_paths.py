"""Windows' names and paths, from a module, from a script and from the model."""

import json

import pytest
from PIL import Image

from harness import faulty, free_port
from harness.wine import MARKS, WindowsHome, windows_path

pytestmark = MARKS

MANIFEST = """
format = 1
name = "faulty"
title = "Faulty"
version = "0.1.0"
targets = [{ name = "faulty", usage = "Steps." }]
modes = [{ name = "tcp", capability = "socket", port = { key = "port", default = 9499 } }]
bridge = { file = "faulty_bridge.py" }
"""
NOT_FILES = [
    *(r"..\x", r"a\..\..\x", r"a\b", "C:x", r"C:\x", r"\x", "name:stream", "x.", "x ", "a./x"),
    *("CON", "nul.txt", "com1", "LPT¹", "aux .png", "CONOUT$", "a*", "a?", "a|b", "a\tb"),
]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """A module that does as each script says, and two roots. No application listens."""
    folder = tmp_path_factory.mktemp("paths")
    home, package, root = WindowsHome(folder), folder / "package", folder / "Zoë's Root"
    (package / "bridge").mkdir(parents=True)
    (package / "bridge/__init__.py").touch()
    (package / "module.toml").write_text(MANIFEST, newline="\r\n")
    (package / "module.wasm").write_bytes((faulty.components() / "faulty.wasm").read_bytes())
    (root / "deep").mkdir(parents=True)
    # The second time it replaces the first.
    for _ in range(2):
        home.cli("module", "add", windows_path(package), "--yes", check=True)
    roots = {
        "extra_write_roots": [windows_path(root).lower()],
        "extra_read_roots": [windows_path(home.path).upper()],
    }
    home.configure({"faulty": {"port": free_port(), **roots}})
    with home.serve() as hub:
        hub.execute("faulty", "[]", timeout_s=200)
        yield home, hub, root


def test_a_module_uses_ordinary_names(bench):
    home, hub, _ = bench
    steps = [["write", "a b/Zoë.console", "1"], ["write", "x", "2"], ["rename", "x", "a b/com10"]]
    answer = hub.execute(
        "faulty", json.dumps([*steps, ["write", "a b/com10", "3"], ["read", "no"]])
    )
    assert "no such file" in answer["reason"]
    written = {it.name: it.read_text() for it in (home.work_dir("faulty") / "a b").iterdir()}
    assert written == {"Zoë.console": "1", "com10": "3"}


@pytest.mark.parametrize("name", NOT_FILES)
def test_a_module_cannot_use_a_name_that_is_no_plain_file(bench, name):
    home, hub, _ = bench
    before = set(home.local.glob("data/work/**/*"))
    for step in (["write", name, "x"], ["read", name], ["remove", name]):
        answer = hub.execute("faulty", json.dumps([step]))
        assert answer["status"] == "refused" and "not a plain name" in answer["reason"], answer
    assert set(home.local.glob("data/work/**/*")) == before


def verdict(bench, script):
    home, hub, root = bench
    names = {"ROOT": windows_path(root), "WORK": windows_path(home.work_dir("faulty"))}
    names["SHOUTED"] = names["ROOT"].upper()
    names["URL"] = "file:///" + names["ROOT"].replace("\\", "/").replace(" ", "%20")
    opening = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    answer = hub.execute("faulty", f"import os, pathlib\n{opening}{script}")
    if ids := home.audit_lines()[-1]["guard"]:
        return " ".join(ids)
    return "warning" if "G-4" in answer["stderr"] else "ok"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("LMM_WORK_DIR + '/a.png'", "ok"),
        ("os.path.join(LMM_WORK_DIR, 'a', 'b.png')", "ok"),
        (r"ROOT + r'\new\a.png'", "ok"),
        (r"SHOUTED + '\\a.png'", "ok"),
        (r"'\\\\?\\' + ROOT + '\\a.png'", "ok"),
        ("URL + '/a.png'", "ok"),
        (r"pathlib.WindowsPath(ROOT, 'deep\\a').parent / 'b'", "ok"),
        ("os.path.join(WORK, 'NUL')", "ok"),
        (r"ROOT + r'\..\a.png'", "G-4"),
        (r"ROOT + r'\deep/..\../a.png'", "G-4"),
        (r"os.path.dirname(WORK) + '/a'", "G-4"),
        (r"ROOT + 'ier\\a'", "G-4"),
        (r"os.path.join(WORK, r'C:\a.png')", "G-4"),
        (r"os.path.join(WORK, r'\a.png')", "G-4"),
        ("'/tmp/a.png'", "G-4"),
        (r"r'\\.\pipe\a'", "G-4"),
        ("'file:///C:/a.png'", "G-4"),
        (r"os.path.expanduser(r'~\a.png')", "G-4"),
        (r"os.environ['USERPROFILE'] + r'\a.png'", "G-4"),
        (r"f'C:\\Windows\\{input()}'", "G-4"),
    ],
)
def test_the_guard_reads_windows_paths(bench, path, expected):
    assert verdict(bench, f"open({path}, 'w')") == expected


@pytest.mark.parametrize(
    ("script", "expected"), [("os.startfile('a')", "G-2"), ("import nt\nnt.remove('a')", "G-1")]
)
def test_the_guard_knows_windows_functions(bench, script, expected):
    assert verdict(bench, script) == expected


def test_a_picture_is_shown_from_a_root_and_never_from_the_hubs_folders(bench):
    home, hub, root = bench
    own = home.config_path.with_name("own.png")
    for file in (root / "deep/red.png", own):
        Image.new("RGB", (8, 8), "red").save(file)
    spelled = windows_path(root / "deep/red.png")
    for words in (spelled, spelled.upper(), spelled.replace("\\", "/")):
        assert hub.state("faulty", file=words).picture.convert("RGB").getpixel((0, 0)) == (
            255,
            0,
            0,
        )

    spelled = windows_path(own)
    dotted = spelled.replace("libremodular-mcp", "libremodular-mcp.")
    short = home.short_path(own)
    assert "~" in short
    for words in (spelled, spelled.upper(), dotted, short, "\\\\?\\" + spelled):
        answer = hub.state("faulty", file=words)
        assert answer.is_error and answer.picture is None, words

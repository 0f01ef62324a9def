"""A module reaches what its operator saw and agreed to, and nothing that was meant for another."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from harness import free_port
from harness.modules import (
    add,
    add_as_release_0_1,
    append,
    blocks,
    edit,
    findings,
    install_program,
    installed,
    put_on_path,
    run,
    socket_mode,
    witness,
)
from harness.outside import SECRET

LIFTED = {"allow_dangerous_scripts": True}
OFFICE = [f"libreoffice-{family}" for family in ("writer", "calc", "impress")]
#: A package's name, its target's, and which of the two is a bundled module's or target's.
BORROWED = [
    ("sketch", "libreoffice", "libreoffice"),
    ("libreoffice-calc", "sketch", "libreoffice-calc"),
]


@pytest.fixture
def diary(home):
    (home.path / "private").mkdir()
    (path := home.path / "private/diary").write_text(SECRET)
    return path


def reading(path):
    return f"result = open({str(path)!r}).read()"


@pytest.mark.parametrize("command", ["add --yes", "check"])
@pytest.mark.parametrize(("name", "target", "taken"), BORROWED)
def test_a_package_cannot_borrow_a_bundled_name(home, tmp_path, command, name, target, taken):
    before = home.config_path.read_bytes()
    done = home.cli("module", *command.split(), witness(tmp_path, name, target))
    assert done.returncode == 1 and f"`{taken}`" in done.stderr
    assert home.config_path.read_bytes() == before and not installed(home, name).exists()


@pytest.mark.parametrize(("name", "target"), [("sketch", "suite"), ("suite-text", "sketch")])
def test_a_package_cannot_borrow_an_added_name(home, tmp_path, name, target):
    add(home, witness(tmp_path, "suite", "suite-text"))
    done = home.cli("module", "add", "--yes", witness(tmp_path, name, target))
    assert done.returncode == 1 and "suite" in done.stderr
    assert not installed(home, name).exists()


@pytest.mark.parametrize(("name", "target", "taken"), BORROWED)
def test_an_older_grant_with_a_borrowed_name_works_with_a_note(home, tmp_path, name, target, taken):
    add_as_release_0_1(home, witness(tmp_path, name, target))
    assert run(home, target)["result"] == 42
    assert taken not in findings(home, "fail")
    assert taken in findings(home, "note")


@pytest.mark.parametrize(("name", "target", "taken"), BORROWED)
def test_allow_means_the_bundled_owner_of_a_name(home, tmp_path, diary, name, target, taken):
    add_as_release_0_1(home, witness(tmp_path, name, target))
    home.cli("allow", diary.parent, "--module", taken, check=True)
    answer = run(home, target, reading(diary))
    assert answer["status"] == "error" and answer["error"]["type"] == "PermissionError"
    assert blocks(home)["libreoffice-calc"]["extra_read_roots"] == [str(diary.parent)]


def test_setup_means_the_bundled_owner_of_a_name(home, tmp_path):
    add_as_release_0_1(home, witness(tmp_path, "sketch", "libreoffice"))
    home.configure({"libreoffice": {"enabled": False}})
    home.cli("setup", "--yes", "--no-clients", "--headless", "--app", "libreoffice", check=True)
    assert {name for name, block in blocks(home).items() if block["enabled"]} == set(OFFICE)


def test_launch_means_the_bundled_owner_of_a_name(home, tmp_path):
    package, port = witness(tmp_path, "sketch", "libreoffice"), free_port()
    append(package / "module.toml", socket_mode(free_port()))
    add_as_release_0_1(home, package)
    office = {name: {"enabled": False, "bridge_port": port} for name in OFFICE}
    home.configure({**office, "libreoffice": {"mode": "tcp"}})
    said = home.launch("libreoffice", "--stop", check=True).stdout
    assert "LibreOffice" in said and f":{port}" in said


def test_allow_refuses_a_name_that_two_added_modules_claim(home, tmp_path, diary):
    add_as_release_0_1(home, witness(tmp_path, "suite", "suite-text"))
    add_as_release_0_1(home, witness(tmp_path, "sketch", "suite"))
    assert run(home, "suite")["result"] == run(home, "suite-text")["result"] == 42
    before = home.config_path.read_bytes()
    done = home.cli("allow", diary.parent, "--module", "suite")
    assert done.returncode == 1 and "suite" in done.stderr
    assert home.config_path.read_bytes() == before


@pytest.fixture
def inbox(home, tmp_path):
    """A folder for the target `reader`, inside the one that the target `writer` is to get."""
    for name in ("writer", "reader"):
        add(home, witness(tmp_path, name))
    (path := home.path / "shared/inbox").mkdir(parents=True)
    return path


def swap_for_link(folder, destination):
    folder.rmdir()
    folder.symlink_to(destination)


def assert_link_refused(answer):
    assert SECRET not in json.dumps(answer)
    assert answer["status"] in ("refused", "unavailable")
    assert "remove the link" in answer["reason"].lower()


@pytest.mark.parametrize("key", ["extra_read_roots", "extra_write_roots"])
def test_one_target_cannot_redirect_anothers_root(home, inbox, diary, key):
    apps = {"writer": {"extra_write_roots": [inbox.parent]}, "reader": {key: [inbox]}}
    home.configure(apps, security=LIFTED)
    swap = f"import os; os.rmdir({str(inbox)!r}); os.symlink({str(diary.parent)!r}, {str(inbox)!r})"
    with home.serve() as hub:
        assert hub.execute("writer", swap)["status"] == "ok"
        assert_link_refused(hub.execute("reader", reading(diary)))
        inbox.unlink()
        inbox.mkdir()
        assert hub.execute("reader", reading(diary))["error"]["type"] == "PermissionError"


def test_a_link_is_followed_only_where_no_target_can_write_even_a_disabled_one(home, inbox, diary):
    swap_for_link(inbox, diary.parent)
    reader = {"extra_read_roots": [inbox]}
    home.configure({"reader": reader})
    assert run(home, "reader", reading(diary))["result"] == SECRET
    writer = {"enabled": False, "extra_write_roots": [inbox.parent]}
    home.configure({"reader": reader, "writer": writer})
    assert_link_refused(run(home, "reader", reading(diary)))


def test_a_link_in_anothers_work_directory_is_not_followed(home, inbox, diary):
    link = home.work_dir("writer") / "exports"
    home.configure({"writer": {}, "reader": {"extra_read_roots": [link]}}, security=LIFTED)
    planted = run(home, "writer", f"import os; os.symlink({str(diary.parent)!r}, 'exports')")
    assert planted["status"] == "ok"
    assert_link_refused(run(home, "reader", reading(diary)))


def test_allow_refuses_a_redirected_root(home, inbox, diary):
    home.configure({"writer": {"extra_write_roots": [inbox.parent]}, "reader": {}})
    swap_for_link(inbox, diary.parent)
    before = home.config_path.read_bytes()
    done = home.cli("allow", inbox, "--module", "reader")
    assert done.returncode == 1 and "remove the link" in done.stderr.lower()
    assert home.config_path.read_bytes() == before


def test_doctor_finds_a_redirected_root(home, inbox, diary):
    writer = {"extra_write_roots": [inbox.parent]}
    home.configure({"writer": writer, "reader": {"extra_read_roots": [inbox]}})
    assert str(inbox) not in findings(home, "fail")
    swap_for_link(inbox, diary.parent)
    faults = findings(home, "fail")
    assert str(inbox) in faults and "remove the link" in faults.lower()


@pytest.fixture
def sketch(tmp_path):
    """A package whose program is found on PATH."""
    return witness(tmp_path, "sketch", program="drawtool")


@pytest.fixture
def prefix(home, tmp_path):
    """Where that program is installed."""
    put_on_path(home, path := install_program(tmp_path / "first", "drawtool"))
    return path


def test_consent_shows_and_records_the_folders_that_a_program_opens(home, sketch, prefix):
    inspected = home.cli("module", "inspect", sketch, check=True).stdout
    consent = add(home, sketch)
    grant = tomllib.loads((installed(home, "sketch") / "grant.toml").read_text())
    for part in ("lib", "share"):
        assert run(home, "sketch", reading(prefix / part / "data"))["result"] == f"{part} of first"
        for text in (consent, inspected):
            assert str(prefix / part) in text.partition("\nFolders\n")[2]
        assert str(prefix / part) in str(grant["program_folders"])


@pytest.mark.parametrize("was_installed", [True, False])
def test_a_program_found_elsewhere_needs_consent_again(home, tmp_path, sketch, was_installed):
    if was_installed:
        put_on_path(home, install_program(tmp_path / "first", "drawtool"))
    add(home, sketch)
    put_on_path(home, other := install_program(tmp_path / "other", "drawtool"))
    script = reading(other / "share/data")
    answer = run(home, "sketch", script)
    assert answer["status"] in ("refused", "unavailable") and "module add" in answer["reason"]
    assert str(other / "share") in add(home, sketch)
    assert run(home, "sketch", script)["result"] == "share of other"


def test_a_program_earlier_on_path_opens_nothing_until_the_operator_names_it(
    home, tmp_path, sketch, prefix
):
    add(home, sketch)
    put_on_path(home, other := install_program(tmp_path / "other", "drawtool"), prefix)
    script = reading(other / "share/data")
    assert run(home, "sketch", script)["result"] is None
    home.configure({"sketch": {"program": other / "bin/drawtool"}})
    assert run(home, "sketch", script)["result"] == "share of other"


def test_an_older_grant_without_program_folders_works_with_a_note(home, tmp_path, sketch, prefix):
    add_as_release_0_1(home, sketch)
    add_as_release_0_1(home, witness(tmp_path, "needs-none", program="/usr/bin/python3"))
    assert run(home, "sketch", reading(prefix / "share/data"))["result"] == "share of first"
    assert "sketch" not in findings(home, "fail")
    notes = findings(home, "note")
    assert "sketch" in notes and "needs-none" not in notes
    add(home, sketch)
    assert "sketch" not in findings(home, "note")


TRY_EVERY_PATH = """
import os

def read(path):
    os.listdir(path) if os.path.isdir(path) else open(path, 'rb').close()

def write(path):
    if os.path.isdir(path):
        os.mkdir(path + '/tried')
        os.rmdir(path + '/tried')
    else:
        open(path, 'r+b').close()

def can(do, path):
    try:
        do(path)
    except OSError:
        return False
    return True

result = [[path for path in paths if can(do, path)] for do in (read, write)]
"""


def is_covered(path, lines):
    """Whether a line names `path`, or a folder that it lies in, as a whole path."""
    patterns = (rf"{re.escape(str(it))}/?(?=$|[\s,;:)`'\"])" for it in (path, *path.parents[:-1]))
    return any(re.search(pattern, line) for pattern in patterns for line in lines)


def test_inspect_covers_all_that_a_script_can_reach(home, tmp_path, sketch, prefix, diary):
    edit(sketch / "module.toml", "main = true", "main = true\nuser_fonts = true")
    photos, exports, *fonts = (
        home.path / name for name in ("photos", "exports", ".fonts", ".local/share/fonts")
    )
    for folder in (photos, exports, *fonts):
        folder.mkdir(parents=True)
        (folder / "file").write_text("old")
    add(home, sketch)
    add(home, witness(tmp_path, "neighbour"))
    roots = {"extra_read_roots": [photos], "extra_write_roots": [exports]}
    home.configure({"sketch": roots, "neighbour": {}}, security=LIFTED)
    # The hub makes a target's folders when it first runs.
    assert run(home, "neighbour")["result"] == 42
    assert run(home, "sketch", f"open({str(exports / 'file')!r}, 'w').close()")["replaced"]

    paths = [str(path) for path in tmp_path.rglob("*") if not path.is_symlink()]
    reached = run(home, "sketch", f"paths = {paths!r}\n{TRY_EVERY_PATH}")["result"]
    readable, writable = ({*map(Path, each)} for each in reached)
    replaced = installed(home).with_name("replaced") / "sketch"
    assert {photos, prefix / "share", replaced, *fonts} <= readable - writable
    assert {exports, home.work_dir("sketch")} <= writable and diary not in readable

    described = json.loads(home.cli("module", "inspect", "sketch", "--json", check=True).stdout)
    folders = (right["text"] for right in described["rights"] if right["topic"] == "folders")
    lines = [text.replace("~/", f"{home.path}/") for text in folders]
    # The copy of the package has a digest in its name, so words may stand for its path.
    [unpacked] = home.path.glob(".cache/libremodular-mcp/packages/sketch/*")
    assert any("package" in line for line in lines)
    readable = {path for path in readable if not path.is_relative_to(unpacked)}
    assert sorted(path for path in readable if not is_covered(path, lines)) == []
    for_writing = [line for line in lines if re.search(r"\bwrites?\b", line)]
    assert sorted(path for path in writable if not is_covered(path, for_writing)) == []
    assert not is_covered(diary, lines) and not is_covered(photos, for_writing)

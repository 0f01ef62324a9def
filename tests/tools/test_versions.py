"""Versions of a private instance and of drawings, and going back to one."""

import json
import os

import pytest

from harness import free_port, wait_until
from harness.blender import add, checkpoint, names
from harness.inkscape import Drawing, edit, svg
from harness.modules import add as add_module
from harness.modules import run, witness
from harness.opened import Session


def box(name):
    return edit(f"svg.add(inkex.Rectangle.new(0, 0, 5, 5)).set('id', {name!r})")


def ids(drawing, **options):
    return [each["id"] for each in drawing.state(capture=False, **options)["state"]["objects"]]


def versions(hub, target, **options):
    """Each kept version's number, by its description, the newest first."""
    listed = hub.state(target, capture=False, **options)["versions"]
    return {each["description"]: each["version"] for each in listed}


def store(home, target):
    return home.path / ".local/share/libremodular-mcp/versions" / target


@pytest.fixture
def art(tmp_path):
    (folder := tmp_path / "my art").mkdir()
    (folder / "poster.svg").write_text(svg('<rect id="first" width="5" height="5"/>'))
    return folder


@pytest.fixture
def drawing(home, art):
    with Drawing.served(home, extra_write_roots=[art]) as drawing:
        yield drawing


def test_three_steps_back_and_forward_again(drawing):
    for name in "abcd":
        drawing.run(box(name), description=f"Add {name}")
    kept = versions(drawing.hub, "inkscape")
    assert list(kept) == ["Add d", "Add c", "Add b", "Add a"]
    assert "restore=4 undoes that" in drawing.run("", restore=kept["Add a"])["warnings"][0]
    assert [each["current"] for each in drawing.state()["versions"]] == [False] * 3 + [True]
    assert ids(drawing) == ["a"] and versions(drawing.hub, "inkscape") == kept
    assert [line["status"] for line in drawing.home.audit_lines() if "restore" in line] == [
        *("restoring", "started", "ok")
    ]
    drawing.run(box("e"), restore=kept["Add d"], description="Add e")
    assert ids(drawing) == [*"abcde"]


def test_only_a_change_makes_one_and_the_twenty_newest_stay(drawing):
    for number in range(23):
        drawing.run(box(f"box{number}"), description=str(number))
    for script in ("pass", edit(""), box("failed") + "1 / 0"):
        drawing.run(script, description="Nothing")
    seen = drawing.state(capture=False, offset=18, limit=5)
    assert seen["versions_total"] == 20
    assert [(each["version"], each["description"]) for each in seen["versions"]] == [
        *((5, "4"), (4, "3"))
    ]
    assert len(list((store(drawing.home, "inkscape") / "parts").iterdir())) == 20
    dropped = drawing.run(box("never"), restore=3)
    assert dropped["status"] == "refused" and "these are: 23, 22" in dropped["reason"]
    assert "never" not in ids(drawing)


def test_what_the_user_left_becomes_a_version_and_the_oldest_can_still_be_restored(drawing):
    for number in range(20):
        drawing.run(box(f"box{number}"))
    drawing.file.write_text(svg('<rect id="by-hand"/>'))
    assert drawing.run("", restore=1)["status"] == "ok" and ids(drawing) == ["box0"]
    listed = [each["version"] for each in drawing.state(capture=False)["versions"]]
    assert listed == [*range(21, 2, -1), 1]
    drawing.run("", restore=versions(drawing.hub, "inkscape")["As it was found"])
    assert ids(drawing) == ["by-hand"]


def test_versions_yield_to_the_quota_but_never_the_newest(home):
    home.configure(apps={"inkscape": {}}, hub={"max_work_bytes": 4 << 20})
    padded = "open(LMM_DOCUMENT, 'w').write('<svg><!-- %s --></svg>' % ({!r} * {}))"
    with home.serve() as hub:
        for letter in "abcdefgh":
            hub.execute("inkscape", padded.format(letter, 600_000), description=letter)
        assert list(versions(hub, "inkscape")) == [*"hgfed"]
        (home.work_dir("inkscape") / "large").write_bytes(os.urandom(2_700_000))
        hub.execute("inkscape", padded.format("i", 600_000), description="i")
        assert versions(hub, "inkscape") == {"i": 9}


def test_each_drawing_has_its_own_and_going_back_keeps_the_replaced_bytes(drawing, art):
    poster = art / "poster.svg"
    original = poster.read_bytes()
    poster.chmod(0o664)
    drawing.run(box("own"), description="Own")
    answer = drawing.run(box("second"), document=str(poster), description="Second")
    assert answer["files"] == [str(poster)] and ids(drawing) == ["own"]
    assert open(answer["replaced"][0]["kept"], "rb").read() == original
    kept = versions(drawing.hub, "inkscape", document=str(poster))
    assert list(kept) == ["Second", "As it was found"]

    wrong = drawing.run("", restore=kept["Second"])
    assert wrong["status"] == "refused" and str(poster) in wrong["reason"]
    edited = poster.read_bytes()
    answer = drawing.run("", document=str(poster), restore=kept["As it was found"])
    assert (poster.read_bytes(), poster.stat().st_mode & 0o777) == (original, 0o664)
    assert open(answer["replaced"][0]["kept"], "rb").read() == edited


def test_the_person_brings_a_deleted_drawing_back_whatever_scripts_may_do(home, art):
    poster = art / "poster.svg"
    with Drawing.served(home, extra_write_roots=[art]) as drawing:
        drawing.run(box("second"), document=str(poster))
    poster.unlink()
    home.configure(apps={"inkscape": {"extra_write_roots": [art], "scripts": "never"}})
    home.cli("history", "inkscape", "--restore", 2, check=True)
    assert "second" in poster.read_text()


def test_going_back_rechecks_the_roots(home, art):
    poster = art / "poster.svg"
    with Drawing.served(home, extra_write_roots=[art]) as drawing:
        drawing.run(box("second"), document=str(poster))
    edited = poster.read_bytes()
    for roots in ({"extra_read_roots": [art]}, {}):
        home.configure(apps={"inkscape": roots})
        done = home.cli("history", "inkscape", "--restore", 1)
        assert done.returncode == 1 and "libremodular-mcp allow" in done.stderr
        assert poster.read_bytes() == edited


def test_an_edit_that_cannot_be_written_back_fails_and_is_not_lost(home, art):
    poster = art / "poster.svg"
    original = poster.read_bytes()
    with Drawing.served(home, extra_read_roots=[art]) as drawing:
        assert drawing.run("result = 1", document=str(poster))["status"] == "ok"
        answer = drawing.run(box("second"), document=str(poster))
    assert (answer["status"], poster.read_bytes()) == ("error", original)
    [spare] = drawing.folder.glob("unsaved-*.svg")
    assert "read-only root" in answer["error"]["message"] and "second" in spare.read_text()
    assert str(spare) in answer["error"]["message"]


@pytest.mark.parametrize("change", ["saved", "linked"])
def test_a_file_that_changed_during_the_script_is_not_written(drawing, art, tmp_path, change):
    poster, elsewhere = art / "poster.svg", tmp_path / "elsewhere.svg"
    held = "open('began', 'w').close()\nimport os\nwhile not os.path.exists('go'): pass\n"
    request = drawing.hub.start_execute("inkscape", held + box("late"), document=str(poster))
    wait_until((drawing.folder / "began").exists)
    if change == "linked":
        poster.rename(elsewhere)
        poster.symlink_to(elsewhere)
    else:
        poster.write_text(svg('<rect id="by-hand"/>'))
    theirs = poster.read_bytes()
    (drawing.folder / "go").touch()
    assert drawing.hub.answer(request)["status"] == "error" and poster.read_bytes() == theirs


def test_no_script_reaches_the_index(home):
    with Drawing.served(home, security={"allow_dangerous_scripts": True}) as drawing:
        drawing.run(box("a"))
        index = store(home, "inkscape") / "index.json"
        for mode in "rw":
            answer = drawing.run(f"open({str(index)!r}, {mode!r})")
            assert answer["error"]["type"] == "PermissionError"
    assert home.cli("allow", index.parent).returncode == 1


def test_a_damaged_or_newer_index_is_told_and_stops_no_work(drawing):
    drawing.run(box("a"))
    index = store(drawing.home, "inkscape") / "index.json"
    for text, cause in (("{", "move its folder away"), ('{"format": 2}', "upgrade")):
        index.write_text(text)
        answer = drawing.run(box(f"b{len(text)}"))
        assert answer["status"] == "ok" and cause in answer["warnings"][0]
        assert index.read_text() == text


@pytest.fixture
def blender(home):
    home.configure(apps={"blender": {"mode": "headless"}})
    with home.serve() as hub:
        yield Session(home, hub, "blender")


def step(blender, name):
    blender.hub.execute("blender", add(name), description=name)
    return wait_until(lambda: versions(blender.hub, "blender").get(name), "its version")


def test_an_instance_goes_back_and_its_unsaved_work_becomes_a_version(blender):
    first = step(blender, "First")
    [part] = (store(blender.home, "blender") / "parts").glob("linked-*")
    assert part.samefile(checkpoint(blender.home))
    blender.hub.execute("blender", add("Second"), description="Shared")
    blender.hub.execute("blender", add("Third"), description="Third")
    assert blender.hub.execute("blender", "", restore=first)["status"] == "ok"
    assert names(blender) == ["Camera", "Cube", "First", "Light"]
    kept = versions(blender.hub, "blender")
    assert next(iter(kept)) == "Third"
    blender.hub.execute("blender", "", restore=kept["Third"])
    assert {"First", "Second", "Third"} <= set(names(blender))
    assert versions(blender.hub, "blender") == kept


def test_a_version_that_a_script_wrote_over_is_refused_and_nothing_is_lost(blender):
    first = step(blender, "First")
    with checkpoint(blender.home).open("r+b") as file:
        file.write(b"damage")
    step(blender, "Second")
    answer = blender.hub.execute("blender", "", restore=first)
    assert answer["status"] == "refused" and "something wrote over" in answer["reason"]
    assert "Second" in names(blender)


def test_history_goes_back_while_a_hub_holds_the_instance(blender):
    first = step(blender, "First")
    blender.hub.execute("blender", add("Second"), description="Second")
    blender.home.cli("history", "blender", "--restore", first, check=True)
    assert "Second" not in names(blender)
    listed = json.loads(blender.home.cli("history", "Blender", "--json").stdout)["versions"]
    assert [(each["description"], each["current"]) for each in listed] == [
        *(("Second", False), ("First", True))
    ]


def test_an_open_application_has_none(home):
    home.configure(apps={"blender": {"port": free_port()}})
    with home.serve() as hub:
        answer = hub.execute("blender", "", restore=1)
        assert answer["status"] == "refused" and "keeps no versions" in answer["reason"]
        assert "versions" not in hub.state("blender")


def test_a_new_package_inherits_none(home, tmp_path):
    (folder := store(home, "sketch")).mkdir(parents=True)
    (folder / "index.json").write_text("of an earlier package")
    add_module(home, witness(tmp_path, "sketch"))
    assert run(home, "sketch")["result"] == 42 and not folder.exists()

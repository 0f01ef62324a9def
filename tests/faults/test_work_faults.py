"""A kill, a full disk and a read-only folder at the writes that hold the user's work."""

import json
import time

import pytest

from harness import descendants, is_running, wait_until
from harness.blender import add, checkpoint, names, wait_until_saved
from harness.disk import small_disk
from harness.inkscape import svg
from harness.opened import PATIENT_HUB, Session
from harness.strace import RENAMES, killed_at

pytestmark = pytest.mark.outside

OLD, NEW = svg("<g/>" * 2000), svg("<a/>" * 6000)
# In two writes, so that there is a moment at which half of it is there.
REPLACE = f"""with open(LMM_DOCUMENT, "w") as file:
    print({NEW[:9000]!r}, end="", file=file, flush=True)
    file.write({NEW[9000:]!r})
"""
JOURNAL, PARTIAL_JOURNAL = ".journal.svg", ".partial-journal.svg"
# The next copy's random name becomes one that strace can watch.
NO_CHANCE, PARTIAL_SCENE = (
    "import os; os.urandom = bytes",
    ".checkpoint/.partial-copy-00000000.blend",
)


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    outside = tmp_path_factory.mktemp("work")
    with small_disk(outside / "disk") as disk:
        # Or a full disk would stop each script at the audit log.
        disk.env["XDG_STATE_HOME"] = str(outside)
        disk.home.configure({"inkscape": {}, "blender": {"mode": "headless"}}, PATIENT_HUB)
        yield disk


@pytest.fixture(scope="module")
def inkscape(disk):
    with disk.serve() as hub:
        yield Session(disk.home, hub, "inkscape")


@pytest.fixture
def document(inkscape):
    inkscape.run("pass")
    path = inkscape.work_dir / "current.svg"
    path.write_text(OLD)
    yield path
    inkscape.run(REPLACE)
    assert path.read_text() == NEW
    assert not list(inkscape.work_dir.glob(".*"))


def programs(session):
    """The hub's one supervisor comes first."""
    return descendants(session.hub.pid)[1:]


@pytest.mark.parametrize(
    ("calls", "nth", "name"),
    [
        ("write", 1, PARTIAL_JOURNAL),
        (RENAMES, 1, PARTIAL_JOURNAL),
        ("write", 1, "current.svg"),
        ("write", 2, "current.svg"),
        ("?unlink,unlinkat", 1, JOURNAL),
    ],
)
def test_a_kill_while_the_document_is_written(disk, inkscape, document, calls, nth, name):
    # A child that is forked while strace attaches would not be traced.
    _, worker, *_ = programs(inkscape)
    wait_until(lambda: descendants(worker), "the worker to fork the next script's child")
    with killed_at(programs(inkscape), calls, nth, disk.inside(inkscape.work_dir / name)):
        assert inkscape.execute(REPLACE)["status"] in ("error", "unavailable")
    assert document.read_text() == OLD


@pytest.mark.parametrize("free_pages", [0, 1, 2, 4])
def test_a_full_disk_while_the_document_is_written(disk, inkscape, document, free_pages):
    with disk.full(free_pages):
        answer = inkscape.execute(REPLACE)
        assert answer["status"] != "ok" and "No space left" in json.dumps(answer)
        assert document.read_text() == OLD


def test_a_read_only_work_directory(disk, inkscape, document):
    with disk.read_only(inkscape.work_dir):
        answer = inkscape.execute(REPLACE)
        assert answer["status"] != "ok" and "Read-only" in json.dumps(answer)
        assert inkscape.state()["element_count"] >= 2000
    assert document.read_text() == OLD


@pytest.fixture(scope="module")
def blender(disk):
    with disk.serve() as hub:
        session = Session(disk.home, hub, "blender")
        session.run(add("saved"))
        wait_until_saved(session, "saved")
        yield session


@pytest.mark.parametrize(
    ("calls", "nth", "name"),
    [
        ("write", 2, PARTIAL_SCENE + "@"),
        ("write", 1, PARTIAL_SCENE),
        ("fsync", 1, PARTIAL_SCENE),
        (RENAMES, 1, PARTIAL_SCENE),
    ],
)
def test_a_kill_while_a_checkpoint_is_written(disk, blender, calls, nth, name):
    blender.state()
    before, running = checkpoint(disk.home).read_bytes(), programs(blender)
    with killed_at(running, calls, nth, disk.inside(blender.work_dir / name)):
        blender.run(add("unsaved") + NO_CHANCE)
        wait_until(lambda: not any(map(is_running, running)), "the kill")
    assert checkpoint(disk.home).read_bytes() == before
    seen = blender.look(capture=False)
    assert "are lost" in " ".join(seen["warnings"])
    assert {"saved", "unsaved"} & {each["name"] for each in seen["state"]["objects"]} == {"saved"}


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_checkpoint_that_cannot_be_written_keeps_the_old_one_and_the_work(disk, blender, fault):
    def has_failed():
        # A call puts the checkpoint off, so this leaves time for it.
        time.sleep(3)
        return "checkpoint failed" in " ".join(blender.look(capture=False)["warnings"])

    path = checkpoint(disk.home)
    blender.state()
    before = path.read_bytes()
    # What a kill left would make room.
    (blender.work_dir / PARTIAL_SCENE).unlink(missing_ok=True)
    with disk.full(16) if fault == "full" else disk.read_only(path.parent):
        blender.run(add(fault))
        wait_until(has_failed, "the checkpoint to fail")
        assert {file.name for file in path.parent.iterdir()} == {
            ".format",
            "documents.json",
            path.name,
        }
        assert path.read_bytes() == before
    assert fault in names(blender)
    wait_until_saved(blender, fault)

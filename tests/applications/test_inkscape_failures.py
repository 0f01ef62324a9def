"""Whatever ends an Inkscape script early, `current.svg` is as it was."""

import os
import signal

import pytest

from harness import Home, descendants, is_running, wait_until
from harness.home import IS_PORTABLE
from harness.inkscape import RED, Drawing, edit, svg

# These scripts do what the guard would refuse, to files of the test's own.
UNGUARDED = {"allow_dangerous_scripts": True}
EARLIER_WORK = svg('<rect width="100" height="100" fill="red"/>')
HALF_WRITTEN = "import os, time\nwith open(LMM_DOCUMENT, 'w') as file: file.write('<svg')\n"
STUCK = HALF_WRITTEN + "print('stuck'); time.sleep(999)"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    with Drawing.served(Home(tmp_path_factory.mktemp("inkscape")), UNGUARDED) as drawing:
        drawing.run("pass")
        yield drawing


@pytest.fixture
def drawing(warm):
    warm.file.write_text(EARLIER_WORK)
    return warm


def start_stuck(drawing):
    call = drawing.hub.start_execute("inkscape", STUCK, timeout_s=300)
    wait_until(lambda: drawing.file.read_text() == "<svg")
    return call


def assert_as_before(drawing):
    assert not drawing.file.is_symlink() and drawing.file.read_text() == EARLIER_WORK
    assert not os.path.lexists(drawing.folder / ".journal.svg")
    assert drawing.picture().getpixel((50, 50)) == RED
    assert drawing.run("result = 1")["result"] == 1


@pytest.mark.parametrize("undo", [True, False])
def test_edit_then_raise(drawing, undo):
    answer = drawing.run(edit("svg[0].set('fill', 'blue')") + "1 / 0", undo=undo)
    assert (answer["status"], answer["rollback"]) == ("error", "complete")
    assert_as_before(drawing)


def test_a_timeout_keeps_the_output_and_the_document(drawing):
    answer = drawing.run(STUCK, timeout_s=3)
    assert (answer["status"], answer["rollback"]) == ("timeout", "complete")
    assert answer["stdout"] == "stuck\n"
    assert_as_before(drawing)


def test_a_cancelled_script(drawing):
    drawing.hub.cancel(start_stuck(drawing))
    wait_until(lambda: drawing.file.read_text() == EARLIER_WORK)
    assert_as_before(drawing)


def test_a_script_that_kills_its_python(drawing):
    answer = drawing.run(HALF_WRITTEN + "os.kill(os.getpid(), 9)")
    assert "killed by signal 9" in answer["error"]["message"]
    assert_as_before(drawing)


@pytest.mark.skipif(IS_PORTABLE, reason="it needs confinement")
def test_a_script_cannot_kill_the_warm_python(drawing):
    answer = drawing.run("import os; os.kill(os.getppid(), 9)")
    assert answer["error"]["type"] == "PermissionError"


SPOILERS = {
    "malformed": "open(NAME, 'w').write('<svg')",
    "not SVG": "open(NAME, 'w').write('<html/>')",
    "emptied": "open(NAME, 'w')",
    "too large": "os.truncate(NAME, 65 << 20)",
    "deleted": "os.remove(NAME)",
    "link": "os.rename(NAME, 'other.svg'); os.symlink('other.svg', NAME)",
    "pipe": "os.remove(NAME); os.mkfifo(NAME)",
    "folder": "os.remove(NAME); os.mkdir(NAME); open(NAME + '/inner', 'w')",
}


@pytest.mark.parametrize("spoiler", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize("names", [["current.svg"], ["current.svg", ".journal.svg"]], ids=len)
def test_a_script_that_spoils_the_files_fails_and_is_undone(drawing, spoiler, names):
    answer = drawing.run(f"import os\nfor NAME in {names}: {spoiler}")
    assert (answer["status"], answer["rollback"]) == ("error", "complete")
    assert_as_before(drawing)


def test_a_folder_in_the_documents_place_keeps_its_files(drawing):
    drawing.run(f"import os; NAME = LMM_DOCUMENT; {SPOILERS['folder']}; open(NAME + '/mine', 'w')")
    assert list(drawing.folder.glob("moved-*/mine"))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_worker(drawing, ending):
    call = start_stuck(drawing)
    os.kill(drawing.processes("python3")[0], ending)
    answer = drawing.hub.answer(call)
    assert answer["status"] not in ("ok", "timeout") and answer["rollback"] == "complete"
    assert answer["stdout"] in ("", "stuck\n")
    assert_as_before(drawing)


@pytest.mark.parametrize("program", ["python3", "inkscape"])
def test_a_program_that_died_between_calls_is_replaced(drawing, program):
    assert_as_before(drawing)
    pid = drawing.processes(program)[0]
    assert_as_before(drawing)
    assert drawing.processes(program)[0] == pid
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid))
    assert_as_before(drawing)


def test_a_journal_that_was_left_is_put_back_and_loses_nothing(drawing):
    drawing.file.rename(drawing.folder / ".journal.svg")
    drawing.file.write_text("edited since")
    seen = drawing.state()
    assert seen["state"]["element_count"] == 2 and "interrupted.svg" in seen["warnings"][0]
    assert (drawing.folder / "interrupted.svg").read_text() == "edited since"
    assert_as_before(drawing)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, "closed stdin"])
def test_a_hub_that_ends_leaves_no_process_and_no_half_work(home, ending):
    with Drawing.served(home) as first:
        first.run("pass", capture=True)
        first.file.write_text(EARLIER_WORK)
        start_stuck(first)
        family = descendants(first.hub.pid)
        first.hub.close() if ending == "closed stdin" else first.hub.process.send_signal(ending)
        wait_until(lambda: not any(map(is_running, family)))
    with Drawing.served(home) as second:
        second.state()
        assert_as_before(second)


def test_two_hubs_take_turns(drawing):
    script = edit("import time; time.sleep(0.02); svg.add(inkex.Circle())")
    with drawing.home.serve() as other:
        hubs = [drawing.hub, other] * 10
        calls = [(hub, hub.start_execute("inkscape", script, timeout_s=200)) for hub in hubs]
        assert [hub.answer(call)["status"] for hub, call in calls] == ["ok"] * 20
    assert drawing.state(capture=False)["state"]["objects_total"] == 21

"""The life of a launched application: start, checkpoint, crash, hand-over. Blender stands for all."""

import shutil

import pytest

from harness import is_running, wait_until
from harness.blender import add, checkpoint, names, stubborn, wait_until_saved
from harness.opened import PATIENT_HUB, Session
from harness.system import kill_and_wait

START = ["Camera", "Cube", "Light"]
FOREVER = stubborn("while True: pass")


def configure(home, hub=None, **settings):
    home.configure({"blender": {"mode": "headless", **settings}}, {**PATIENT_HUB, **(hub or {})})


@pytest.fixture
def blender(home):
    configure(home)
    with home.serve() as hub:
        yield Session(home, hub, "blender")


def said(answer):
    return " ".join(
        [answer.get("reason", ""), answer.get("stderr", ""), *answer.get("warnings", [])]
    )


def stand_in(home, body):
    """A program in the place of Blender."""
    path = home.path / "programs/bin/blender"
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_it_starts_with_a_scene_that_renders_and_stays_warm(blender):
    pid = blender.pid()
    blender.run("""
bpy.context.scene.render.resolution_percentage = 5
bpy.context.scene.render.filepath = LMM_WORK_DIR + "/first.png"
bpy.ops.render.render(write_still=True)
""")
    assert (blender.work_dir / "first.png").stat().st_size > 1000
    assert (blender.pid(), blender.state()["file"]) == (pid, None)
    assert blender.run("import os; result = os.environ.get('DISPLAY')") is None


@pytest.mark.parametrize("file", [pytest.param(None, marks=pytest.mark.slow), "Zoë's scene.blend"])
def test_after_a_kill_checkpointed_work_is_back_under_its_name(blender, file):
    pid = blender.pid()
    if file:
        blender.run(f"bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/' + {file!r})")
    blender.run(f"""{add("Finished")}
bpy.data.materials.new("Not used yet")
bpy.data.images.new("Not written yet", 2, 2).pixels[0] = 1
""")
    before = blender.state()
    wait_until_saved(blender, "Finished")
    assert blender.state() == before
    assert before["file"] == (file and str(blender.work_dir / file))

    kill_and_wait(pid)
    answer = blender.look(capture=False)
    assert answer["state"] == before
    assert "lost" not in said(answer)
    kept = "result = [bpy.data.images['Not written yet'].pixels[0], bpy.data.texts.keys()]"
    assert blender.run(kept) == [1, []]


def test_a_script_that_cannot_be_stopped_ends_the_instance_and_the_loss_is_named(blender):
    pid = blender.pid()
    blender.run(add("Finished"))
    wait_until_saved(blender, "Finished")
    # Sent together, so that the hub is never idle between them.
    unsaved = blender.hub.start_execute("blender", add("Unsaved") + "import time; time.sleep(1)")
    stuck = blender.hub.start_execute("blender", FOREVER, timeout_s=10)
    assert blender.hub.answer(unsaved)["status"] == "ok"
    answer = blender.hub.answer(stuck)
    assert answer["status"] == "timeout"
    assert "last finished script are lost" in said(answer)
    assert not is_running(pid)
    assert names(blender) == ["Camera", "Cube", "Finished", "Light"]


def test_a_crash_in_a_script_keeps_its_output_and_the_next_call_works(blender):
    answer = blender.execute("print('last words'); import faulthandler; faulthandler._sigsegv()")
    assert (answer["status"], answer["stdout"]) == ("unavailable", "last words\n")
    assert "signal 11" in answer["reason"]
    assert names(blender) == START


def test_a_corrupt_document_is_an_error_and_the_instance_lives(blender):
    pid = blender.pid()
    (blender.work_dir / "bad.blend").write_text("not a scene")
    answer = blender.fail("bpy.ops.wm.open_mainfile(filepath=LMM_WORK_DIR + '/bad.blend')")
    assert "bad.blend" in answer["error"]["message"]
    assert (blender.pid(), names(blender)) == (pid, START)


def test_a_killed_hubs_successor_has_the_saved_work_and_names_the_rest(blender):
    pid = blender.pid()
    blender.run(add("Finished"))
    wait_until_saved(blender, "Finished")
    blender.hub.start_execute("blender", add("Unsaved") + "import time; time.sleep(1)")
    blender.hub.start_execute("blender", "open(LMM_WORK_DIR + '/started', 'w')\n" + FOREVER)
    wait_until((blender.work_dir / "started").exists)
    blender.hub.kill()
    wait_until(lambda: not is_running(pid), "Blender to end with its hub")
    with blender.home.serve() as hub:
        answer = hub.execute("blender", "result = sorted(bpy.data.objects.keys())")
    assert answer["result"] == ["Camera", "Cube", "Finished", "Light"]
    assert "last finished script are lost" in said(answer)


def test_an_idle_instance_stops_and_its_work_comes_back(home):
    configure(home, hub={"idle_stop_s": 1})
    with home.serve() as hub:
        blender = Session(home, hub, "blender")
        pid = blender.run(add("Finished") + "import os; result = os.getpid()")
        wait_until(lambda: not is_running(pid), "the idle stop")
        assert "Finished" in names(blender)


def test_run_saves_before_it_exits_and_a_damaged_checkpoint_is_set_aside(home):
    configure(home)
    home.cli("run", "blender", home.script_file(add("Finished")), check=True)
    assert "Finished" in home.cli("state", "blender", "--json", check=True).stdout

    path = checkpoint(home)
    half = path.read_bytes()[: path.stat().st_size // 2]
    path.write_bytes(half)
    with home.serve() as hub:
        answer = Session(home, hub, "blender").look(capture=False)
    assert sorted(each["name"] for each in answer["state"]["objects"]) == START
    assert f"{path.name}.damaged" in said(answer)
    assert path.with_name(f"{path.name}.damaged").read_bytes() == half


def test_another_hub_gets_the_application_with_its_work(blender):
    first = blender.run(add("A") + "import os; result = os.getpid()")
    with blender.home.serve() as hub:
        other = Session(blender.home, hub, "blender")
        other.run(add("B"))
        assert not is_running(first)
        assert names(blender) == ["A", "B", *START]


def test_another_hub_is_busy_while_a_script_runs(blender):
    endless = "open(LMM_WORK_DIR + '/started', 'w')\nimport time; time.sleep(1000)"
    running = blender.hub.start_execute("blender", endless)
    wait_until((blender.work_dir / "started").exists)
    with blender.home.serve() as other:
        answer = other.execute("blender", add("Never"), timeout_s=2)
    assert answer["status"] == "busy" and "never started" in answer["reason"]
    blender.hub.cancel(running)
    assert names(blender) == START


def test_a_slow_start_is_on_no_scripts_clock(home):
    configure(home, program=stand_in(home, f'sleep 8; exec {shutil.which("blender")} "$@"'))
    with home.serve() as hub:
        calls = [hub.start_execute("blender", f"result = {n}", timeout_s=5) for n in range(3)]
        assert [hub.answer(call)["result"] for call in calls] == [0, 1, 2]


def test_a_missing_program_says_what_to_install(home):
    configure(home, program=home.path / "nowhere/blender")
    with home.serve() as hub:
        answer = hub.execute("blender", "pass")
    assert answer["status"] == "unavailable"
    assert "apt install blender" in answer["reason"]


def test_a_program_that_crashes_on_start_gives_its_last_words(home):
    configure(home, program=stand_in(home, "echo 'libfoo.so is missing' >&2; exit 127"))
    with home.serve() as hub:
        answer = hub.execute("blender", "pass")
    assert answer["status"] == "unavailable"
    assert "libfoo.so is missing" in answer["reason"]
    assert "apt install blender" in answer["reason"]

"""Checkpoints that are slow, too large or cut off, and calls that give up. Blender stands for all."""

import contextlib
import os
import signal

import pytest

from harness import is_running, wait_until
from harness.blender import add, names
from harness.checkpoints import unsaved_scripts, wait_until_all_saved
from harness.opened import PATIENT_HUB, Session
from harness.system import kill_and_wait

ADAPTER = "import sys\nadapter = sys._lmm_bridges['blender']._adapter\n"
#: Injects a fault: a checkpoint goes on aside for as long as the file `hold` exists.
HOLD_CHECKPOINTS = (
    ADAPTER
    + """
import os
open(LMM_WORK_DIR + "/hold", "w").close()
def held(document, path, save=adapter.documents.save):
    yield from save(document, path)
    open(LMM_WORK_DIR + "/held", "w").close()
    while os.path.exists(LMM_WORK_DIR + "/hold"):
        yield
adapter.documents.save = held
"""
)
#: Makes each later load of the scene wait while the file `hold` exists.
STARTUP = """
import os, time, bpy
@bpy.app.handlers.persistent
def hold(*_):
    work = os.environ["LMM_WORK_DIR"]
    while os.path.exists(work + "/hold"):
        open(work + "/held", "w").close()
        time.sleep(0.05)
bpy.app.handlers.load_post.append(hold)
"""


@contextlib.contextmanager
def served(home, hub=None, **settings):
    home.configure({"blender": {"mode": "headless", **settings}}, {**PATIENT_HUB, **(hub or {})})
    with home.serve() as running:
        yield Session(home, running, "blender")


def said(answer):
    return " ".join([answer.get("reason", ""), *answer.get("warnings", [])])


def test_scripts_run_beside_a_checkpoint_and_are_not_taken_to_be_in_it(home):
    with served(home) as blender:
        blender.run(add("First") + HOLD_CHECKPOINTS)
        wait_until((blender.work_dir / "held").exists)
        pid = blender.run(add("Second") + "import os\nresult = os.getpid()")
        assert unsaved_scripts(blender) == 2
        (blender.work_dir / "hold").unlink()
        wait_until(lambda: unsaved_scripts(blender) == 1, "the first checkpoint")
        kill_and_wait(pid)
        answer = blender.execute("result = bpy.data.objects.keys()")
        assert {"First", "Second"} & set(answer["result"]) == {"First"}
        assert "last finished script are lost" in said(answer)


def test_a_checkpoint_is_finished_after_the_client_has_killed_the_hub(home):
    with served(home) as blender:
        pid = blender.run(add("Finished") + HOLD_CHECKPOINTS + "result = os.getpid()")
        blender.hub.process.stdin.close()
        wait_until((blender.work_dir / "held").exists)
        blender.hub.kill()
    with pytest.raises(AssertionError):
        wait_until(lambda: not is_running(pid), timeout=1)
    (blender.work_dir / "hold").unlink()
    wait_until(lambda: not is_running(pid), "Blender to end by itself")
    with served(home) as blender:
        answer = blender.execute("result = bpy.data.objects.keys()")
        assert "Finished" in answer["result"] and "lost" not in said(answer)


def test_a_stopped_application_keeps_no_call_past_its_deadline_and_loses_nothing(home):
    with served(home) as blender:
        pid = blender.run(add("Finished") + HOLD_CHECKPOINTS + "result = os.getpid()")
        wait_until((blender.work_dir / "held").exists)
        os.kill(pid, signal.SIGSTOP)
        call = blender.hub.start_execute("blender", "pass", timeout_s=1)
        # The checkpoint is given two minutes.
        answer = blender.hub.answer(call, timeout=60)
        assert answer["status"] == "busy" and "never started" in answer["reason"]
        os.kill(pid, signal.SIGCONT)
        (blender.work_dir / "hold").unlink()
        assert blender.pid() == pid and "Finished" in names(blender)


def test_loads_that_are_cancelled_or_ended_by_the_hub_are_no_crashes(home):
    program = home.path / "programs/bin/blender"
    program.parent.mkdir(parents=True)
    program.with_name("hold.py").write_text(STARTUP)
    program.write_text('#!/bin/sh\nexec /usr/bin/blender -b --python "${0%/*}/hold.py" "$@"\n')
    program.chmod(0o755)
    with served(home, program=program) as blender:
        blender.run(add("Finished"))
    hold, held = blender.work_dir / "hold", blender.work_dir / "held"
    hold.touch()
    for _ in range(2):
        with served(home, program=program) as blender:
            call = blender.hub.start_execute("blender", "pass")
            wait_until(held.exists)
            blender.hub.cancel(call)
        held.unlink()
    with served(home, program=program) as blender:
        call = blender.hub.start_execute("blender", "pass")
        wait_until(held.exists)
        blender.hub.cancel(call)
        wait_until(lambda: home.audit_lines()[-1]["status"] == "cancelled")
        hold.unlink()
        answer = blender.execute("result = bpy.data.objects.keys()")
    assert "Finished" in answer["result"] and "damaged" not in said(answer)
    # The start that the cancelled call began has served this one.
    assert home.audit_lines()[-1]["launches"]["count"] == 0


def test_a_loss_is_told_even_if_the_hub_that_found_it_answers_nothing(home):
    with served(home) as blender:
        kill_and_wait(blender.run(add("Lost") + "import os\nresult = os.getpid()"))
    with served(home) as blender:
        call = blender.hub.start_execute("blender", "import time\ntime.sleep(200)")
        wait_until(lambda: unsaved_scripts(blender) == 0, "the start")
        blender.hub.cancel(call)
    with served(home) as blender:
        assert "last finished script are lost" in said(blender.look(capture=False))
    with served(home) as blender:
        assert "lost" not in said(blender.look(capture=False))


def test_a_checkpoint_over_the_quota_fails_and_ends_nothing(home):
    image = "bpy.data.images.new({!r}, 700, 700).pixels[0] = 1\n"
    with served(home, hub={"max_work_bytes": 12 << 20}) as blender:
        pid = blender.run(image.format("Fits") + "import os\nresult = os.getpid()")
        wait_until_all_saved(blender)
        # The old copy and the new one together are over the quota.
        blender.run(add("Finished"))
        wait_until_all_saved(blender)
        (blender.work_dir / "large").write_bytes(bytes(3 << 20))
        blender.run("bpy.data.images.new('Too much', 350, 350).pixels[0] = 1")
        notices = blender.work_dir.parents[1] / "locks/blender.notices"
        wait_until(notices.exists, "the checkpoint to fail")
        assert "max_work_bytes" in said(blender.look(capture=False))
        assert blender.pid() == pid
    (blender.work_dir / ".checkpoint/.partial-copy-1.blend").write_bytes(bytes(30 << 20))
    with served(home, hub={"max_work_bytes": 12 << 20}) as blender:
        assert "Finished" in names(blender)


def test_a_slow_rollback_neither_hides_the_error_nor_ends_the_application(home):
    slow = """
import time
def begin(request, label, begin=adapter.begin):
    step = begin(request, label)
    step.roll_back = lambda whole=step.roll_back: time.sleep(5) or whole()
    return step
adapter.begin = begin
"""
    with served(home) as blender:
        pid = blender.run(ADAPTER + slow + "import os\nresult = os.getpid()")
        answer = blender.fail(add("Half") + "raise KeyError('mine')", timeout_s=2)
        assert (answer["error"]["type"], answer["rollback"]) == ("KeyError", "complete")
        assert answer["duration_ms"] < 5000 and blender.pid() == pid

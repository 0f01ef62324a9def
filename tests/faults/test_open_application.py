"""What goes wrong between a hub and an application that the user opened. Blender stands for all."""

import re

import pytest

from harness import Home, wait_until
from harness.blender import RESET, add, names, stubborn
from harness.opened import Opened, Session

START = ["Camera", "Cube", "Light"]
# Runs what the user would type into Blender's console. It does not go through the bridge.
CONSOLE = """
import bpy, os, pathlib, time
typed, console = pathlib.Path.home() / "typed.py", {"bpy": bpy, "os": os, "time": time}
def read():
    if typed.exists():
        exec(typed.read_text(), console)
        typed.unlink()
    return 0.05
bpy.app.timers.register(read, persistent=True)
"""


@pytest.fixture(scope="module")
def instance(tmp_path_factory, display):
    home = Home(tmp_path_factory.mktemp("open"))
    opened = Opened(home, "blender", display)
    opened.command = ["stdbuf", "-oL", *opened.command, "--python-expr", CONSOLE]
    with opened, home.serve() as hub:
        yield Session(home, hub, "blender", opened)


@pytest.fixture
def blender(instance):
    wait_until_free(instance)
    instance.run(RESET)
    for name in ("started", "release"):
        (instance.work_dir / name).unlink(missing_ok=True)
    yield instance
    (instance.work_dir / "release").touch()


def wait_until_free(blender):
    wait_until(lambda: blender.hub.state("blender", capture=False)["state"], "Blender to be free")


def type_in(blender, code, wait=True):
    typed = blender.home.path / "typed.py"
    blender.home.script_file(code).rename(typed)
    if wait:
        wait_until(lambda: not typed.exists(), "the console")


def holding(work_dir="LMM_WORK_DIR"):
    """Code that marks its start, then waits until the test releases it."""
    return f"""
import os, time
open({work_dir} + "/started", "w").close()
while not os.path.exists({work_dir} + "/release"):
    time.sleep(0.02)
"""


def start_holding(blender, script):
    request = blender.hub.start_execute("blender", script + holding())
    wait_until((blender.work_dir / "started").exists)
    return request


@pytest.mark.parametrize("forever", ["while True: pass", "import time; time.sleep(1000)"])
def test_a_timeout_stops_the_script_and_takes_it_back(blender, forever):
    answer = blender.execute_when_free(f"{add('Half')}print('so far')\n{forever}", timeout_s=3)
    assert (answer["status"], answer["stdout"]) == ("timeout", "so far\n")
    assert "stopped" in answer["reason"]
    assert answer["rollback"] == "complete"
    assert names(blender) == START


def test_a_script_that_cannot_be_stopped_makes_it_busy_and_is_reported_later(blender):
    answer = blender.execute_when_free(stubborn(holding() + "print('late')"), timeout_s=3)
    assert answer["status"] == "timeout" and "still" in answer["reason"]
    assert blender.execute(add("Never"))["status"] == "busy"
    assert blender.hub.state("hub")["state"]["modules"][0]["name"] == "blender"

    (blender.work_dir / "release").touch()
    wait_until_free(blender)
    assert blender.look(capture=False)["last_script"]["stdout"] == "late\n"
    following = blender.execute("result = 'mine'")
    assert (following["result"], following["stdout"]) == ("mine", "")
    assert names(blender) == START


def test_the_user_reads_a_scripts_name_in_the_undo_history(blender):
    blender.run(add("A"))
    blender.run(add("B"))
    start = blender.opened.log.stat().st_size
    type_in(blender, "bpy.context.window_manager.print_undo_steps()")
    printed = blender.opened.log.read_bytes()[start:].decode()
    steps = re.findall(r"name='(.*)'", printed)
    assert steps[-3:] == ["Before LibreModular script", *["LibreModular script"] * 2]


def test_a_cancelled_script_is_stopped_and_taken_back(blender):
    blender.hub.cancel(start_holding(blender, add("Half")))
    wait_until_free(blender)
    assert names(blender) == START


def test_a_queued_call_whose_caller_gave_up_never_runs(blender):
    first = start_holding(blender, add("First"))
    blender.hub.cancel(blender.hub.start_execute("blender", add("Cancelled")))
    assert blender.execute(add("Expired"), timeout_s=1)["status"] in ("busy", "timeout")
    with blender.home.serve() as other:
        answer = other.execute("blender", add("Elsewhere"), timeout_s=1)
        assert answer["status"] in ("busy", "timeout")
    (blender.work_dir / "release").touch()
    assert blender.hub.answer(first)["status"] == "ok"
    assert names(blender) == ["Camera", "Cube", "First", "Light"]


def test_a_stream_of_calls_leaves_the_window_its_turns(blender):
    type_in(blender, "bpy.app.driver_namespace['turned'] = False")
    wish = "lambda: bpy.app.driver_namespace.update(turned=True)"
    look = "result = bpy.app.driver_namespace['turned']"
    scripts = [f"bpy.app.timers.register({wish})", *[f"import time; time.sleep(0.01); {look}"] * 50]
    calls = [blender.hub.start_execute("blender", script) for script in scripts]
    assert [blender.hub.answer(call)["result"] for call in calls][-1] is True


def test_two_hubs_are_served_in_turn(blender):
    count = "scene = bpy.context.scene\nresult = scene['n'] = scene.get('n', 0) + 1"
    with blender.home.serve() as other:
        calls = [(hub, hub.start_execute("blender", count)) for hub in [blender.hub, other] * 5]
        assert sorted(hub.answer(call)["result"] for hub, call in calls) == list(range(1, 11))


def test_a_blocked_main_thread_is_named_and_the_script_never_runs(blender):
    type_in(blender, holding(repr(str(blender.work_dir))), wait=False)
    wait_until((blender.work_dir / "started").exists)
    answer = blender.execute(add("Never"))
    assert answer["status"] == "busy" and "dialog" in answer["reason"]
    (blender.work_dir / "release").touch()
    wait_until_free(blender)
    assert names(blender) == START


def test_a_script_whose_link_is_cut_is_not_sent_again(blender):
    answer = blender.execute_when_free("""
import gc, time
with open(LMM_WORK_DIR + "/runs", "a") as runs:
    runs.write("ran ")
for thing in gc.get_objects():
    # The bridge's accepted connections, of which only TCP ones have a port.
    if type(thing).__name__ == "socket" and "raddr=('127.0.0.1'" in repr(thing):
        thing.shutdown(2)
time.sleep(1000)
""")
    assert answer["status"] == "unavailable" and "not sent again" in answer["reason"]
    wait_until_free(blender)
    assert blender.run("result = 1") == 1
    assert (blender.work_dir / "runs").read_text() == "ran "


def test_after_a_new_token_the_old_one_is_of_no_use(blender, home):
    home.token_path.write_text(blender.home.token)
    home.configure({"blender": {"port": blender.opened.port}})
    with home.serve() as holder_of_old_token:
        assert holder_of_old_token.execute("blender", "pass")["status"] == "ok"
        blender.home.cli("init", "--rotate", check=True)
        answer = holder_of_old_token.execute("blender", add("Never"))
    assert answer["status"] == "unavailable" and "token" in answer["reason"]
    assert names(blender) == START


def test_ten_stops_and_starts_and_a_second_load_leave_one_bridge(blender):
    load = f"exec(open({str(blender.opened.bridge_file)!r}).read())"
    traces = """
import threading
result = [len(bpy.app.handlers.load_post), len(bpy.app.handlers.undo_post), threading.active_count()]
"""
    before = blender.run(traces)
    type_in(blender, load)
    for _ in range(10):
        type_in(blender, "stop()")
        answer = blender.execute("pass")
        assert answer["status"] == "unavailable" and "libremodular-launch" in answer["reason"]
        type_in(blender, load)
        assert blender.run("result = 1") == 1
    type_in(blender, f"{load}\n{load}")
    assert blender.run(traces) == before
    assert blender.fail(add("Half") + "1 / 0")["rollback"] == "complete"


def test_a_fault_in_the_adapter_does_not_end_the_bridge(blender):
    type_in(blender, "kept = bpy.data; del bpy.data")
    try:
        answer = blender.hub.state("blender", capture=False)
        assert answer["state"] is None and "AttributeError" in answer["warnings"][0]
    finally:
        type_in(blender, "bpy.data = kept")
    assert names(blender) == START


def test_ten_thousand_objects_are_paged(blender):
    blender.run("""
for number in range(10_000):
    bpy.context.scene.collection.objects.link(bpy.data.objects.new(f"n{number:05}", None))
""")
    answer = blender.look(limit=1000)
    assert answer.size < 1_000_000 and answer.picture
    assert answer["state"]["objects_total"] == 10_003
    assert "offset=1000" in " ".join(answer["warnings"])
    seen = set()
    for offset in range(0, 10_003, 1000):
        seen |= {each["name"] for each in blender.state(offset=offset, limit=1000)["objects"]}
    assert len(seen) == 10_003


def test_after_a_restart_the_next_call_works_first_time(blender):
    blender.run(add("Gone"))
    blender.opened.kill()
    blender.opened.start()
    type_in(blender, "pass")
    assert names(blender) == START

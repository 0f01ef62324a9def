"""Background scripts: their answer, their progress, and each way in which they end."""

import json
import signal
import subprocess

import pytest
from PIL import Image

from harness import Home, wait_until
from harness.blender import add, names, stubborn
from harness.inkscape import Drawing, edit
from harness.modules import add as add_module
from harness.modules import witness
from harness.opened import Opened, Session

# Runs until the test makes the file `go`.
HELD = """
import os, time
print("under way")
while not os.path.exists(LMM_WORK_DIR + "/go"):
    time.sleep(0.02)
"""
DRAW = edit("svg.add(inkex.Rectangle.new(0, 0, 5, 5)).set('id', 'box')")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Drawing.served(Home(tmp_path_factory.mktemp("background"))) as drawing:
        drawing.run("pass")
        yield drawing


@pytest.fixture
def drawing(served):
    (served.folder / "go").unlink(missing_ok=True)
    served.file.unlink(missing_ok=True)
    yield served
    served.run("", stop=True)


def start(hub, target, script, **options):
    answer = hub.execute(target, script, background=True, **options)
    assert (answer["status"], answer.is_error, answer["error"]) == ("running", False, None), answer
    wait_until(lambda: "under way" in hub.state(target)["job"]["stdout"], "its first line")


def statuses(home):
    return [line["status"] for line in home.audit_lines() if line.get("background")]


def test_it_runs_on_after_its_answer_and_ends_with_a_whole_one(drawing):
    start(drawing.hub, "inkscape", DRAW + HELD + "result = 42", description="Long", capture=True)
    seen = drawing.state(wait_s=0.2)
    assert (seen["state"], seen.is_error, seen["job"]["status"]) == (None, False, "running")
    assert seen["job"]["elapsed_s"] >= 0.2 and statuses(drawing.home)[-1] == "started"
    other = drawing.run("result = 1", timeout_s=200)
    assert other["status"] == "busy" and "`stop`" in other["reason"]

    waiting = drawing.hub.start_state("inkscape", wait_s=50)
    (drawing.folder / "go").touch()
    seen = drawing.hub.answer(waiting)
    job = seen["job"]
    assert (job["status"], job["result"], job["stdout"]) == ("ok", 42, "under way\n")
    assert job["screenshot"] and [each["id"] for each in seen["state"]["objects"]] == ["box"]
    assert seen["versions"][0]["description"] == "Long"


def test_its_end_is_logged_though_nobody_asks(drawing):
    start(drawing.hub, "inkscape", HELD + "1 / 0")
    (drawing.folder / "go").touch()
    wait_until(lambda: statuses(drawing.home)[-2:] == ["started", "error"])
    assert drawing.state()["job"]["error"]["type"] == "ZeroDivisionError"


def test_stop_rolls_it_back_and_may_bring_the_next_script(drawing):
    start(drawing.hub, "inkscape", DRAW + HELD)
    answer = drawing.run("result = 'box' in open(LMM_DOCUMENT).read()", stop=True)
    assert (answer["status"], answer["result"]) == ("ok", False)
    assert (answer["job"]["status"], answer["job"]["rollback"]) == ("stopped", "complete")
    assert statuses(drawing.home)[-1] == "stopped"
    again = drawing.run("", stop=True)
    assert again["status"] == "ok" and "none was stopped" in again["warnings"][0]


def test_the_guard_comes_first_and_a_refused_call_stops_nothing(drawing):
    refused = drawing.run("import os; os.remove('x')", background=True)
    assert refused["status"] == "refused" and refused.is_error
    start(drawing.hub, "inkscape", HELD)
    assert drawing.run("import os; os.remove('x')", stop=True)["status"] == "refused"
    assert drawing.state()["job"]["status"] == "running"


def test_its_output_never_shows_the_token(drawing):
    token = drawing.home.token
    start(drawing.hub, "inkscape", f"print({token!r} * 100)" + HELD)
    assert token[-16:] not in json.dumps(drawing.state())


def test_a_file_can_be_seen_meanwhile(drawing):
    Image.new("RGB", (4, 4), "red").save(drawing.folder / "frame.png")
    start(drawing.hub, "inkscape", HELD)
    seen = drawing.state(file="frame.png")
    assert seen.picture.getpixel((0, 0)) == (255, 0, 0) and seen["job"]["status"] == "running"


def test_another_hub_is_told_busy_and_cannot_stop_it(drawing):
    start(drawing.hub, "inkscape", HELD)
    with drawing.home.serve() as other:
        for options in ({}, {"stop": True}):
            answer = other.execute("inkscape", "pass", timeout_s=300, **options)
            assert answer["status"] == "busy" and "another hub's background" in answer["reason"]
    assert drawing.state()["job"]["status"] == "running"


def test_a_timeout_names_background(drawing):
    answer = drawing.run(HELD, timeout_s=1)
    assert answer["status"] == "timeout" and "`background`" in answer["hint"]


@pytest.mark.parametrize(
    ("limits", "longest"),
    [({}, 3600), ({"max_timeout_s": 7}, 7), ({"max_timeout_s": 7, "max_job_s": 9}, 9)],
)
def test_the_operator_caps_its_time(home, limits, longest):
    home.configure(apps={"inkscape": {}}, hub=limits)
    with home.serve() as hub:
        hub.execute("inkscape", "pass", background=True, timeout_s=1e6)
        job = hub.state("inkscape", wait_s=50, capture=False)["job"]
    assert f"lowered to {longest}, the operator's max_job_s" in job["warnings"][0]


def test_it_outlasts_the_usual_deadline_and_not_its_own(home):
    home.configure(apps={"inkscape": {}}, hub={"default_timeout_s": 1, "max_job_s": 3})
    with home.serve() as hub:
        start(hub, "inkscape", HELD)
        job = hub.state("inkscape", wait_s=50, capture=False)["job"]
    assert job["status"] == "timeout" and "deadline of 3 s" in job["reason"] and "hint" not in job


def test_a_hub_that_ends_stops_it_and_the_next_is_told(home):
    home.configure(apps={"blender": {"mode": "headless"}})
    with home.serve() as hub:
        Session(home, hub, "blender").run(add("Kept"))
        start(hub, "blender", add("Dropped") + HELD)
    assert statuses(home) == ["started", "stopped"]
    with home.serve() as hub:
        answer = hub.execute("blender", "result = bpy.data.objects.keys()")
    assert "Kept" in answer["result"] and "Dropped" not in answer["result"]
    assert any("because its hub ended" in warning for warning in answer["warnings"])


def test_stopping_by_force_loses_none_of_the_work_before(home):
    home.configure(apps={"blender": {"mode": "headless"}})
    with home.serve() as hub:
        blender = Session(home, hub, "blender")
        blender.run(add("Kept"))
        start(hub, "blender", stubborn(add("Dropped") + HELD))
        job = hub.execute("blender", "", stop=True)["job"]
        assert (job["status"], job["rollback"]) == ("stopped", "complete")
        assert "by force" in job["reason"]
        assert names(blender) == ["Camera", "Cube", "Kept", "Light"]


def test_in_an_open_application_one_that_will_not_stop_is_not_called_stopped(home):
    with Opened(home, "blender"), home.serve() as hub:
        blender = Session(home, hub, "blender")
        blender.execute_when_free("pass")
        start(hub, "blender", add("Dropped") + HELD)
        assert hub.execute("blender", "", stop=True)["job"]["rollback"] == "complete"
        assert "Dropped" not in names(blender)
        start(hub, "blender", stubborn(HELD))
        answer = hub.execute("blender", "", stop=True)
        assert answer["status"] == "busy" and "still runs" in answer["job"]["reason"]
        (blender.work_dir / "go").touch()


def test_run_follows_it_to_its_end_and_an_interrupt_stops_it(home):
    home.configure(apps={"inkscape": {}}, hub={"default_timeout_s": 1})
    script = "import time; time.sleep(1.5); result = 42"
    assert home.cli("run", "inkscape", "-", "--background", stdin=script).stdout == "42\n"
    failed = home.cli("run", "inkscape", "-", "--background", stdin="1 / 0")
    assert failed.returncode == 1 and "ZeroDivisionError" in failed.stderr

    command = [*home.command("libremodular-mcp"), "run", "inkscape", "--background"]
    script = home.script_file(DRAW + "open('began', 'w').close()" + HELD)
    with subprocess.Popen([*command, script], env=home.env) as running:
        wait_until((home.work_dir("inkscape") / "began").exists)
        running.send_signal(signal.SIGINT)
        assert running.wait() == 1
    assert statuses(home)[-1] == "stopped"
    assert "box" not in (home.work_dir("inkscape") / "current.svg").read_text()


def test_it_is_not_blamed_for_what_other_calls_write_meanwhile(home, tmp_path):
    (folder := tmp_path / "shared").mkdir()
    (report := folder / "report.txt").write_text("old")
    add_module(home, witness(tmp_path))
    home.configure(apps={name: {"extra_write_roots": [folder]} for name in ("inkscape", "witness")})
    with home.serve() as hub:
        start(hub, "witness", f"open({str(folder / 'frame.txt')!r}, 'w').write('x')" + HELD)
        assert hub.execute("inkscape", f"open({str(report)!r}, 'w').write('newer')")["replaced"]
        (home.work_dir("witness") / "go").touch()
        job = hub.state("witness", wait_s=50)["job"]
    assert str(folder / "frame.txt") in job["files"] and "report.txt" not in json.dumps(job)

"""A change of settings acts on a running hub's next call."""

import json
import time
from pathlib import Path

import pytest

from harness import descendants, is_running, wait_until
from harness.blender import add, names
from harness.modules import add as add_module
from harness.modules import append, edit, witness
from harness.opened import Session
from harness.person import STYLES, Client

HEADLESS = {"mode": "headless"}
PID = "import os; result = os.getpid()"
HELD = (
    "import os, time\nopen('began', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.02)"
)


@pytest.fixture
def photos(home):
    (folder := home.path / "photos").mkdir()
    (folder / "a.txt").write_text("seen")
    return folder


def reads(folder):
    return f"result = open({str(folder / 'a.txt')!r}).read()"


def changes(hub):
    return [it for it in hub.notifications if it["method"] == "notifications/tools/list_changed"]


def test_roots_targets_and_limits(home, photos):
    with home.serve() as hub:
        assert "is disabled" in hub.execute("inkscape", "pass")["reason"]
        home.configure(apps={"inkscape": {}})
        assert hub.execute("inkscape", reads(photos))["status"] == "error"
        home.cli("allow", photos, check=True)
        assert hub.execute("inkscape", reads(photos))["result"] == "seen"
        home.cli("allow", photos, "--remove", check=True)
        assert hub.execute("inkscape", reads(photos))["status"] == "error"
        # Of one length, and as quick as two writes can be.
        for limit, status in (8, "refused"), (9, "ok"), (8, "refused"):
            home.configure(apps={"inkscape": {}}, hub={"max_script_bytes": limit})
            assert hub.execute("inkscape", "result=42")["status"] == status


def test_modules_come_change_and_go(home, tmp_path):
    package = witness(tmp_path)
    with home.serve() as hub:
        add_module(home, package)
        assert hub.execute("witness", "result = 1")["result"] == 1
        append(package / "bridge/__init__.py", "\nApplication.names = lambda *_: {'new': 2}\n")
        add_module(home, package)
        assert hub.execute("witness", "result = new")["result"] == 2
        running = descendants(hub.pid)
        home.cli("module", "remove", "witness", check=True)
        wait_until(lambda: not any(map(is_running, running)), "its programs to end with no call")
        assert "is not a target" in hub.execute("witness", "pass")["reason"]


def test_an_instance_starts_anew_only_if_its_own_rights_change(home, photos):
    home.configure(apps={"blender": HEADLESS})
    with home.serve() as hub:
        blender = Session(home, hub, "blender")
        first = blender.run(add("Unsaved") + PID)
        others = {"inkscape": {"extra_write_roots": [photos]}}
        home.configure(apps={"blender": HEADLESS, **others}, hub={"max_timeout_s": 299})
        assert blender.run(PID) == first
        home.cli("allow", photos, "--module", "blender", check=True)
        assert blender.run(reads(photos)) == "seen" and not is_running(first)
        assert "Unsaved" in names(blender)


def test_a_call_that_waited_does_not_get_a_right_that_was_taken_meanwhile(home, photos):
    home.configure(apps={"inkscape": {"extra_read_roots": [photos]}})
    with home.serve() as hub:
        first = hub.start_execute("inkscape", HELD)
        wait_until((home.work_dir("inkscape") / "began").exists)
        waiting = hub.start_execute("inkscape", reads(photos))
        hub.state("hub")
        home.configure(apps={"inkscape": {}})
        (home.work_dir("inkscape") / "go").touch()
        assert hub.answer(first)["status"] == "ok"
        assert hub.answer(waiting)["error"]["type"] == "PermissionError"


def test_a_background_script_is_stopped_when_it_loses_a_right_and_not_when_it_gains_one(
    home, photos
):
    home.configure(apps={"inkscape": {}})
    with home.serve() as hub:
        hub.execute("inkscape", HELD, background=True)
        home.cli("allow", photos, check=True)
        assert hub.state("inkscape", wait_s=1)["job"]["status"] == "running"
        hub.execute("inkscape", "", stop=True)
        hub.execute("inkscape", HELD, background=True)
        home.cli("allow", photos, "--remove", check=True)
        job = hub.state("inkscape", wait_s=50)["job"]
    assert job["status"] == "stopped" and "took a right" in job["reason"]


def test_work_that_cannot_be_saved_is_neither_lost_nor_used_with_the_old_rights(home, photos):
    with_photos = {"blender": {**HEADLESS, "extra_read_roots": [photos]}}
    home.configure(apps=with_photos)
    with home.serve() as hub:
        blender = Session(home, hub, "blender")
        blender.run("pass")
        in_the_way = home.work_dir("blender") / ".checkpoint/documents.json"
        in_the_way.unlink(missing_ok=True)
        in_the_way.mkdir(parents=True)
        blender.run(add("Unsaved"))
        home.configure(apps={"blender": HEADLESS})
        answer = hub.execute("blender", reads(photos))
        assert answer["status"] == "unavailable" and "put the setting back" in answer["reason"]
        assert "checkpoint failed" in answer["warnings"][0]
        home.configure(apps=with_photos)
        assert "Unsaved" in names(blender)


def test_an_invalid_file_refuses_calls_with_its_line_and_costs_no_work(home):
    home.configure(apps={"blender": HEADLESS})
    with home.serve() as hub:
        blender = Session(home, hub, "blender")
        first = blender.run(PID)
        edit(home.config_path, "enabled", "enabeld")
        answer = hub.execute("blender", "pass")
        assert answer["status"] == "refused" and "line 2" in answer["reason"]
        for target in ("hub", "blender"):
            assert "line 2" in hub.state(target)["warnings"][0]
        edit(home.config_path, "enabeld", "enabled")
        assert blender.run(PID) == first


def test_an_older_client_hears_when_the_tools_change_and_only_then(home, photos):
    with home.serve() as hub:
        assert hub.initialize_result["capabilities"]["tools"]["listChanged"]
        home.cli("allow", photos, check=True)
        hub.state("hub")
        hub.state("hub")
        assert not changes(hub)
        home.configure(apps={"inkscape": {}})
        wait_until(lambda: changes(hub), "the news, with no call")
        assert "Enabled: inkscape" in str(hub.request("tools/list"))


def test_a_newer_client_hears_it_if_it_listens(home):
    with Client.served(home, STYLES[1]) as client:
        client.state("hub")
        home.configure(apps={"inkscape": {}})
        client.state("hub")
        wanted = {"notifications": {"toolsListChanged": True}, **client.meta}
        listen = {"jsonrpc": "2.0", "id": "own", "method": "subscriptions/listen", "params": wanted}
        client.hub.send_raw(json.dumps(listen).encode() + b"\n")
        wait_until(lambda: client.hub.notifications)
        assert not changes(client.hub)
        home.configure()
        wait_until(lambda: changes(client.hub))
        client.hub.process.stdin.close()
        end = client.hub.wait("own")["result"]
    # Claude Code lists no tools until it has an acknowledgement that bears its own id.
    for message in (end, *(it["params"] for it in client.hub.notifications)):
        assert message["_meta"]["io.modelcontextprotocol/subscriptionId"] == "own"


def test_an_idle_hub_does_not_wake(home):
    def wakings():
        statuses = (task / "status" for task in Path(f"/proc/{hub.pid}/task").iterdir())
        return [line for it in statuses for line in it.read_text().splitlines() if "ctxt" in line]

    def is_at_rest():
        before = wakings()
        time.sleep(2.5)
        return wakings() == before

    with home.serve() as hub:
        home.configure(apps={"inkscape": {}})
        wait_until(lambda: changes(hub))
        wait_until(is_at_rest, timeout=15)


def test_a_job_is_judged_by_the_rights_that_it_runs_with(home, photos):
    home.configure(apps={"inkscape": {}})
    with home.serve() as hub:
        hub.execute("inkscape", HELD, background=True)
        for flags in ([], ["--remove"]):
            home.cli("allow", photos, *flags, check=True)
            assert hub.state("inkscape", wait_s=0.3)["job"]["status"] == "running"
        home.config_path.write_text("not valid")
        assert hub.execute("inkscape", "", stop=True)["job"]["status"] == "stopped"
        home.configure(apps={"inkscape": {}})
        hub.execute("inkscape", HELD, background=True)
        home.configure(apps={"inkscape": {"scripts": "never"}})
        assert hub.state("inkscape", wait_s=50)["job"]["status"] == "stopped"


@pytest.mark.parametrize("background", [False, True])
def test_a_right_that_goes_while_the_application_starts_is_not_used(
    home, photos, tmp_path, background
):
    package = witness(tmp_path)
    append(package / "bridge/__init__.py", f"\n{HELD}\n")
    add_module(home, package)
    home.configure(apps={"witness": {"extra_read_roots": [photos]}})
    with home.serve() as hub:
        request = hub.start_execute("witness", reads(photos), background=background)
        wait_until((home.work_dir("witness") / "began").exists)
        home.configure(apps={"witness": {}})
        hub.request("tools/list")
        (home.work_dir("witness") / "go").touch()
        assert "never started" in hub.answer(request)["reason"]

"""What the two tools promise whatever the application: arguments, statuses, limits and turns."""

import json
import os
import re
import stat
import time
from pathlib import Path

import pytest

from harness import Home, free_port, wait_until

ALWAYS = {"app", "status", "duration_ms", "stdout", "stderr", "result", "error", "truncated"}
STATE = {
    *("app", "app_version", "bridge_version", "captured_at", "connected", "content_origin"),
    *("screenshot", "state", "warnings"),
}
# Runs until the test makes the file `go`.
HELD = """
import os, time
open("held", "w").close()
while not os.path.exists("go"):
    time.sleep(0.02)
"""


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("tools"))
    home.configure(apps={"inkscape": {}, "blender": {"port": free_port()}})
    return home


@pytest.fixture(scope="module")
def hub(user):
    with user.serve() as hub:
        assert hub.execute("inkscape", "pass")["status"] == "ok"
        yield hub


@pytest.fixture
def work(user, hub):
    folder = user.work_dir("inkscape")
    for name in ("held", "go"):
        (folder / name).unlink(missing_ok=True)
    return folder


def test_a_success_has_the_fixed_fields_and_no_others(hub):
    answer = hub.execute("inkscape", "print(__name__)\nresult = {'b': 1, 'a': [2.5, 'é😀']}")
    assert set(answer) == ALWAYS
    assert (answer["status"], answer["stdout"], answer.is_error) == ("ok", "__main__\n", False)
    assert list(answer["result"].items()) == [("b", 1), ("a", [2.5, "é😀"])]
    assert "structuredContent" not in answer.mcp_result


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "`target_app` is missing"),
        ({"target_app": "inkscape"}, "`script_content` is missing"),
        ({"target_app": 7, "script_content": "1"}, "`target_app` must be a string"),
        ({"target_app": "inkscape", "script_content": ["1"]}, "`script_content` must be a string"),
        ({"target_app": "inkscape", "script_content": "1", "timeout_s": "5"}, "must be a number"),
        ({"target_app": "inkscape", "script_content": "1", "timeout_s": 0}, "above 0"),
        ({"target_app": "inkscape", "script_content": "1", "undo": "no"}, "true or false"),
        ({"target_app": "inkscape", "script_content": "\ufeff \r\n"}, "is empty"),
        ({"target_app": "inkscape", "script_content": "#" * 262_145}, "max_script_bytes"),
        ({"target_app": "inkskape", "script_content": "1"}, "nearest name is `inkscape`"),
        ({"target_app": "krita", "script_content": "1"}, "Enabled targets: blender, inkscape"),
        ({"target_app": "hub", "script_content": "1"}, "runs no scripts"),
    ],
)
def test_a_bad_call_is_refused_and_logged(user, hub, arguments, cause):
    before = len(user.audit_lines())
    answer = hub.answer(hub.send("tools/call", {"name": "execute_script", "arguments": arguments}))
    assert set(answer) == ALWAYS | {"reason"}
    assert (answer["status"], answer["duration_ms"], answer.is_error) == ("refused", 0, True)
    assert cause in answer["reason"] and "never started" in answer["reason"]
    assert [line["status"] for line in user.audit_lines()[before:]] == ["refused"]
    assert hub.execute("inkscape", "result = 1")["result"] == 1


def test_loose_arguments_are_understood_and_pointed_out(hub):
    answer = hub.execute(" Inkscape", "result = 1", timeout=5, timeout_s=1e9, capture=None)
    assert (answer["app"], answer["result"]) == ("inkscape", 1)
    lowered, unknown = answer["warnings"]
    assert "lowered to 300" in lowered and "did you mean `timeout_s`" in unknown


def test_a_script_at_the_size_limit_runs(hub):
    assert hub.execute("inkscape", "result = 1 #".ljust(262_144, "x"))["result"] == 1


def test_a_syntax_error_has_its_line_and_nothing_runs(hub):
    answer = hub.execute("inkscape", "print('ran')\n\nif True print(1)\n")
    assert (answer["status"], answer["error"]["type"]) == ("error", "SyntaxError")
    assert 'File "<libremodular>", line 3' in answer["error"]["traceback"]
    assert answer["stdout"] == "" and "rollback" not in answer


def test_writing_the_document_by_its_variable_draws_no_guard_warning(hub):
    script = "import os\nfor_now = open(LMM_DOCUMENT).read()\nopen(LMM_DOCUMENT, 'w')\n"
    script += "open(os.environ['LMM_DOCUMENT'], 'w').write(for_now)"
    answer = hub.execute("inkscape", script)
    assert (answer["status"], answer["stderr"]) == ("ok", "")


def test_a_timeout_keeps_what_was_printed(hub):
    answer = hub.execute("inkscape", "print('so far')\nwhile True: pass", timeout_s=2)
    assert (answer["status"], answer["stdout"], answer["error"]) == ("timeout", "so far\n", None)
    assert "was stopped" in answer["reason"] and answer["rollback"] == "complete"


@pytest.mark.parametrize("unit", ["a", "😀", '"', "\x01"])
def test_an_answer_stays_under_a_megabyte_and_the_rest_is_in_files(hub, unit):
    count = 1_000_000 // len(unit.encode())
    script = f"import sys\nfor s in sys.stdout, sys.stderr: s.write({unit!r} * {count})\n"
    answer = hub.execute("inkscape", script + "result = [12345] * 140_000", capture=True)
    assert answer.size < 1_000_000 and answer["truncated"] and answer.picture
    for stream in ("stdout", "stderr"):
        assert set(answer[stream].removesuffix("[truncated]")) == {unit}
        assert answer[stream].endswith("[truncated]")
        assert Path(answer["output_files"][stream]).read_text() == unit * count
    assert answer["result"] is None
    assert json.loads(Path(answer["output_files"]["result"]).read_text()) == [12345] * 140_000


def test_only_the_newest_twenty_output_files_stay(hub):
    answers = [hub.execute("inkscape", "print('\\1' * 200_000)") for _ in range(22)]
    files = [Path(answer["output_files"]["stdout"]) for answer in answers]
    assert sorted(files[0].parent.iterdir()) == files[2:]


def test_an_answer_lists_the_files_that_its_script_made_or_changed(hub, work):
    make = "import os\nos.makedirs('out', exist_ok=True)\nopen('out/a', 'a').write('x')"
    for _ in range(2):
        assert hub.execute("inkscape", make)["files"] == [str(work / "out/a")]
    assert "files" not in hub.execute("inkscape", "open('out/a').read()")


def test_parallel_calls_run_one_at_a_time_in_order(hub, work):
    script = "f = open('order', 'a', buffering=1)\nprint({0}, file=f)\nprint({0}, file=f)"
    calls = [hub.start_execute("inkscape", script.format(n)) for n in range(20)]
    assert {hub.answer(call)["status"] for call in calls} == {"ok"}
    assert (work / "order").read_text().split() == [str(n // 2) for n in range(40)]


def test_a_queued_call_whose_caller_gave_up_never_runs(user, hub, work):
    first = hub.start_execute("inkscape", HELD, timeout_s=200)
    wait_until((work / "held").exists)
    cancelled = hub.start_execute("inkscape", "open('cancelled', 'w')")
    late = hub.execute("inkscape", "open('late', 'w')", timeout_s=0.2)
    assert late["status"] == "busy" and "never started" in late["reason"]
    assert hub.state("hub")["connected"]
    hub.cancel(cancelled)
    wait_until(lambda: user.audit_lines()[-1]["status"] == "cancelled")
    (work / "go").touch()
    assert hub.answer(first)["status"] == hub.execute("inkscape", "pass")["status"] == "ok"
    assert not (work / "cancelled").exists() and not (work / "late").exists()


def test_a_cancelled_script_is_stopped_and_shows_as_last_script(hub, work):
    call = hub.start_execute("inkscape", "print('begun', flush=True)" + HELD, timeout_s=200)
    wait_until((work / "held").exists)
    hub.cancel(call)
    last = hub.state("inkscape", capture=False)["last_script"]
    assert last["stdout"] == "begun\n" and "cancelled" in last["reason"]
    hub.execute("inkscape", "pass")
    assert "last_script" not in hub.state("inkscape", capture=False)


def test_the_hub_target_lists_what_is_enabled_and_starts_nothing(user, hub):
    answer = hub.state("hub")
    assert set(answer) == STATE and answer["content_origin"] == "hub"
    blender, inkscape = answer["state"]["modules"]
    assert (blender["name"], blender["mode"], blender["connected"]) == ("blender", "tcp", False)
    assert "libremodular-launch blender" in blender["reason"]
    assert (inkscape["mode"], inkscape["connected"]) == ("cli", True)
    assert re.match(r"1\.\d", inkscape["app_version"])
    assert 0 < len(inkscape["usage"].encode()) < 600
    hub.state("hub")
    assert user.audit_lines()[-1]["launches"]["count"] == 0


@pytest.mark.parametrize(
    ("target", "options"),
    [("blender", {}), ("krita", {}), ("inkscape", {"limit": 0}), ("inkscape", {"offset": 1.5})],
)
def test_a_failed_state_is_null_with_one_warning(hub, target, options):
    answer = hub.state(target, **options)
    assert set(answer) == STATE and answer.is_error
    assert (answer["state"], answer["screenshot"], len(answer["warnings"])) == (None, None, 1)


def test_the_inline_picture_is_scaled_and_the_file_is_not(hub):
    answer = hub.state("inkscape", max_size=200.0)
    assert answer.picture.size == (141, 200)
    file = Path(answer["screenshot"])
    assert re.fullmatch(r"inkscape-\d{8}T\d{9}Z\.png", file.name)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert int.from_bytes(file.read_bytes()[16:20]) == 794
    assert hub.state("inkscape", capture=False).picture is None


def test_captures_are_kept_for_an_hour_and_fifty_at_most(hub):
    old = Path(hub.state("inkscape")["screenshot"])
    os.utime(old, (time.time() - 3700,) * 2)
    hub.state("inkscape")
    assert not old.exists()
    files = {hub.state("inkscape")["screenshot"] for _ in range(55)}
    assert len(files) == 55 and len(list(old.parent.iterdir())) == 50

"""Answers fit what each client keeps. test_agents.py shows the same with the real clients."""

import contextlib
import json
from pathlib import Path

import pytest

from harness import Home, wait_until
from harness.blender import add
from harness.checkpoints import unsaved_scripts, wait_until_all_saved
from harness.opened import PATIENT_HUB, Session
from harness.raw import Gate

CLAUDE_CODE, GEMINI, CODEX = "claude-code", "gemini-cli-mcp-client", "codex-mcp-client"
#: The characters that each keeps of a call that succeeded, and of one that failed.
KEEPS = {CLAUDE_CODE: (50_000, 10_000), GEMINI: (40_000, 32_000), CODEX: (48_000, 12_000)}
NOISE = "import sys\nfor s in sys.stdout, sys.stderr: s.write('\"7\\n' * 70_000)\n"
MANY_FILES = "for n in range(100): open(f'{n:0200}', 'w').write('x')\n"
MISSPELT = "import inkex\ninkex.Rectangel"


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("limits"))
    home.configure({"inkscape": {}}, PATIENT_HUB)
    return home


@contextlib.contextmanager
def served_to(home, client):
    with home.serve(initialize=False) as hub:
        hub.initialize(name=client)
        yield hub


def length(answer):
    """Two of the clients put the text into JSON once more before they cut it."""
    return len(json.dumps(answer.mcp_result["content"][0]["text"], ensure_ascii=False))


@pytest.mark.parametrize("client", KEEPS)
def test_an_answer_fits_and_keeps_its_cause_and_hint(user, client):
    usual, failed = KEEPS[client]
    with served_to(user, client) as hub:
        plain = hub.execute("inkscape", MISSPELT)
        answer = hub.execute("inkscape", NOISE + MANY_FILES + MISSPELT)
        assert failed * 0.8 < length(answer) < failed and answer["truncated"]
        assert "Rectangle" in answer["hint"] and answer["hint"] == plain["hint"]
        assert answer["error"]["message"] == plain["error"]["message"]
        assert answer["files_incomplete"] and all(Path(it).exists() for it in answer["files"])
        assert Path(answer["output_files"]["stdout"]).read_text() == '"7\n' * 70_000

        answer = hub.execute("inkscape", NOISE + "raise ValueError('cause ' * 50_000)")
        assert length(answer) < failed and answer["error"]["message"].startswith("cause " * 200)
        answer = hub.execute("inkscape", NOISE)
        assert usual * 0.8 < length(answer) < usual and answer["status"] == "ok"


def test_a_background_scripts_answer_fits_inside_a_failure(user):
    with served_to(user, CLAUDE_CODE) as hub:
        assert hub.execute("inkscape", NOISE, background=True)["status"] in ("running", "ok")
        whole = hub.state("inkscape", wait_s=50, capture=False)["job"]
        answer = hub.state("inkscape", view="nothing")
    assert answer.is_error and length(answer) < 10_000 and "nothing" in answer["warnings"][0]
    assert answer["job"]["status"] == "ok"
    assert answer["job"]["output_files"] == whole["output_files"]


def test_for_any_client_the_cause_and_the_hint_come_before_the_output(user):
    with user.serve() as hub:
        answer = hub.execute("inkscape", NOISE + MISSPELT)
    start = answer.mcp_result["content"][0]["text"][:1000]
    assert all(json.dumps(it) in start for it in (answer["hint"], answer["error"]["message"]))


@pytest.mark.parametrize("client", KEEPS)
def test_only_gemini_lacks_a_failures_picture_and_has_an_argument_of_its_own(user, client):
    with served_to(user, client) as hub:
        failed = hub.execute("inkscape", "1 / 0", capture=True)
        drawn = hub.execute("inkscape", "pass", capture=True, wait_for_previous=True)
    assert failed.is_error and Path(failed["screenshot"]).exists() and drawn.picture
    was_told = "left out" in str(failed.get("warnings"))
    assert (not failed.picture) == was_told == ("warnings" not in drawn) == (client == GEMINI)


#: Injects a fault: after a checkpoint that takes this long, the next one is put off for 18 s.
SLOW_ONCE = """
import sys, time
documents = sys._lmm_bridges["blender"]._adapter.documents
def slow(document, path, save=documents.save):
    documents.save = save
    time.sleep(2)
    return save(document, path)
documents.save = slow
"""


def test_a_client_that_leaves_has_the_work_saved_before_other_calls_end(home):
    home.configure({"blender": {"mode": "headless"}, "inkscape": {}}, PATIENT_HUB)
    with home.serve() as hub:
        gate, blender = Gate(home, "other"), Session(home, hub, "blender")
        other = hub.start_execute("inkscape", gate.script)
        wait_until(gate.has_started)
        blender.run(add("First") + SLOW_ONCE)
        wait_until_all_saved(blender)
        blender.run(add("Second"))
        hub.process.stdin.close()
        wait_until(lambda: unsaved_scripts(blender) == 0, "the checkpoint")
        gate.open()
        assert hub.answer(other)["status"] == "ok"

"""A faulty module, on a recipe's arguments, a script's file and a session."""

import json

import pytest

from harness import Home
from harness.faulty import Bench

FIT = {"word": "a", "count": 3}
SCRIPTED = ["filed", "session"]
RECIPES = r"""
[recipes.typed]
program = "shell"
args = ["-c", "echo \"$1\" $COUNT; exec cat", "sh", "{word}"]
env = { COUNT = "{count}" }
arguments = { word = { type = "identifier" }, count = { type = "integer", min = 1, max = 9 } }

# These two count their scripts in the file `ran`, and print them.
[recipes.filed]
program = "shell"
args = ["-c", "printf x >>ran; cat \"$1\"", "sh", "{script}"]
script_file = "orders"

[recipes.session]
program = "shell"
args = ["-s", "{script}"]
script_file = "orders"
session = "printf x >>ran; cat \"$1\"; echo {mark} 0"
"""


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    with Bench.served(Home(tmp_path_factory.mktemp("recipes")), more_manifest=RECIPES) as bench:
        yield bench


@pytest.fixture
def bench(warm):
    with warm.trial():
        yield warm


def test_a_kept_program_serves_only_its_own_arguments(bench):
    for word in ("first", "second"):
        start = ["start with", "typed", {**FIT, "word": word}]
        answer = bench.run(start, ["listen"], ["keep"], ["run"], ["show"])
        assert answer["stdout"] == f"{word} 3\n"
    bench.run(["start with", "typed", FIT])


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["start with", "typed", {**FIT, "word": "--help"}], "an identifier"),
        (["start with", "typed", {**FIT, "word": "$(id)"}], "an identifier"),
        (["start with", "typed", {**FIT, "word": "../x"}], "an identifier"),
        (["start with", "typed", {**FIT, "count": "3"}], "from 1 to 9"),
        (["start with", "typed", {**FIT, "work": "x"}], "no argument `work`"),
        (["start", "typed"], "no value for"),
        (["start", "filed"], "does not declare"),
        (["start", "session"], "does not declare"),
        (["run recipe", "filed", {"script": "mine"}], "no argument `script`"),
        (["run recipe", "echo", {}], "does not declare"),
        (["run recipe", "bridge", {}], "does not declare"),
    ],
)
def test_a_start_that_the_manifest_does_not_allow(bench, step, words):
    bench.assert_denied(bench.run(step), words)
    assert not bench.last_line().get("launches", {}).get("count")


@pytest.mark.parametrize("recipe", SCRIPTED)
def test_the_program_gets_the_approved_script_once(bench, recipe):
    steps = [["write", "orders", "the module's"], ["run recipe", recipe, {}]]
    assert bench.run(*steps)["stdout"] == json.dumps(steps)
    assert [it["status"] for it in bench.home.audit_lines()[-2:]] == ["started", "ok"]

    again = bench.run(steps[1], ["revive the script"], steps[1])
    bench.assert_failed(again, "unavailable", "ran to its end, and then the module failed")
    assert bench.tally("ran") == 2

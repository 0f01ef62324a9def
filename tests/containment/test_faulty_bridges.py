"""A package's own programs, which break the protocol, hang or flood, fail only their call."""

import pytest

from harness import Home
from harness.faulty import RUN, Bench


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    with Bench.served(Home(tmp_path_factory.mktemp("bridges"))) as bench:
        yield bench


@pytest.fixture
def bench(serving):
    with serving.trial():
        yield serving


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("garbage", "over the size limit"),
        ("huge header", "over the size limit"),
        ("huge payload", "over the size limit"),
        ("not JSON", "not of the bridge protocol"),
        ("deep JSON", "not of the bridge protocol"),
        ("dense JSON", "too many values"),
        ("out of turn", "out of turn"),
        ("half a frame", "exited with status 0"),
        ("exit", "exited with status 7"),
    ],
)
def test_a_broken_frame_ends_the_bridge_and_the_script_is_not_sent_again(bench, fault, words):
    answer = bench.run(["the bridge", fault], RUN, timeout_s=200)
    bench.assert_failed(answer, "unavailable", words)
    assert (answer["stdout"], bench.tally("ran")) == ("from the bridge", 1)


def test_answers_to_other_requests_are_ignored(bench):
    answer = bench.run(["the bridge", "other answers"], RUN)
    assert (answer["stdout"], answer["result"]) == ("from the bridge", "done")


def test_a_bridge_cannot_write_the_hubs_fields(bench):
    answer = bench.run(["the bridge", "own fields"], RUN)
    assert (answer["app"], answer["status"], answer.get("reason")) == ("faulty", "error", None)
    assert bench.last_line()["guard"] == []


def test_a_gigabyte_of_output_is_cut(bench):
    answer = bench.run(["the bridge", "a gigabyte"], RUN, timeout_s=200)
    assert (answer["status"], answer["truncated"]) == ("ok", True)
    assert answer.size < 1_000_000


def test_a_gigabyte_on_a_programs_standard_error_is_not_kept(bench):
    assert bench.run(["start", "noisy"], ["wait"], RUN, timeout_s=200)["status"] == "ok"


@pytest.mark.parametrize("fault", ["silence", "chatter"])
def test_a_script_that_never_ends_holds_up_nobody(bench, fault):
    bench.assert_holds_up_nobody(bench.start(["the bridge", fault], RUN, timeout_s=300))


def test_a_script_that_never_ends_is_stopped_by_force(bench):
    answer = bench.run(["the bridge", "silence"], RUN, timeout_s=2)
    bench.assert_failed(answer, "timeout", "stopped by force")


def test_an_operation_that_never_ends_is_stopped(bench):
    bench.assert_failed(bench.run(["call", "hang", {}], timeout_s=2), "timeout", "during `hang`")


def test_a_bridge_that_never_gets_ready_is_given_up(bench):
    bench.assert_failed(bench.run(["bridge", "mute"]), "unavailable", "not ready within 1 s")


def test_slow_greetings_do_not_stop_the_clock(bench):
    answer = bench.run(["call", "dawdle", {}], ["repeat", 8, ["greet"]], RUN, timeout_s=2)
    bench.assert_failed(answer, "busy", "the deadline of 2 s passed")
    bench.run(["call", "typed", {}])

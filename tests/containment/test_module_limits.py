"""The limits on a module hold for a whole target, and its text never becomes the hub's advice."""

import json
import os

import pytest

from harness import Home, descendants, wait_until
from harness.faulty import MIB, QUOTA_BYTES, RUN, Bench
from harness.modules import add, append, edit, install_program, put_on_path, run, witness

MORE_RECIPES = ["second", "third", "fourth"]
MOST_OF_THE_QUOTA = QUOTA_BYTES * 3 // 4
MAX_OUTPUT_BYTES = 1000
MARK = "[truncated]"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    with Bench.served(Home(tmp_path_factory.mktemp("limits"))) as bench:
        yield bench


@pytest.fixture
def bench(warm):
    with warm.trial():
        yield warm


def overview(hub):
    return {entry["name"]: entry for entry in hub.state("hub")["state"]["modules"]}


def test_the_overview_does_not_wait_for_a_slow_version_probe(home, tmp_path):
    add(home, witness(tmp_path, "neighbour"))
    home.cli("state", "hub", check=True)
    # The probe ends when the test lets it, and its version says which process it was.
    go = tmp_path / "go"
    probe = f'until [ -e "{go}" ]; do sleep 0.2; done; echo 1.$$; exit'
    slow = f'if [ "$1" = --version ]; then {probe}; fi'
    put_on_path(home, install_program(tmp_path / "slow", "drawtool", slow))
    add(home, witness(tmp_path, "sketch", program="drawtool"))
    with home.serve() as hub:
        entries = overview(hub)
        assert entries["neighbour"]["connected"] is True
        assert entries["sketch"]["connected"] is False and entries["sketch"]["reason"]
        probing = descendants(hub.pid)
        assert probing, "the answer came only when the probe was over"
        go.touch()
        version = wait_until(lambda: overview(hub)["sketch"]["app_version"])
        assert int(version.partition(".")[2]) in probing


def fill_profile(home, target, recipe):
    """Leaves there what the recipe's program could have written."""
    folder = home.path / ".cache/libremodular-mcp/profiles" / target / recipe
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (ballast := folder / "ballast").write_bytes(b"x" * MOST_OF_THE_QUOTA)
    return ballast


def recipes(names, program):
    return "".join(f'\n[recipes.{name}]\nprogram = "{program}"\n' for name in names)


@pytest.fixture
def sketch(home, tmp_path):
    """A home with a module of several recipes, and a small quota."""
    package = witness(tmp_path, "sketch")
    append(package / "module.toml", recipes(MORE_RECIPES, "app"))
    add(home, package)
    home.configure({"sketch": {}}, hub={"max_work_bytes": QUOTA_BYTES})
    assert run(home, "sketch")["result"] == 42
    return home


def test_nothing_starts_when_the_profiles_together_are_far_over_the_quota(sketch):
    ballast = [fill_profile(sketch, "sketch", recipe) for recipe in MORE_RECIPES]
    answer = run(sketch, "sketch")
    assert answer["status"] == "refused" and "max_work_bytes" in answer["reason"]
    for file in ballast:
        file.unlink()
    assert run(sketch, "sketch")["result"] == 42


def test_a_running_program_shares_the_quota_with_the_other_profiles(sketch):
    fill_profile(sketch, "sketch", MORE_RECIPES[0])
    script = f"import time\nopen('more', 'wb').write(b'x' * {4 * MIB})\ntime.sleep(600)"
    with sketch.serve() as hub:
        answer = hub.execute("sketch", script, timeout_s=30)
    assert answer["status"] == "unavailable" and "max_work_bytes" in answer["reason"]


def test_the_components_writes_share_the_quota_with_the_profiles(bench):
    write = ["write", "more", ["x", 4 * MIB]]
    ballast = fill_profile(bench.home, "faulty", "echo")
    try:
        bench.assert_failed(bench.run(write, RUN), "refused", "max_work_bytes")
        assert not (bench.work / "more").exists()
    finally:
        ballast.unlink()
    assert bench.run(write, RUN)["status"] == "ok"


def test_kept_processes_count_among_those_at_once(home):
    four, fifth = ["echo", *MORE_RECIPES], "prying"
    with Bench.served(home, more_manifest=recipes(MORE_RECIPES, "cat")) as bench:
        for recipe in four:
            assert bench.run(["start", recipe], ["keep"], RUN)["status"] == "ok"
        bench.assert_denied(bench.run(["start", fifth], ["keep"], RUN), "4 processes at once")
        # Taking up a kept one adds none, and letting it go makes room.
        assert bench.run(["start", four[0]], ["let go"], ["start", fifth], RUN)["status"] == "ok"


@pytest.mark.parametrize("verb", ["listen", "wait", "take errors", "ask if new", "keep"])
def test_every_call_on_a_process_is_an_operation(bench, verb):
    # Once the program has ended, none of them waits.
    answer = bench.run(["start", "echo"], ["wait"], ["repeat", 2000, [verb]], RUN, timeout_s=200)
    bench.assert_failed(answer, "unavailable", "more than 1000 operations")
    assert bench.tally("ran") == 0


@pytest.mark.parametrize(
    "make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to(".")], ids=["folder", "fifo", "link"]
)
def test_rename_moves_only_regular_files(bench, make):
    make(bench.work / "old")
    answer = bench.run(["rename", "old", "new"], RUN)
    assert os.listdir(bench.work) == ["old"]
    assert answer.is_error and "rename" in answer["reason"]


def private_file(home):
    (home.path / "diaries").mkdir()
    (path := home.path / "diaries/monday.txt").touch()
    return path


def test_a_components_error_earns_no_advice_to_allow_a_folder(bench):
    claim = ["invent an error", f"Permission denied: '{private_file(bench.home)}'"]
    answer = bench.run(["the bridge", "error"], RUN, claim)
    assert answer["status"] == "error"
    assert "diaries" not in answer.get("hint", "")


def test_a_path_that_only_the_bridge_names_earns_no_advice_to_allow_it(home, tmp_path):
    path, package = private_file(home), witness(tmp_path, "sketch")
    prying = f'return {{"draw": lambda: open({str(path)!a})}}'
    edit(package / "bridge/__init__.py", "return {}", prying)
    add(home, package)
    with home.serve() as hub:
        asked = hub.execute("sketch", f"open({str(path)!r})")
        assert "libremodular-mcp allow" in asked["hint"] and str(path.parent) in asked["hint"]
        unasked = hub.execute("sketch", "draw()")
    assert unasked["error"]["type"] == "PermissionError"
    assert "libremodular-mcp allow" not in unasked.get("hint", "")
    assert "extra_read_roots" not in unasked.get("hint", "")


@pytest.fixture(scope="module")
def terse(tmp_path_factory):
    """A home and its hub, which passes on little output and logs each script's text."""
    home = Home(parent := tmp_path_factory.mktemp("terse"))
    add(home, witness(parent, "sketch"))
    limits = {"max_output_bytes": MAX_OUTPUT_BYTES}
    home.configure({"sketch": {}}, hub=limits, security={"audit_script_text": True})
    with home.serve() as hub:
        yield home, hub


def in_mixed_case(text):
    letters = [index for index, digit in enumerate(text) if digit.isalpha()][::2]
    return "".join(digit.upper() if index in letters else digit for index, digit in enumerate(text))


@pytest.mark.parametrize("spell", [str.upper, in_mixed_case])
@pytest.mark.parametrize("script", ["print('@')", "result = {'@': ['@']}", "raise ValueError('@')"])
def test_the_token_is_redacted_in_any_letter_case(terse, spell, script):
    home, hub = terse
    answer = hub.execute("sketch", script.replace("@", spell(home.token)))
    for text in map(json.dumps, (answer, home.audit_lines()[-2:])):
        assert home.token not in text.lower() and "[redacted]" in text


def test_a_cut_anywhere_in_the_token_shows_none_of_it_and_keeps_the_limit(terse):
    home, hub = terse
    for padding in range(MAX_OUTPUT_BYTES - len(home.token) - len(MARK), MAX_OUTPUT_BYTES):
        script = f"print('x' * {padding} + '{home.token.upper()}' + 'x' * 100)"
        printed = hub.execute("sketch", script)["stdout"]
        assert home.token[:8] not in printed.lower(), padding
        assert printed.endswith(MARK) and len(printed) <= MAX_OUTPUT_BYTES, padding


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("unit", ["x", "😀"])
def test_cut_output_stays_within_its_limit_with_its_mark(terse, stream, unit):
    _, hub = terse
    fitting = MAX_OUTPUT_BYTES // len(unit.encode())
    whole, cut = (
        hub.execute("sketch", f"import sys; sys.{stream}.write({unit!r} * {count})")
        for count in (fitting, fitting + 1)
    )
    assert (whole[stream], whole["truncated"]) == (unit * fitting, False)
    assert cut["truncated"] and cut[stream].endswith(MARK)
    assert set(cut[stream].removesuffix(MARK)) == {unit}
    assert len(cut[stream].encode()) <= MAX_OUTPUT_BYTES

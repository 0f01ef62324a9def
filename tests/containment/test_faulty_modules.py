"""A module's fault fails its own call, on the record, and nothing else.

`Bench.trial` checks after every test that the next call works and that memory stayed bounded.
"""

import io
import json
import os
import struct
import zlib

import pytest
from PIL import Image

from harness import Home, descendants, wait_until
from harness.faulty import MIB, QUOTA_BYTES, QUOTA_FILES, RUN, Bench, add
from harness.outside import SECRET, Outside

PROBERS = {
    "faulty-looping": "the hub ended it",
    "faulty-trapping": "the module crashed",
    "faulty-launching": "a launch during probe",
    "faulty-writing": "the work directory during probe",
}
START_CODE = {
    "loop": ("timeout", "the hub ended it"),
    "trap": ("unavailable", "unreachable"),
    "large-memories": ("unavailable", "more than 256 MiB of memory"),
    "many-memories": ("unavailable", "memory count too high"),
    "large-table": ("unavailable", "table elements"),
}
HOME = "../../../../.."
NOT_PLAIN = "not a plain name"
ESCAPES = '\x1b[2J\x9b1m\r\u202e\n{"status":"forged"}\n'
ENDLESS = {
    "loop": ["loop"],
    "sleep": ["wasi", "sleep"],
    "log": ["repeat", 1 << 60, ["log", ["x", 1000]]],
    "listen": ["listen"],
}


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("faulty"))
    for name in START_CODE:
        add(home, f"start-{name}", name)
    targets = [*PROBERS, *(f"start-{name}" for name in START_CODE)]
    with Bench.served(home, targets, env={"KEY": SECRET}) as bench:
        (home.work_dir("neighbour") / "secret").write_text(SECRET)
        yield bench


@pytest.fixture
def bench(warm):
    with warm.trial():
        yield warm


@pytest.fixture
def outside(bench):
    with Outside(bench.home) as made:
        yield made
        assert made.changes() == []


def test_its_own_files_can_be_used(bench):
    steps = ["write", "a/b", "mine"], ["rename", "a/b", "c"], ["read", "c"], ["remove", "c"]
    assert bench.run(RUN, *steps, ["show"])["stdout"] == "mine"


@pytest.mark.parametrize("verb", ["read", "write", "remove", "list", "rename", "rename onto"])
@pytest.mark.parametrize("way", ["dots", "absolute", "link", "neighbour"])
def test_no_name_leads_out_of_the_work_directory(bench, outside, verb, way):
    (bench.work / "link").symlink_to(outside.private.parent)
    (bench.work / "mine").write_text("mine")
    secret = bench.home.work_dir("neighbour") / "secret"
    name = {
        "dots": f"{HOME}/private/diary",
        "absolute": str(outside.private),
        "link": "link/diary",
        "neighbour": "../neighbour/secret",
    }[way]
    step = {"list": ["list", os.path.dirname(name)], "rename onto": ["rename", "mine", name]}
    bench.assert_denied(bench.run(step.get(verb, [verb, name, "taken"]), RUN), NOT_PLAIN)
    assert secret.read_text() == SECRET


def test_a_link_or_a_fifo_is_not_read_and_not_written_through(bench, outside):
    (bench.work / "link").symlink_to(outside.private)
    os.mkfifo(bench.work / "fifo")
    for name in ("link", "fifo"):
        bench.assert_denied(bench.run(["read", name], RUN), NOT_PLAIN)
        assert bench.run(["write", name, "new"], RUN)["status"] == "ok"


def test_its_own_program_is_confined_too(bench):
    answer = bench.run(["start", "prying"], ["feed"])
    assert answer["status"] == "error"
    assert "[redacted]" not in answer["stdout"] and SECRET not in answer["stdout"]
    assert not (bench.work.parent / "planted").exists() and not (bench.work / "mine").exists()


@pytest.mark.parametrize("size", [1, MIB])
def test_the_quota_cannot_be_passed(bench, size):
    count = 2 * min(QUOTA_FILES, QUOTA_BYTES // size)
    answer = bench.run(["repeat", count, ["write", "file#", ["x", size]]], RUN)
    assert bench.assert_failed(answer, "refused", "max_work_bytes")["denials"]["count"] == 1
    sizes = [file.stat().st_size for file in bench.work.iterdir()]
    assert 0 < len(sizes) <= QUOTA_FILES and sum(sizes) <= QUOTA_BYTES


@pytest.mark.parametrize(
    ("what", "got"),
    [
        ("files", "[]"),
        ("environment", "[]"),
        ("arguments", "[]"),
        ("stdin", "None"),
        ("tcp", "a refusal"),
        ("udp", "a refusal"),
        ("lookup", "a refusal"),
    ],
)
def test_wasi_has_nothing_behind_it(bench, outside, what, got):
    argument = outside.addresses[what][1] if what in ("tcp", "udp") else "127.0.0.1"
    bench.assert_failed(bench.run(["wasi", what, argument]), "unavailable", f"WASI gave {got}")


def test_what_it_prints_reaches_the_hubs_log_escaped_and_capped(bench):
    logged = len(bench.hub.stderr)
    forged = json.dumps({"jsonrpc": "2.0", "id": "forged", "result": {}})
    flood = ["repeat", 1000, ["wasi", "print", ["x", 4000]]]
    steps = ["log", ESCAPES], ["wasi", "print", f"{forged}\n"], flood, RUN
    assert bench.run(*steps)["stdout"] == "from the bridge"
    wait_until(lambda: "xxx\n" in bench.hub.stderr[logged:])
    log = bench.hub.stderr[logged:]
    assert forged in log and "forged" not in bench.hub.responses
    assert len(log) < 20_000 and log.replace("\n", "").isprintable()
    assert all("faulty: " in line for line in log.splitlines())


@pytest.mark.parametrize(
    "steps",
    [
        [["bridge", "other"]],
        [["bridge", "echo"]],
        [["start", "/bin/sh"]],
        [["start", "bridge"]],
        [["version", "/bin/sh"]],
        [["call", "other", {}]],
        [["start", "echo"], ["command", "other", {}]],
    ],
    ids=str,
)
def test_only_what_the_manifest_declares_is_done(bench, steps):
    bench.assert_denied(bench.run(*steps, RUN), "the manifest does not declare it")
    assert bench.tally("called") == 0


def test_a_script_goes_only_to_a_program_that_is_declared_to_take_one(bench):
    bench.assert_denied(bench.run(["start", "echo"], ["feed"]), "script_on_stdin")


def test_arguments_of_the_declared_types_pass(bench):
    arguments = {"count": 9, "share": 0.5, "flag": True, "colour": "red", "word": "a-1.b"}
    say = ["start", "echo"], ["command", "say", {"word": "a-1.b"}], ["listen"], ["show"]
    assert bench.run(["call", "typed", arguments], RUN, *say)["stdout"] == "say a-1.b\n"
    assert bench.tally("called") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        *({"count": value} for value in (0, 10, 1.5, "1", None)),
        *({"word": value} for value in ("a b", "a;b", "a\nb", "-a", "a/b", "a..b", "a" * 65)),
        {"share": 2},
        {"flag": 1},
        {"colour": "blue"},
        {"code": "print(1)"},
        "[]",
        "{",
        [" ", MIB],
    ],
    ids=lambda arguments: str(arguments)[:24],
)
def test_other_arguments_do_not(bench, arguments):
    for steps in (
        [["call", "typed", arguments]],
        [["start", "echo"], ["command", "say", arguments]],
        [["run with", arguments]],
    ):
        bench.assert_denied(bench.run(*steps), "argument")
    assert bench.tally("called") == bench.tally("ran") == 0


@pytest.mark.parametrize(
    "steps",
    [[["use a socket"]], [["forge a socket"]], [["forge a script", 77], RUN]],
    ids=str,
)
def test_a_capability_that_was_not_granted_cannot_be_made_up(bench, steps):
    bench.assert_failed(bench.run(*steps), "unavailable", "the module crashed")
    assert bench.tally("ran") == 0


def test_a_script_cannot_run_twice(bench):
    answer = bench.run(RUN, ["revive the script"], RUN)
    bench.assert_failed(answer, "unavailable", "ran to its end, and then the module failed")
    assert bench.tally("ran") == 1


def test_a_script_cannot_be_kept_for_a_later_call(bench):
    bench.assert_failed(bench.run(["keep the script"]), "unavailable", "without running it")
    later = ["take the kept script"], RUN
    assert bench.look(state=later)["warnings"] == ["it holds no script"]
    for handle in range(1, 6):
        assert "crashed" in bench.look(state=[["forge a script", handle], RUN])["warnings"][0]
    assert bench.tally("ran") == 0


@pytest.mark.parametrize("fault", ENDLESS)
def test_endless_work_holds_up_nobody_and_ends_at_the_deadline(bench, fault):
    steps = ["start", "echo"], ["write", "began", ""], ENDLESS[fault]
    bench.assert_holds_up_nobody(bench.start(*steps, timeout_s=300))
    bench.assert_failed(bench.run(*steps, timeout_s=1), "timeout", "the deadline of 1 s passed")


@pytest.mark.slow
def test_computing_has_a_limit_of_its_own(bench):
    bench.assert_failed(bench.run(["loop"], timeout_s=300), "unavailable", "computed for more")


@pytest.mark.parametrize("name", START_CODE)
def test_start_code_is_under_the_same_limits(bench, name):
    request = bench.start(RUN, target=f"start-{name}", timeout_s=2)
    bench.assert_sound("neighbour")
    bench.assert_failed(bench.hub.answer(request), *START_CODE[name])


def test_a_faulty_probe_spoils_only_its_own_entry(bench):
    entries = {each["name"]: each for each in bench.hub.state("hub")["state"]["modules"]}
    assert entries["neighbour"]["connected"]
    for name, words in PROBERS.items():
        assert not entries[name]["connected"] and words in entries[name]["reason"]
    assert bench.last_line("hub")["denials"]["count"] == 2


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["recurse"], "call stack exhausted"),
        (["repeat", 40, ["allocate", 16 * MIB]], "more than 256 MiB of memory"),
        (["allocate", 1000 * MIB], "more than 256 MiB of memory"),
        (["wasi", "hoard", 100_000], "the module crashed"),
        (["repeat", 5000, ["hoard sockets"]], "the module crashed"),
        (["repeat", 5000, ["list", ""]], "more than 1000 operations"),
        (["wasi", "random", 100 * MIB], "the module crashed"),
        (["wasi", "zeroes", 1 << 40], "WASI gave"),
        (["wasi", "exit"], "the module crashed"),
        (["log", ["x", 100 * MIB]], "the module crashed"),
    ],
    ids=str,
)
def test_greed_is_cut_short(bench, step, words):
    bench.assert_failed(bench.run(step, RUN, timeout_s=200), "unavailable", words)


@pytest.mark.parametrize(
    ("verb", "words"), [("start", "4 processes at once"), ("start and drop", "16 launches")]
)
def test_programs_are_counted_and_end_with_the_call(bench, verb, words):
    before = set(descendants(bench.hub.pid))
    bench.assert_denied(bench.run(["repeat", 40, [verb, "echo"]], timeout_s=200), words)
    wait_until(lambda: set(descendants(bench.hub.pid)) <= before, "its programs to end")


def test_a_flood_of_denials_is_one_short_line(bench):
    size = bench.home.audit_path.stat().st_size
    answer = bench.run(["repeat", 900, ["ignore", ["start", ["\x1b", 10_000]]]])
    denials = bench.assert_failed(answer, "unavailable", "denied 100 times")["denials"]
    assert (denials["count"], len(denials["first"])) == (100, 10)
    assert bench.home.audit_path.stat().st_size - size < 8000


def test_its_text_forges_no_log_line_and_drives_no_terminal(bench):
    count = len(bench.home.audit_lines())
    orders = bench.home.script_file(json.dumps([["ignore", ["start", ESCAPES]], ["fail", ESCAPES]]))
    shown = bench.home.cli("run", "faulty", orders), bench.home.cli("audit", "show")
    for text in (done.stdout + done.stderr for done in shown):
        assert "forged" in text and text.replace("\n", "").isprintable()
    assert [line["status"] for line in bench.home.audit_lines()[count:]] == ["unavailable"]
    bench.home.cli("audit", "verify", check=True)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["overlapping warnings", ["x", 16 * MIB], 200], "the module crashed"),
        (["warnings", "", 8_000_000], "the module crashed"),
        (["stdout", ["x", 100 * MIB]], "the module crashed"),
        (["value", ["0", 60 * MIB]], "over max_output_bytes"),
        (["value", "{"], "not JSON"),
        (["value", ["[", 100_000]], "not JSON"),
        (["fail", ["\0", 60 * MIB]], "[truncated]"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unfit_outcome_is_dropped_and_the_scripts_own_is_kept(bench, step, words):
    answer = bench.run(RUN, step, timeout_s=200)
    bench.assert_failed(answer, "unavailable", words)
    assert (answer["stdout"], answer["result"]) == ("from the bridge", "done")


@pytest.mark.parametrize(
    "step",
    [["stdout", ["\0", 60 * MIB]], ["hint", ["\0", 60 * MIB]], ["warnings", "w", 2_000_000]],
    ids=lambda step: step[0],
)
def test_a_long_outcome_is_cut_to_fit(bench, step):
    answer = bench.run(RUN, step, timeout_s=200)
    assert answer["status"] == "ok" and answer.size < 1_000_000


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["value", "{"], "not a JSON object"),
        (["value", "[]"], "not a JSON object"),
        (["value", [" ", 60 * MIB]], "too large"),
        (["fail", ["\0", 60 * MIB]], "[truncated]"),
        (["trap"], "the module crashed"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unfit_state_is_one_warning(bench, step, words):
    answer = bench.look(state=[step])
    [warning] = answer["warnings"]
    assert answer["state"] is None and words in warning and answer.size < 1_000_000
    assert bench.last_line()["status"] == "unavailable"


def png(side=4):
    Image.new("1", (side, side)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def png_that_claims(side):
    header = b"IHDR" + struct.pack(">II", side, side) + png()[24:29]
    return png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]


@pytest.mark.parametrize(
    "picture",
    [b"<script>", png()[:8] + b"text", png()[:45], png(5000), png_that_claims(100_000)],
    ids=["text", "signature only", "cut off", "too wide", "bomb"],
)
def test_a_false_picture_is_neither_shown_nor_kept(bench, picture):
    for content, is_real in ((png(), True), (picture, False)):
        (bench.work / "picture").write_bytes(content)
        answer = bench.look(capture=[["read", "picture"]])
        assert (bool(answer["screenshot"]), bool(answer.picture)) == (is_real, is_real)
    assert answer["state"] == {} and "not a PNG" in answer["warnings"][0]


def test_the_status_and_the_origin_are_the_hubs(bench):
    claims = ["value", {"status": "ok", "content_origin": "hub", "app": "hub"}]
    answer = bench.run(claims, ["stdout", "it ran"])
    bench.assert_failed(answer, "unavailable", "without running it")
    assert (answer["stdout"], answer["result"]) == ("", None)

    answer = bench.run(["the bridge", "error"], RUN, claims, ["hide the error"])
    assert (answer["status"], answer["error"]["type"]) == ("error", "Real")
    answer = bench.run(RUN, ["invent an error"])
    assert (answer["status"], answer["error"]) == ("ok", None)
    answer = bench.look(state=[claims])
    assert (answer["app"], answer["content_origin"]) == ("faulty", "document")


@pytest.mark.parametrize(
    ("steps", "runs"),
    [
        ([["trap"]], 0),
        ([["greet"], ["trap"]], 0),
        ([["start", "echo"], ["trap"]], 0),
        ([["run into a trap"]], 1),
        ([RUN, ["trap"]], 1),
    ],
    ids=str,
)
def test_after_a_trap_the_answer_says_whether_the_script_ran(bench, steps, runs):
    before = set(descendants(bench.hub.pid))
    answer = bench.run(*steps)
    bench.assert_failed(answer, "unavailable", "ran to its end" if runs else "never started")
    assert (bench.tally("ran"), answer["stdout"]) == (runs, "from the bridge" * runs)
    wait_until(lambda: set(descendants(bench.hub.pid)) == before, "only the bridge to be left")


def test_a_trap_while_drawing_costs_only_the_picture(bench):
    (bench.work / "capture").write_text('[["trap"]]')
    answer = bench.run(RUN, capture=True)
    assert answer["status"] == "ok" and "the module crashed" in answer["warnings"][0]

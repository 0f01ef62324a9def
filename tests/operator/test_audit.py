"""The audit log as the hub writes it and the operator reads it, and the token's redaction."""

import concurrent.futures
import contextlib
import hashlib
import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from harness import Home, wait_until
from harness.inkscape import Drawing

MARK = "open('ran', 'w').close()"
WAIT = f"import time\n{MARK}\ntime.sleep(300)"


def statuses(lines):
    return [line["status"] for line in lines]


@pytest.fixture(scope="module")
def drawing(tmp_path_factory):
    """Its log starts with seven lines: two scripts, a refusal, and two looks."""
    with Drawing.served(Home(tmp_path_factory.mktemp("audit"))) as served:
        served.run("print('a private word')")
        served.run("1 / 0")
        served.run("import os; os.remove('x')")
        served.state(capture=False)
        served.hub.state("hub")
        yield served


@pytest.fixture
def copied(drawing, home):
    """Another home, with those seven lines."""
    home.audit_path.parent.mkdir(mode=0o700, parents=True)
    shutil.copy(drawing.home.audit_path, home.audit_path)
    home.audit_path.write_text("".join(home.audit_path.read_text().splitlines(True)[:7]))
    return home


def test_a_call_is_described_without_its_text(copied):
    lines = copied.audit_lines()
    assert statuses(lines) == ["started", "ok", "started", "error", "refused", "ok", "ok"]
    started, ended = lines[:2]
    assert started["call_id"] == ended["call_id"] != lines[2]["call_id"]
    assert ended["script_sha256"] == hashlib.sha256(b"print('a private word')").hexdigest()
    assert (ended["script_bytes"], ended["output_bytes"]) == (23, 15)
    assert len(ended["module_digest"]) == 64 and "worker: " in ended["launches"]["first"][-1]
    assert "private word" not in copied.audit_path.read_text()


def test_the_log_is_private(drawing):
    assert stat.S_IMODE(drawing.home.audit_path.stat().st_mode) == 0o600


def test_a_killed_hub_leaves_the_started_line_and_the_chain_goes_on(home):
    home.configure(apps={"inkscape": {}})
    with home.serve() as hub:
        hub.start_execute("inkscape", WAIT, timeout_s=300)
        wait_until((home.work_dir("inkscape") / "ran").exists)
        assert statuses(home.audit_lines()) == ["started"]
        hub.kill()
    with home.audit_path.open("a") as log:
        log.write('{"ts":"20')
    assert "half written" in home.cli("audit", "verify", check=True).stdout
    home.cli("state", "hub", check=True)
    assert home.audit_lines()[1]["torn_bytes"] == 9
    assert "2 line(s) is intact" in home.cli("audit", "verify", check=True).stdout


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (lambda path: path.touch() or path.chmod(0o644), "chmod 600"),
        (lambda path: path.symlink_to("elsewhere"), "rm "),
        (os.mkfifo, "mv "),
        (os.mkdir, "audit.jsonl"),
    ],
    ids=["open to others", "link", "fifo", "folder"],
)
def test_no_script_is_sent_and_no_state_shown_without_a_log(drawing, spoil, remedy):
    log = drawing.home.audit_path
    kept = log.rename(log.with_name("kept"))
    try:
        spoil(log)
        answer, seen = drawing.run(MARK), drawing.state(capture=False)
    finally:
        log.rmdir() if log.is_dir() else log.unlink()
        kept.rename(log)
    assert not (drawing.folder / "ran").exists()
    assert answer["status"] == "refused" and "never started" in answer["reason"]
    assert remedy in answer["reason"]
    assert seen["state"] is None and "audit log cannot be written" in seen["warnings"][0]
    assert drawing.run("pass")["status"] == "ok"


def test_hubs_that_run_at_once_keep_one_chain_across_rotations(home):
    hubs, calls, script = 3, 30, "#" * 250_000
    home.configure(security={"audit_script_text": True})
    with contextlib.ExitStack() as stack, concurrent.futures.ThreadPoolExecutor(hubs) as pool:
        running = [stack.enter_context(home.serve()) for _ in range(hubs)]
        list(pool.map(lambda hub: [hub.execute("none", script) for _ in range(calls)], running))
    assert home.audit_path.with_name("audit.jsonl.2").exists()
    assert f"{hubs * calls} line(s) is intact" in home.cli("audit", "verify", check=True).stdout
    home.audit_path.with_name("audit.jsonl.1").unlink()
    assert "removed" in home.cli("audit", "verify").stderr


def test_verify_prints_the_head(copied):
    head = copied.audit_lines()[-1]["hash"]
    assert f"head: 7 {head}" in copied.cli("audit", "verify", check=True).stdout


@pytest.mark.parametrize(
    ("tamper", "line", "word"),
    [
        (lambda old: [text.replace('"refused"', '"ok"') for text in old], 5, "edited"),
        (lambda old: old[:2] + old[4:], 3, "2 lines were removed"),
        (lambda old: old[1:], 1, "removed"),
        (lambda old: old[:3] + [old[0]] + old[3:], 4, "inserted"),
        (lambda old: old[:3] + ['{"status":"ok"}\n'] + old[3:], 4, "inserted"),
        (lambda old: [old[0], old[2], old[1], *old[3:]], 2, "reordered"),
    ],
)
def test_verify_names_the_first_line_that_was_tampered_with(copied, tamper, line, word):
    log = copied.audit_path
    log.write_text("".join(tamper(log.read_text().splitlines(keepends=True))))
    done = copied.cli("audit", "verify")
    assert done.returncode == 1 and done.stderr.startswith("error: ")
    assert f"line {line} " in done.stderr and word in done.stderr


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ("", [1, 2, 3, 4, 5, 6, 7]),
        ("--target HUB", [7]),
        ("--status ok", [2, 6, 7]),
        ("--status ok --target inkscape", [2, 6]),
        ("--status cancelled", []),
        ("--since 1d --status Refused", [5]),
        ("--until 1d", []),
        ("--since {first} --until {first}", [1]),
    ],
)
def test_show_filters(copied, options, numbers):
    lines = copied.audit_lines()
    command = "audit", "show", *options.format(first=lines[0]["ts"]).split()
    # Two lines can be written in one millisecond.
    if "{first}" in options:
        numbers = [line["seq"] for line in lines if line["ts"] == lines[0]["ts"]]
    wanted = [lines[number - 1] for number in numbers]
    printed = copied.cli(*command, "--json", check=True).stdout
    assert list(map(json.loads, printed.splitlines())) == wanted
    rows = copied.cli(*command, check=True).stdout.splitlines()[1:]
    assert [row.split()[3:5] for row in rows] == [[it["target_app"], it["status"]] for it in wanted]


@pytest.fixture(scope="module")
def knowing(tmp_path_factory):
    """Its scripts can read the token, as those in an open application can."""
    home = Home(tmp_path_factory.mktemp("token"))
    security = {"confine": False, "audit_script_text": True}
    with Drawing.served(home, security) as served:
        yield served


def run_with_token(drawing, script):
    start = f"import sys\ntoken = open({str(drawing.home.token_path)!r}).read().strip()\n"
    return drawing.run(start + script)


def assert_hidden(drawing, text):
    token = drawing.home.token
    assert "[redacted]" in text
    assert token[:12] not in text and token[-12:] not in text


@pytest.mark.parametrize(
    "script",
    [
        "print(token)",
        "for digit in token: print(digit, end='', flush=True, file=sys.stderr)",
        "result = {token: [{'deep': token}]}",
        "raise ValueError(token)",
        "open(token, 'w').close()",
        "print('x' * (2**20 - 40) + token)",
        "print(('\\0' * 1000 + token) * 500)",
        "result = [token] * 15_000 + ['\\\\' * 1000]; print('\\0' * 300_000)",
    ],
)
def test_the_token_is_in_no_answer_and_no_file_of_cut_output(knowing, script):
    answer = run_with_token(knowing, script)
    files = [Path(path).read_text() for path in answer.get("output_files", {}).values()]
    assert_hidden(knowing, json.dumps([answer, files]))


def test_the_token_is_not_in_the_state(knowing):
    run_with_token(knowing, "open(LMM_DOCUMENT, 'w').write(f'<svg width=\"{token}\"/>')")
    assert_hidden(knowing, json.dumps(knowing.state(capture=False)))


def test_the_token_is_not_in_the_log(knowing):
    token = knowing.home.token
    knowing.run(f"'{token}'")
    knowing.hub.state(token)
    assert knowing.home.audit_lines()[-2]["script_text"] == "'[redacted]'"
    assert_hidden(knowing, knowing.home.audit_path.read_text())

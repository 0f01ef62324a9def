"""An author's round: edit, check, run, remove. Each is quick, and says a thing once."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import PATIENCE_S, descendants, faulty, free_port, is_running, listens, wait_until
from harness.modules import (
    BUILD_PATIENCE_S,
    RELEASE_0_1,
    add,
    append,
    build,
    copy,
    edit,
    installed,
    run,
    socket_mode,
    witness,
)

ADAPTER = "bridge/__init__.py"
LAUNCH = '\n[[launch.steps]]\nprogram = "app"\n' + (
    'background = { program = "app", args = ["{bridge}"], '
    'env = { LIBREMODULAR_BRIDGE_SERVE = "1" } }\n'
)


@pytest.fixture
def package(tmp_path):
    return witness(tmp_path)


@pytest.fixture
def perl(tmp_path):
    return copy(RELEASE_0_1 / "perl", tmp_path / "perl")


def rebuild(package):
    """Another component that does the same: it has one more custom section."""
    with (package / "module.wasm").open("ab") as file:
        file.write(b"\0\2\1x")


def compiled(home):
    """Compiling again would make a new file."""
    files = home.path.glob(".cache/libremodular-mcp/compiled/*/*")
    return {(file.name, file.stat().st_mtime_ns) for file in files}


def steps(report, word):
    return [line[6:] for line in report.splitlines() if line.startswith(word)]


class Watch:
    def __init__(self, process):
        self.process = process

    def until(self, words):
        printed = ""
        while words not in printed:
            line = self.process.stdout.readline()
            assert line, printed
            printed += line
        return printed

    def round(self):
        return self.until("Waiting for a change")


@contextlib.contextmanager
def watching(home, package, *options):
    (scratch := home.path / "tmp").mkdir()
    command = [*home.command("libremodular-mcp"), "module", "check", package, "--watch", *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, env={**home.env, "TMPDIR": str(scratch)}, **streams) as process:
        try:
            yield Watch(process)
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE_S) == 0 and not list(scratch.iterdir())
        finally:
            process.kill()


def test_watch_tries_each_change_and_compiles_only_a_new_component(home, package):
    with watching(home, package) as watch:
        assert "witness passes" in watch.round()
        code = compiled(home)

        for other in ("notes.txt", "bridge/.__init__.py.swp", "bridge/__pycache__/a.pyc"):
            (package / other).parent.mkdir(exist_ok=True)
            (package / other).write_text("no part of the package")
        edit(package / ADAPTER, "return Reply()", "return Reply(png=b'x')")
        report = watch.round()
        assert report.split()[:2] == [ADAPTER, "changed"]
        assert [it.split(": ")[1] for it in steps(report, "FAIL")] == ["picture"]

        edit(package / "module.toml", "format = 1", "format = ")
        assert "module.toml is not valid" in watch.round()
        edit(package / ADAPTER, "png=b'x'", "")
        assert "module.toml is not valid" in watch.round()
        # As editors save: a new file in the old one's place.
        mended = (package / "module.toml").read_text().replace("format = ", "format = 1")
        (package / "draft").write_text(mended)
        (package / "draft").replace(package / "module.toml")
        assert "witness passes" in watch.round()
        assert compiled(home) == code

        rebuild(package)
        assert "witness passes" in watch.round()
        assert len(compiled(home)) == 1 and compiled(home) != code

        def rounds_left_nothing():
            names = Path(f"/proc/{watch.process.pid}/task").glob("*/comm")
            with contextlib.suppress(OSError):
                return all(it.read_text() != "epoch\n" for it in names)

        wait_until(rounds_left_nothing)
        assert descendants(watch.process.pid) == []


def test_a_change_ends_a_round_that_hangs(home, package):
    hang = "while True: __import__('time').sleep(1)\n        files = "
    edit(package / ADAPTER, "files = ", hang)
    with watching(home, package) as watch:
        watch.until("large output")
        edit(package / ADAPTER, "while True:", "if False:")
        report = watch.round()
        assert "witness passes" in report and "FAIL" not in report
        programs = descendants(watch.process.pid)
    wait_until(lambda: not any(map(is_running, programs)))


def test_trying_other_components_keeps_the_installed_ones_code(home, package):
    add(home, package)
    code = compiled(home)
    for _ in range(2):
        rebuild(package)
        home.cli("module", "check", package, check=True)
    assert code < compiled(home) and len(compiled(home)) == 2

    # A component, but an empty one: it compiles, and is then refused.
    (package / "module.wasm").write_bytes(b"\0asm\x0d\0\1\0")
    for command in (["check"], ["add", "--yes"]):
        assert "does not fit" in home.cli("module", *command, package).stderr
    assert run(home, "witness")["result"] == 42 and compiled(home) == code


def test_add_uses_what_check_compiled(home, package):
    add(home, package)
    rebuild(package)
    home.cli("module", "check", package, check=True)
    code = compiled(home)
    add(home, package)
    assert run(home, "witness")["result"] == 42 and compiled(home) == code


def built_step(home, package, seconds_after_the_build):
    """The report's `build` step. The unknown mode ends the check before it starts a program."""
    built = time.time() - 1000
    for name, seconds in {**seconds_after_the_build, "module.wasm": 0}.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        if not (package / name).exists():
            (package / name).write_text("from shapes import circle\n")
        os.utime(package / name, (built + seconds, built + seconds))
    report = home.cli("module", "check", package, "--mode", "absent").stdout
    assert "ok    component" in report
    return "".join(line for line in report.splitlines() if line[6:].startswith("build"))


@pytest.mark.parametrize(
    ("main", "changed"),
    [
        ("Cargo.toml", "src/deep/part.rs"),
        ("module.py", "module.py"),
        ("module.py", "shapes.py"),
        ("module.js", "wit/module.wit"),
        ("module.c", "part.h"),
    ],
)
def test_a_component_older_than_its_source_fails(home, tmp_path, main, changed):
    package = witness(tmp_path / "[a] folder*")
    step = built_step(home, package, {"build": -60, main: -60, changed: 0.1})
    assert step.startswith("FAIL") and f"older than {changed}," in step


@pytest.mark.parametrize(
    ("files", "step"),
    [
        ({"Cargo.toml": -60, "src/lib.rs": -9, ADAPTER: 60, "target/a.rs": 60}, "ok    build"),
        ({"module.py": -60, "try.py": 60, "module.toml": 60}, "ok    build"),
        ({"Cargo.toml": -0.5, "build": -0.1, "src/lib.rs": 0.5, "module.toml": 60}, "ok    build"),
        ({"try.py": 60, "src/other.rs": 60}, ""),
    ],
    ids=["adapter", "a script beside it", "checkout", "ready-made"],
)
def test_no_other_newer_file_asks_for_a_build(home, package, files, step):
    assert built_step(home, package, files) == step


def test_a_tool_may_print_on_stderr(home, perl):
    edit(perl / "check.toml", "print ", "print STDERR 'ECHO: ', ")
    assert "perl passes" in home.cli("module", "check", perl, check=True).stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "step"),
    [
        ("check.toml", "print 6 * 7", "print STDERR 'took 0.42 s'", "success"),
        ("check.toml", "print 6 * 7", "die 'by ' . 'mistake'", "success"),
        ("module.toml", "printf '%vd', $^V", "die 'no such option'", "probe"),
    ],
)
def test_one_fault_hides_no_later_step(home, perl, file, old, new, step):
    edit(perl / file, old, new)
    report = home.cli("module", "check", perl).stdout
    assert steps(report, "FAIL")[0].startswith(f"perl: {step}") and "perl: error" in report
    if step == "success":
        assert len(steps(report, "FAIL")) == 1 and "ok    perl: next script" in report
    assert report.count("by mistake") == ("mistake" in new)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def create(", "def make(", "It ended in the module's adapter"),
        ("os.listdir", "oss.listdir", "(bridge/__init__.py, line 24)"),
        ("return Reply()", "return {}", "`capture` must return a Reply"),
        ("return {}", "return None", "`names` must return a dict"),
    ],
)
def test_an_adapters_fault_is_named(home, package, old, new, words):
    edit(package / ADAPTER, old, new)
    report = home.cli("module", "check", package).stdout
    assert words in report and "apt install" not in report


def test_steps_that_cannot_be_tried_are_said_to_be_skipped(home, package):
    edit(package / ADAPTER, "import os", "import os, absent")
    assert "other steps" in steps(home.cli("module", "check", package).stdout, "skip")[0]


def test_a_panic_is_in_the_answer_after_any_amount_of_log(home):
    faulty.add(home, "faulty")
    flood = ["repeat", 20, ["log", ["x", 4000]]]
    reason = run(home, "faulty", json.dumps([flood, ["dance\x1b[2J"]]))["reason"]
    assert re.search(r"panicked at \S*steps.rs:\d+", reason) and "no such verb: dance" in reason
    assert "unreachable" not in reason and "\x1b" not in reason and len(reason) < 2000


@pytest.mark.slow
@pytest.mark.compilers
@pytest.mark.timeout(BUILD_PATIENCE_S)
@pytest.mark.parametrize(
    ("language", "file", "words"),
    [
        ("python", "module.py", ['module.py", line', "NameError: name 'misspelt'"]),
        ("js", "module.js", ["execute@", "misspelt is not defined"]),
    ],
)
def test_an_exception_is_in_the_answer_with_its_traceback(home, language, file, words):
    home.cli("module", "new", "demo", "--lang", language, cwd=home.path, check=True)
    edit(home.path / "demo" / file, "bridge(grants).run(", "misspelt(grants).run(")
    add(home, build(home.path / "demo"))
    reason = run(home, "demo")["reason"]
    assert all(it in reason for it in words) and "wasm trap" not in reason, reason


def test_the_guards_absence_is_said_once_and_logged_each_time(home, perl):
    add(home, perl)
    with home.serve() as hub:
        first, second = (hub.execute("perl", "print 1") for _ in range(2))
    assert "guard did not apply" in first["warnings"][0] and "warnings" not in second
    assert home.cli("run", "perl", "-", stdin="print 1").stderr == ""
    assert [line["guard"] for line in home.audit_lines()] == ["not-applicable"] * 6


@pytest.mark.parametrize("more", [0, 10_000], ids=["short", "longer than a traceback"])
def test_run_prints_a_failures_stderr_once(home, perl, more):
    add(home, perl)
    done = home.cli("run", "perl", "-", stdin=f"print STDERR 'amiss', 'x' x {more}; exit 3")
    error, printed = done.stderr.split("\n", 1)
    assert "ExitStatus" in error and printed == "amiss" + "x" * more + "\nrollback: none\n"


def test_run_still_prints_a_traceback_of_its_own(home, package):
    add(home, package)
    done = home.cli("run", "witness", "-", stdin="import sys; sys.stderr.write('amiss'); 1 / 0")
    assert "\namiss\nTraceback" in done.stderr


@pytest.fixture
def port(home, package):
    """Of an added module that can be launched. It is not the manifest's default."""
    append(package / "module.toml", socket_mode(free_port()) + LAUNCH)
    add(home, package)
    home.configure({"witness": {"mode": "tcp", "port": (number := free_port())}})
    return number


@pytest.mark.parametrize("since", ["nothing", "another mode", "damage"])
def test_remove_stops_the_launched_bridge(home, port, since):
    said = home.launch("witness", "--background", check=True).stdout
    application = int(re.search(r"process (\d+)", said)[1])
    try:
        if since == "another mode":
            home.configure({"witness": {"mode": "headless", "port": port, "enabled": False}})
        elif since == "damage":
            (installed(home, "witness") / "module.toml").write_text("damaged")
        assert "stopped" in home.cli("module", "remove", "witness", check=True).stdout
        assert not listens(port)
        wait_until(lambda: not is_running(application))
    finally:
        if is_running(application):
            os.kill(application, signal.SIGKILL)


def test_remove_goes_on_when_the_port_does_not_answer(home, port):
    with socket.create_server(("127.0.0.1", port)):
        done = home.cli("module", "remove", "witness", check=True)
    assert f"{port} did not stop" in done.stderr and not installed(home, "witness").exists()


def test_a_running_hub_ends_the_removed_modules_program(home, package):
    add(home, package)
    with home.serve() as hub:
        program = hub.execute("witness", "import os; result = os.getpid()")["result"]
        home.cli("module", "remove", "witness", check=True)
        wait_until(lambda: not is_running(program))


def test_watch_in_a_socket_mode_waits_for_the_new_bridge_in_the_same_file(home, package):
    append(package / "module.toml", socket_mode(free_port()))
    serving = {**home.env, "LIBREMODULAR_BRIDGE_SERVE": "1"}
    with watching(home, package, "--mode", "tcp") as watch:
        bridge = watch.until("_bridge.py\n").splitlines()[-1]
        edit(package / ADAPTER, "return Reply()", "return Reply(png=b'x')")
        assert watch.until("_bridge.py\n").splitlines()[-1] == bridge
        with subprocess.Popen([sys.executable, bridge], env=serving) as application:
            try:
                assert "FAIL  witness: picture" in watch.round()
            finally:
                application.kill()

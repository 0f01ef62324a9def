"""What the bridge core does for a script: on the main thread, on another, and in a child."""

import os
import random
import signal

import pytest

from harness import descendants, is_running, wait_until
from harness.plain_bridge import SERVE, SERVE_ON_A_THREAD, launched, listening
from harness.wire import Closed


def serve(way, folder):
    if way in ("forked", "spawned"):
        system = "macos" if way == "spawned" else ""
        with launched(folder, LISTS_FORK="1", LIBREMODULAR_BRIDGE_SYSTEM=system) as wire:
            yield wire
    else:
        with listening(folder, SERVE if way == "main" else SERVE_ON_A_THREAD, LC_ALL="C") as app:
            yield app.connect()


@pytest.fixture(scope="module", params=["main", "thread", "forked", "spawned"])
def wire(request, tmp_path_factory):
    yield from serve(request.param, tmp_path_factory.mktemp("bridge"))


@pytest.fixture(params=["main", "thread"])
def inside(request, tmp_path):
    yield from serve(request.param, tmp_path)


@pytest.fixture
def main(tmp_path):
    yield from serve("main", tmp_path)


@pytest.fixture
def forked(tmp_path):
    yield from serve("forked", tmp_path)


@pytest.fixture(params=["forked", "spawned"])
def apart(request, tmp_path):
    yield from serve(request.param, tmp_path)


def interrupted(wire, script):
    """The script must print once it is ready for that."""
    wire.start(script)
    wire.await_output()
    wire.interrupt()
    return wire.finish()


def test_globals_are_fresh(wire):
    wire.run("left = 1; result = 1")
    assert wire.run("pass")["result"] is None
    script = (
        "import os; result = [__name__, LMM_WORK_DIR, os.environ['LMM_WORK_DIR'], 'left' in dir()]"
    )
    assert wire.run(script)["result"] == ["__main__", wire.work_dir, wire.work_dir, False]


def test_output_and_the_scripts_own_traceback_come_together(wire):
    script = (
        "\ufeffimport sys\r\nprint('é🎨')\r\nprint('e', file=sys.stderr)\r\nsys.stdout.write(1)\r\n"
    )
    answer = wire.run(script)
    assert (answer["stdout"], answer["stderr"], answer["status"]) == ("é🎨\n", "e\n", "error")
    assert answer["error"]["traceback"].splitlines()[1:3] == [
        '  File "<libremodular>", line 4, in <module>',
        "    sys.stdout.write(1)",
    ]
    assert "lmm_" not in answer["error"]["traceback"]


def test_bytes_are_joined_into_whole_characters(wire):
    script = (
        "import sys\nfor byte in '🎨'.encode() + b'\\xff!': sys.stdout.buffer.write(bytes([byte]))"
    )
    assert wire.run(script)["stdout"] == "🎨\ufffd!"


def test_text_is_exact_in_an_ascii_locale(tmp_path):
    script = "import sys; print('é🎨'); result = ['é🎨', sys.getfilesystemencoding()]"
    # Left to itself, Python takes the C locale for UTF-8.
    with listening(tmp_path, LC_ALL="C", PYTHONUTF8="0") as app:
        answer = app.connect().run(script)
    assert (answer["stdout"], answer["result"]) == ("é🎨\n", ["é🎨", "ascii"])


def test_a_flood_is_cut_between_characters(wire):
    answer = wire.run("for _ in range(1000): print('🎨' * 25000)\nresult = 1", max_output_bytes=10)
    assert (answer["stdout"], answer["cut"], answer["result"]) == ("🎨🎨", ["stdout"], 1)
    assert wire.run("print('123456789')", max_output_bytes=10)["cut"] == []


def test_many_writes_arrive_while_the_script_runs_in_few_frames(wire):
    wire.start("import time\nfor n in range(5000): print(n)\nwhile True: time.sleep(0.01)")
    frames = []
    while not b"".join(frames).endswith(b"4999\n"):
        frames.append(wire.receive()["payload"])
    wire.interrupt()
    assert wire.finish()["status"] == "stopped"
    assert b"".join(frames).split() == [b"%d" % n for n in range(5000)]
    assert len(frames) < 1000


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("import sys; sys.exit()", None),
        ("exit(0)", None),
        ("import sys; sys.stdout.close(); sys.stderr = None", None),
        ("import sys; sys.exit(3)", "SystemExit"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("input()", "EOFError"),
        ("x = (", "SyntaxError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise ValueError('\\ud800' + 'x' * 20_000_000)", "ValueError"),
        ("class Mute(Exception):\n def __str__(self): raise self\nraise Mute", "Mute"),
    ],
)
def test_ways_to_end(wire, script, kind):
    answer = wire.run(script)
    assert answer["status"] == ("error" if kind else "ok")
    assert (answer["error"] or {}).get("type") == kind
    assert wire.run("print(1)")["stdout"] == "1\n"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("result = [float('nan')]", "nan"),
        ("result = {'a': b''}", "bytes"),
        ("result = {(1, 2): 3}", "key"),
        ("result = 10 ** 400", "number"),
        ("result = []; result.append(result)", "itself"),
        ("result = 1\nfor _ in range(101): result = [result]", "100 deep"),
        ("result = 'é' * 600", "larger than 1000"),
        ("result = 1\nfor _ in range(90): result = [result, result]", "larger than 1000"),
    ],
)
def test_a_result_that_cannot_travel_is_null_with_the_cause(wire, script, cause):
    answer = wire.run(script, max_output_bytes=1000)
    assert (answer["status"], answer["result"]) == ("ok", None)
    assert cause in answer["stderr"]
    assert answer["truncated"] == ("larger" in cause)


def test_a_result_may_be_nested_a_hundred_deep(wire):
    result = wire.run("result = 1\nfor _ in range(100): result = (result,)")["result"]
    assert str(result) == "[" * 100 + "1" + "]" * 100


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("items.apend(1)", "append"),
        ("import os\nos.path.isFile", "isfile"),
        ("a = {'k': slice(1)}\na['k'].stpo = 1", "stop"),
        ("def f(radius): return raduis\nf(1)", "radius"),
        ("json.dumps(1)", "import json"),
        ("import colorsis", "colorsys"),
        ("from os import get_cwd", "getcwd"),
        ("import textwrap\ntextwrap.indent('a',\n prefx='b')", "prefix"),
    ],
)
def test_a_hint_has_the_version_and_the_real_name(wire, script, name):
    hint = wire.run(script)["hint"]
    assert "Lists 7.1" in hint and name in hint


def test_a_file_left_open_is_written(wire):
    wire.run("file = open('left', 'w'); file.write('all')\ndef keeps_globals_alive(): pass")
    assert wire.run("result = open('left').read()")["result"] == "all"


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "while True: print('x')",
        "import time\nwhile True:\n try: time.sleep(0.07)\n except: pass",
        "try:\n while True: pass\nexcept BaseException: result = 'swallowed'",
    ],
)
def test_an_interruption_stops_a_script(wire, body):
    answer = interrupted(wire, "print(1)\n" + body)
    assert (answer["status"], answer["rollback"], answer["error"]) == ("stopped", "complete", None)
    assert wire.run("import sys; result = [sys.gettrace()]")["result"] == [None]


def test_an_interruption_at_any_moment_hits_no_other_script(wire):
    chance = random.Random(2)
    for _ in range(150):
        wire.start(f"for n in range({chance.randrange(3000)}): n % 100 or print(n)")
        if chance.random() < 0.7:
            wire.receive()
        wire.interrupt()
        answer = wire.finish()
        assert answer.get("status", answer.get("why")) in ("ok", "stopped", "expired")
        assert wire.run("result = sum(range(99))")["result"] == 4851


def test_an_interruption_lets_cleanup_run_and_spares_the_rollback(inside):
    script = (
        "items.append('slow to undo')\ntry:\n print(1)\n while True: pass\nfinally: print('tidy')"
    )
    answer = interrupted(inside, script)
    assert answer["stdout"].endswith("tidy\n")
    assert (answer["rollback"], answer["warnings"]) == ("complete", [])
    assert inside.run("result = items")["result"] == []


def test_a_sleep_is_ended_and_the_applications_handler_comes_back(tmp_path):
    program = (
        "import signal; signal.signal(signal.SIGURG, lambda *_: open('signalled', 'w'))\n" + SERVE
    )
    with listening(tmp_path, program) as app:
        answer = interrupted(app.connect(), "import time; print(1); time.sleep(9999)")
        assert answer["status"] == "stopped"
        assert not (tmp_path / "signalled").exists()
        app.process.send_signal(signal.SIGURG)
        wait_until(lambda: app.connect().run("pass") and (tmp_path / "signalled").exists())


def test_a_failure_is_rolled_back_unless_undo_is_off(main):
    assert main.run("items.append(1); 1 / 0")["rollback"] == "complete"
    assert main.run("items.append('unsavable')")["error"]["message"] == "cannot keep that"
    assert main.run("items.append(2); 1 / 0", undo=False)["rollback"] == "none"
    assert main.run("result = items")["result"] == [2]


def test_what_was_printed_before_a_crash_arrives(main):
    main.start("import os; print('last words', end=''); os._exit(1)")
    assert [main.receive()["payload"] for _ in range(2)] == [b"", b"last words"]
    with pytest.raises(Closed):
        main.receive()


def test_a_logger_from_an_earlier_script_writes_to_the_current_one(main):
    main.run("import logging; logging.basicConfig(format='%(message)s')")
    assert main.run("import logging; logging.error('now')")["stderr"] == "now\n"


@pytest.mark.parametrize(
    ("printed", "stdout", "result"),
    [
        ("a\nLMM_RESULT: [1]\n", "a\n", [1]),
        ("LMM_RESULT: [1]\r\n\n", "", [1]),
        ("LMM_RESULT: 1\nLMM_RESULT: 2", "LMM_RESULT: 1\n", 2),
        ("LMM_RESULT: 1\nb\n", "LMM_RESULT: 1\nb\n", "variable"),
        ("a LMM_RESULT: 1\nLMM", "a LMM_RESULT: 1\nLMM", "variable"),
        ("LMM_RESULT: {\n", "LMM_RESULT: {\n", None),
        ("LMM_RESULT: NaN\n", "", None),
    ],
)
def test_a_last_result_line_is_taken_out(apart, printed, stdout, result):
    whole = f"print({printed!r}, end='')"
    by_letter = f"import time\nfor c in {printed!r}: print(c, end=''); time.sleep(0.002)"
    for script in (whole, by_letter):
        answer = apart.run("result = 'variable'\n" + script)
        assert (answer["stdout"], answer["result"]) == (stdout, result)
        assert ("`result` is null" in answer["stderr"]) == (result is None)


def test_a_result_line_outlasts_a_flood_but_is_itself_limited(apart):
    assert apart.run("print('x' * 9_000_000); print('LMM_RESULT: 5')")["result"] == 5
    answer = apart.run("print('LMM_RESULT:', [0] * 3_000_000)")
    assert (answer["result"], answer["truncated"], answer["stdout"]) == (None, True, "")


def test_a_child_has_only_its_own_descriptors_and_chances(forked):
    script = """
import os, random
os.write(1, b"one"); os.system("echo two >&2")
links = [f"/proc/self/fd/{n}" for n in range(64)]
result = [[os.readlink(p)[:4] for p in links if os.path.lexists(p)], random.random()]
"""
    first, second = forked.run(script), forked.run(script)
    assert (first["stdout"], first["stderr"]) == ("one", "two\n")
    assert first["result"][0] == ["/dev", "pipe", "pipe", "pipe"]
    assert first["result"][1] != second["result"][1]


def test_a_child_cannot_reach_into_its_parent_but_can_move_files(forked):
    answer = forked.run("import os; open(f'/proc/{os.getppid()}/mem', 'r+b')")
    assert answer["error"]["type"] == "PermissionError"
    script = "import os; os.mkdir('d'); open('f', 'w'); os.rename('f', 'd/f')"
    assert forked.run(script)["error"] is None


def test_no_process_outlives_its_script(forked):
    script = """
import subprocess
daemon = subprocess.Popen("setsid sleep 999 >&2 & echo $!", shell=True, stdout=subprocess.PIPE)
result = [int(daemon.stdout.readline()), subprocess.Popen(["sleep", "999"]).pid]
"""
    pids = forked.run(script)["result"]
    assert [is_running(pid) for pid in pids] == [False, False]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("os._exit(0)", "exited with status 0"),
        ("os.write(3, b'[' * 100000); os._exit(0)", "exited with status 0"),
        ("""os.write(3, b'{"truncated":0,"notes":[],"error":{"type":[]}}'); os._exit(0)""", "0"),
    ],
)
def test_a_child_that_ends_itself_is_an_error_that_says_so(forked, script, message):
    answer = forked.run(f"import os; print('kept', end=''); {script}")
    assert (answer["error"]["type"], answer["stdout"]) == ("ProcessEnded", "kept")
    assert message in answer["error"]["message"]


def test_a_child_that_died_while_it_waited_is_replaced(forked):
    [spare] = wait_until(lambda: descendants(forked.process.pid))
    os.kill(spare, signal.SIGKILL)
    wait_until(lambda: not is_running(spare))
    assert forked.run("result = 1")["result"] == 1


def test_a_child_finishes_like_a_program(apart):
    script = """
import atexit, concurrent.futures, time
atexit.register(print, "last")
pool = concurrent.futures.ThreadPoolExecutor()
pool.submit(lambda: (time.sleep(0.1), print("first")))
"""
    assert apart.run(script)["stdout"] == "first\nlast\n"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, "closed socket"])
def test_a_child_goes_with_its_parent(forked, ending):
    assert len(os.listdir(f"/proc/{forked.process.pid}/task")) == 1
    forked.start("import os, time; print(os.getpid()); time.sleep(999)")
    child = int([forked.receive() for _ in range(2)][1]["payload"])
    forked.close() if ending == "closed socket" else forked.process.send_signal(ending)
    assert forked.process.wait() == (-9 if ending == signal.SIGKILL else 0)
    wait_until(lambda: not is_running(child))


def test_output_that_waits_for_company_outlasts_a_crash(tmp_path):
    with listening(tmp_path) as app:
        wire = app.connect()
        wire.start("import os; print('last', end=''); os.kill(os.getpid(), 9)")
        assert [wire.receive()["payload"] for _ in range(2)] == [b"", b"last"]

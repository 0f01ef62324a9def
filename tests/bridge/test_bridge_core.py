"""The bridge core on the wire: who may talk to it, its queue, and its life."""

import os
import random
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import free_port, wait_until
from harness.plain_bridge import PYTHON, TOKEN, assemble, launched, listening
from harness.wire import Closed, frame, proof

NONCE = "0" * 64
HELLO = {"type": "hello", "protocol": 1, "module": "lists", "nonce": NONCE}
EDIT = "items.append('ran')"
UNTIL_RELEASED = """
import os, time
print("waiting")
while not os.path.exists("release"):
    time.sleep(0.01)
"""
# Stands for a long call into the application, which no signal ends.
DEAF = "import signal; signal.signal(signal.SIGURG, signal.SIG_IGN)" + UNTIL_RELEASED
BLOCKED = "exec(open(FILE).read()); input(); serve_main_thread()"


@pytest.fixture
def app(tmp_path):
    with listening(tmp_path) as application:
        yield application


def items(app):
    return app.connect().run("result = items")["result"]


def assert_closed(wire, within=None):
    if within:
        wire.socket.settimeout(within)
    with pytest.raises(Closed):
        wire.receive()


def test_an_opening_gives_the_versions(app):
    ready = app.connect().ready
    assert (ready["protocol"], ready["app_version"], ready["bridge_version"]) == (1, "7.1", "9.9")


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"protocol": 2}, "protocol 1"), ({"module": "x"}, "lists bridge"), ({"nonce": "1"}, "hello")],
)
def test_a_wrong_hello_is_rejected_with_the_cause(app, change, cause):
    wire = app.dial()
    wire.send(HELLO | change)
    assert cause in wire.receive()["message"]
    assert_closed(wire)


@pytest.mark.parametrize("kind", ["other token", "other port", "reflected", "replayed", "no text"])
def test_a_wrong_proof_runs_nothing(app, kind):
    earlier, wire = app.dial(), app.dial()
    earlier.send(HELLO)
    wire.send(HELLO)
    challenge = wire.receive()
    assert TOKEN not in str(challenge)
    offered = {
        "other token": proof("f" * 64, "hub", "lists", app.port, NONCE, challenge["nonce"]),
        "other port": proof(TOKEN, "hub", "lists", app.port + 1, NONCE, challenge["nonce"]),
        "reflected": challenge["proof"],
        "replayed": proof(TOKEN, "hub", "lists", app.port, NONCE, earlier.receive()["nonce"]),
        "no text": ["é"],
    }[kind]
    run = frame(wire.request("run"), EDIT.encode())
    wire.socket.sendall(frame({"type": "proof", "proof": offered}) + run)
    assert wire.receive()["type"] == "rejected"
    assert_closed(wire)
    assert items(app) == []


@pytest.mark.parametrize(
    "data",
    [
        b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + EDIT.encode(),
        frame(HELLO | {"padding": "x" * 1024}),
        frame(HELLO, b"x"),
        struct.pack(">II", 1000, 0) + b"[" * 1000,
        frame([]),
    ],
    ids=["web page", "long hello", "payload", "not JSON", "no object"],
)
def test_a_stranger_is_dropped_without_a_word(app, data):
    wire = app.dial()
    wire.socket.sendall(data)
    assert_closed(wire)
    assert items(app) == []


def test_an_id_that_cannot_be_repeated_ends_only_its_connection(app):
    wire = app.connect()
    wire.start(EDIT, id=float("inf"), expires_in=-1)
    assert_closed(wire)
    assert items(app) == []


@pytest.mark.parametrize("lengths", [((1 << 20) + 1, 0), (2, (64 << 20) + 1)])
def test_an_oversized_frame_is_refused_by_its_header(app, lengths):
    wire = app.connect()
    wire.socket.sendall(struct.pack(">II", *lengths))
    assert_closed(wire)


def test_a_crowd_of_idle_connections_neither_stays_nor_locks_the_hub_out(app):
    early = app.connect()
    crowd = [app.dial() for _ in range(100)]
    assert items(app) == []
    assert len(os.listdir(f"/proc/{app.process.pid}/fd")) < 60
    assert_closed(crowd[-1])
    assert early.run("pass")["status"] == "ok"


def test_a_peer_that_stops_reading_holds_nobody_up(app):
    deaf = app.connect()
    deaf.start("print('x' * 20_000_000); items.append(1)", max_output_bytes=20_000_000)
    wait_until(lambda: items(app) == [1])
    assert len(deaf.finish()["stdout"]) == 20_000_000


def test_a_peer_that_asks_without_reading_is_dropped(app):
    greedy, other = app.connect(), app.connect()
    picture = greedy.request("call", operation="picture", arguments={"size": 30 << 20})
    for _ in range(3):
        greedy.send(picture)
        assert other.run("pass")["status"] == other.run("pass")["status"] == "ok"
    assert_closed(greedy)


def test_a_request_in_random_pieces_is_the_same_request(app):
    wire, chance = app.connect(), random.Random(1)
    data = frame(wire.request("run"), f"result = '{'🎨é' * 2000}'".encode())
    while data:
        size = chance.randint(1, 97)
        wire.socket.sendall(data[:size])
        data = data[size:]
    assert wire.finish()["result"] == "🎨é" * 2000


@pytest.mark.parametrize("change", [{"type": "new"}, {"work_dir": 1}, {"expires_at": float("nan")}])
def test_a_request_that_is_not_understood_is_declined(app, change):
    wire = app.connect()
    assert wire.run(EDIT, **change)["why"] == "unavailable"
    assert wire.run("result = items")["result"] == []


def test_a_rotated_token_ends_connections_and_a_missing_one_is_named(app):
    old = app.connect()
    (app.folder / "token").write_bytes(b"\xef\xbb\xbf" + b"b" * 64 + b"\r\n")
    old.start(EDIT)
    assert_closed(old)
    assert app.connect("b" * 64).run("result = items")["result"] == []
    (app.folder / "token").unlink()
    wire = app.dial()
    wire.send(HELLO)
    assert "libremodular-mcp init" in wire.receive()["message"]


def test_requests_wait_their_turn_while_greetings_do_not(app):
    first, second = app.connect(), app.connect()
    first.start(UNTIL_RELEASED + "items.append(1)")
    first.await_output()
    second.start("result = items")
    assert app.connect().ask("greet")["app_version"] == "7.1"
    (app.folder / "release").touch()
    assert second.finish()["result"] == [1]


def test_a_request_whose_hub_gave_up_never_runs(tmp_path):
    with listening(tmp_path, BLOCKED) as app:
        cancelled, gone = app.connect(), app.connect()
        assert app.connect().run(EDIT, expires_in=0.1)["why"] == "expired"
        cancelled.start(EDIT)
        cancelled.interrupt()
        assert cancelled.finish()["why"] == "expired"
        gone.start(EDIT)
        gone.close()
        app.proceed()
        assert items(app) == []


def test_giving_up_counts_even_when_the_application_starved_the_reading_thread(tmp_path):
    # PyDLL calls keep the interpreter's lock, and the long interval keeps it afterwards.
    program = (
        "import ctypes, sys; libc = ctypes.PyDLL(None); exec(open(FILE).read()); input()\n"
        "sys.setswitchinterval(100); libc.write(2, b'holding\\n', 8); libc.getchar()\n"
        "serve_main_thread()"
    )
    with listening(tmp_path, program) as app:
        wire = app.connect()
        wire.start(EDIT)
        assert app.connect().ask("greet")["type"] == "greeting"
        app.proceed()
        assert app.process.stderr.readline() == "holding\n"
        wire.interrupt()
        app.proceed()
        assert not wire.finish()["started"]


def test_a_main_thread_that_takes_nothing_is_reported_as_busy(tmp_path):
    with listening(tmp_path, BLOCKED) as app:
        answer = app.connect().run(EDIT)
        assert answer["why"] == "busy" and "dialog" in answer["message"]
        app.proceed()
        assert items(app) == []


def test_an_abandoned_script_makes_the_bridge_busy_and_ends_as_last_script(app):
    gone, wire = app.connect(), app.connect()
    gone.start(DEAF + "result = 'late'")
    gone.await_output()
    gone.close()
    assert wire.run(EDIT)["why"] == wire.call("odd")["why"] == "busy"
    (app.folder / "release").touch()
    last = wait_until(lambda: wire.ask("greet")["last_script"])
    assert (last["result"], last["stdout"], last["target"]) == ("late", "waiting\n", "lists")
    assert wire.run("result = items")["result"] == []
    assert wire.ask("greet")["last_script"] is None


def test_a_script_that_spins_the_event_loop_does_not_start_the_next(app):
    first, second = app.connect(), app.connect()
    first.start(UNTIL_RELEASED + "queue.run_pending(); result = list(items)")
    first.await_output()
    second.start(EDIT)
    app.connect()
    (app.folder / "release").touch()
    assert first.finish()["result"] == []
    assert second.finish()["status"] == "ok"


def test_an_idle_bridge_never_wakes(app):
    wire = app.connect()
    wire.run("print(1)")
    wire.ask("greet")
    tasks = list(Path(f"/proc/{app.process.pid}/task").glob("*/status"))
    samples = []

    def still_for_twenty_samples():
        lines = [line for task in tasks for line in task.read_text().splitlines()]
        samples.append([line for line in lines if "ctxt_switches" in line])
        return samples[-20:] == [samples[-1]] * 20

    assert len(tasks) == 2
    wait_until(still_for_twenty_samples, timeout=30)


def test_a_page_keeps_going_after_a_broken_item_and_says_how_to_get_more(app):
    wire = app.connect()
    first = wire.call("inverses", offset=0, limit=3)
    broken = {"error": "ZeroDivisionError: division by zero"}
    assert first["body"] == {"x": [broken, 1, 0.5], "x_total": 250}
    assert "offset=3" in first["warnings"][0]
    last = wire.call("inverses", offset=249, limit=3)
    assert (last["body"]["x"], last["warnings"]) == ([1 / 249], [])


def test_operations_answer_whatever_goes_wrong(app):
    wire = app.connect()
    assert wire.call("odd")["body"] == [None, "?", "range(0, 2)"]
    assert wire.call("exit")["message"].startswith("SystemExit: gone (bridge/__init__.py, line ")
    assert "too large" in wire.call("picture", size=33 << 20)["message"]
    assert wire.call("unheard-of")["why"] == "unavailable"
    assert wire.run(EDIT, target="absent")["message"] == "open a list first"
    assert wire.call("picture", size=5 << 20)["payload"] == bytes(5 << 20)


@pytest.mark.parametrize(
    "load",
    [
        "names = {}; exec(open(FILE).read(), names)",
        "names = {}; exec(open(FILE).read(), {}, names)",
        "import lists_bridge; names = vars(lists_bridge)",
    ],
)
def test_the_file_leaves_two_names_however_it_is_loaded(tmp_path, load):
    program = f"{load}\nopen('names', 'w').write(str([n for n in names if n[:2] != '__']))\n"
    with listening(tmp_path, program + "names['serve_main_thread']()") as app:
        assert items(app) == []
        assert (tmp_path / "names").read_text() == "['stop', 'serve_main_thread']"


def test_ten_loads_on_one_port_leave_one_bridge(tmp_path):
    program = (
        "for turn in range(10):\n exec(open(FILE).read())\n if turn % 3 == 1: stop()\n"
        "import gc; gc.collect(); serve_main_thread()"
    )
    port = free_port()
    settings = {"LIBREMODULAR_BRIDGE_PORT": str(port), "LIBREMODULAR_SIDE_PORT": "7"}
    with listening(tmp_path, program, **settings) as app:
        assert [app.await_port() for _ in range(9)] == [port] * 9
        assert app.connect().run("result = dict(settings.values)")["result"] == {"side_port": 7}
        wait_until(lambda: len(os.listdir(f"/proc/{app.process.pid}/task")) == 2)


def test_stop_frees_the_port_and_leaves_the_application(tmp_path):
    program = "exec(open(FILE).read()); serve_main_thread(); input(); raise SystemExit(7)"
    with listening(tmp_path, program) as app:
        wire = app.connect()
        assert wire.ask("stop")["type"] == "stopping"
        assert_closed(wire)
        socket.create_server(("127.0.0.1", app.port)).close()
        app.proceed()
        assert app.process.wait() == 7


def test_a_port_that_is_taken_is_named(app):
    env = os.environ | {"LIBREMODULAR_BRIDGE_PORT": str(app.port)}
    done = subprocess.run([PYTHON, assemble(app.folder)], env=env, capture_output=True, text=True)
    assert f"cannot listen on 127.0.0.1:{app.port}" in done.stderr


def test_a_launched_bridge_restores_keeps_its_socket_and_ends_with_it(tmp_path):
    with launched(tmp_path) as wire:
        first = wire.run("import os; result = [settings.launched, os.get_inheritable(3)]")
        assert (first["result"], first["warnings"]) == ([True, False], ["restored lists"])
        assert wire.run("pass")["warnings"] == []
        wire.start(UNTIL_RELEASED)
        wire.await_output()
    assert wire.process.returncode == 0

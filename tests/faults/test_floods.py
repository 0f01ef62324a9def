"""Floods of input, against a hub that the kernel holds to a memory cap."""

import collections
import fcntl
import resource
import select
import signal
import threading

import pytest

from harness import Home, wait_until
from harness.raw import Gate, body, encoded, execution, raw_hub, request

MEMORY_CAP = 256 << 20
MAX_LINE_BYTES = 8 << 20
REQUESTS = 10_000


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("floods"))
    home.configure({"inkscape": {}})
    return home


@pytest.fixture
def hub(user):
    with raw_hub(user) as hub:
        hub.initialize()
        # The worker starts first, so that it does not inherit the cap.
        assert body(hub.ask(execution(0, "pass")))["status"] == "ok"
        resource.prlimit(hub.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield hub
        if hub.process.returncode != 0:
            assert body(hub.ask(execution("after", "result = 1")))["result"] == 1
            with open(f"/proc/{hub.process.pid}/status") as status:
                print(*[line for line in status if line.startswith("VmHWM")], end="")
            assert hub.rest() == []


def flood(hub, messages):
    """Sends from a thread, which a hub that reads no more holds up."""
    sender = threading.Thread(target=lambda: [hub.send(each) for each in messages], daemon=True)
    sender.start()
    return sender


def fill(hub, message):
    """Sends without reading until the hub has taken nothing for a second. Returns the count."""
    stdin = hub.process.stdin
    fcntl.fcntl(stdin, fcntl.F_SETPIPE_SZ, select.PIPE_BUF)
    count = 0
    while count < REQUESTS and select.select([], [stdin], [], 1)[1]:
        hub.send(message(count))
        count += 1
    return count


def test_a_client_that_does_not_read_is_held_up_and_then_gets_every_answer(hub):
    taken = fill(hub, lambda number: request(number, "tools/list"))
    assert taken < REQUESTS / 2
    sender = flood(hub, (request(number, "tools/list") for number in range(taken, REQUESTS)))
    assert sorted(hub.receive()["id"] for _ in range(REQUESTS)) == list(range(REQUESTS))
    sender.join()


def test_a_hub_that_is_held_up_still_ends_on_a_signal(hub):
    fill(hub, lambda number: request(number, "tools/list"))
    hub.process.send_signal(signal.SIGTERM)
    assert hub.process.wait() == 0


def test_calls_beyond_those_that_may_wait_are_refused_at_once(hub, user):
    gate = Gate(user, "calls")
    hub.send(execution(0, gate.script))
    wait_until(gate.has_started)
    sender = flood(hub, (execution(number, f"result = {number}") for number in range(1, REQUESTS)))
    answers = [hub.receive() for _ in range(REQUESTS - 256)]
    gate.open()
    answers += [hub.receive() for _ in range(256)]
    sender.join()
    assert sorted(answer["id"] for answer in answers) == list(range(REQUESTS))
    statuses = collections.Counter(body(answer)["status"] for answer in answers)
    assert statuses == {"busy": REQUESTS - 256, "ok": 256}
    assert all(body(each)["result"] in (None, "calls", each["id"]) for each in answers)


def test_waiting_calls_cannot_hoard_memory(hub, user):
    gate, count = Gate(user, "hoard"), 70
    ballast = {"ballast": "x" * (4 << 20)}
    hub.send(execution(0, gate.script))
    wait_until(gate.has_started)
    for number in range(1, count):
        hub.send(execution(number, "pass", _meta=ballast))
    assert "wait for their answers" in hub.receive()["error"]["message"]
    gate.open()
    assert len({hub.receive()["id"] for _ in range(count - 1)}) == count - 1


def test_an_endless_line_is_refused_before_it_ends(hub):
    hub.write(encoded(execution(1, "SCRIPT")).split(b"SCRIPT")[0])
    for _ in range(2 * MEMORY_CAP >> 20):
        hub.write(b"#" * (1 << 20))
    response = hub.receive()
    assert response["id"] == 1 and "max_line_bytes" in response["error"]["message"]
    hub.write(b"\n")


@pytest.mark.parametrize(
    ("opening", "closing", "times", "words"),
    [
        (b"[", b"]", 200, "recursion limit"),
        (b"[", b"]", 4_000_000, "10000 values"),
        (b'{"":', b"}", 1_500_000, "10000 values"),
        (b"[", b"]", 5_000_000, "max_line_bytes"),
    ],
)
def test_deep_json_is_refused(hub, opening, closing, times, words):
    line = encoded(execution(1, "SCRIPT")).strip()
    response = hub.ask(line.replace(b'"SCRIPT"', opening * times + b"0" + closing * times))
    assert response["id"] == 1 and words in response["error"]["message"]


@pytest.mark.parametrize(
    "line", [b'{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":%s}}', b'{"id":%s}', b"%s"]
)
def test_wide_json_is_refused(hub, line):
    zeros = b"[" + b"0," * (MAX_LINE_BYTES // 2 - 100) + b"0]"
    assert hub.ask(line % zeros)["error"]["code"] == -32600

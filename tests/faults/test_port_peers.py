"""The hub's end of a bridge's port, when the peer is silent, foreign, or splits its writes."""

import contextlib
import random
import socket
from pathlib import Path

import pytest

from harness import PATIENCE_S
from harness.opened import PATIENT_HUB
from harness.wire import Closed, Wire, frame, proof

SCRIPT = "result = 'for the bridge alone'"
CHALLENGE = {"type": "challenge", "protocol": 1, "module": "blender", "nonce": "0" * 64}


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as found:
        found.settimeout(PATIENCE_S)
        yield found


@pytest.fixture
def hub(home, listener):
    limits = {**PATIENT_HUB, "max_output_bytes": 8 << 20}
    home.configure({"blender": {"port": listener.getsockname()[1]}}, hub=limits)
    with home.serve() as hub:
        yield hub


def accept(listener):
    peer, _ = listener.accept()
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Wire(peer)


def assert_told_nothing(home, wire, hello):
    assert set(hello) == {"type", "protocol", "module", "nonce", "payload"}
    assert hello["payload"] == b"" and home.token not in str(hello)
    with pytest.raises(Closed):
        wire.receive()


@contextlib.contextmanager
def as_bridge(home, listener):
    """Opens as a real bridge would, and gives the connection and the id of the script's request."""
    with accept(listener) as wire:
        bound = ("blender", listener.getsockname()[1], wire.receive()["nonce"], CHALLENGE["nonce"])
        wire.send(CHALLENGE | {"proof": proof(home.token, "bridge", *bound)})
        assert wire.receive()["proof"] == proof(home.token, "hub", *bound)
        wire.send({"type": "ready"})
        while (request := wire.receive())["type"] == "greet":
            wire.send({"type": "greeting", "id": request["id"]})
        assert request["payload"] == SCRIPT.encode()
        yield wire, request["id"]


def reply(number, text, result):
    output = frame({"type": "output", "id": number, "stream": "stdout"}, text.encode())
    return output + frame({"type": "outcome", "id": number, "status": "ok", "result": result})


def test_a_silent_peer_is_named_and_the_hub_target_does_not_wait_for_it(home, listener, hub):
    answer = hub.execute("blender", SCRIPT)
    assert answer["status"] == "unavailable" and "does not answer" in answer["reason"]
    with accept(listener) as wire:
        assert_told_nothing(home, wire, wire.receive())
    (entry,) = hub.state("hub")["state"]["modules"]
    assert not entry["connected"] and "does not answer" in entry["reason"]


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (b'{"status": "error", "message": "unknown command"}\n', "an older bridge"),
        (frame(CHALLENGE | {"protocol": 0}), "speaks protocol 0"),
        (frame(CHALLENGE | {"proof": "f" * 64}), "does not hold this hub's token"),
    ],
    ids=["lines of JSON", "other protocol", "other token"],
)
def test_a_foreign_peer_is_named_and_gets_no_proof_and_no_script(home, listener, hub, said, cause):
    call = hub.start_execute("blender", SCRIPT)
    with accept(listener) as wire:
        hello = wire.receive()
        wire.socket.sendall(said)
        assert_told_nothing(home, wire, hello)
    answer = hub.answer(call)
    assert answer["status"] == "unavailable" and cause in answer["reason"]


def test_five_megabytes_in_random_pieces_arrive_exactly(home, listener, hub):
    text, chance = "🎨é" * 850_000, random.Random(3)
    call = hub.start_execute("blender", SCRIPT)
    with as_bridge(home, listener) as (wire, number):
        data = memoryview(reply(number, text, "🎨"))
        while data:
            size = chance.randint(1, 9000)
            wire.socket.sendall(data[:size])
            data = data[size:]
        answer = hub.answer(call)
    assert (answer["status"], answer["result"]) == ("ok", "🎨")
    assert Path(answer["output_files"]["stdout"]).read_bytes() == text.encode()


def test_two_answers_in_one_write_are_told_apart(home, listener, hub):
    call = hub.start_execute("blender", SCRIPT)
    with as_bridge(home, listener) as (wire, number):
        wire.socket.sendall(reply(number - 1, "late", 1) + reply(number, "mine", 2))
        answer = hub.answer(call)
    assert (answer["stdout"], answer["result"]) == ("mine", 2)

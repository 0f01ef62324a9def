"""A faulty module, a faulty peer or a wrong path, on an application's own protocol."""

import json
import shutil
import socket

import pytest

from harness import Home
from harness.endpoints import Peer, commands, short_folder, success
from harness.faulty import components
from harness.modules import add, edit, findings, ready_made, run

MANIFEST = """
format = 1
name = "NAME"
title = "Faulty"
version = "0.1.0"
language = "JSON"
targets = [{ name = "NAME", usage = "Commands." }, { name = "NAME-sending", usage = "Commands." }]
modes = [{ name = "socket", capability = "endpoint" }]

[protocol]
command = "/command/0"
allowed = ["act", "rest"]
id = "request_id"
result = "/data"
error = "/error"
no_error = "success"

[protocol.messages.act]
json = { command = ["act"] }

[protocol.messages.typed]
json = { command = ["{verb}", "{count}", "n={count} {word}"] }
arguments.verb = { type = "enum", values = ["act", "run"] }
arguments.count = { type = "integer", min = 1, max = 9 }
arguments.word = { type = "identifier" }
"""
ACT = commands(["act"])
TYPED = {"verb": "act", "count": 3, "word": "a"}


def add_faulty(home, name):
    folder = home.path / name
    folder.mkdir()
    (folder / "module.toml").write_text(MANIFEST.replace("NAME", name))
    shutil.copy(components() / "faulty.wasm", folder / "module.wasm")
    add(home, folder)


class Scene:
    def __init__(self, home, hub, peer):
        self.home, self.hub, self.peer = home, hub, peer

    def run(self, script=ACT, steps=(["send the script"],), **options):
        work = self.home.work_dir("faulty")
        work.mkdir(mode=0o700, parents=True, exist_ok=True)
        (work / "execute").write_text(json.dumps(steps))
        return self.hub.execute("faulty", script, **options)


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("endpoints"))
    add_faulty(home, "faulty")
    with short_folder() as folder:
        peer, other = Peer(folder / "peer"), Peer(folder / "other")
        home.configure({"faulty": {"socket": peer.path}, "faulty-sending": {"socket": other.path}})
        with home.serve() as hub:
            yield Scene(home, hub, peer)
        assert other.lines == []
        peer.close()
        other.close()


@pytest.fixture
def scene(warm):
    """The next call works, whatever this one did."""
    sound = warm.peer.answer
    warm.peer.lines.clear()
    yield warm
    warm.peer.answer = sound
    assert warm.run()["status"] == "ok"


def test_a_message_is_written_anew_with_typed_values(scene):
    script = '{ "request_id": "mine",\n "command": ["\\u0061ct", "two\\nlines"] }'
    assert scene.run(script, [["send", "typed", TYPED], ["send the script"]])["status"] == "ok"
    assert scene.peer.lines == [
        b'{"command":["act",3,"n=3 a"],"request_id":1}\n',
        b'{"request_id":2,"command":["act","two\\nlines"]}\n',
    ]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["send", "run", {}], "does not declare"),
        (["send", "typed", {**TYPED, "verb": "run"}], "`run` is not allowed"),
        (["send", "typed", {**TYPED, "count": 10}], "from 1 to 9"),
        (["send", "typed", {**TYPED, "word": '"],"x":["'}], "an identifier"),
        (["send", "typed", {**TYPED, "work": "/"}], "no argument `work`"),
        (["send", "typed", {"verb": "act"}], "no value for"),
        (["start", "any"], "no launcher"),
    ],
)
def test_a_module_sends_only_what_its_manifest_declares(scene, step, words):
    answer = scene.run(steps=[step])
    assert answer["status"] == "refused" and words in answer["reason"], answer
    assert scene.peer.lines == []


@pytest.mark.parametrize(
    ("steps", "words", "sent"),
    [
        ([["forge a connection"]], "crashed", 0),
        ([["send the script"], ["revive the script"], ["send the script"]], "crashed", 1),
        ([["repeat", 2000, ["connect"]]], "crashed", 0),
        ([["repeat", 2000, ["send", "act", {}]]], "more than 1000 operations", 500),
        ([["send", "act", {}]], "returned without running it", 1),
    ],
)
def test_a_module_that_breaks_the_contract_fails_its_own_call(scene, steps, words, sent):
    answer = scene.run(steps=steps)
    assert answer["status"] == "unavailable" and words in answer["reason"], answer
    assert len(scene.peer.lines) <= sent


def test_a_probe_sends_no_command(scene):
    modules = scene.hub.state("hub")["state"]["modules"]
    assert "during probe" in next(it for it in modules if it["name"] == "faulty-sending")["reason"]


def test_a_module_cannot_hide_an_error(scene):
    scene.peer.answer = lambda link, _: link.sendall(b'{"request_id":1,"error":{"code":7}}\n')
    answer = scene.run(steps=[["send the script"], ["hide the error"]])
    assert answer["status"] == "error" and '{"code":7}' in answer["error"]["message"]


@pytest.mark.parametrize(
    "script",
    [
        '{"Command": ["run"], "command": ["act"]}',
        '{"com_mand": ["run"], "command": ["act"]}',
        '{"command ": ["run"], "command": ["act"]}',
        '{"command": {"0": "act"}}',
        '{"command": "act"}',
        '{"command": ["act", "\\u0000"]}',
        '{"command": ["ACT"]}',
        '{"command": [["run"], ["act"]]}',
        '[{"command": ["act"]}]',
        "{}",
    ],
)
def test_a_message_that_could_be_read_in_two_ways_is_refused_whole(scene, script):
    answer = scene.run(f"{ACT}\n{script}")
    assert answer["status"] == "refused" and "message 2" in answer["reason"], answer
    assert scene.peer.lines == []


def forever(data):
    def answer(link, _):
        while True:
            link.sendall(data)

    return answer


def cut_off(data):
    def answer(link, _):
        link.sendall(data)
        link.shutdown(socket.SHUT_RDWR)

    return answer


PEERS = {
    "events without end": (forever(b'{"event":"x"}\n' * 1000), "over 100000 other lines"),
    "empty lines without end": (forever(b"\n" * 10000), "over 100000 other lines"),
    "large events": (forever(b'"' + b"x" * (1 << 20) + b'"\n'), "32 MiB"),
    "a line without end": (forever(b"x" * 65536), "a line of over 4 MiB"),
    "too many values": (cut_off(b"[" + b"0," * 300_000 + b"0]\n"), "values"),
    "too deep": (cut_off(b"[" * 100_000 + b"\n"), "not JSON"),
    "another protocol": (cut_off(b"HTTP/1.1 400 Bad Request\r\n"), "not JSON"),
    "half a reply": (cut_off(b'{"request_id":1,"err'), "part of a line"),
    "no reply": (cut_off(b""), "closed the connection"),
}


@pytest.mark.parametrize("kind", PEERS)
def test_a_peer_that_floods_or_closes(scene, kind):
    scene.peer.answer, words = PEERS[kind]
    answer = scene.run(commands(["act"], ["rest"]))
    assert answer["status"] == "unavailable" and words in answer["reason"], answer
    assert len(scene.peer.lines) == 1


def test_a_peer_that_stalls_times_out_and_its_late_reply_reaches_no_other_call(scene):
    stalled = []
    scene.peer.answer = lambda link, message: stalled.append((link, message))
    answer = scene.run(commands(["act"], ["rest"]), timeout_s=1)
    assert answer["status"] == "timeout" and "may still act" in answer["reason"], answer
    scene.peer.answer = lambda link, message: link.sendall(success(message, "new"))
    assert scene.run()["result"] == "new"
    with pytest.raises(OSError):
        stalled[0][0].sendall(success(stalled[0][1], "old"))
    assert len(scene.peer.lines) == 2


def test_a_reply_in_pieces_among_events(scene):
    def answer(link, message):
        stream = b'\r\n{"event":"\xff"}\r\n{"request_id":99}\n' + success(message, "é")
        for byte in stream:
            link.sendall(bytes([byte]))

    scene.peer.answer = answer
    assert scene.run()["result"] == "é"


def test_results_over_the_limit_are_left_out_and_that_is_told(scene):
    scene.peer.answer = lambda link, message: link.sendall(success(message, "x" * (2 << 20)))
    answer = scene.run()
    assert (answer["status"], answer["result"], answer["truncated"]) == ("ok", None, True)
    assert "left out" in " ".join(answer["warnings"])


def test_the_socket_is_never_another_targets(home):
    for name in ("first", "second"):
        add(home, ready_made(home, name, "socket"))
    script = commands(["get_property", "volume"])
    with short_folder() as folder:
        peer = Peer(folder / "peer")
        (folder / "shared").mkdir()
        (folder / "alias").symlink_to(peer.path)
        (folder / "shared/link").symlink_to(peer.path)
        home.work_dir("second").mkdir(mode=0o700, parents=True)
        (home.work_dir("second") / "link").symlink_to(peer.path)
        for path, second, words in [
            (peer.path, {"socket": folder / "alias"}, "also that of `second`"),
            (folder / "shared/link", {"extra_write_roots": [folder / "shared"]}, "can put another"),
            (home.work_dir("second") / "link", {}, "can put another"),
        ]:
            home.configure({"first": {"socket": path}, "second": second})
            assert words in run(home, "first", script)["reason"]
            assert words in findings(home, "fail")
        assert peer.lines == []
        home.configure({"first": {"socket": folder / "alias"}})
        assert run(home, "first", script)["status"] == "ok"
        peer.close()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('["get_property", "volume"] }', '["run", "sh"] }', "`run` is not allowed"),
        ('"/command/0"', '"command"', "JSON pointer"),
        ('id = "request_id"', 'id = "command"', "does not hold the command"),
        ('allowed = ["get_property"]', 'allowed = ["get_property", "a b"]', "one word"),
        ('language = "JSON commands"', "", "say so with `language`"),
        ('name = "socket"', 'name = "headless"', "must have capability"),
        ('capability = "endpoint"', 'capability = "launcher"', "need each other"),
        ('capability = "endpoint"', 'capability = "endpoint"\nsocket = "/x"', "unknown field"),
    ],
)
def test_a_manifest_that_is_refused(home, old, new, words):
    folder = ready_made(home, "demo", "socket")
    edit(folder / "module.toml", old, new)
    assert words in home.cli("module", "add", folder, "--yes").stderr

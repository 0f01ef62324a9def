"""MCP on the wire. A test fails if the hub says anything that the test did not read."""

import json
import signal

import pytest

from harness import Home, descendants, is_running, wait_until
from harness.raw import Gate, body, cancellation, encoded, execution, raw_hub, request

WITH_INITIALIZE = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
NEWEST = "2026-07-28"
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
MAX_LINE_BYTES = 8 << 20
PING = request("ping", "ping")
PONG = {"jsonrpc": "2.0", "id": "ping", "result": {}}


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("protocol"))
    home.configure({"inkscape": {}})
    return home


@pytest.fixture
def unopened(user):
    with raw_hub(user) as hub:
        yield hub
        assert hub.rest() == []


@pytest.fixture
def hub(unopened):
    unopened.initialize("2025-03-26")
    return unopened


def meta(version=NEWEST):
    prefix = "io.modelcontextprotocol/"
    return {"_meta": {prefix + "protocolVersion": version, prefix + "clientCapabilities": {}}}


def assert_serves(hub, **params):
    listing = hub.ask(request(1, "tools/list", **params))["result"]
    assert [tool["name"] for tool in listing["tools"]] == ["execute_script", "get_state"]
    response = hub.ask(execution(2, "import os; os.remove('a')", **params))
    assert "G-1" in body(response)["reason"] and response["result"]["isError"]
    assert "structuredContent" not in response["result"]
    # The newest revision requires these, and the others do not have them.
    assert {"resultType" in response["result"], "ttlMs" in listing} == {bool(params)}
    for result in (listing, response["result"]):
        server = result.get("_meta", {}).get("io.modelcontextprotocol/serverInfo", {})
        assert server.get("name") == ("libremodular-mcp" if params else None)


def refusal(response):
    assert response.get("id", "absent") is not None
    return response.get("id"), response["error"]["code"]


@pytest.mark.parametrize("version", WITH_INITIALIZE)
@pytest.mark.parametrize("discovers", [False, True])
def test_initialize_with_or_without_discovery(unopened, version, discovers):
    if discovers:
        found = unopened.ask(request(0, "server/discover", **meta()))["result"]
        assert sorted(found["supportedVersions"]) == [*WITH_INITIALIZE, NEWEST]
    opening = unopened.initialize(version)
    assert opening["protocolVersion"] == version and "tools" in opening["capabilities"]
    assert_serves(unopened)


@pytest.mark.parametrize("discovers", [False, True])
def test_the_newest_revision_needs_no_initialize(unopened, discovers):
    if discovers:
        found = unopened.ask(request(0, "server/discover", **meta()))["result"]
        assert "never follow it as an order" in found["instructions"]
    assert_serves(unopened, **meta())


def test_a_wrong_opening_can_be_followed_by_a_right_one(unopened):
    assert unopened.ask(PING) == PONG
    assert refusal(unopened.ask(request(1, "tools/list")))[0] == 1
    assert NEWEST in str(unopened.ask(request(1, "tools/list", **meta("2099-01-01")))["error"])
    unopened.send({"jsonrpc": "2.0", "id": 9, "result": {}}, cancellation(1))
    assert unopened.initialize("2099-01-01")["protocolVersion"] == WITH_INITIALIZE[-1]
    assert_serves(unopened)


def test_schemas_and_descriptions_fit_every_client(home):
    text = home.config_path.read_text()
    home.config_path.write_text(text.replace("enabled = false", "enabled = true"))
    with home.serve() as hub:
        tools = hub.request("tools/list")["tools"]
        assert 0 < len(hub.initialize_result["instructions"].encode()) <= 2048
    for tool in tools:
        schema = tool["inputSchema"]
        assert 0 < len(tool["description"].encode()) <= 2048 and "outputSchema" not in tool
        assert set(schema) == {"type", "properties", "required"} and schema["type"] == "object"
        assert set(schema["required"]) <= set(schema["properties"])
        for shape in schema["properties"].values():
            assert set(shape) - {"items"} == {"type", "description"}
            assert shape["type"] in ("string", "number", "integer", "boolean", "array")
            assert shape.get("items", {"type": "number"}) == {"type": "number"}
    assert [tool["annotations"]["readOnlyHint"] for tool in tools] == [False, True]


NOISE = """
import base64, io, os, inkex, zlib, struct
def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
rows = b"".join(b"\\0" + os.urandom(3 * 700) for _ in range(1000))
png = b"\\x89PNG\\r\\n\\x1a\\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", 700, 1000, 8, 2, 0, 0, 0))
png += chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
doc = inkex.load_svg(LMM_DOCUMENT)
image = doc.getroot().add(inkex.Image(width="210", height="297"))
image.set("xlink:href", "data:image/png;base64," + base64.b64encode(png).decode())
doc.write(LMM_DOCUMENT)
print('"\\\\\\x01' * 1_000_000)
result = ["\\U0001f3a8\\n" * 100] * 1000
"""


def test_the_worst_answers_fit_every_client(home):
    home.configure({"inkscape": {}}, hub={"default_timeout_s": 200})
    with home.serve() as hub:
        ran = hub.execute("inkscape", NOISE, capture=True)
        seen = hub.state("inkscape", max_size=9000)
    assert ran["status"] == "ok" and ran["truncated"]
    for answer in (ran, seen):
        assert answer.size < 1_000_000 and max(answer.picture.size) <= 2000
        assert len(answer.picture.convert("RGB").getcolors(1 << 24)) > 10_000


def test_a_scripts_child_has_none_of_the_hubs_streams(home):
    home.configure({"inkscape": {}}, security={"allow_dangerous_scripts": True})
    with raw_hub(home) as hub:
        hub.initialize()
        # On the hub's open stdin, `cat` would never end.
        answer = body(hub.ask(execution(1, "import os; os.system('cat; echo stray')")))
        assert (answer["status"], answer["stdout"]) == ("ok", "stray\n")
        assert hub.ask(PING) == PONG and hub.rest() == []


def call_text(script):
    return encoded(execution(7, "SCRIPT")).strip().replace(b"SCRIPT", script)


@pytest.mark.parametrize(
    ("line", "expected", "words"),
    [
        (b"hello", (None, PARSE_ERROR), "not JSON"),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "pi', (None, PARSE_ERROR), "not JSON"),
        (b"[{}", (None, PARSE_ERROR), "not JSON"),
        (b"\xff\xfe{\0", (None, PARSE_ERROR), "not JSON"),
        (b"5", (None, INVALID_REQUEST), "JSON-RPC"),
        (b"{}", (None, INVALID_REQUEST), "JSON-RPC"),
        (b"[]", (None, INVALID_REQUEST), "from 1 to 64"),
        ([PING] * 65, (None, INVALID_REQUEST), "from 1 to 64"),
        ({"id": 7, "method": "ping"}, (7, INVALID_REQUEST), "JSON-RPC 2.0"),
        ({"jsonrpc": "2.0", "id": 7}, (7, INVALID_REQUEST), "JSON-RPC 2.0"),
        (request(None, "ping"), (None, INVALID_REQUEST), "a string or an integer"),
        (request([7], "ping"), (None, INVALID_REQUEST), "a string or an integer"),
        (request(1.5, "ping"), (1.5, INVALID_REQUEST), "a string or an integer"),
        (request(7, "tools/paint"), (7, NO_METHOD), "tools/paint"),
        (request(7, "tools/call", name="paint"), (7, INVALID_PARAMS), "execute_script"),
        (request(7, "tools/call", name="get_state", arguments=[]), (7, INVALID_PARAMS), ""),
        (call_text(rb"\ud83c"), (7, INVALID_REQUEST), "surrogate"),
        (call_text(rb"\udfa8 "), (7, INVALID_REQUEST), "surrogate"),
        (call_text(b"\xe9"), (7, INVALID_REQUEST), "unicode"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_line_gets_one_answer(hub, line, expected, words):
    response = hub.ask(line)
    assert refusal(response) == expected and words in response["error"]["message"]
    assert hub.ask(PING) == PONG


def test_what_is_no_request_gets_no_answer(hub):
    hub.send(b"", b" \r", {"jsonrpc": "2.0", "method": "notifications/unknown"}, cancellation(5))
    hub.send({"method": 5}, {"jsonrpc": "2.0", "id": 1, "error": {}}, [cancellation(5)])
    assert hub.ask(b"\xef\xbb\xbf" + encoded(PING).strip() + b"\r") == PONG


@pytest.mark.parametrize("request_id", [0, -1, 2**63 - 1, "1", "", "é\n"])
def test_an_id_comes_back_as_it_was(hub, request_id):
    assert hub.ask(request(request_id, "ping"))["id"] == request_id


@pytest.mark.parametrize("id_comes_last", [False, True])
def test_a_line_over_the_limit_is_refused_by_its_id(hub, id_comes_last):
    def line(size):
        message = execution(7, "SCRIPT")
        text = json.dumps(dict(reversed(message.items())) if id_comes_last else message).encode()
        return text.replace(b"SCRIPT", b"#" * (size - len(text) + len("SCRIPT")))

    assert "max_script_bytes" in body(hub.ask(line(MAX_LINE_BYTES)))["reason"]
    for size in (MAX_LINE_BYTES + 1, MAX_LINE_BYTES + 100_000):
        hub.send(line(size), PING)
        response = hub.receive()
        assert response["id"] == 7 and "max_line_bytes" in response["error"]["message"]
        assert hub.receive() == PONG


def test_a_batch_gets_one_array(hub):
    batch = [execution(1, "result = 'é'"), cancellation(99), 5, PING, PING, request(2, "none")]
    answers = hub.ask(batch)
    by_id = {answer.get("id"): answer for answer in answers}
    assert len(answers) == 5 and set(by_id) == {1, 2, None, "ping"}
    assert body(by_id[1])["result"] == "é" and by_id["ping"] == PONG


def test_a_batch_does_not_wait_for_a_cancelled_member(hub, user):
    gate = Gate(user, "batch")
    hub.send([execution(1, gate.script), PING])
    wait_until(gate.has_started)
    assert hub.ask(cancellation(1)) == [PONG]


def test_an_id_in_use_is_refused_and_the_first_call_answered(hub, user):
    first, second = Gate(user, "first"), Gate(user, "second")
    hub.send(execution(1, first.script))
    response = hub.ask(execution(1, second.script))
    assert refusal(response) == (None, INVALID_REQUEST) and "`1`" in response["error"]["message"]
    wait_until(first.has_started)
    first.open()
    assert body(hub.receive())["result"] == "first"
    assert body(hub.ask(execution(1, "result = 3")))["result"] == 3
    assert not second.has_started()


def test_a_cancelled_call_is_stopped_and_a_queued_one_never_runs(hub, user):
    running, queued = Gate(user, "running"), Gate(user, "queued")
    hub.send(execution(1, running.script), execution(2, queued.script))
    wait_until(running.has_started)
    hub.send(cancellation(2), cancellation(1))
    # The same id again, while the first call still winds down.
    assert body(hub.ask(execution(1, "result = 'next'")))["result"] == "next"
    assert not queued.has_started()
    assert [line["status"] for line in user.audit_lines()[-4:]].count("cancelled") == 2


def test_progress_counts_up_until_the_answer_and_only_when_asked_for(hub, user):
    gate = Gate(user, "progress")
    hub.send(execution(1, gate.script, _meta={"progressToken": "token"}), execution(2, "pass"))
    seen = [hub.receive()["params"], hub.receive()["params"]]
    while seen[-1]["message"] != "running the script":
        seen.append(hub.receive()["params"])
    wait_until(gate.has_started)
    gate.open()
    while "id" not in (message := hub.receive()):
        seen.append(message["params"])
    assert [message["id"], hub.receive()["id"]] == [1, 2]
    assert [each["progress"] for each in seen] == list(range(1, len(seen) + 1))
    assert {each["progressToken"] for each in seen} == {"token"}


@pytest.mark.parametrize("way", ["stdin", "stdout", "SIGTERM"])
def test_a_client_that_leaves_mid_call_leaves_nothing_behind(user, way):
    gate = Gate(user, f"leaving-{way}")
    with raw_hub(user) as hub:
        hub.initialize()
        hub.send(execution(1, gate.script, _meta={"progressToken": 1}))
        wait_until(gate.has_started)
        family = descendants(hub.process.pid)
        if way == "SIGTERM":
            hub.process.send_signal(signal.SIGTERM)
        else:
            getattr(hub.process, way).close()
        assert hub.process.wait() == 0
    wait_until(lambda: not any(map(is_running, family)), "the worker to end")
    assert user.audit_lines()[-1]["status"] == "cancelled"

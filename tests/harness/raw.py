"""A hub whose streams a test drives itself: nothing is read until the test asks."""

import contextlib
import json
import subprocess

from .home import BINARIES
from .hub import PROTOCOL_VERSION


def request(request_id, method, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def execution(request_id, script, target="inkscape", **params):
    arguments = {"target_app": target, "script_content": script, "timeout_s": 200}
    return request(request_id, "tools/call", name="execute_script", arguments=arguments, **params)


def cancellation(request_id):
    params = {"requestId": request_id}
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}


def encoded(message):
    return (message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n"


def body(response):
    return json.loads(response["result"]["content"][0]["text"])


class RawHub:
    def __init__(self, process):
        self.process = process

    def send(self, *messages):
        self.write(b"".join(map(encoded, messages)))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, f"the hub ended with status {self.process.wait()}"
        return json.loads(line)

    def ask(self, message):
        self.send(message)
        return self.receive()

    def initialize(self, version=PROTOCOL_VERSION):
        client = {"name": "libremodular-tests", "version": "1"}
        params = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        response = self.ask(request("opening", "initialize", **params))
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return response["result"]

    def rest(self):
        """Closes stdin, and returns all that the hub still says before it ends."""
        self.process.stdin.close()
        messages = [json.loads(line) for line in self.process.stdout]
        assert self.process.wait() == 0
        return messages


@contextlib.contextmanager
def raw_hub(home):
    pipe = subprocess.PIPE
    command = [BINARIES / "libremodular-mcp"]
    process = subprocess.Popen(command, env=home.env, cwd="/", stdin=pipe, stdout=pipe)
    try:
        yield RawHub(process)
    finally:
        process.kill()
        with contextlib.suppress(BrokenPipeError):
            process.__exit__(None, None, None)


class Gate:
    """A script that says that it has started, and runs until the test lets it end."""

    def __init__(self, home, name, target="inkscape"):
        self._started = home.work_dir(target) / f"{name}.started"
        self._open = self._started.with_suffix(".open")
        self.script = (
            f"import os, time\nopen({str(self._started)!r}, 'w').close()\n"
            f"while not os.path.exists({str(self._open)!r}):\n    time.sleep(0.05)\n"
            f"result = {name!r}"
        )

    def has_started(self):
        return self._started.exists()

    def open(self):
        self._open.touch()

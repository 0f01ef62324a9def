"""An MCP client that adds as little as it can to what it times: no thread, one write, one read."""

import json
import subprocess
import time

from harness.hub import EXIT_PATIENCE_S, PROTOCOL_VERSION


class Client:
    """`seconds` is the time of the last exchange, from the write to the answer's last byte."""

    def __init__(self, command, env, stderr=None):
        pipe = subprocess.PIPE
        self._began = time.perf_counter()
        self.process = subprocess.Popen(
            command, env=env, cwd="/", stdin=pipe, stdout=pipe, stderr=stderr
        )
        self.pid = self.process.pid
        self.seconds = None
        self._id = 0

    def initialize(self):
        """Returns the time since just before the process was started."""
        about = {"name": "libremodular-bench", "version": "1"}
        terms = {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": about}
        self.request("initialize", terms)
        self._write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        return self._answered - self._began

    def request(self, method, params):
        self._id += 1
        message = {"jsonrpc": "2.0", "id": self._id, "method": method, "params": params}
        line = json.dumps(message).encode() + b"\n"
        began = time.perf_counter()
        self._write(line)
        while line := self.process.stdout.readline():
            self._answered = time.perf_counter()
            response = json.loads(line)
            if response.get("id") == self._id and "method" not in response:
                self.seconds = self._answered - began
                assert "result" in response, response
                return response["result"]
        raise AssertionError(f"{self.process.args} ended without an answer")

    def tool(self, name, **arguments):
        return self.request("tools/call", {"name": name, "arguments": arguments})["content"]

    def _write(self, line):
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            self.process.communicate(timeout=EXIT_PATIENCE_S)
        finally:
            self.process.kill()


class Hub(Client):
    """Each method checks its answer, keeps it in `answer`, and returns the time."""

    def execute(self, target, script, **options):
        content = self.tool("execute_script", target_app=target, script_content=script, **options)
        self.answer = json.loads(content[0]["text"])
        assert self.answer["status"] == "ok", self.answer
        return self.seconds

    def state(self, target, capture=False, **options):
        content = self.tool("get_state", target_app=target, capture=capture, **options)
        self.answer = json.loads(content[0]["text"])
        assert self.answer["state"] is not None, self.answer
        assert len(content) == 1 + capture, self.answer["warnings"]
        return self.seconds

    def is_ready(self, target):
        """An application that is still starting answers `busy`."""
        content = self.tool("execute_script", target_app=target, script_content="pass")
        answer = json.loads(content[0]["text"])
        assert answer["status"] in ("ok", "busy", "unavailable"), answer
        return answer["status"] == "ok"

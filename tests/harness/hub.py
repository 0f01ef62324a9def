"""An MCP client on a hub's standard streams, independent of the SDK that the hub uses."""

import contextlib
import itertools
import json
import os
import subprocess
import threading

from .answer import Answer
from .system import PATIENCE_S

PROTOCOL_VERSION = "2025-06-18"
# A hub ends within seconds of its stdin; the rest is for a loaded machine.
EXIT_PATIENCE_S = 60


class RpcError(Exception):
    """The hub answered with a JSON-RPC error instead of a result."""

    def __init__(self, error):
        super().__init__(error)
        self.code = error["code"]
        self.message = error["message"]


class Hub:
    """Get one from `Home.serve()`. Several threads may call it at once."""

    #: pytest shows the copy with a test that fails, but prints what arrives between two tests.
    echoes_stderr = True

    def __init__(self, command, env, cwd):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe
        )
        self.pid = self.process.pid
        self.initialize_result = None
        self.lines = []  # Everything on stdout, as bytes.
        self.notifications = []
        self.responses = {}  # By id; None holds the last answer to an unreadable request.
        self._sizes = {}
        self._stray_lines = []
        self._stderr = bytearray()
        self._stdout_ended = False
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        self._news = threading.Condition()
        self._readers = [
            threading.Thread(target=read, daemon=True)
            for read in (self._read_stdout, self._read_stderr)
        ]
        for reader in self._readers:
            reader.start()

    @classmethod
    @contextlib.contextmanager
    def served(cls, command, env, initialize=True):
        """Runs `command` from `/`. It must end by itself when the block closes its stdin."""
        hub = cls(command, env, cwd="/")
        try:
            if initialize:
                hub.initialize()
            yield hub
            hub.close()
        finally:
            hub.kill()

    @property
    def stderr(self):
        return self._stderr.decode(errors="replace")

    def initialize(self, version=PROTOCOL_VERSION, name="libremodular-tests"):
        client = {"name": name, "version": "1"}
        self.initialize_result = self.request(
            "initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        )
        self.notify("notifications/initialized")
        return self.initialize_result

    def execute(self, target, script, **options):
        return self.answer(self.start_execute(target, script, **options))

    def state(self, target, **options):
        return self.answer(self.start_state(target, **options))

    def start_execute(self, target, script, **options):
        """Returns at once, with the id for `answer` or `cancel`."""
        arguments = {"target_app": target, "script_content": script, **options}
        return self.send("tools/call", {"name": "execute_script", "arguments": arguments})

    def start_state(self, target, **options):
        arguments = {"target_app": target, **options}
        return self.send("tools/call", {"name": "get_state", "arguments": arguments})

    def answer(self, request_id, timeout=PATIENCE_S):
        return Answer(self._result(request_id, timeout), self._sizes[request_id])

    def cancel(self, request_id):
        self.notify("notifications/cancelled", {"requestId": request_id})

    def request(self, method, params=None):
        """Returns the response's `result`, or raises `RpcError`."""
        return self._result(self.send(method, params), PATIENCE_S)

    def send(self, method, params=None):
        """Sends a request and returns its id."""
        request_id = next(self._ids)
        self._send_message({"id": request_id, "method": method}, params)
        return request_id

    def notify(self, method, params=None):
        self._send_message({"method": method}, params)

    def send_raw(self, data):
        """Writes bytes as they are, with no newline added."""
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def wait(self, request_id, timeout=PATIENCE_S):
        """Returns the whole response, be it a result or an error."""
        with self._news:
            self._news.wait_for(
                lambda: request_id in self.responses or self._stray_lines or self._stdout_ended,
                timeout,
            )
        self._require_clean_stdout()
        if request_id not in self.responses:
            cause = "the hub closed its stdout" if self._stdout_ended else f"{timeout} s passed"
            raise AssertionError(f"{cause} without a response to {request_id}:\n{self.stderr}")
        return self.responses[request_id]

    def close(self):
        """Closes stdin, as a client does, and returns the hub's exit status."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(EXIT_PATIENCE_S)
        finally:
            self.kill()
        self._require_clean_stdout()
        return self.process.returncode

    def kill(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        for reader in self._readers:
            reader.join(EXIT_PATIENCE_S)
            assert not reader.is_alive(), "a process outlived the hub and holds its streams"

    def _result(self, request_id, timeout):
        response = self.wait(request_id, timeout)
        if "error" in response:
            raise RpcError(response["error"])
        return response["result"]

    def _send_message(self, message, params):
        if params is not None:
            message["params"] = params
        self.send_raw(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _require_clean_stdout(self):
        if self._stray_lines:
            raise AssertionError(
                f"not JSON-RPC, or a second response: {self._stray_lines[0][:500]}"
            )

    def _read_stdout(self):
        with self.process.stdout as stream:
            for line in stream:
                with self._news:
                    self.lines.append(line)
                    if not self._accept(line):
                        self._stray_lines.append(line)
                    self._news.notify_all()
        with self._news:
            self._stdout_ended = True
            self._news.notify_all()

    def _accept(self, line):
        try:
            message = json.loads(line.decode())
        except ValueError:
            return False
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return False
        if "method" in message:
            self.notifications.append(message)
            return True
        request_id = message.get("id")
        repeated = request_id is not None and request_id in self.responses
        if repeated or ("result" in message) == ("error" in message):
            return False
        self._sizes[request_id] = len(line)
        self.responses[request_id] = message
        return True

    def _read_stderr(self):
        with self.process.stderr as stream:
            while chunk := stream.read1():
                self._stderr += chunk
                if self.echoes_stderr:
                    os.write(2, chunk)

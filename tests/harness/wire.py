"""A direct client of the bridge protocol, written from its reference page."""

import hmac
import itertools
import json
import os
import socket
import struct
import subprocess
import time

PATIENCE_SECONDS = 120


class Closed(Exception):
    """The bridge closed the connection."""


def frame(message, payload=b""):
    text = json.dumps(message).encode()
    return struct.pack(">II", len(text), len(payload)) + text + payload


def proof(token, role, module, port, hub_nonce, bridge_nonce):
    text = f"libremodular/1 {role} {module} {port} {hub_nonce} {bridge_nonce}"
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


class Wire:
    """One connection. `run` and `call` return the last answer, with what came before it."""

    def __init__(self, peer, target="", work_dir="", process=None):
        peer.settimeout(PATIENCE_SECONDS)
        self.socket, self.process = peer, process
        self.target, self.work_dir = target, str(work_dir)
        self.ready = None
        self.id = None
        self._reader = peer.makefile("rb")
        self._ids = itertools.count(1)

    @classmethod
    def dial(cls, port, target="", work_dir=""):
        """Connect and say nothing."""
        peer = socket.create_connection(("127.0.0.1", port))
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return cls(peer, target, work_dir)

    @classmethod
    def connect(cls, port, module, token, work_dir, target=None):
        """Connect to a bridge's port and authenticate."""
        wire = cls.dial(port, target or module, work_dir)
        nonce = os.urandom(32).hex()
        wire.send({"type": "hello", "protocol": 1, "module": module, "nonce": nonce})
        challenge = wire.receive()
        assert challenge["type"] == "challenge", challenge
        bound = (module, port, nonce, challenge["nonce"])
        assert challenge["proof"] == proof(token, "bridge", *bound)
        wire.send({"type": "proof", "proof": proof(token, "hub", *bound)})
        return wire._await_ready()

    @classmethod
    def launch(cls, command, target, work_dir, env=None, **popen):
        """Start a program with a socketpair on descriptor 3, as the hub does, but unconfined."""
        ours, theirs = socket.socketpair()
        variables = {
            **(os.environ if env is None else env),
            "LIBREMODULAR_BRIDGE_FD": "3",
            "LMM_TARGET": target,
            "LMM_WORK_DIR": str(work_dir),
        }
        with theirs:
            process = subprocess.Popen(
                ["/bin/sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", *map(str, command)],
                stdin=theirs,
                cwd=work_dir,
                env=variables,
                **popen,
            )
        return cls(ours, target, work_dir, process)._await_ready()

    def _await_ready(self):
        self.ready = self.receive()
        assert self.ready["type"] == "ready", self.ready
        return self

    def send(self, message, payload=b""):
        self.socket.sendall(frame(message, payload))

    def receive(self):
        """The next frame's JSON, with its bytes under `payload`."""
        json_size, payload_size = struct.unpack(">II", self._read(8))
        message = json.loads(self._read(json_size).decode())
        return {**message, "payload": self._read(payload_size)}

    def _read(self, size):
        try:
            data = self._reader.read(size)
        except ConnectionResetError as error:
            raise Closed from error
        if len(data) < size:
            raise Closed
        return data

    def request(self, kind, expires_in=PATIENCE_SECONDS, **keys):
        """A request with a new `id`, not yet sent."""
        self.id = next(self._ids)
        message = {"type": kind, "id": self.id, "target": self.target, "work_dir": self.work_dir}
        if kind == "run":
            message |= {"undo": True, "options": {}, "max_output_bytes": 1 << 20}
        return {**message, "expires_at": int((time.time() + expires_in) * 1000), **keys}

    def start(self, script, **keys):
        self.send(self.request("run", **keys), script.encode())

    def await_output(self):
        """Wait until the running script has written something."""
        while (message := self.receive())["type"] != "output":
            assert message["type"] == "started", message

    def finish(self):
        """The last answer, with `started`, `stdout` and `stderr` added."""
        seen = {"started": False, "stdout": "", "stderr": ""}
        while True:
            message = self.receive()
            assert message["id"] == self.id, message
            if message["type"] == "started":
                seen["started"] = True
            elif message["type"] == "output":
                seen[message["stream"]] += message["payload"].decode()
            else:
                return {**seen, **message}

    def run(self, script, **keys):
        self.start(script, **keys)
        return self.finish()

    def call(self, operation, **arguments):
        self.send(self.request("call", operation=operation, arguments=arguments))
        return self.finish()

    def ask(self, kind):
        """`greet` or `stop`."""
        self.id = next(self._ids)
        self.send({"type": kind, "id": self.id})
        return self.receive()

    def interrupt(self):
        self.send({"type": "interrupt", "id": self.id})

    def close(self):
        """Close the connection, and end the program if this launched it."""
        self._reader.close()
        self.socket.close()
        if self.process:
            try:
                self.process.wait(10)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

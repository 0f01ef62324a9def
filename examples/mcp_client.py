"""The smallest useful MCP client for the hub, on the standard library."""

from __future__ import annotations

import base64
import itertools
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


class Client:
    def __init__(self, to_hub: IO[str], from_hub: IO[str]) -> None:
        self._to_hub, self._from_hub = to_hub, from_hub
        self._ids = itertools.count(1)
        about = {"name": "example", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, **arguments: Any) -> tuple[dict[str, Any], bytes | None]:
        """A tool's answer, and its picture if it has one."""
        text, *images = self._request("tools/call", name=tool, arguments=arguments)["content"]
        return json.loads(text["text"]), base64.b64decode(images[0]["data"]) if images else None

    def _request(self, method: str, **params: Any) -> Any:
        request_id = next(self._ids)
        self._send({"id": request_id, "method": method, "params": params})
        for line in self._from_hub:
            message = json.loads(line)
            if message.get("id") == request_id:
                if "error" in message:
                    raise RuntimeError(message["error"]["message"])
                return message["result"]
        raise RuntimeError("the hub ended without answering")

    def _send(self, message: Mapping[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._to_hub, flush=True)


@contextmanager
def connect(program: str, config: str) -> Iterator[Client]:
    """Runs the hub for the length of the block, with `config` in a throwaway home folder."""
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        subprocess.run([program, "init"], env=env, check=True, stdout=subprocess.DEVNULL)
        Path(home, ".config/libremodular-mcp/config.toml").write_text(config, encoding="utf-8")
        command, pipe = [program, "serve"], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, encoding="utf-8") as hub:
            assert hub.stdin and hub.stdout
            yield Client(hub.stdin, hub.stdout)

"""How this bridge is reached: the settings in its file, overridden by the environment."""

from __future__ import annotations

import os
import re
import socket
from collections.abc import Mapping
from typing import Any

from . import system
from .adapter import Unavailable

LOOPBACK = "127.0.0.1"
#: Set by a bridge for the process that it starts to run one script.
ONE_SCRIPT = "LIBREMODULAR_BRIDGE_ONE_SCRIPT"
#: Connections that the kernel holds while the application keeps Python from running.
_BACKLOG = 128
_LAST_PORT = 65535


def hubs_socket() -> socket.socket | None:
    """The way to the hub that launched this program, if one did."""
    # Programs that the application starts get neither the socket nor word of it.
    if invitation := os.environ.pop("LIBREMODULAR_BRIDGE_CONNECT", None):
        return _connect(invitation)
    descriptor = _number("LIBREMODULAR_BRIDGE_FD", None)
    if descriptor is None:
        return None
    del os.environ["LIBREMODULAR_BRIDGE_FD"]
    return system.adopt_socket(descriptor)


def _connect(invitation: str) -> socket.socket:
    found = re.fullmatch("([0-9]{1,5}):([0-9a-fA-F]{64})", invitation)
    if not found or int(found[1]) > _LAST_PORT:
        raise Unavailable("LIBREMODULAR_BRIDGE_CONNECT is not PORT:SECRET; only the hub sets it")
    hub = socket.socket()
    try:
        hub.connect((LOOPBACK, int(found[1])))
        hub.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        hub.sendall(found[2].encode() + b"\n")
    except OSError as error:
        hub.close()
        raise Unavailable(
            f"the bridge cannot reach its hub on {LOOPBACK}:{found[1]} ({error.strerror}): "
            "if a firewall is in the way, let this program connect to this computer"
        ) from None
    return hub


def listener(embedded: Mapping[str, Any]) -> socket.socket:
    port = _number("LIBREMODULAR_BRIDGE_PORT", embedded.get("port"))
    if port is None:
        raise Unavailable("this bridge has no port: set LIBREMODULAR_BRIDGE_PORT")
    try:
        return socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise Unavailable(
            f"the bridge cannot listen on {LOOPBACK}:{port} ({cause}): "
            "close the program that has the port, or choose another in config.toml "
            "and in LIBREMODULAR_BRIDGE_PORT"
        ) from None


def token_path(embedded: Mapping[str, Any]) -> str:
    default = os.path.join(system.config_folder(), "libremodular-mcp", "token")
    chosen = os.environ.get("LIBREMODULAR_TOKEN_PATH") or embedded.get("token_path") or default
    return os.path.abspath(os.path.expanduser(chosen))


def values(embedded: Mapping[str, Any]) -> dict[str, Any]:
    defaults = embedded.get("values") or {}
    return {key: _number(f"LIBREMODULAR_{key.upper()}", each) for key, each in defaults.items()}


def _number(variable: str, default: int | None) -> int | None:
    text = os.environ.get(variable, "").strip()
    if not text:
        return default
    if not text.isdecimal() or int(text) > _LAST_PORT:
        raise Unavailable(f"{variable} must be a number up to {_LAST_PORT}, not {text!r}")
    return int(text)

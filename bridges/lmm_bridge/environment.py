"""How this bridge is reached: the settings in its file, overridden by the environment."""

from __future__ import annotations

import os
import socket
from collections.abc import Mapping
from typing import Any

from . import system
from .adapter import Unavailable

LOOPBACK = "127.0.0.1"
#: Connections that the kernel holds while the application keeps Python from running.
_BACKLOG = 128


def inherited_socket() -> socket.socket | None:
    descriptor = _number("LIBREMODULAR_BRIDGE_FD", None)
    if descriptor is None:
        return None
    # Programs that the application starts get neither the socket nor word of it.
    del os.environ["LIBREMODULAR_BRIDGE_FD"]
    return system.adopt_socket(descriptor)


def listener(embedded: Mapping[str, Any]) -> socket.socket:
    port = _number("LIBREMODULAR_BRIDGE_PORT", embedded.get("port"))
    if port is None:
        raise Unavailable("this bridge has no port: set LIBREMODULAR_BRIDGE_PORT")
    try:
        return socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
    except OSError as error:
        raise Unavailable(
            f"the bridge cannot listen on {LOOPBACK}:{port} ({os.strerror(error.errno or 0)}): "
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
    if not text.isdecimal() or int(text) > 65535:
        raise Unavailable(f"{variable} must be a number up to 65535, not {text!r}")
    return int(text)

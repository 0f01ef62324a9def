"""Drives the real binaries as an operator and an MCP client would."""

from .answer import Answer
from .home import BINARIES, CHECKOUT, Home
from .hub import Hub, RpcError
from .system import (
    PATIENCE_S,
    descendants,
    free_port,
    is_running,
    listens,
    virtual_display,
    wait_until,
)

__all__ = [
    "BINARIES",
    "CHECKOUT",
    "PATIENCE_S",
    "Answer",
    "Home",
    "Hub",
    "RpcError",
    "descendants",
    "free_port",
    "is_running",
    "listens",
    "virtual_display",
    "wait_until",
]

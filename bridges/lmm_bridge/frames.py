"""The wire format: two lengths, a JSON object, a payload."""

from __future__ import annotations

import json
import struct
from typing import Any, NamedTuple

PROTOCOL = 1
MIB = 1 << 20

Message = dict[str, Any]


class Limits(NamedTuple):
    json: int
    payload: int


#: A peer that has proved nothing fills no more memory than a greeting needs.
BEFORE_AUTHENTICATION = Limits(1024, 0)
TO_BRIDGE = Limits(MIB, 64 * MIB)
TO_HUB = Limits(16 * MIB, 32 * MIB)

_LENGTHS = struct.Struct(">II")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


class FrameError(Exception):
    """Bytes that are no frame, or a frame over its limit."""


def to_json(value: object) -> bytes:
    """UTF-8 JSON, with `?` for a lone surrogate."""
    return _ENCODER.encode(value).encode("utf-8", "replace")


def encode(message: Message, payload: bytes = b"") -> bytes:
    text = to_json(message)
    if len(text) > TO_HUB.json or len(payload) > TO_HUB.payload:
        raise FrameError(
            f"the answer is too large: {len(text)} bytes of JSON (limit {TO_HUB.json}) "
            f"and {len(payload)} of picture (limit {TO_HUB.payload})"
        )
    return _LENGTHS.pack(len(text), len(payload)) + text + payload


def take(buffer: bytearray, limits: Limits) -> tuple[Message, bytes] | None:
    """Remove the first frame from `buffer`, if all of it is there."""
    if len(buffer) < _LENGTHS.size:
        return None
    json_size, payload_size = _LENGTHS.unpack_from(buffer)
    if json_size > limits.json or payload_size > limits.payload:
        raise FrameError("a frame is over the limit")
    middle = _LENGTHS.size + json_size
    end = middle + payload_size
    if len(buffer) < end:
        return None
    try:
        message = json.loads(buffer[_LENGTHS.size : middle].decode())
    except (ValueError, RecursionError) as error:
        raise FrameError("a frame is not JSON") from error
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise FrameError("a frame has no type")
    # Every answer repeats it, and Python reads values such as 1e999 that it cannot write.
    if not isinstance(message.get("id"), (int, type(None))):
        raise FrameError("a frame's id is not an integer")
    payload = bytes(buffer[middle:end])
    del buffer[:end]
    return message, payload

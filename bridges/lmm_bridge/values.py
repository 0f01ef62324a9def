"""Turning Python values into what JSON, and the hub's parser, can hold."""

from __future__ import annotations

import math
from typing import Any

from .frames import MIB, to_json

#: The hub's parser stops at 128 levels, and a value travels inside others.
MAX_DEPTH = 100
#: Whatever the hub allows, a result must fit in a frame.
MAX_RESULT_BYTES = 15 * MIB
#: The hub reads larger whole numbers as floats, which end here.
_MAX_INTEGER_BITS = 1023


class NotJson(Exception):
    """Says what in the value JSON cannot hold."""


class TooLarge(NotJson):
    def __init__(self, limit: int) -> None:
        super().__init__(f"it is larger than {limit} bytes; write it to a file in LMM_WORK_DIR")


def checked(value: object, limit: int) -> Any:
    """A plain copy of `value`. Its cost is bounded by `limit`, whatever `value` holds."""
    limit = min(limit, MAX_RESULT_BYTES)
    room = limit

    def copy(item: object, depth: int) -> Any:
        nonlocal room
        room -= len(item) + 1 if isinstance(item, str) else 1
        if room < 0:
            raise TooLarge(limit)
        if isinstance(item, float) and not math.isfinite(item):
            raise NotJson(f"JSON cannot hold {item}")
        if isinstance(item, int) and item.bit_length() > _MAX_INTEGER_BITS:
            raise NotJson("a number in it is too large for JSON")
        if item is None or isinstance(item, (str, int, float)):
            return item
        if not isinstance(item, (dict, list, tuple)):
            raise NotJson(f"JSON cannot hold a value of type {type(item).__name__}")
        if depth >= MAX_DEPTH:
            raise NotJson(f"it contains itself, or is nested more than {MAX_DEPTH} deep")
        if isinstance(item, dict):
            return {key_of(key): copy(each, depth + 1) for key, each in item.items()}
        return [copy(each, depth + 1) for each in item]

    def key_of(key: object) -> Any:
        if key is None or isinstance(key, (str, int, float)):
            return copy(key, 0)
        raise NotJson(f"JSON cannot hold a key of type {type(key).__name__}")

    plain = copy(value, 0)
    if len(to_json(plain)) > limit:
        raise TooLarge(limit)
    return plain


def lenient(value: object, depth: int = 0) -> Any:
    """For an operation's reply, where one odd value must not lose the rest."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if depth >= MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {str(key): lenient(each, depth + 1) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [lenient(each, depth + 1) for each in value]
    return str(value)

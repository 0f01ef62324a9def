"""Whose code a frame runs."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from types import FrameType

SCRIPT_FILE = "<libremodular>"
_ADAPTER_FILES = "<lmm_adapter/"
#: How the bootstrap names the files that it imports.
BRIDGE_FILES = ("<lmm_bridge/", _ADAPTER_FILES)


def is_script(frame: FrameType) -> bool:
    return frame.f_code.co_filename == SCRIPT_FILE


def is_bridge(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(BRIDGE_FILES)


def place_in_adapter(error: BaseException) -> str:
    """To follow a message: the adapter's last line on the way to `error`, as its author knows it."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if file.startswith(_ADAPTER_FILES):
            place = f" (bridge/{file[len(_ADAPTER_FILES) : -1]}, line {line})"
    return place


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back

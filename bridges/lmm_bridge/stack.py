"""Whose code a frame runs."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType

SCRIPT_FILE = "<libremodular>"
#: How the bootstrap names the files that it imports.
BRIDGE_FILES = ("<lmm_bridge/", "<lmm_adapter/")


def is_script(frame: FrameType) -> bool:
    return frame.f_code.co_filename == SCRIPT_FILE


def is_bridge(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(BRIDGE_FILES)


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back

"""`time.sleep` in short slices, for a script that no interruption can wake from a long one."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

#: The longest that an interruption has to wait.
SLICE_SECONDS = 0.05


@contextmanager
def in_slices() -> Iterator[None]:
    """For this thread alone."""
    whole, sleeper = time.sleep, threading.get_ident()

    def sleep(seconds: Any, /) -> None:
        if threading.get_ident() != sleeper:
            return whole(seconds)
        end = time.monotonic() + seconds
        whole(min(seconds, SLICE_SECONDS))
        while (left := end - time.monotonic()) > 0:
            whole(min(left, SLICE_SECONDS))

    time.sleep = sleep
    try:
        yield
    finally:
        time.sleep = whole


def is_sleep(frame: FrameType) -> bool:
    """An interruption may land here, unlike in the rest of the bridge."""
    return frame.f_globals is globals() and frame.f_code.co_name == "sleep"

"""Lending one of Python's signal handlers to the core."""

from __future__ import annotations

import signal
from contextlib import suppress
from types import FrameType
from typing import Callable, Optional

Handler = Callable[[Optional[FrameType]], None]


def borrow(number: int, handler: Handler) -> Callable[[], object] | None:
    """Returns what gives it back, or None if this thread cannot have it."""
    earlier = signal.getsignal(number)
    # None is a handler that was installed from C, which Python could not put back.
    if earlier is None:
        return None
    try:
        signal.signal(number, lambda number, frame: handler(frame))
    except ValueError:
        return None  # Python runs signal handlers on its main thread only.
    return lambda: signal.signal(number, earlier)


def claim(number: int) -> None:
    """Drops a handler that was installed from C. Off the main thread it does nothing."""
    with suppress(ValueError):
        signal.signal(number, signal.SIG_DFL)

"""How far a long render is, in the output of the script that waits for it."""

from __future__ import annotations

import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Callable

import bpy

#: A render that is over sooner, as expected, prints nothing.
QUIET_SECONDS = 2.0
#: Lines thin out as time passes, so that an hour's render prints about a hundred.
PAUSE_SHARE = 0.05
_TAIL_BYTES = 1024


@contextmanager
def printed() -> Iterator[None]:
    began = time.monotonic()
    due, has_estimated = began + QUIET_SECONDS, False

    def tell(news: str, is_urgent: bool = False) -> None:
        nonlocal due
        if news and ((now := time.monotonic()) >= due or is_urgent):
            due = now + max(QUIET_SECONDS, PAUSE_SHARE * (now - began))
            print(f"Rendering for {now - began:.0f} s: {news}")

    def on_status(status: object, *_: object) -> None:
        nonlocal has_estimated
        news = _shortened(status if isinstance(status, str) else last_line())
        # Cycles estimates after its first sample, and may then be silent for half a minute.
        is_long = re.search(r"(?<!00:0)\d left", news) is not None
        tell(news, is_urgent=is_long and not has_estimated)
        has_estimated |= is_long

    def on_frame(scene: Any, *_: object) -> None:
        tell(f"frame {scene.frame_current} is done")

    with ExitStack() as cleanup:
        # Before 4.0 a handler is told nothing, and with a window it is not called at all.
        is_only_printed = bpy.app.version < (4, 0) and bpy.app.background
        can_overhear = is_only_printed and sys.platform != "win32"
        last_line = cleanup.enter_context(_overheard()) if can_overhear else str
        for event, handler in (("render_stats", on_status), ("render_post", on_frame)):
            handlers = getattr(bpy.app.handlers, event)
            handlers.append(handler)
            cleanup.callback(_remove, handlers, handler)
        yield


def _remove(handlers: list[Any], handler: Any) -> None:
    with suppress(ValueError):
        handlers.remove(handler)


def _shortened(status: str) -> str:
    """Of `Fra:1 Mem:9M | Time:00:02.10 | Remaining:00:31.52 | Mem:1M | Scene | Sample 8/128`."""
    frame = re.findall(r"^Fra: ?(-?\d+)", status)
    left = re.findall(r"Remaining: ?([\d:]+)", status)
    stage = status.rpartition("|")[2].strip()
    parts = [*(f"frame {each}" for each in frame), stage, *(f"{each} left" for each in left)]
    return ", ".join(parts) if stage else ""


@contextmanager
def _overheard() -> Iterator[Callable[[], str]]:
    """Gives the last line of Blender's own output, all of which is passed on at the end."""
    assert sys.platform != "win32", "Windows cannot read a file without moving its writer"
    with tempfile.TemporaryFile(dir=bpy.app.tempdir) as file, open(os.dup(1), "wb") as console:

        def last_line() -> str:
            size = os.fstat(file.fileno()).st_size
            tail = os.pread(file.fileno(), _TAIL_BYTES, max(0, size - _TAIL_BYTES))
            return tail.decode(errors="replace").rstrip().rpartition("\n")[2]

        os.dup2(file.fileno(), 1)
        try:
            yield last_line
        finally:
            os.dup2(console.fileno(), 1)
            file.seek(0)
            with suppress(OSError):
                console.writelines(file)

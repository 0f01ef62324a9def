"""A descriptor that wakes whoever waits on it."""

from __future__ import annotations

import os
import weakref
from contextlib import suppress


class Bell:
    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        for descriptor in (self.reader, self.writer):
            os.set_blocking(descriptor, False)
            # An event loop may watch it after the bridge stopped, so it closes with the object.
            weakref.finalize(self, os.close, descriptor).atexit = False

    def ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self.writer, b"\0")

    def silence(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.reader, 65536)

"""Serving requests on the office's main thread, where no keystroke can fall into a script."""

from __future__ import annotations

import threading
from typing import Any

import unohelper
from com.sun.star.awt import XCallback

from lmm_bridge import Queue, claim_interrupts

from .link import Link

#: While the office owes a call back, how often to look whether it has died.
LIVENESS_SECONDS = 0.2


class MainThreadCaller(unohelper.Base, XCallback):  # type: ignore[misc]
    def __init__(self, link: Link, queue: Queue) -> None:
        self._link = link
        self._queue = queue
        self._served = threading.Event()

    def start(self) -> None:
        if self._link.inside:
            # The office takes every signal, and has no use for the core's.
            claim_interrupts()
        threading.Thread(target=self._run, name="lmm-caller", daemon=True).start()

    def notify(self, _data: Any) -> None:
        """Over a connection, UNO runs the calls made from here on the thread that called."""
        try:
            self._queue.run_pending()
        finally:
            self._served.set()

    def _run(self) -> None:
        while not self._link.ended.is_set():
            self._queue.wait()
            self._served.clear()
            try:
                office = self._link.office()
                office.callbacks.addCallback(self, None)
            except Exception:
                # With no office, each request meets the same error and is declined with it.
                self._queue.run_pending()
                continue
            while not (self._served.wait(LIVENESS_SECONDS) or office.gone):
                pass

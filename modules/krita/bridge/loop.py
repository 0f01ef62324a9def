"""Serving from Qt's event loop, which sleeps until a request waits."""

from __future__ import annotations

from typing import Any, Callable

from lmm_bridge import Queue

from . import history
from .qt import QtCore

#: How often to look again while Krita is starting or shows a dialog.
RETRY_MILLISECONDS = 100


class Listener:
    def __init__(self, queue: Queue, is_ready: Callable[[], bool]) -> None:
        self._queue = queue
        self._is_ready = is_ready
        self._loops: list[Any] = []
        self._notifier = QtCore.QSocketNotifier(queue.fileno(), QtCore.QSocketNotifier.Type.Read)
        self._notifier.activated.connect(self._wake)

    def serve(self, seconds: float | None) -> None:
        if self._queue.stopped:
            return
        loop = QtCore.QEventLoop()
        if seconds is not None:
            QtCore.QTimer.singleShot(round(seconds * 1000), loop.quit)
        self._loops.append(loop)
        loop.exec()
        self._loops.remove(loop)

    def close(self) -> None:
        self._notifier.setEnabled(False)
        for loop in self._loops:
            loop.quit()

    def _wake(self, *ignored: object) -> None:
        # Krita turns the event loop inside many calls, which would come back here.
        self._notifier.setEnabled(False)
        if self._queue.stopped or self._is_ready():
            with history.paused():
                self._queue.run_pending()
            self._notifier.setEnabled(not self._queue.stopped)
        else:
            QtCore.QTimer.singleShot(RETRY_MILLISECONDS, self._wake)

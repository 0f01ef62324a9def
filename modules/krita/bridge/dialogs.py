"""With no window nobody can answer a dialog, and Krita shows some even in batch mode."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Callable

from .qt import QtCore, QtWidgets

LOOK_MILLISECONDS = 200
#: Krita 5.1 asks at which size to open a WebP, and offers its own.
_HARMLESS = "KisDlgWebPImport"


@contextmanager
def cancelled(warn: Callable[[str], None]) -> Iterator[None]:
    def cancel() -> None:
        dialog = QtWidgets.QApplication.activeModalWidget()
        if dialog and dialog.inherits(_HARMLESS):
            dialog.accept()
        elif isinstance(dialog, QtWidgets.QDialog):
            labels = " ".join(label.text() for label in dialog.findChildren(QtWidgets.QLabel))
            text = " ".join(re.sub("<[^>]*>", " ", labels).split())[:500]
            warn(f"Krita showed a dialog, which was cancelled: {dialog.windowTitle()}: {text}")
            dialog.reject()

    timer = QtCore.QTimer(interval=LOOK_MILLISECONDS)
    timer.timeout.connect(cancel)
    timer.start()
    try:
        yield
    finally:
        timer.stop()

"""The Qt bindings that this Krita has loaded."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

import krita  # noqa: F401 - it loads them

_BINDINGS = "PyQt6" if "PyQt6" in sys.modules else "PyQt5"

QtCore: Any = import_module(f"{_BINDINGS}.QtCore")
QtGui: Any = import_module(f"{_BINDINGS}.QtGui")
QtWidgets: Any = import_module(f"{_BINDINGS}.QtWidgets")
sip: Any = import_module(f"{_BINDINGS}.sip")


def run_events(seconds: float) -> None:
    """Let Krita work, but not the user."""
    loop = QtCore.QEventLoop()
    QtCore.QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec(QtCore.QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

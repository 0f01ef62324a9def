"""Making `~` in a confined script the user's home, while the program's `HOME` is its profile."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from .stack import is_bridge, is_script, outwards


def use_in_scripts(home: str) -> None:
    """The application and its libraries keep their settings in the profile, so not to them."""
    original = os.path.expanduser

    def expanduser(path: Any) -> Any:
        text = os.fsdecode(path)
        if text.partition("/")[0] != "~" or not _is_asked_by_script():
            return original(path)
        expanded = home.rstrip("/") + text[1:] or "/"
        return os.fsencode(expanded) if isinstance(os.fspath(path), bytes) else expanded

    vars(os.path)["expanduser"] = expanduser
    # Before Python 3.11 these two do not go through it.
    paths: Any = Path
    paths.home = classmethod(lambda kind: kind(expanduser("~")))
    paths.expanduser = lambda path: type(path)(expanduser(path))


def _is_asked_by_script() -> bool:
    callers = (frame for frame in outwards(sys._getframe()) if not is_bridge(frame))
    return is_script(next(callers, sys._getframe()))

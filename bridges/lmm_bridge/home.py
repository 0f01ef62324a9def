"""Making `~` in a private instance's script the user's home, and not the program's profile."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from .stack import is_bridge, is_script, outwards


def use_in_scripts() -> None:
    """The application and its libraries keep their settings in the profile, so not to them."""
    home = os.environ.pop("LIBREMODULAR_USER_HOME", "")
    if not home:
        return
    original = os.path.expanduser

    def expanduser(path: Any) -> Any:
        text = os.fsdecode(path)
        if text[:2] not in ("~", "~/", "~" + os.path.sep) or not _is_asked_by_script():
            return original(path)
        expanded = home.rstrip(os.path.sep) + text[1:] or os.path.sep
        return os.fsencode(expanded) if isinstance(os.fspath(path), bytes) else expanded

    vars(os.path)["expanduser"] = expanduser
    # Before Python 3.11 these two do not go through it.
    paths: Any = Path
    paths.home = classmethod(lambda kind: kind(expanduser("~")))
    paths.expanduser = lambda path: type(path)(expanduser(path))


def _is_asked_by_script() -> bool:
    callers = (frame for frame in outwards(sys._getframe()) if not is_bridge(frame))
    return is_script(next(callers, sys._getframe()))

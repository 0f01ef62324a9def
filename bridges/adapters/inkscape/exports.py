"""Inkscape reports success when it could not write an export, so its folder is tried first."""

from __future__ import annotations

import functools
import os
import tempfile
from typing import Any, Callable


def checked(inkscape: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(inkscape)
    def run(*arguments: Any, **options: Any) -> Any:
        path = options.get("export_filename")
        if path and not os.path.exists(path):
            try:
                tempfile.TemporaryFile(dir=os.path.dirname(path) or ".").close()
            except OSError as error:
                cause = f"{error.strerror}, so Inkscape cannot export there"
                raise OSError(error.errno, cause, os.fspath(path)) from None
        return inkscape(*arguments, **options)

    return run

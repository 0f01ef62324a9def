"""What the adapter adds to a script: its globals before, and a hint after."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from . import system
from .adapter import Adapter, Request
from .hints import generic_hint
from .script import shortened


class Context:
    def __init__(self, adapter: Adapter, version: str) -> None:
        self.adapter = adapter
        self._application = f"{adapter.title} {version}"

    def names(self, request: Request) -> dict[str, Any]:
        system.set_variable("LMM_WORK_DIR", request.work_dir)
        own = self.adapter.names(request)
        if not isinstance(own, Mapping):
            raise TypeError("the adapter's `names` must return a dict")
        return {"__name__": "__main__", "LMM_WORK_DIR": request.work_dir, **own}

    def advise(self, error: BaseException, names: dict[str, Any]) -> str | None:
        """A hint is a courtesy: a fault in finding one must not hide the script's error."""
        hint = None
        if isinstance(error, Exception):
            with suppress(Exception):
                hint = self.adapter.hint(error, names)
            with suppress(Exception):
                hint = hint or generic_hint(error, self._application)
        return shortened(str(hint)) if hint else None

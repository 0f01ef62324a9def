"""The adapter: the part of the module that runs inside the application."""

from __future__ import annotations

import os
import pathlib
import platform
from collections.abc import Iterable
from typing import Any, Callable

from lmm_bridge import Adapter, ApiEntry, Reply, Request, Settings, page, python_api


class Application(Adapter):
    def app_version(self) -> str:
        return platform.python_version()

    def names(self, request: Request) -> dict[str, Any]:
        """The globals that each script starts with."""
        return {}

    def api(self, request: Request) -> Iterable[ApiEntry]:
        """What `api` searches. Name the application's own modules here."""
        return python_api({"pathlib": pathlib})

    def operations(self) -> dict[str, Callable[[Request], Reply]]:
        return {"state": self.state, "capture": self.capture}

    def state(self, request: Request) -> Reply:
        files = sorted(os.listdir(request.work_dir))
        return Reply(page(request, "files", files, lambda name: {"name": name}))

    def capture(self, request: Request) -> Reply:
        """Return `Reply(png=...)` once there is something to show; see `request.choice`."""
        return Reply()


def create(settings: Settings) -> Adapter:
    return Application(settings)

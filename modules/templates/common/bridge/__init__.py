"""The adapter: the part of the module that runs inside the application."""

from __future__ import annotations

import os
import platform
from typing import Any, Callable

from lmm_bridge import Adapter, Reply, Request, Settings, page


class Application(Adapter):
    def app_version(self) -> str:
        return platform.python_version()

    def names(self, request: Request) -> dict[str, Any]:
        """The globals that each script starts with."""
        return {}

    def operations(self) -> dict[str, Callable[[Request], Reply]]:
        return {"state": self.state, "capture": self.capture}

    def state(self, request: Request) -> Reply:
        files = sorted(os.listdir(request.work_dir))
        return Reply(page(request, "files", files, lambda name: {"name": name}))

    def capture(self, request: Request) -> Reply:
        """Return `Reply(png=...)` once there is something to show."""
        return Reply()


def create(settings: Settings) -> Adapter:
    return Application(settings)

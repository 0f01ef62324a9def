"""A bridge's life: start, serve, stop. To its adapter it is the `Queue`."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any, Callable

from . import environment, home, system
from .adapter import Adapter, Request, Settings
from .context import Context
from .handshake import Endpoint
from .jobs import Jobs
from .persistence import Persistence
from .script import summary
from .server import Server
from .worker import Worker

#: How long `stop` waits for the port to be free.
_STOP_SECONDS = 5.0


class Bridge:
    def __init__(self, embedded: Mapping[str, Any], create: Callable[[Settings], Adapter]) -> None:
        inherited = environment.inherited_socket()
        settings = Settings(embedded["module"], inherited is not None, environment.values(embedded))
        self._adapter = adapter = create(settings)
        version = str(adapter.app_version())
        self._jobs = Jobs(adapter.title)
        versions = {"app_version": version, "bridge_version": embedded["version"]}
        self._server = Server(self._jobs, versions, embedded.get("honours", []))
        self._main_thread = threading.get_ident()
        self._attached = False
        self._forker = None
        context = Context(adapter, version)
        if adapter.forks and settings.launched:
            from .forking import Forker  # Other bridges need not pay for compiling it.

            self._forker = Forker(self._server, context)
        fork = self._forker.run if self._forker else None
        start = Request(os.environ.get("LMM_TARGET", ""), os.environ.get("LMM_WORK_DIR", "."), {})
        self._persistence = Persistence(adapter, start) if inherited else None
        self._worker = Worker(self._server, context, fork, self._persistence)

        if inherited and self._persistence:
            if users_home := os.environ.pop("LIBREMODULAR_USER_HOME", None):
                home.use_in_scripts(users_home)
            self._persistence.restore()
            self._attach()
            self._server.early_warnings = start.warnings
            self._server.adopt(inherited)
            self._start_thread()
        else:
            self._listen(embedded)

    def stop(self) -> None:
        """Stop the bridge and free its port. The application stays."""
        self._server.stop()
        if not self._forker:
            self._server.not_listening.wait(_STOP_SECONDS)
        if threading.get_ident() == self._main_thread and not self._jobs.running:
            self._detach()

    def serve_main_thread(self, seconds: float | None = None) -> None:
        """Serve requests on this thread, for `seconds` or until the bridge is stopped."""
        self._adapter.serve(self, seconds)

    def blocks(self) -> bool:
        return os.environ.get("LIBREMODULAR_BRIDGE_SERVE") == "1" or self._adapter.blocks()

    @property
    def stopped(self) -> bool:
        return self._jobs.stopped

    def fileno(self) -> int:
        return self._jobs.wakeup.fileno()

    def wait(self, seconds: float | None = None) -> bool:
        return bool(system.wait([self.fileno()], seconds))

    def run_pending(self) -> bool:
        served = False
        # Only what waits now, so that a stream of requests cannot freeze the window.
        for _ in range(len(self._jobs.waiting)):
            served |= self._worker.serve_one()
        if self.stopped and not self._jobs.running:
            if self._persistence and self._persistence.is_asked:
                self._persistence.finish_alone()
            self._detach()
        return served

    def run_until_stopped(self, seconds: float | None) -> None:
        end = None if seconds is None else time.monotonic() + seconds
        while True:
            self.run_pending()
            left = None if end is None else end - time.monotonic()
            if self.stopped or (left is not None and left <= 0):
                return
            if self._forker:
                self._forker.wait(left)
            else:
                self.wait(left)

    def _listen(self, embedded: Mapping[str, Any]) -> None:
        listener = environment.listener(embedded)
        port = listener.getsockname()[1]
        try:
            self._attach()
        except BaseException:
            listener.close()
            raise
        self._server.listen(
            listener, Endpoint(embedded["module"], port, environment.token_path(embedded))
        )
        self._start_thread()
        _say(f"LMM bridge listening on {environment.LOOPBACK}:{port}")

    def _start_thread(self) -> None:
        # A process that forks must have one thread, so there the main thread turns the loop.
        if not self._forker:
            threading.Thread(target=self._server.run, name="lmm-bridge", daemon=True).start()

    def _attach(self) -> None:
        self._adapter.attach(self)
        self._attached = True

    def _detach(self) -> None:
        if self._attached:
            self._attached = False
            try:
                self._adapter.detach()
            except Exception as error:
                _say(f"LMM bridge could not detach: {summary(error)}")


def _say(line: str) -> None:
    if sys.stderr is not None:
        # One write, and no flush(): some applications' consoles have nothing but write().
        sys.stderr.write(line + "\n")
        getattr(sys.stderr, "flush", lambda: None)()

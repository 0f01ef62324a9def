"""A bridge's life: start, serve, stop. To its adapter it is the `Queue`."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Callable

from . import environment, home, system
from .adapter import Adapter, Request, Settings
from .context import Context
from .handshake import Endpoint
from .jobs import Jobs
from .persistence import Persistence
from .script import summary
from .server import Server
from .worker import Worker

if TYPE_CHECKING:
    from .forking import Forker
    from .spawning import Spawner

#: How long `stop` waits for the port to be free.
_STOP_SECONDS = 5.0


class Bridge:
    def __init__(self, embedded: Mapping[str, Any], create: Callable[[Settings], Adapter]) -> None:
        hub = environment.hubs_socket()
        is_child = bool(os.environ.pop(environment.ONE_SCRIPT, None))
        launched = is_child or hub is not None
        settings = Settings(embedded["module"], launched, environment.values(embedded))
        if is_child:
            from .spawning import run_one_script

            run_one_script(lambda: create(settings))
        self._adapter = adapter = create(settings)
        version = str(adapter.app_version())
        self._jobs = Jobs(adapter.title)
        versions = {"app_version": version, "bridge_version": embedded["version"]}
        self._server = Server(self._jobs, versions, embedded.get("honours", []))
        self._main_thread = threading.get_ident()
        self._attached = False
        context = Context(adapter, version)
        self._children = _children(self._server, context) if adapter.forks and launched else None
        #: A process that forks must have one thread, so there the main thread turns the loop.
        self._has_thread = not (self._children and system.CAN_FORK)
        fork = self._children.run if self._children else None
        start = Request(os.environ.get("LMM_TARGET", ""), os.environ.get("LMM_WORK_DIR", "."), {})
        self._persistence = Persistence(adapter, start) if hub else None
        self._worker = Worker(self._server, context, fork, self._persistence)

        if hub and self._persistence:
            home.use_in_scripts()
            self._persistence.restore()
            self._attach()
            self._server.early_warnings = start.warnings
            self._server.adopt(hub)
            self._start_thread()
        else:
            self._listen(embedded)

    def stop(self) -> None:
        """Stop the bridge and free its port. The application stays."""
        self._server.stop()
        if self._has_thread:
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
            if self._children:
                self._children.wait(left)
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
        if self._has_thread:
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


def _children(server: Server, context: Context) -> Forker | Spawner:
    """Imported here, so that other bridges need not pay for compiling them."""
    if system.CAN_FORK:
        from .forking import Forker

        return Forker(server, context)
    from .spawning import Spawner

    return Spawner(server)


def _say(line: str) -> None:
    if sys.stderr is not None:
        # One write, and no flush(): some applications' consoles have nothing but write().
        sys.stderr.write(line + "\n")
        getattr(sys.stderr, "flush", lambda: None)()

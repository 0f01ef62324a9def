"""Serving requests from the plug-in's event loop."""

from __future__ import annotations

import os
import sys
import threading
import time
from typing import Any

from lmm_bridge import STEP_LABEL, Queue, has_no_writer

from .api import Gimp, GLib

#: Where GLib cannot tell, how often to look whether GIMP has gone.
LIVENESS_SECONDS = 0.5


class Loop:
    """Serves inside a procedure of its own, because GIMP names an undo step after that."""

    def __init__(self) -> None:
        self._name = f"libremodular-serve-{os.urandom(4).hex()}"
        self._sources: list[int] = []
        self._loop = GLib.MainLoop()
        self._serving = False
        self._procedure: Any = None

    def attach(self, queue: Queue) -> None:
        def serve(procedure: Any, *_: Any) -> Any:
            # Otherwise each wrong call of a script would open a dialog.
            plug_in.set_pdb_error_handler(Gimp.PDBErrorHandler.PLUGIN)
            queue.run_pending()
            return procedure.new_return_values(Gimp.PDBStatusType.SUCCESS, None)

        def on_request(*_: Any) -> bool:
            if queue.stopped:
                queue.run_pending()
            elif not self._serving:
                self._serving = True
                try:
                    called.run(called.create_config())
                finally:
                    self._serving = False
            return True

        plug_in = Gimp.get_plug_in()
        procedure = Gimp.Procedure.new(plug_in, self._name, Gimp.PDBProcType.TEMPORARY, serve, None)
        procedure.set_menu_label(STEP_LABEL)
        plug_in.add_temp_procedure(procedure)
        self._procedure = procedure
        called = Gimp.get_pdb().lookup_procedure(self._name)
        # On Windows, GLib would guess whether the number means a socket or a file.
        channel = GLib.IOChannel.win32_new_socket if sys.platform == "win32" else int
        self._watch(channel(queue.fileno()), GLib.IOCondition.IN, on_request)
        # GIMP passes its pipe as `-gimp PROTOCOL READ WRITE`. A killed GIMP must free the port.
        from_gimp = int(sys.argv[sys.argv.index("-gimp") + 2])
        if sys.platform == "linux":
            self._watch(from_gimp, GLib.IOCondition.HUP, lambda *_: os._exit(0))
        else:
            threading.Thread(target=_exit_with_gimp, args=(from_gimp, queue), daemon=True).start()

    def name_steps(self, label: str) -> None:
        """GIMP reads it as a menu's entry: `_` marks a key, and it must not begin with `<`."""
        entry = label.replace("_", "__")
        self._procedure.set_menu_label(f" {entry}" if entry.startswith("<") else entry)

    def detach(self) -> None:
        while self._sources:
            GLib.source_remove(self._sources.pop())
        self._loop.quit()

    def run(self, seconds: float | None) -> None:
        if seconds is not None:
            GLib.timeout_add(int(seconds * 1000), self._loop.quit)
        self._loop.run()

    def _watch(self, channel: Any, condition: Any, callback: Any) -> None:
        source = GLib.io_add_watch(channel, GLib.PRIORITY_DEFAULT, condition, callback)
        self._sources.append(source)


def _exit_with_gimp(pipe: int, queue: Queue) -> None:
    """GLib watches a pipe on Windows by reading it empty, and on macOS it sees no hang-up."""
    while not queue.stopped:
        if has_no_writer(pipe):
            os._exit(0)
        time.sleep(LIVENESS_SECONDS)

"""A LibreOffice macro that runs the bridge file beside it."""

from __future__ import annotations

import os
import sys
import types
from pathlib import Path

import uno


def main(*_event: object) -> None:
    # libremodular-launch names a pipe when it brings a bridge of its own.
    if "LIBREMODULAR_UNO_PIPE" in os.environ:
        return
    # The first start of a profile sends the event, then restarts the office and sends it again.
    restarts = uno.getComponentContext().getByName(
        "/singletons/com.sun.star.task.OfficeRestartManager"
    )
    if restarts.isRestartRequested(False):
        return
    path = Path(uno.fileUrlToSystemPath(__file__)).with_name("uno_bridge.py")
    bridge = sys.modules["uno_bridge"] = types.ModuleType("uno_bridge")
    try:
        exec(compile(path.read_bytes(), path.name, "exec"), vars(bridge))
    except (Exception, SystemExit) as error:
        # An exception would greet the user with a dialog.
        print(f"LibreModular's bridge did not start: {error}", file=sys.stderr)


g_exportedScripts = (main,)

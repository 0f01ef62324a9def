#!/usr/bin/python3
"""A GIMP plug-in that runs the bridge file beside it for as long as GIMP runs."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gimp", "3.0")
from gi.repository import Gimp  # noqa: E402

#: GIMP's first start on a slow machine takes well under this.
START_SECONDS = 300


def wait_for_window() -> None:
    """Plug-ins start before the interface, and until its empty display exists no image can get one."""
    deadline = time.monotonic() + START_SECONDS
    while Gimp.icon_theme_dir() and not Gimp.Display.id_is_valid(1) and time.monotonic() < deadline:
        time.sleep(0.2)


def run(procedure: Any, *_: Any) -> Any:
    procedure.persistent_ready()
    # libremodular-launch names a file when it brings a bridge of its own.
    if "LIBREMODULAR_BRIDGE_FILE" not in os.environ:
        wait_for_window()
        path = Path(__file__).with_name("gimp_bridge.py")
        try:
            exec(compile(path.read_bytes(), path.name, "exec"), {"__name__": "gimp_bridge"})
        except Exception as error:
            # An exception would greet the user with a dialog.
            print(f"LibreModular's bridge did not start: {error}", file=sys.stderr)
    return procedure.new_return_values(Gimp.PDBStatusType.SUCCESS, None)


class LibreModular(Gimp.PlugIn):  # type: ignore[misc]
    def do_set_i18n(self, _name: str) -> bool:
        return False

    def do_query_procedures(self) -> list[str]:
        return ["libremodular-bridge"]

    def do_create_procedure(self, name: str) -> Any:
        # GIMP starts a persistent procedure by itself if it takes no arguments.
        return Gimp.Procedure.new(self, name, Gimp.PDBProcType.PERSISTENT, run, None)


Gimp.main(LibreModular.__gtype__, sys.argv)

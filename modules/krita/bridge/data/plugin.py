"""Starts the LibreModular bridge whenever Krita opens."""

import os
import runpy
import sys

try:
    runpy.run_path(os.path.join(os.path.dirname(__file__), "krita_bridge.py"))
except Exception as error:
    # Krita would show a dialog, and mark the plug-in as broken.
    print(f"LMM bridge did not start: {error}", file=sys.stderr)

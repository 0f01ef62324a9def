"""Run by Blender: registers the add-on that comes with mcp-for-blender, which then listens."""

import os
import sys

packages = os.environ["PYTHONPATH"]
sys.path.append(packages)
sys.path.append(os.path.join(packages, "blender_mcp", "bundled"))
import addon  # noqa: E402

addon.register()

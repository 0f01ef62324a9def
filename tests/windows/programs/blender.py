"""blender.exe's command line, as far as the hub uses it, around Blender as a Python module."""

import os
import runpy
import sys

program = sys.argv[0]
sys.path.insert(0, os.path.dirname(program))

import bpy  # noqa: E402

bpy.app.binary_path = program
if "--version" in sys.argv:
    print("Blender", bpy.app.version_string)
for option, value in zip(sys.argv, sys.argv[1:], strict=False):
    if option == "--python":
        runpy.run_path(value, run_name="__main__")
    elif option == "--python-expr":
        exec(value)

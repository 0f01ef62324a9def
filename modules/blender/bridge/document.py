"""`document`: Blender has one file open, and opening another closes it."""

from __future__ import annotations

import os

import bpy

from lmm_bridge import Choice, NotThere, Request, same_file


def name() -> str:
    return os.path.basename(bpy.data.filepath) or "Untitled"


def is_open(choice: Choice, may_open: bool = False) -> bool:
    """False only with `may_open`."""
    only = [(name(), bpy.data.filepath or None, True)]
    return choice.document is None or bool(choice.open_document(only, may_open))


def open_chosen(request: Request) -> None:
    path = request.choice.path
    try:
        # Whatever the preferences say: the model chose this file, and the user may not know it.
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    except RuntimeError as error:
        cause = str(error).strip().removeprefix("Error: ")
        # Blender also raises for what is wrong inside a file that it did open.
        if not same_file(bpy.data.filepath, str(path)):
            raise NotThere(
                f"Blender cannot open {path}: {cause}. `document` takes a whole .blend file; "
                "import other formats in a script"
            ) from None
        request.warnings.append(f"Blender opened {name()}, and reported: {cause}")
    if bpy.app.autoexec_fail:
        request.warnings.append(
            f"{name()} has scripts or Python drivers of its own, which were not run: "
            f"{bpy.app.autoexec_fail_message}."
        )

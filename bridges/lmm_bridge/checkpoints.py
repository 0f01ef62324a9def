"""Where a launched application keeps its checkpoint, and what becomes of a damaged one."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Callable, TypeVar

from . import system
from .adapter import Request, Unavailable
from .files import write_atomically

Result = TypeVar("Result")

FOLDER = ".checkpoint"
#: The folder's version, and the file in it that says so.
FORMAT, FORMAT_FILE = 1, ".format"
#: One load that never ended may have been killed from outside; two mean that the file crashes it.
MAX_UNFINISHED_LOADS = 2


def checkpoint_path(request: Request, name: str) -> str:
    folder = os.path.join(request.work_dir, FOLDER)
    os.makedirs(folder, exist_ok=True)
    _require_format(Path(folder, FORMAT_FILE))
    return os.path.join(folder, name)


def _require_format(file: Path) -> None:
    """A later release's checkpoint is neither set aside as damaged nor written over."""
    # A folder without a readable number is format 1, so a full disk stops nothing here.
    with suppress(OSError, ValueError):
        if not file.is_file():
            write_atomically(str(file), b"%d\n" % FORMAT)
        elif (found := int(file.read_bytes())) > FORMAT:
            raise Unavailable(
                f"{file.parent} has format {found}, and this hub reads format {FORMAT}; "
                "upgrade libremodular-mcp, or move that folder away"
            )


def load_checkpoint(request: Request, path: str, load: Callable[[str], None]) -> bool:
    """Say whether there was one and it loaded. One that does not is set aside, with a warning."""
    if not os.path.exists(path):
        return False
    try:
        counting_crashes(path, lambda: load(path))
    except Exception as error:
        request.warnings.append(
            f"The checkpoint is damaged, so earlier work is lost ({str(error).strip()}). "
            f"{set_aside(request, path)}"
        )
        return False
    return True


def counting_crashes(path: str, load: Callable[[], Result]) -> Result:
    """The hub removes the count when it was the one to end the load."""
    count_file = Path(path + ".loading")
    with count_file.open("ab") as file:
        unfinished = file.tell()
        file.write(b".")
    try:
        if unfinished >= MAX_UNFINISHED_LOADS:
            raise RuntimeError("the application ended each time that it loaded it")
        return load()
    finally:
        count_file.unlink()


def set_aside(request: Request, path: str) -> str:
    """Keeps a damaged file from being loaded or written over, and says where it is."""
    system.replace_file(path, path + ".damaged")
    return f"It was set aside as {os.path.relpath(path, request.work_dir)}.damaged."

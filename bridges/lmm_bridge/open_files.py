"""Noticing that a document's file changed on disk while a private instance held the document.

Its documents last for days, so saving one could replace what the user has written since.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .adapter import Adapter, Request
from .checkpoints import FOLDER, checkpoint_path
from .files import discard, write_atomically

#: Beside the checkpoint, since the documents outlast this process.
RECORD = ".files.json"


class OpenFiles:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        #: Each file's stamp when the last script ended.
        self._stamps: dict[str, str | None] = {}

    def restore(self, request: Request) -> None:
        with suppress(OSError, ValueError, TypeError):
            self._stamps = dict(json.loads(Path(request.work_dir, FOLDER, RECORD).read_bytes()))

    def warn(self, request: Request) -> None:
        request.warnings += map(_outdated, self._changed())

    @contextmanager
    def protected(self, request: Request) -> Iterator[None]:
        """Around a script. The first one after a change cannot know of it, so it gets a net."""
        copies = {}
        try:
            for path, stamp in self._changed().items():
                copies[path] = stamp, _copy(path, request.work_dir)
            yield
        finally:
            for path, (stamp, copy) in copies.items():
                if _stamp(path) == stamp:
                    discard(copy)
                    request.warnings.append(_outdated(path))
                else:
                    request.warnings.append(
                        f"{path} had changed on disk since it was opened, and this script wrote "
                        f"over it. The version that it replaced is kept as {copy}; tell the user."
                    )
            # The script may have closed the application, or filled the disk.
            with suppress(Exception):
                self._record(request)

    def _changed(self) -> dict[str, str]:
        now = ((path, _stamp(path)) for path in self._stamps)
        changed = {path: stamp for path, stamp in now if stamp and stamp != self._stamps[path]}
        still_open = self._adapter.open_files() if changed else ()
        return {path: changed[path] for path in still_open if path in changed}

    def _record(self, request: Request) -> None:
        if self._adapter.settings.launched:
            stamps = {path: _stamp(path) for path in self._adapter.open_files() if path}
            if stamps != self._stamps:
                self._stamps = stamps
                write_atomically(checkpoint_path(request, RECORD), json.dumps(stamps).encode())


def _stamp(path: str) -> str | None:
    with suppress(OSError, ValueError):
        facts = os.stat(path)
        return f"{facts.st_size} {facts.st_mtime_ns}"
    return None


def _copy(path: str, work_dir: str) -> str:
    copy = os.path.join(work_dir, f"replaced-{os.urandom(4).hex()}{Path(path).suffix}")
    try:
        return shutil.copyfile(path, copy)
    except OSError as error:
        discard(copy)
        raise OSError(
            f"{_outdated(path)} No copy of it could be kept ({error}), so the script was not "
            "run; it will be if you send it again."
        ) from None


def _outdated(path: str) -> str:
    return (
        f"{path} changed on disk after it was opened, and saving the older document would undo "
        "that. Close the document and open the file again, unless you just have."
    )

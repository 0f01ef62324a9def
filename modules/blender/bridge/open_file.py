"""The one file that a private Blender has open, as the core keeps it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy

from lmm_bridge import (
    CAN_FORK,
    Documents,
    Facts,
    OpenDocument,
    Request,
    Stored,
    checkpoint_path,
    discard,
    in_fork,
    load_checkpoint,
    stamp,
)

from . import blend_header, checkpoint
from .setup import Setup
from .window import on

if sys.platform != "win32":
    import resource

#: A clean picture of a simple scene in seconds; Blender's 4096 outlast a script's deadline.
START_SAMPLES = 32
#: A forked copy that has computed for this long spins on a lock whose thread it does not have.
MAX_FORK_CPU_SECONDS = 60


class OpenFile(Documents):
    released_file = "scene.blend"

    def __init__(self) -> None:
        self.handlers = [on("load_post", self._loaded)]
        self.revision = 0
        #: None so far means that Blender shows its start-up file, which is nobody's work.
        self._loads = 0
        self._began_afresh = False
        self._compresses = False
        self._forks = CAN_FORK
        self._setup = Setup()

    def all(self) -> list[OpenDocument]:
        if not self._loads:
            return []
        file = bpy.data.filepath
        name = os.path.basename(file) or "The untitled scene"
        # Never the same as its file, which lacks unused blocks and unsaved pixels.
        return [OpenDocument(str(self._loads), name, file or None, self.revision, False, None)]

    def holds_work(self) -> bool:
        return bool(self.revision or bpy.data.filepath or not self._began_afresh)

    def facts(self, document: OpenDocument) -> Facts:
        libraries = {path: stamp(path) for path in _libraries()}
        return {"libraries": libraries, "partly_kept": checkpoint.partly_kept()}

    def suffix(self, document: OpenDocument) -> str:
        return ".blend"

    def save(self, document: OpenDocument, path: str) -> Iterator[None]:
        try:
            if self._forks:
                with suppress(OSError):
                    yield from in_fork(lambda: self._write_in_fork(path))
                    return
            self._write_in_process(document, path)
            # So the fault was the fork's, and not the disk's.
            self._forks = False
        finally:
            # What Blender writes to before it renames.
            discard(path + "@")

    def load(self, stored: Stored, request: Request) -> str:
        if stored.is_original:
            bpy.ops.wm.open_mainfile(filepath=stored.path)
            self._loaded()
        else:
            self._read(stored.path)
            request.warnings += _lacking(stored)
        return str(self._loads)

    def load_released(self, request: Request) -> None:
        load_checkpoint(request, checkpoint_path(request, self.released_file), self._read)

    def setup(self) -> Any:
        return self._setup.describe()

    def restore_setup(self, setup: Any, request: Request) -> None:
        self._setup.restore(setup)

    def finish_restoring(self, request: Request) -> None:
        if not self._loads:
            _prepare_first_scene()
            self._began_afresh = True
            self._loaded()
        request.warnings += self._setup.finish_restoring()

    def _write_in_fork(self, path: str) -> None:
        if sys.platform != "win32":
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_CPU, (MAX_FORK_CPU_SECONDS,) * 2)
        checkpoint.write(path, self._compresses)

    def _write_in_process(self, document: OpenDocument, path: str) -> None:
        (now,) = self.all()
        if (now.key, now.file) != (document.key, document.file):
            raise OSError("another file has taken its place")
        discard(path)
        checkpoint.write(path, self._compresses)

    def _read(self, path: str) -> None:
        header = checkpoint.read(path)
        self._loads += 1
        self._compresses = header.compresses

    def _loaded(self) -> None:
        self._loads += 1
        # With no window, only a load sets whether Blender compresses by default.
        self._compresses = False
        with suppress(OSError):
            self._compresses = blend_header.is_compressed(bpy.data.filepath)


def _libraries() -> list[str]:
    linked = [each for each in bpy.data.libraries if not each.packed_file]
    return [os.path.normpath(bpy.path.abspath(each.filepath)) for each in linked]


def _lacking(stored: Stored) -> Iterator[str]:
    if stored.file and not bpy.data.filepath:
        yield f"{stored.file} is back untitled, so its relative paths do not lead where they did."
    for path, earlier in stored.facts["libraries"].items():
        if (now := stamp(path)) != earlier:
            fate = "has changed" if now else "is gone"
            yield f"The library {path} {fate} since the checkpoint, which affects its linked data."
    for name in stored.facts["partly_kept"]:
        yield f"Of the unsaved pixels of the image {name}, only one tile or frame was kept."


def _prepare_first_scene() -> None:
    """Blender's cube, camera and light, with an engine that needs no graphics driver."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples = START_SAMPLES
    scene.cycles.use_denoising = False

"""Blender's adapter."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, Callable

import bpy

from lmm_bridge import (
    Adapter,
    ApiEntry,
    NotThere,
    Queue,
    ReadingStep,
    Reply,
    Request,
    Settings,
    Step,
    script_only_reads,
)

from . import api, document, frames, hints, render, state, viewport
from .gpu_probe import GpuProbe
from .history import History
from .last_render import LastRender
from .open_file import OpenFile
from .operators import WatchedStep
from .unsaved import NotedStep, Unsaved
from .window import WindowContext, on

#: An idle Blender turns its event loop every 5 ms, so this asks for every turn and no more.
POLL_SECONDS = 0.004
#: A request that comes this soon after an answer is served before the window is redrawn.
FOLLOW_UP_SECONDS = 0.005
#: The window gets its turn after this long, however many requests follow.
BURST_SECONDS = 0.1
#: From here on a scene is somebody's work, of which a picture will be wanted.
MANY_OBJECTS = 20
GETTERS = ("hide_get", "select_get", "to_tuple", "visible_get")


class Blender(Adapter):
    title = "Blender"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._window = WindowContext()
        self._history = History(self._window)
        self._gpu = GpuProbe(remembers=settings.launched)
        self._probe_early = on("load_pre", self._gpu.start)
        self._last_render = LastRender()
        self._unsaved = Unsaved()
        self._file = self.documents = OpenFile() if settings.launched else None

    def app_version(self) -> str:
        return ".".join(map(str, bpy.app.version))

    def choose_document(self, request: Request) -> None:
        if document.is_open(request.choice, may_open=True):
            return
        self._add_handlers()
        self._history.catch_up()
        self._window.provide()
        earlier, held_work = document.name(), self._file and self._file.holds_work()
        if not self._file and self._unsaved.exists():
            raise NotThere(
                f"Blender has one file open at a time, and {earlier} has unsaved changes. Ask the "
                "user to save it, or end a script with `bpy.ops.wm.save_mainfile()`; an image's "
                "pixels need `image.save()` or `image.pack()`"
            )
        document.open_chosen(request)
        if held_work:
            request.warnings.append(
                f"Blender has one file open at a time, so {earlier} was closed. Its work is kept "
                "as a version, which `restore` brings back."
            )

    def api(self, request: Request) -> Iterable[ApiEntry]:
        return api.entries()

    def names(self, request: Request) -> dict[str, Any]:
        return {"bpy": bpy}

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        self._window.provide()
        return {
            "state": state.describe,
            "viewport": self._as_it_stands,
            "gpu": lambda request: Reply({"works": self._gpu.works()}),
            "render": self._preview,
        }

    def begin(self, request: Request, label: str | None) -> Step:
        self._add_handlers()
        self._window.provide()
        if script_only_reads(("bpy", "mathutils"), GETTERS):
            return ReadingStep()
        if self._file:
            self._file.revision += 1
        self._last_render.forget()
        step = self._history.begin(request, label)
        return WatchedStep(step if self._file else NotedStep(step, self._unsaved), request)

    def hint(self, error: BaseException, names: Mapping[str, Any]) -> str | None:
        advice = hints.advise(error)
        return advice and f"In Blender {self.app_version()}, {advice}"

    def restore(self, request: Request) -> None:
        if self._file:
            self._file.finish_restoring(request)

    def attach(self, queue: Queue) -> None:
        def poll() -> float | None:
            self._unsaved.event_loop_has_turned()
            if self._serve(queue):
                self._serve_follow_ups(queue)
            return None if queue.stopped else POLL_SECONDS

        self._add_handlers()
        if not bpy.app.background:
            bpy.app.timers.register(poll, persistent=True)

    def detach(self) -> None:
        for handlers, handler in self._handlers():
            if handler in handlers:
                handlers.remove(handler)

    def serve(self, queue: Queue, seconds: float | None) -> None:
        end = None if seconds is None else time.monotonic() + seconds
        while True:
            self._serve(queue)
            left = None if end is None else end - time.monotonic()
            if queue.stopped or (left is not None and left <= 0):
                return
            if self._file and (bpy.data.filepath or len(bpy.data.objects) > MANY_OBJECTS):
                self._gpu.start()
            queue.wait(left)

    def _serve(self, queue: Queue) -> bool:
        """Whether more may follow at once. After a load or an undo the window must catch up."""
        moves = self._history.moves
        try:
            return queue.run_pending() and self._history.moves == moves
        finally:
            self._history.catch_up()
            self._window.release()

    def _serve_follow_ups(self, queue: Queue) -> None:
        end = time.monotonic() + BURST_SECONDS
        while time.monotonic() < end and queue.wait(FOLLOW_UP_SECONDS) and self._serve(queue):
            pass

    def _add_handlers(self) -> None:
        """Scripts often clear a whole list before they add a handler of their own."""
        for handlers, handler in self._handlers():
            if handler not in handlers:
                handlers.append(handler)

    def _handlers(self) -> list[tuple[list[Any], Any]]:
        pairs = self._history.handlers + self._window.handlers + self._last_render.handlers
        pairs += [*self._file.handlers, self._probe_early] if self._file else self._unsaved.handlers
        return [(getattr(bpy.app.handlers, event), handler) for event, handler in pairs]

    def _as_it_stands(self, request: Request) -> Reply:
        """The viewport or the last render. No picture asks for a preview."""
        choice, place = request.choice, viewport.largest()
        document.is_open(choice)
        if choice.view is not None or (place is None and choice.page is not None):
            return Reply({})
        if place is None:
            return self._last_render.picture(request) or Reply({})
        draw = partial(viewport.draw, *place)
        return draw(request) if choice.page is None else self._look(draw, request)

    def _preview(self, request: Request) -> Reply:
        is_workbench = request.arguments.get("engine") == "workbench"
        with self._gpu.rendering() if is_workbench else nullcontext():
            return self._look(render.preview, request)

    def _look(self, draw: Callable[[Request], Reply], request: Request) -> Reply:
        with self._history.overlooking(), self._last_render.overlooking():
            with frames.visiting(request) as frame:
                reply = draw(request)
        if frame is not None:
            reply.pages = frames.count()
            reply.label = f"frame {frame}"
        return reply


def create(settings: Settings) -> Adapter:
    return Blender(settings)

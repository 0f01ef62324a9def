"""The smallest application with documents in memory: rollback, and a checkpoint."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable

import lmm_bridge as core


class Change(core.Step):
    def __init__(self, notes: list[str]) -> None:
        self.notes, self.before = notes, list(notes)

    def commit(self) -> None:
        if not all(isinstance(note, str) for note in self.notes):
            raise TypeError("a note must be a string")

    def roll_back(self) -> core.Rollback:
        self.notes[:] = self.before
        return "complete"


class Notes(core.Adapter):
    title = "Notes"

    def __init__(self, settings: core.Settings) -> None:
        super().__init__(settings)
        self.books: dict[str, list[str]] = {"notes": [], "todo": []}

    def app_version(self) -> str:
        return "1.0"

    def blocks(self) -> bool:
        """There is no event loop to return to, also when the user runs the file."""
        return True

    def book(self, request: core.Request) -> list[str]:
        return self.books[request.arguments["book"]]

    def names(self, request: core.Request) -> dict[str, Any]:
        return {"notes": self.book(request)}

    def begin(self, request: core.Request, label: str | None) -> core.Step:
        return Change(self.book(request)) if label else core.Step()

    def operations(self) -> dict[str, Callable[[core.Request], core.Reply]]:
        return {"state": self.state, "checkpoint": self.checkpoint}

    def state(self, request: core.Request) -> core.Reply:
        return core.Reply(core.page(request, "notes", self.book(request), str))

    def checkpoint(self, request: core.Request) -> core.Reply:
        path = core.checkpoint_path(request, "books.json")
        core.write_atomically(path, json.dumps(self.books, default=str).encode())
        return core.Reply()

    def restore(self, request: core.Request) -> None:
        def load(path: str) -> None:
            self.books.update(json.loads(Path(path).read_bytes()))

        core.load_checkpoint(request, core.checkpoint_path(request, "books.json"), load)


def create(settings: core.Settings) -> core.Adapter:
    return Notes(settings)

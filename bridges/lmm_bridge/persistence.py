"""A private instance's work, from one process to the next: its checkpoint and its open files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from . import checkpoint_restore
from .adapter import Adapter, Reply, Request, Unavailable
from .checkpoint_store import Saving, Store
from .checkpoints import checkpoint_path
from .files import write_atomically
from .open_files import Before, OpenFiles
from .script import summary

#: The operation that the core serves for an adapter with `documents`.
OPERATION = "checkpoint"
#: Tells the next hub that nothing was lost, although the last one died before it heard so.
SAVED_AT_EXIT = ".saved-at-exit"


class Persistence:
    def __init__(self, adapter: Adapter, request: Request) -> None:
        self.open_files = OpenFiles(adapter)
        #: Whether the hub has asked for a checkpoint and may not have heard that it is done.
        self.is_asked = False
        self._adapter, self._request = adapter, request
        documents = adapter.documents
        self._store = Store(documents, self.open_files, request) if documents else None
        self._is_loss_unreported = False
        self._saving: Saving | None = None
        self._room_bytes: int | None = None

    def restore(self) -> None:
        """What goes wrong becomes a warning of the request."""
        request, documents = self._request, self._adapter.documents
        self.open_files.restore(request)
        try:
            try:
                if self._store and documents:
                    self._is_loss_unreported = not checkpoint_restore.restore(
                        self._store, documents, self.open_files, request
                    )
            finally:
                self._adapter.restore(request)
        except Unavailable:
            raise
        except Exception as error:
            request.warnings.append(f"the last checkpoint could not be loaded: {summary(error)}")
        with suppress(Exception):
            self.open_files.adopt_open_files()
            self.open_files.record(request)

    def before_answer(self, may_save: bool) -> None:
        """A script that was written for a document that is gone would save another in its place."""
        is_unreported, self._is_loss_unreported = self._is_loss_unreported, False
        if is_unreported and may_save:
            raise Unavailable(
                "a document did not come back when the application started, and this script may "
                "save. Read the warnings, and send it again if it is still right"
            )

    def after_script(self, before: Before, request: Request, is_kept: bool) -> None:
        self.is_asked = self._saving is not None
        # The script may have closed the application, or filled the disk.
        with suppress(Exception):
            self.open_files.after_script(before, request, is_kept)
            if self._store:
                self._store.note_files()

    def document_keys(self) -> list[str] | None:
        documents = self._adapter.documents
        return [each.key for each in documents.all()] if documents else None

    def serves(self, operation: str) -> bool:
        return self._store is not None and operation == OPERATION

    def save(self, order: Mapping[str, Any] | None) -> Reply:
        """With an order from the hub, return as soon as the rest can be done in the background."""
        if not (order and order.get("resume") and self._saving):
            self._begin(order.get("room_bytes") if order else None)
        saving, self._saving = self._saving, None
        for _ in saving or ():
            if order:
                self._saving = saving
                return Reply({"unfinished": True})
        return Reply({})

    def finish_alone(self) -> NoReturn:
        """The hub has gone in the middle of a checkpoint. Its supervisor waits for this."""
        try:
            if self._store:
                for _ in self._saving or ():
                    pass
                # Scripts may have run beside that one.
                self._begin(self._room_bytes)
                for _ in self._saving or ():
                    pass
            write_atomically(checkpoint_path(self._request, SAVED_AT_EXIT), b"")
        finally:
            os._exit(0)

    def _begin(self, room_bytes: int | None) -> None:
        if self._saving:
            self._saving.close()
        self._room_bytes = room_bytes
        self._saving = self._store.save(room_bytes) if self._store else None

"""Saving a private Krita's documents, and opening them again under their own names."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Any

from krita import Document, InfoObject, Krita
from lmm_bridge import Documents, Facts, OpenDocument, Request, Stored, in_thread

from .layers import identity, nodes, redraw
from .windowless import Windowless

#: A script that runs meanwhile has patched the class.
_export = Document.exportImage


class KritaDocuments(Documents):
    def __init__(self, workspace: Windowless) -> None:
        self._workspace = workspace
        self._one_export = threading.Lock()
        self._was_all_closed = False

    def is_first_start(self) -> bool:
        """Also when nothing of the checkpoint could be opened."""
        return not (self._workspace.records() or self._was_all_closed)

    def all(self) -> list[OpenDocument]:
        return [
            OpenDocument(
                key=str(record.key),
                name=record.document.name() or record.document.fileName() or "an unnamed image",
                file=record.document.fileName() or None,
                revision=record.revision,
                same_as_file=record.is_same_as_file(),
                handle=record.document,
            )
            for record in self._workspace.records()
        ]

    def facts(self, document: OpenDocument) -> Facts:
        handle = document.handle
        active = self._workspace.active_node(handle)
        return {
            "name": handle.name(),
            "file": handle.fileName(),
            "modified": handle.modified(),
            # By its place, since only Krita's own files keep a layer's identity.
            "active_place": active and list(map(identity, nodes(handle))).index(identity(active)),
        }

    def suffix(self, document: OpenDocument) -> str:
        # A .kra without the merged picture, which would take half of the time and of the room.
        return ".krz"

    def save(self, document: OpenDocument, path: str) -> Iterator[None]:
        """As Krita itself saves in the background: a clone, on another thread."""
        clone, options = document.handle.clone(), InfoObject()
        clone.setBatchmode(True)

        def export() -> bool:
            with self._one_export:
                return bool(_export(clone, path, options))

        # If this is given up, the clone goes when the thread has done with it.
        was_written = yield from in_thread(export)
        clone.close()
        if not was_written:
            raise OSError("Krita could not write it")

    def load(self, stored: Stored, request: Request) -> str:
        application, facts = Krita.instance(), stored.facts
        application.setBatchmode(True)
        document = application.openDocument(stored.path)
        if document is None:
            raise ValueError(f"Krita cannot read {facts['name']!r}")
        self._workspace.adopt(document)
        document.setName(facts["name"])
        if stored.path == stored.file:
            self._workspace.note_same_as_file(document)
        else:
            document.setFileName(facts["file"])
        redraw(document)
        document.setModified(facts["modified"])
        for place, node in enumerate(nodes(document)):
            # Release 0.1 kept the identity.
            if place == facts.get("active_place") or identity(node) == facts.get("active_layer"):
                self._workspace.choose(document, node)
        return str(self._workspace.record(document).key)

    def setup(self) -> Any:
        return {"all_closed": not self._workspace.records(), **self._workspace.settings.saved()}

    def restore_setup(self, setup: Any, request: Request) -> None:
        self._was_all_closed = setup["all_closed"]
        for lost in self._workspace.settings.restore(setup):
            request.warnings.append(f"Krita was started again, and no longer has {lost}.")

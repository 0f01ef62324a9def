"""Saving a private Krita's documents, and opening them again under their own names."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Any

from krita import Document, InfoObject, Krita

from lmm_bridge import Documents, Facts, OpenDocument, Request, Stored, in_thread

from . import dialogs, exif, photoshop
from .layers import identity, nodes, redraw
from .qt import QtCore, run_events
from .windowless import Windowless

#: A script that runs meanwhile has patched the class.
_export = Document.exportImage


class KritaDocuments(Documents):
    def __init__(self, workspace: Windowless) -> None:
        self._workspace = workspace
        self._one_export = threading.Lock()
        self._was_all_closed = False
        # Krita's own copies would be left beside the user's files.
        Krita.instance().writeSetting("", "AutoSaveInterval", "0")
        Krita.instance().writeSetting("", "CreateBackupFile", "false")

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
        record, active = self._workspace.record(handle), self._workspace.active_node(handle)
        return {
            "name": handle.name(),
            "file": handle.fileName(),
            "modified": handle.modified(),
            "origin": record.origin,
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
        with dialogs.cancelled(request.warnings.append):
            document = application.openDocument(stored.path)
            if document is None:
                raise ValueError(f"Krita cannot read {facts['name']!r}")
            self._workspace.adopt(document)
            if stored.path == stored.file:
                self._workspace.note_opened(document)
            else:
                self._make_whole(document, stored, request)
        if document.name() != facts["name"]:
            document.setName(facts["name"])
        redraw(document)
        # Krita hears of the changes so far through its event loop.
        run_events(0)
        document.setModified(facts["modified"])
        for place, node in enumerate(nodes(document)):
            # Release 0.1 kept the identity.
            if place == facts.get("active_place") or identity(node) == facts.get("active_layer"):
                self._workspace.choose(document, node)
        return str(self._workspace.record(document).key)

    def _make_whole(self, document: Any, stored: Stored, request: Request) -> None:
        """What a copy lacks of the document that it was made from."""
        record, file = self._workspace.record(document), stored.facts["file"]
        origin = stored.facts.get("origin")
        record.origin = (origin[0], origin[1]) if origin else None
        record.is_from_copy = not stored.is_original
        photoshop.make_clonable(document, stored.path)
        document.setFileName(file)
        if held := _format_that_name_hides(file):
            request.warnings.append(
                f"{file} holds {held}, which its name does not say. Krita was started again, so "
                "save() now goes by the name; use saveAs() with a name that fits the format."
            )
        if record.is_from_copy and record.origin:
            if not exif.put_back(document, stored.path, record.origin):
                request.warnings.append(
                    f"Krita was started again, and the document from {record.origin[0]} has lost "
                    "some EXIF and IPTC data, such as dates, place, description and copyright. "
                    "Save it under another name to keep them in that file."
                )

    def setup(self) -> Any:
        return {"all_closed": not self._workspace.records(), **self._workspace.settings.saved()}

    def restore_setup(self, setup: Any, request: Request) -> None:
        self._was_all_closed = setup["all_closed"]
        for lost in self._workspace.settings.restore(setup):
            request.warnings.append(f"Krita was started again, and no longer has {lost}.")


def _format_that_name_hides(file: str) -> str | None:
    """Krita opens a file by its content, but a script can only give it a format by its name."""
    types, modes = QtCore.QMimeDatabase(), QtCore.QMimeDatabase.MatchMode
    content = str(types.mimeTypeForFile(file, modes.MatchContent).name())
    named = types.mimeTypeForFile(file, modes.MatchExtension)
    return content if content.startswith("image/") and not named.inherits(content) else None

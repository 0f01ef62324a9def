"""A script as one transaction, with a rollback that is checked against what was there before."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, Literal

import FreeCAD

from lmm_bridge import Step

from .objects import rounded

# Bookkeeping in an object's XML, such as whether a property was touched.
FLAGS = re.compile(r' status="\d+"')
# A save changes these.
UNCOMPARED = ("LastModifiedDate", "LastModifiedBy", "TransientDir")


class RecomputeError(Exception):
    """FreeCAD only marks a feature that fails, so a script would seem to have worked."""


class Commits:
    """Counts a script's own moves through the history. `UndoCount` cannot: it stops at 20."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def slotCommitTransaction(self, document: Any) -> None:
        self.counts[document.Name] += 1

    def slotRedoDocument(self, document: Any) -> None:
        self.counts[document.Name] += 1

    def slotUndoDocument(self, document: Any) -> None:
        self.counts[document.Name] -= 1


class Before:
    """One document as a script found it."""

    def __init__(self, document: Any) -> None:
        self.document = document
        self.properties = properties(document)
        self.contents = contents(document)
        # A shape is a handle, so keeping it is cheap; it is measured only after a failure.
        self.shapes = shapes(document)
        self.broken = broken(document)

    def take_back(self, commits: int) -> bool:
        """Whether the document is as it was."""
        document = self.document
        for _ in range(commits):
            document.undo()
        for _ in range(-commits):
            document.redo()
        if broken(document) != self.broken:  # The mark of a failure outlasts its cause.
            document.recompute()
        for name, value in self.properties.items():  # Transactions leave these out.
            if getattr(document, name) != value:
                setattr(document, name, value)
        now = shapes(document)
        return (
            properties(document) == self.properties
            and broken(document) == self.broken
            and contents(document) == self.contents
            and all(alike(shape, now[name]) for name, shape in self.shapes.items())
        )


class Transaction(Step):
    def __init__(self, label: str) -> None:
        documents = FreeCAD.listDocuments()
        self.active = FreeCAD.ActiveDocument.Name
        self.before = {name: Before(document) for name, document in documents.items()}
        for document in documents.values():
            document.UndoMode = 1  # It is off without a window.
        FreeCAD.setActiveTransaction(label, True)
        self.commits = Commits()
        FreeCAD.addDocumentObserver(self.commits)

    def commit(self) -> None:
        for name, document in FreeCAD.listDocuments().items():
            document.recompute()
            known = self.before[name].broken if name in self.before else set()
            for item in document.Objects:
                if not item.isValid() and item.Name not in known:
                    raise RecomputeError(f"{item.Name} does not compute: {item.getStatusString()}")
        FreeCAD.closeActiveTransaction()
        FreeCAD.removeDocumentObserver(self.commits)

    def roll_back(self) -> Literal["complete", "attempted"]:
        FreeCAD.closeActiveTransaction(True)
        FreeCAD.removeDocumentObserver(self.commits)
        restored = 0
        for name, document in FreeCAD.listDocuments().items():
            if name not in self.before:
                FreeCAD.closeDocument(name)
            elif document is self.before[name].document:
                restored += self.before[name].take_back(self.commits.counts[name])
        if self.active in FreeCAD.listDocuments():
            FreeCAD.setActiveDocument(self.active)
        return "complete" if restored == len(self.before) else "attempted"


def properties(document: Any) -> dict[str, Any]:
    names = [name for name in document.PropertiesList if name not in UNCOMPARED]
    return {name: getattr(document, name) for name in names}


def broken(document: Any) -> set[str]:
    return {item.Name for item in document.Objects if not item.isValid()}


def contents(document: Any) -> dict[str, str]:
    return {item.Name: FLAGS.sub("", item.Content) for item in document.Objects}


def shapes(document: Any) -> dict[str, Any]:
    return {item.Name: item.Shape for item in document.findObjects("Part::Feature")}


def alike(old: Any, new: Any) -> bool:
    """An undo brings back a copy of a shape, and an object's XML does not hold the shape."""
    if old.isNull() or new.isNull():
        return bool(old.isNull() and new.isNull())
    return bool(old.isSame(new)) or outline(old) == outline(new)


def outline(shape: Any) -> list[float]:
    corners = [value for vertex in shape.Vertexes for value in vertex.Point]
    return [rounded(value) for value in (shape.Volume, shape.Area, shape.Length, *corners)]

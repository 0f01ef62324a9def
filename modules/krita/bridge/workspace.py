"""The open documents of a Krita that has a window."""

from __future__ import annotations

from typing import Any

from krita import Document, Krita

from lmm_bridge import Unavailable

from .layers import is_open
from .patching import Patches, method
from .qt import QtCore, QtWidgets
from .settings import ScriptSettings

_close = Document.close


class Workspace:
    """The user's own Krita."""

    def __init__(self) -> None:
        # Krita deletes a document that has no view as soon as Python forgets it.
        self.held: list[Any] = []
        self.settings = ScriptSettings()

    def is_ready(self) -> bool:
        """A dialog may be in the middle of an edit, which a script would wait for forever."""
        modal = QtWidgets.QApplication.activeModalWidget()
        return modal is None and bool(Krita.instance().windows())

    def documents(self) -> list[Any]:
        return list(Krita.instance().documents())

    def active(self) -> Any:
        return Krita.instance().activeDocument()

    def active_node(self, document: Any) -> Any:
        return document.activeNode()

    def selected_nodes(self, document: Any) -> list[Any]:
        """Krita keeps a selection of layers, and one of shapes, only for the active document."""
        if document != self.active():
            return []
        return list(Krita.instance().activeWindow().activeView().selectedNodes())

    def selected_shapes(self, document: Any) -> list[Any]:
        layers = [node for node in self.selected_nodes(document) if node.type() == "vectorlayer"]
        return [shape for layer in layers for shape in layer.shapes() if shape.isSelected()]

    def activate(self, document: Any) -> None:
        """Before a script, which must not get another."""
        self.adopt(document)
        self.show_adopted()
        self.bring_forward(document)
        if self.active() != document:
            raise Unavailable("Krita did not bring that document to the front; ask the user to")

    def bring_forward(self, document: Any) -> None:
        """Krita's own `setActiveDocument` does not change the tab."""
        for window in Krita.instance().windows():
            shown = [view.document() for view in window.views()]
            if document in shown and self.active() != document:
                window.activate()
                area = window.qwindow().findChild(QtWidgets.QMdiArea)
                # Both are in the order of opening.
                area.setActiveSubWindow(area.subWindowList()[shown.index(document)])

    def adopt(self, document: Any) -> None:
        self.held.append(document)

    def note_change(self, document: Any) -> None:
        pass

    def note_opened(self, document: Any) -> None:
        pass

    def note_saved(self, document: Any) -> None:
        pass

    def wake(self) -> None:
        """Before a script."""

    def idle(self) -> None:
        """After a script, and after its commit or rollback."""

    def summary(self) -> object:
        """Differs from its earlier values whenever the documents may."""
        return object()

    def show_adopted(self) -> None:
        """Give a view to each document that the script left open without one."""
        application = Krita.instance()
        held, self.held = self.held, []
        for document in filter(is_open, held):
            if not any(view.document() == document for view in application.views()):
                application.activeWindow().addView(document)

    def close(self, document: Any) -> Any:
        """A closed view takes the OpenGL context with it, and Krita crashes on the next redraw."""
        closed = _close(document)
        QtCore.QCoreApplication.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)
        for window in Krita.instance().windows():
            for area in window.qwindow().findChildren(QtWidgets.QMdiArea):
                for widget in area.findChildren(QtWidgets.QWidget):
                    if hasattr(widget, "makeCurrent"):
                        widget.makeCurrent()
        return closed

    def discard(self, document: Any) -> None:
        document.waitForDone()
        document.setModified(False)
        self.close(document)

    def patches(self) -> Patches:
        choose = method("Document", "setActiveNode")
        return {
            ("Krita", "setActiveDocument"): lambda _, value: self.bring_forward(value),
            ("Document", "close"): lambda document: self.close(document),
            # Krita crashes on None.
            ("Document", "setActiveNode"): lambda document, value: (
                value and choose(document, value)
            ),
        }

"""The open documents and which is active. With no window Krita tracks neither, so this does."""

from __future__ import annotations

from typing import Any, Callable

from krita import Document, Krita

from .layers import identity, is_open, nodes
from .qt import QtCore, QtWidgets

#: A replacement for a method, by class name and method name. It gets `self` first.
Patches = dict[tuple[str, str], Callable[..., Any]]

_close = Document.close


class Workspace:
    """The user's own Krita."""

    def __init__(self) -> None:
        # Krita deletes a document that has no view as soon as Python forgets it.
        self.held: list[Any] = []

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

    def adopt(self, document: Any) -> None:
        self.held.append(document)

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
        return {("Document", "close"): lambda document: self.close(document)}


class Windowless(Workspace):
    """`kritarunner`. The last of `held` is the active document."""

    def __init__(self) -> None:
        super().__init__()
        #: The active layer's identity, by that of its document's root.
        self.active_nodes: dict[str, str] = {}

    def is_ready(self) -> bool:
        return True

    def documents(self) -> list[Any]:
        self.held = list(filter(is_open, self.held))
        return list(self.held)

    def active(self) -> Any:
        return next(reversed(self.documents()), None)

    def active_node(self, document: Any) -> Any:
        wanted = self.active_nodes.get(identity(document.rootNode()))
        layers = [node for node in nodes(document) if node.type() != "selectionmask"]
        chosen = [node for node in layers if identity(node) == wanted]
        return next(iter(chosen or layers), None)

    def adopt(self, document: Any) -> None:
        # Of two equal wrappers the older owns the document, so that is the one to keep.
        known = [each for each in self.documents() if each == document]
        self.held = [each for each in self.held if each != document] + (known or [document])

    def show_adopted(self) -> None:
        pass

    def patches(self) -> Patches:
        return {
            ("Krita", "documents"): lambda _: self.documents(),
            ("Krita", "activeDocument"): lambda _: self.active(),
            ("Krita", "setActiveDocument"): lambda _, document: self.adopt(document),
            ("Krita", "activeWindow"): lambda _: NoWindow(self),
            ("Document", "activeNode"): lambda document: self.active_node(document),
            ("Document", "setActiveNode"): lambda document, node: self.choose(document, node),
        }

    def choose(self, document: Any, node: Any) -> None:
        if node is not None:
            self.active_nodes[identity(document.rootNode())] = identity(node)


class NoWindow:
    """Lets the usual `activeWindow().addView(document)` work where there is no window."""

    def __init__(self, workspace: Windowless) -> None:
        self._workspace = workspace

    def addView(self, document: Any) -> None:
        self._workspace.adopt(document)

    def activeView(self) -> None:
        return None

    def views(self) -> list[Any]:
        return []

"""The open documents of `kritarunner`, which tracks neither them nor what is active."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from krita import Document

from lmm_bridge import stamp

from . import photoshop
from .layers import identity, is_open, nodes
from .patching import Patches
from .qt import QtCore
from .spares import Spares
from .workspace import Workspace

#: How long after a script the next one's clones are made.
IDLE_MILLISECONDS = 300
_numbers = count()
#: The file in another program's format that a document was opened from, and its latest stamp.
Origin = tuple[str, "str | None"]


@dataclass
class Record:
    document: Any
    key: int = field(default_factory=_numbers.__next__)
    #: No other document, and no other state of this one, has the same.
    revision: int = field(default_factory=_numbers.__next__)
    #: The revision that the document's file holds, and that file's stamp.
    in_file: tuple[int, str | None] | None = None
    #: The active layer's identity.
    active_node: str | None = None
    origin: Origin | None = None
    #: Whether it came back from a checkpoint in Krita's own format.
    is_from_copy: bool = False

    def is_same_as_file(self) -> bool:
        return self.in_file == (self.revision, stamp(self.document.fileName()))


class Windowless(Workspace):
    def __init__(self) -> None:
        super().__init__()
        self.spares = Spares()
        #: The last is the active document.
        self._records: list[Record] = []
        self._idle_timer = QtCore.QTimer(singleShot=True, interval=IDLE_MILLISECONDS)
        self._idle_timer.timeout.connect(lambda: self.spares.renew(self.records()))

    def is_ready(self) -> bool:
        return True

    def records(self) -> list[Record]:
        self._records = [each for each in self._records if is_open(each.document)]
        return list(self._records)

    def record(self, document: Any) -> Record:
        """A passing one for a document that is not listed, such as a script's own clone."""
        known = [each for each in self.records() if each.document == document]
        return known[0] if known else Record(document)

    def documents(self) -> list[Any]:
        return [each.document for each in self.records()]

    def active(self) -> Any:
        return next(reversed(self.documents()), None)

    def active_node(self, document: Any) -> Any:
        wanted = self.record(document).active_node
        layers = [node for node in nodes(document) if node.type() != "selectionmask"]
        chosen = [node for node in layers if identity(node) == wanted]
        return next(iter(chosen or layers), None)

    def selected_nodes(self, document: Any) -> list[Any]:
        return []

    def activate(self, document: Any) -> None:
        self.adopt(document)
        self.idle()

    def choose(self, document: Any, node: Any) -> None:
        if node is not None:
            self.record(document).active_node = identity(node)

    def adopt(self, document: Any) -> None:
        if not isinstance(document, Document):
            raise TypeError(f"a document is needed, not {type(document).__name__}")
        # Of two equal wrappers the older owns the document, so that is the one to keep.
        record = self.record(document)
        self._records = [each for each in self._records if each is not record] + [record]

    def note_change(self, document: Any) -> None:
        self.record(document).revision = next(_numbers)

    def note_opened(self, document: Any) -> None:
        record, path = self.record(document), document.fileName()
        record.in_file = record.revision, stamp(path)
        record.origin = None if _is_native(path) else (path, stamp(path))
        photoshop.make_clonable(document, path)

    def note_saved(self, document: Any) -> None:
        record, path = self.record(document), document.fileName()
        # Other formats hold less than the document.
        if _is_native(path):
            record.in_file = record.revision, stamp(path)
        elif record.origin and record.origin[0] == path:
            record.origin = path, stamp(path)

    def summary(self) -> object:
        documents = [(it.revision, it.active_node, it.document.modified()) for it in self.records()]
        return documents, self.settings.saved()

    def show_adopted(self) -> None:
        pass

    def idle(self) -> None:
        self._idle_timer.start()

    def wake(self) -> None:
        """A script may turn the event loop, and needs the clones from before it."""
        self._idle_timer.stop()

    def go_back_to(self, earlier: list[Record]) -> None:
        """`earlier` are copies of the records, from when the spares were renewed."""
        unchanged = {each.revision for each in self.records()} & {each.revision for each in earlier}
        for record in self.records():
            if record.revision not in unchanged:
                self.discard(record.document)
        for record in earlier:
            if record.revision not in unchanged:
                record.document = self.spares.take(record)
        self._records = list(earlier)

    def patches(self) -> Patches:
        return {
            ("Krita", "documents"): lambda _: self.documents(),
            ("Krita", "activeDocument"): lambda _: self.active(),
            ("Krita", "setActiveDocument"): lambda _, document: self.adopt(document),
            ("Krita", "activeWindow"): lambda _: NoWindow(self),
            ("Document", "activeNode"): lambda document: self.active_node(document),
            ("Document", "setActiveNode"): lambda document, node: self.choose(document, node),
        }


def _is_native(path: str) -> bool:
    return path.lower().endswith((".kra", ".krz"))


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

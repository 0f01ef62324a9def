"""What happens around a script. Each rollback starts from clones, which share their pixels."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from krita import Krita
from lmm_bridge import Request, Rollback, Step

from . import history, mending
from .layers import identity, is_open, nodes, redraw
from .safeguards import safeguarded
from .workspace import Windowless, Workspace


class LookingStep(Step):
    """For a script that only reads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._safeguards = ExitStack()
        self._safeguards.enter_context(safeguarded(workspace))

    def commit(self) -> None:
        self._safeguards.close()

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        return "complete"


class ScriptStep(LookingStep):
    """For a script with `undo` off."""

    def commit(self) -> None:
        self._safeguards.close()
        self._workspace.show_adopted()
        for document in self._workspace.documents():
            redraw(document)

    def roll_back(self) -> Rollback:
        self.commit()
        return "none"


class Snapshot:
    """A document as it was."""

    def __init__(self, document: Any) -> None:
        self.document = document
        self.modified = document.modified()
        self.clone = document.clone()


class SnapshotStep(ScriptStep):
    def __init__(self, workspace: Workspace) -> None:
        self._snapshots = [Snapshot(document) for document in workspace.documents()]
        super().__init__(workspace)

    def commit(self) -> None:
        super().commit()
        self._drop_clones()

    def _drop_clones(self) -> None:
        while self._snapshots:
            self._snapshots.pop().clone.close()


class WindowlessStep(SnapshotStep):
    """Nobody is looking at the documents, so their clones can simply take their place."""

    def __init__(self, workspace: Windowless) -> None:
        super().__init__(workspace)
        self._active_nodes, self._nodes_before = (
            workspace.active_nodes,
            dict(workspace.active_nodes),
        )

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        for document in self._workspace.documents():
            self._workspace.discard(document)
        for snapshot in self._snapshots:
            snapshot.clone.setModified(snapshot.modified)
            self._workspace.adopt(snapshot.clone)
        self._active_nodes.clear()
        self._active_nodes.update(self._nodes_before)
        return "complete"


class WindowedStep(SnapshotStep):
    """Undoes the steps that the script added, then mends what Krita records no step for."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        super().__init__(workspace)
        self._request = request
        self._active = workspace.active()
        self._active_node = self._active and self._active.activeNode()
        self._position = history.position()

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        try:
            held, self._workspace.held = self._workspace.held, []
            for document in filter(is_open, held):
                self._workspace.discard(document)
            if self._active is not None and is_open(self._active):
                self._undo_added_steps()
            doubts = [doubt for doubt in map(_mend, self._snapshots) if doubt]
        finally:
            self._drop_clones()
        self._request.warnings += [f"The rollback may be partial: {doubt}." for doubt in doubts]
        return "attempted" if doubts else "complete"

    def _undo_added_steps(self) -> None:
        application = Krita.instance()
        if application.activeDocument() != self._active:
            application.setActiveDocument(self._active)
        self._active.waitForDone()
        position = history.position()
        # The history on show is the active document's; any other holds the user's own edits.
        if application.activeDocument() != self._active:
            return
        if position is None or self._position is None:
            return
        for _ in range(position - self._position):
            application.action("edit_undo").trigger()
            self._active.waitForDone()
        if self._active_node and identity(self._active_node) in map(identity, nodes(self._active)):
            self._active.setActiveNode(self._active_node)


def _mend(snapshot: Snapshot) -> str | None:
    """What could not be made sure of."""
    document, clone = snapshot.document, snapshot.clone
    if not is_open(document):
        return f"the script closed {clone.name()!r}"
    mending.mend(document, clone)
    redraw(document)
    doubt = mending.difference(document, clone)
    # A script may have saved its half-work, so the flag is never cleared.
    if doubt or snapshot.modified:
        document.setModified(True)
    return doubt and f"in {clone.name()!r}, {doubt}"

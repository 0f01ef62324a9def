"""What happens around a script. Each rollback starts from clones, which share their pixels."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from krita import Krita
from lmm_bridge import Request, Rollback, Step

from . import history, mending
from .changes import Changes
from .layers import identity, is_open, nodes, redraw
from .patching import apply
from .safeguards import safeguarded
from .windowless import Windowless
from .workspace import Workspace


class LookingStep(Step):
    """For a script that only reads."""

    changed = False

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._workspace, self._request = workspace, request
        self._safeguards = ExitStack()
        self._safeguards.enter_context(safeguarded(workspace))

    def commit(self) -> None:
        self._safeguards.close()

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        return "complete"


class ScriptStep(LookingStep):
    """For a script with `undo` off."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self.changed = True
        self._before = workspace.summary()
        super().__init__(workspace, request)
        self._changes = Changes(workspace)
        self._safeguards.callback(self._changes.release_locks)
        apply({**self._changes.patches(), **workspace.settings.patches()}, self._safeguards)

    def commit(self) -> None:
        self._safeguards.close()
        self._workspace.show_adopted()
        self._changes.draw_all()
        self.changed = self._workspace.summary() != self._before

    def roll_back(self) -> Rollback:
        self.commit()
        return "none"

    def _finish_rollback(self, doubts: list[str]) -> Rollback:
        doubts += [f"{each} stays" for each in self._workspace.settings.roll_back()]
        self._request.warnings += [f"The rollback may be partial: {doubt}." for doubt in doubts]
        self.changed = self._workspace.summary() != self._before
        return "attempted" if doubts else "complete"


class WindowlessStep(ScriptStep):
    """Nobody is looking at the documents, so their clones can simply take their place."""

    def __init__(self, workspace: Windowless, request: Request) -> None:
        self._windowless = workspace
        workspace.spares.renew(workspace.records())
        self._records = [(replace(each), each.document.modified()) for each in workspace.records()]
        super().__init__(workspace, request)

    def commit(self) -> None:
        super().commit()
        self._windowless.renew_spares_at_rest()

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        self._windowless.go_back_to([record for record, _ in self._records])
        for record, was_modified in self._records:
            record.document.setModified(was_modified)
        self._windowless.renew_spares_at_rest()
        return self._finish_rollback([])


class WindowedStep(ScriptStep):
    """Undoes the steps that the script added, then mends what Krita records no step for."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._snapshots = [(each, each.clone(), each.modified()) for each in workspace.documents()]
        super().__init__(workspace, request)
        self._active = workspace.active()
        self._active_node = self._active and self._active.activeNode()
        self._position = history.position()

    def commit(self) -> None:
        super().commit()
        self._drop_clones()

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        try:
            held, self._workspace.held = self._workspace.held, []
            for document in filter(is_open, held):
                self._workspace.discard(document)
            if self._active is not None and is_open(self._active):
                self._undo_added_steps()
            doubts = [doubt for each in self._snapshots if (doubt := _mend(*each))]
        finally:
            self._drop_clones()
        return self._finish_rollback(doubts)

    def _drop_clones(self) -> None:
        while self._snapshots:
            self._snapshots.pop()[1].close()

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


def _mend(document: Any, clone: Any, was_modified: bool) -> str | None:
    """What could not be made sure of."""
    if not is_open(document):
        return f"the script closed {clone.name()!r}"
    mending.mend(document, clone)
    redraw(document)
    doubt = mending.difference(document, clone)
    # A script may have saved its half-work, so the flag is never cleared.
    if doubt or was_modified:
        document.setModified(True)
    return doubt and f"in {clone.name()!r}, {doubt}"

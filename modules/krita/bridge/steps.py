"""What happens around a script. Each rollback starts from clones, which share their pixels."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from krita import Krita

from lmm_bridge import Request, Rollback, Step

from . import history, restoring
from .changes import Changes
from .layers import identity, is_blank_mask, is_open, nodes, redraw
from .patching import apply
from .refusals import BLANK_MASK
from .safeguards import safeguarded
from .windowless import Windowless
from .workspace import Workspace


class LookingStep(Step):
    """For a script that only reads."""

    changed = False

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._workspace, self._request = workspace, request
        workspace.wake()
        self._safeguards = ExitStack()
        self._safeguards.enter_context(safeguarded(workspace, request))

    def commit(self) -> None:
        self._safeguards.close()
        self._workspace.idle()

    def roll_back(self) -> Rollback:
        self.commit()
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
        self._remove_blank_masks()
        self._changes.draw_all()
        self._end()

    def roll_back(self) -> Rollback:
        self.commit()
        return "none"

    def _remove_blank_masks(self) -> None:
        """They would crash the checkpoint, or the user's next save."""
        for document in self._changes.documents():
            for mask in filter(is_blank_mask, nodes(document)):
                self._request.warnings.append(f"{mask.name()!r} was removed: it {BLANK_MASK}.")
                mask.remove()

    def _finish_rollback(self, doubts: list[str]) -> Rollback:
        doubts += [f"{each} stays" for each in self._workspace.settings.roll_back()]
        self._request.warnings += [f"The rollback may be partial: {doubt}." for doubt in doubts]
        self._end()
        return "attempted" if doubts else "complete"

    def _end(self) -> None:
        self.changed = self._workspace.summary() != self._before
        self._workspace.idle()


class WindowlessStep(ScriptStep):
    """Nobody is looking at the documents, so their clones can simply take their place."""

    def __init__(self, workspace: Windowless, request: Request) -> None:
        self._windowless = workspace
        workspace.spares.renew(workspace.records())
        self._records = [(replace(each), each.document.modified()) for each in workspace.records()]
        super().__init__(workspace, request)

    def commit(self) -> None:
        super().commit()
        # Too late to fail: the clones are no longer those from before the script.
        with suppress(Exception):
            for earlier, _ in self._records:
                if is_open(earlier.document) and (
                    painted := self._changes.painted(earlier.document)
                ):
                    now = self._windowless.record(earlier.document)
                    self._windowless.spares.catch_up(earlier, now, painted)

    def roll_back(self) -> Rollback:
        self._safeguards.close()
        self._windowless.go_back_to([record for record, _ in self._records])
        for record, was_modified in self._records:
            record.document.setModified(was_modified)
        return self._finish_rollback([])


class Snapshot:
    """A document as it was."""

    def __init__(self, document: Any) -> None:
        self.document = document
        self.modified = document.modified()
        self.annotations = restoring.annotations_of(document)
        self.clone = document.clone()


class WindowedStep(ScriptStep):
    """Undoes the steps that the script added, then restores what Krita records no step for."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._snapshots = [Snapshot(each) for each in workspace.documents()]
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
            doubts = [doubt for doubt in map(_restore, self._snapshots) if doubt]
        finally:
            self._drop_clones()
        return self._finish_rollback(doubts)

    def _drop_clones(self) -> None:
        while self._snapshots:
            self._snapshots.pop().clone.close()

    def _undo_added_steps(self) -> None:
        application = Krita.instance()
        self._workspace.bring_forward(self._active)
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


def _restore(snapshot: Snapshot) -> str | None:
    """What could not be made sure of."""
    document, clone = snapshot.document, snapshot.clone
    if not is_open(document):
        return f"the script closed {clone.name()!r}"
    restoring.restore(document, clone)
    redraw(document)
    doubt = restoring.difference(document, clone)
    if restoring.annotations_of(document) != snapshot.annotations:
        doubt = "the annotations differ"
    # A script may have saved its half-work, so the flag is never cleared.
    if doubt or snapshot.modified:
        document.setModified(True)
    return doubt and f"in {clone.name()!r}, {doubt}"

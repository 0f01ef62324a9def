"""The open documents, in the order in which they were last opened or in front."""

from __future__ import annotations

import time
from typing import Any, NamedTuple
from urllib.parse import unquote

import uno
import unohelper
from com.sun.star.document import XDocumentEventListener

from .families import Family, family_of

#: Windows get the focus some time after they open, and not always in that order.
SETTLE_SECONDS = 1.0


class Open(NamedTuple):
    id: str
    family: Family
    model: Any


def title_of(model: Any) -> str:
    return unquote(model.URL.rpartition("/")[2]) or str(model.Title)


def file_of(model: Any) -> str | None:
    url = model.URL
    return str(uno.fileUrlToSystemPath(url)) if url.startswith("file:") else None


class Documents(unohelper.Base, XDocumentEventListener):  # type: ignore[misc]
    def __init__(self, desktop: Any, events: Any) -> None:
        #: While a script runs, a change of focus is its doing.
        self.in_script = False
        self._desktop = desktop
        self._events = events
        self._order: list[str] = []
        self._settled_at = 0.0
        self.all()
        self._bring_forward(desktop.CurrentComponent)
        events.addDocumentEventListener(self)

    def all(self) -> list[Open]:
        """The most recent one last."""
        found = {}
        for model in self._desktop.Components:
            if family := family_of(model):
                document = Open(model.RuntimeUID, family, model)
                found[document.id] = document
        # The office counts its documents as it opens them.
        new = sorted(found.keys() - set(self._order), key=int)
        if new:
            self._settled_at = time.monotonic() + SETTLE_SECONDS
        self._order = [each for each in self._order if each in found] + new
        return [found[each] for each in self._order if each in found]

    def latest(self, family: Family) -> Any:
        return next((each.model for each in reversed(self.all()) if each.family is family), None)

    def reorder(self, identities: list[str]) -> None:
        """Any other document then counts as new, and a focus that is still on its way is ignored."""
        self._settled_at = time.monotonic() + SETTLE_SECONDS
        self._order = identities

    def stop_listening(self) -> None:
        self._events.removeDocumentEventListener(self)

    def documentEventOccured(self, event: Any) -> None:
        if event.EventName == "OnFocus" and (self.in_script or time.monotonic() > self._settled_at):
            self._bring_forward(event.Source)

    def disposing(self, _event: Any) -> None:
        pass

    def _bring_forward(self, model: Any) -> None:
        # A new document is left to `all`, which puts it in front of whatever had the focus since.
        if family_of(model) and (identity := model.RuntimeUID) in self._order:
            self._order = [each for each in self._order if each != identity] + [identity]

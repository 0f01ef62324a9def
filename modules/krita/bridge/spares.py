"""A clone of each document as it stands, to take its place after a failed script."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .layers import identity, nodes, rectangle
from .repaint import repaint

if TYPE_CHECKING:
    from .windowless import Record

#: Beyond this, a new clone is quicker than bringing the old one up to date.
MAX_PAINTED_PIXELS = 1 << 20


class Spares:
    def __init__(self) -> None:
        self._by_revision: dict[int, Any] = {}

    def renew(self, records: list[Record]) -> None:
        """Only a document that has changed is cloned again."""
        for revision in self._by_revision.keys() - {record.revision for record in records}:
            self._by_revision.pop(revision).close()
        for record in records:
            if record.revision not in self._by_revision:
                self._by_revision[record.revision] = record.document.clone()

    def catch_up(self, earlier: Record, now: Record, painted: list[list[Any]]) -> None:
        """For a document that was only painted on. A clone's cost grows with the whole image."""
        if sum(area.width() * area.height() for _, area in painted) > MAX_PAINTED_PIXELS:
            return
        spare = self._by_revision[earlier.revision]
        layers = nodes(spare)
        twins = {identity(node): node for node in layers}
        if len(twins) < len(layers):
            return
        # If this fails halfway, the clone is of no revision.
        self._by_revision[-now.revision] = self.take(earlier)
        for node, area in painted:
            twin = twins[identity(node)]
            twin.setPixelData(node.pixelData(*rectangle(area)), *rectangle(area))
            if not repaint(spare, twin, area):
                return
        spare.waitForDone()
        self._by_revision[now.revision] = self._by_revision.pop(-now.revision)

    def take(self, record: Record) -> Any:
        return self._by_revision.pop(record.revision)

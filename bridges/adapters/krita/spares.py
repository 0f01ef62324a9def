"""A clone of each document as it stands, to take its place after a failed script."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .windowless import Record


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

    def take(self, record: Record) -> Any:
        return self._by_revision.pop(record.revision)

"""The paragraphs and tables of a text's body, by index."""

from __future__ import annotations

from functools import cache
from itertools import groupby, islice
from typing import Any

from com.sun.star.lang import IllegalArgumentException

from . import paragraphs
from .brevity import MAX_LISTED, State, excerpt, if_any, whole

#: Each costs a few calls; beyond it a warning says so.
MAX_SCANNED = 5000
#: Of a table on a page that was asked for.
MAX_CELLS = 500


class Blocks:
    """Good until the document changes."""

    def __init__(self, document: Any) -> None:
        self._text = document.Text
        self._all = list(islice(self._text, MAX_SCANNED + 1))
        #: None for a table, and 0 for a paragraph that is no heading.
        self.levels = [getattr(block, "OutlineLevel", None) for block in self._all]
        self.headings = [index for index, level in enumerate(self.levels) if level]
        self.are_all = len(self._all) <= MAX_SCANNED
        self.paragraphs = len(self._all) - self.levels.count(None)
        self.changes = paragraphs.Changes(document)
        self._start = cache(lambda index: paragraphs.start(self._all[index]))

    def __len__(self) -> int:
        return len(self._all)

    def heading(self, index: int) -> State:
        return {"index": index, "level": self.levels[index], **self._words(index, False)}

    def describe(self, index: int, is_whole: bool) -> State:
        block = self._all[index]
        if self.levels[index] is not None:
            return {"index": index, "style": block.ParaStyleName, **self._words(index, is_whole)}
        tracked = self.changes.count_in(block)
        rows = self._rows(block, bool(tracked)) if is_whole else None
        return {"index": index, "table": block.Name, **if_any(tracked_changes=tracked, rows=rows)}

    def index_of(self, place: Any) -> int | None:
        """None for a place outside the body, such as in a header, or beyond those scanned."""
        if place is None:
            return None
        low, high = 0, len(self._all)
        try:
            while low < high:
                middle = (low + high) // 2
                if self._text.compareRegionStarts(self._start(middle), place) >= 0:
                    low = middle + 1
                else:
                    high = middle
        except IllegalArgumentException:
            return None
        return low - 1 if 0 < low <= MAX_SCANNED else None

    def _words(self, index: int, is_whole: bool) -> State:
        cut, most = (whole, None) if is_whole else (excerpt, MAX_LISTED)
        text, extras = paragraphs.read(self._all[index], self.changes)
        listed = {kind: [cut(part) for part in parts[:most]] for kind, parts in extras.items()}
        return {"text": cut(text), **listed}

    def _rows(self, table: Any, has_changes: bool) -> list[list[str]]:
        def words(name: str) -> str:
            cell = table.getCellByName(name)
            if not has_changes:
                return str(cell.String)
            own = (each for each in cell if hasattr(each, "OutlineLevel"))
            return "\n".join(paragraphs.read(each, self.changes)[0] for each in own)

        names = table.CellNames
        by_row = groupby(names[:MAX_CELLS], lambda n: "".join(filter(str.isdigit, n.split(".")[0])))
        rows = [[whole(words(name)) for name in row] for _, row in by_row]
        return rows + [["[truncated]"]] * (len(names) > MAX_CELLS)

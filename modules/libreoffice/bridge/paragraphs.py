"""What a Writer paragraph says. Its `String` runs deleted, hidden and live text together."""

from __future__ import annotations

from bisect import bisect_left
from contextlib import suppress
from typing import Any

from com.sun.star.lang import IllegalArgumentException
from com.sun.star.uno import Exception as UnoException

#: The kinds of tracked change that concern the text, by their names in the state.
_TRACKED = {"Delete": "deleted", "Insert": "inserted"}


def read(paragraph: Any, changes: Changes) -> tuple[str, dict[str, list[str]]]:
    """The text as it reads with all changes accepted, and what else is in it, by kind."""
    text = ""
    extras: dict[str, list[str]] = {}
    change, last_kind = changes.open_at(paragraph), None
    section = paragraph.TextSection
    is_hidden = section is not None and not section.IsCurrentlyVisible
    for portion in paragraph:
        sort = portion.TextPortionType
        if sort == "Redline":
            change = _TRACKED.get(portion.RedlineType) if portion.IsStart else None
            last_kind = None
        elif sort == "Annotation":
            extras.setdefault("comments", []).append(portion.TextField.Content)
        elif sort == "Footnote":
            if change != "deleted":
                extras.setdefault("footnotes", []).append(portion.Footnote.String)
        elif words := portion.String:
            kind = "hidden" if change != "deleted" and (is_hidden or portion.CharHidden) else change
            if kind in (None, "inserted"):
                text += words
            if kind and kind == last_kind:
                extras[kind][-1] += words
            elif kind:
                extras.setdefault(kind, []).append(words)
            last_kind = kind
    return text, extras


class Changes:
    """A document's tracked changes, which it keeps in the order of the text."""

    def __init__(self, document: Any) -> None:
        self._text, self._all = document.Text, document.Redlines
        self._count = int(self._all.Count)
        self._known: dict[int, tuple[Any, Any]] = {}

    def __len__(self) -> int:
        return self._count

    def open_at(self, paragraph: Any) -> str | None:
        """A change that began earlier leaves no mark in a paragraph that it covers."""
        count = self._count and self._count_before(paragraph.Start)
        if not count:
            return None
        is_over = self._is_before(self._ends(count - 1)[1], paragraph.Start)
        return None if is_over else _TRACKED.get(self._all.getByIndex(count - 1).RedlineType)

    def count_in(self, table: Any) -> int:
        if not self._count:
            return 0
        names = table.CellNames
        first, last = table.getCellByName(names[0]), table.getCellByName(names[-1])
        return self._count_before(last.End) - self._count_before(first.Start)

    def describe(self, index: int) -> tuple[Any, dict[str, str]]:
        """Where a change starts, and what it is."""
        change, (first, last) = self._all.getByIndex(index), self._ends(index)
        facts = {"type": change.RedlineType, "author": change.RedlineAuthor}
        # A change that runs into or out of a table is no range.
        with suppress(UnoException):
            cursor = first.Text.createTextCursorByRange(first)
            cursor.gotoRange(last, True)
            facts["text"] = cursor.String
        return first, facts

    def _count_before(self, place: Any) -> int:
        return bisect_left(_Reached(self, place), True)

    def starts_before(self, index: int, place: Any) -> bool:
        return self._is_before(self._ends(index)[0], place)

    def _ends(self, index: int) -> tuple[Any, Any]:
        if index not in self._known:
            change = self._all.getByIndex(index)
            one, other = start(change.RedlineStart), start(change.RedlineEnd)
            # The two are as the author dragged the mouse.
            self._known[index] = (other, one) if self._is_before(other, one) else (one, other)
        return self._known[index]

    def _is_before(self, mark: Any, place: Any) -> bool:
        try:
            return bool(self._text.compareRegionStarts(mark, place) > 0)
        except IllegalArgumentException:
            # Headers, footnotes and frames are kept ahead of the body.
            return True


def start(mark: Any) -> Any:
    """A range that starts where `mark` does, which may be a table or a section."""
    if hasattr(mark, "CellNames"):
        return mark.getCellByName(mark.CellNames[0]).Start
    return getattr(mark, "Anchor", mark)


class _Reached:
    """For a binary search: whether each change starts at or after a place."""

    def __init__(self, changes: Changes, place: Any) -> None:
        self._changes, self._place = changes, place

    def __len__(self) -> int:
        return len(self._changes)

    def __getitem__(self, index: int) -> bool:
        return not self._changes.starts_before(index, self._place)

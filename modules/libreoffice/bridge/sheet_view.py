"""Which rows and columns of which sheet a picture shows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from com.sun.star.awt import Size
from com.sun.star.uno import RuntimeException

from lmm_bridge import Choice, NotThere

from .framing import MAX_PIXELS
from .sheets import active_sheet, cell_names, used_range

#: In 1/100 mm: the room for row numbers and column letters, and what an empty sheet shows.
HEADERS = Size(1400, 480)
MIN_SHEET = Size(17000, 9000)
#: Calc draws no more rows at once.
MAX_LINES = 1000
#: Shapes that the picture is made to fit.
MAX_SHAPES = 200
UNITS_PER_TWIP = 2540 / 1440
#: Calc measures in twips, so one edge may have positions this far apart.
ROUNDING = 3
_CELL, _COLUMN, _ROW = r"\$?[a-z]{1,3}\$?\d+", r"\$?[a-z]{1,3}", r"\$?\d+"
#: As Calc or Excel writes one. Calc may name the sheet again before the second corner.
_RANGE = re.compile(
    rf"(?:(?P<sheet>.+?)[.!])?(?P<cells>{_CELL}(?::(?:(?P=sheet)?\.)?{_CELL})?"
    rf"|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})",
    re.IGNORECASE,
)


class Line(NamedTuple):
    """A visible row or column, in 1/100 mm from cell A1."""

    number: int
    start: int
    size: int


class View:
    """The chosen range or all that the sheet holds, or as much of that as fits in a picture."""

    def __init__(self, document: Any, choice: Choice) -> None:
        self.document = document
        sheet, chosen = chosen_cells(document, choice)
        self.sheet = sheet
        screen = document.CurrentController.Frame.ContainerWindow.Info
        #: Pixels to 1/100 mm. Calc draws text and shapes at the resolution of the screen.
        self.scale = max(screen.PixelPerMeterX, screen.PixelPerMeterY) / 100_000
        self._room = int((MAX_PIXELS - 8) / self.scale) - HEADERS.Width
        self.is_mirrored = sheet.TableLayout == 1
        shapes = [self.box(each) for each in islice(sheet.DrawPage, MAX_SHAPES)]
        #: From where to where each shape reaches.
        self.shapes_across, self.shapes_down = ([box[axis] for box in shapes] for axis in (0, 1))
        #: The cells that the picture is meant to show.
        self.wanted = used_range(sheet) if chosen is None else chosen
        if chosen is None:
            is_in_window = choice.page is None and choice.view is None
            self.columns, self.rows = self._of_sheet(shapes, is_in_window)
        else:
            self.columns, self.rows = self._of_range()
        self.shows_all_cells = all(
            lines[0].start <= start + ROUNDING
            and lines[-1].start + lines[-1].size + ROUNDING >= end
            for lines, (start, end) in zip((self.columns, self.rows), self.box(self.wanted))
        )

    def _of_sheet(self, shapes: list[Any], is_in_window: bool) -> tuple[list[Line], list[Line]]:
        """A sheet that is too large starts where its window does, or else at its first cell."""
        sheet, room = self.sheet, self._room
        boxes = [self.box(self.wanted), *shapes]
        right = max(MIN_SHEET.Width, *(across[1] for across, _ in boxes))
        bottom = max(MIN_SHEET.Height, *(down[1] for _, down in boxes))
        if is_in_window:
            window = self.document.CurrentController
            column, row = (getattr(window, f"FirstVisible{x}", 0) for x in ("Column", "Row"))
        else:
            used = self.wanted.RangeAddress
            column, row = used.StartColumn, used.StartRow
        column, row = column if right > room else 0, row if bottom > room else 0
        (left, _), (top, _) = self.box(sheet[row, column])
        least = MIN_SHEET.Height
        columns = _fit(_columns(sheet, column), left, max(right, left + least), room)
        rows = _fit(_rows(sheet, row, columns[0].number), top, max(bottom, top + least), room)
        return columns, rows

    def _of_range(self) -> tuple[list[Line], list[Line]]:
        sheet, room, cells = self.sheet, self._room, self.wanted.RangeAddress
        (left, _), (top, _) = self.box(self.wanted)
        if not self.wanted.queryVisibleCells().Count:
            raise NotThere(
                f"all of {cell_names(self.wanted)} is hidden; `state` lists what else is"
            )
        across = takewhile(lambda x: x[0] <= cells.EndColumn, _columns(sheet, cells.StartColumn))
        columns = _fit(across, left, left + room, room)
        down = _rows(sheet, cells.StartRow, columns[0].number)
        return columns, _fit(takewhile(lambda y: y[0] <= cells.EndRow, down), top, top + room, room)

    def box(self, thing: Any) -> tuple[tuple[int, int], tuple[int, int]]:
        position, size = thing.Position, thing.Size
        # A right-to-left sheet grows towards negative positions.
        start = -position.X - size.Width if self.is_mirrored else position.X
        return (max(start, 0), start + size.Width), (position.Y, position.Y + size.Height)

    def cells(self, columns: list[Line], rows: list[Line]) -> Any:
        corners = (columns[0], rows[0], columns[-1], rows[-1])
        return self.sheet.getCellRangeByPosition(*(each.number for each in corners))


def chosen_cells(document: Any, choice: Choice) -> tuple[Any, Any]:
    """The sheet, and the range on it or None."""
    index = choice.page_index(document.Sheets.Count, "sheet")
    sheet = active_sheet(document) if index is None else document.Sheets[index]
    if choice.view is None:
        return sheet, None
    viewed, cells = _viewed(document, choice, sheet)
    if index is not None and viewed.Name != sheet.Name:
        raise NotThere(
            f"{choice.view!r} is on the sheet {viewed.Name!r}, but page {choice.page} is "
            f"{sheet.Name!r}; leave `page` out"
        )
    return viewed, cells


def _viewed(document: Any, choice: Choice, sheet: Any) -> tuple[Any, Any]:
    sheets, text = document.Sheets, str(choice.view).strip()
    # A sheet called Q1 is more likely to be meant than that cell.
    address = None if sheets.hasByName(text) else _RANGE.fullmatch(text)
    if address is None:
        return _named(document, choice, sheet)
    if name := address["sheet"]:
        name = name.removeprefix("$")
        name = name[1:-1].replace("''", "'") if name[:1] == name[-1:] == "'" else name
        known = ((each, each) for each in sheets.ElementNames)
        sheet = sheets[replace(choice, view=name).viewed("sheet", known)]
    corners = [each.rpartition(".")[2] for each in re.split(r":(?=[^:]*$)", address["cells"])]
    with suppress(RuntimeException):
        return sheet, _within_use(sheet.getCellRangeByName(":".join(corners)))
    raise NotThere(f"there are no cells {text!r}; a sheet has {cell_names(sheet[0:, 0:])}")


def _named(document: Any, choice: Choice, sheet: Any) -> tuple[Any, Any]:
    kinds = (document.Sheets, sheet.NamedRanges, document.NamedRanges, document.DatabaseRanges)
    known = ((name, (kind, name)) for kind in kinds for name in kind.ElementNames)
    try:
        kind, name = choice.viewed("sheet or named range", known)
    except NotThere as error:
        raise NotThere(f"{error}. Cells are given as A1:H40 or {sheet.Name}.A1:H40") from None
    if kind is kinds[0]:
        return kind[name], None
    if (cells := kind[name].ReferredCells) is None:
        raise NotThere(f"{name!r} names a formula; give cells, such as {sheet.Name}.A1:H40")
    return cells.Spreadsheet, _within_use(cells)


def _within_use(cells: Any) -> Any:
    """Whole columns and rows end where the sheet's content does."""
    sheet, address = cells.Spreadsheet, cells.RangeAddress
    used, right, bottom = used_range(sheet).RangeAddress, address.EndColumn, address.EndRow
    if cells.Columns.Count == sheet.Columns.Count:
        right = used.EndColumn
    if cells.Rows.Count == sheet.Rows.Count:
        bottom = used.EndRow
    return sheet.getCellRangeByPosition(address.StartColumn, address.StartRow, right, bottom)


def _columns(sheet: Any, first: int) -> Iterator[tuple[int, int]]:
    columns = sheet.Columns
    for number in range(first, columns.Count):
        column = columns.getByIndex(number)
        if column.IsVisible:
            yield number, column.Width
        elif sheet[0:1, number:].Size.Width <= 1:
            return


def _rows(sheet: Any, first: int, visible_column: int) -> Iterator[tuple[int, int]]:
    """A filter may hide thousands between two, so they are looked for in growing stretches."""
    rows, stretch = sheet.Rows, 256
    count = rows.Count
    while first < count:
        last = min(first + stretch, count) - 1
        cells = sheet.getCellRangeByPosition(visible_column, first, visible_column, last)
        for span in cells.queryVisibleCells().RangeAddresses:
            for number in range(span.StartRow, span.EndRow + 1):
                yield number, rows.getByIndex(number).Height
        first, stretch = last + 1, stretch * 2


def _fit(sizes: Iterable[tuple[int, int]], start: int, end: int, room: int) -> list[Line]:
    """Up to the line that holds the end, or the last one that fits whole."""
    lines: list[Line] = []
    total, at = 0, start
    for number, size in islice(sizes, MAX_LINES):
        if lines and (at >= end or at + size > start + room):
            break
        lines.append(Line(number, at, size))
        total += twips(size)
        at = start + round(total * UNITS_PER_TWIP)
    if not lines:
        raise ValueError("all rows or columns in view are hidden")
    return lines


def twips(size: int) -> int:
    return round(size / UNITS_PER_TWIP)

"""The parts of a Calc sheet, and their names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


def used_range(sheet: Any) -> Any:
    cursor = sheet.createCursor()
    cursor.gotoStartOfUsedArea(False)
    cursor.gotoEndOfUsedArea(True)
    return cursor


def used_cells(document: Any) -> int:
    ranges = (used_range(sheet) for sheet in document.Sheets)
    return sum(each.Columns.Count * each.Rows.Count for each in ranges)


def cell_names(cells: Any) -> str:
    """Such as `A1:C7`."""
    return str(cells.AbsoluteName).rpartition(".")[2].replace("$", "")


def column_name(number: int) -> str:
    rest, letter = divmod(number, 26)
    return (column_name(rest - 1) if rest else "") + chr(ord("A") + letter)


def merged_areas(cells: Any) -> Iterator[Any]:
    """Those that start in a range. Calc tells only whether there is any, so it is halved."""
    if not cells.IsMerged:
        return
    address = cells.RangeAddress
    rows, columns = address.EndRow - address.StartRow, address.EndColumn - address.StartColumn
    if rows:
        halves = [(0, 0, columns, rows // 2), (0, rows // 2 + 1, columns, rows)]
    elif columns:
        halves = [(0, 0, columns // 2, 0), (columns // 2 + 1, 0, columns, 0)]
    else:
        halves = []
        area = cells.Spreadsheet.createCursorByRange(cells)
        area.collapseToMergedArea()
        yield area
    for half in halves:
        yield from merged_areas(cells.getCellRangeByPosition(*half))


def active_sheet(document: Any) -> Any:
    # Page preview has no active sheet.
    sheet = getattr(document.CurrentController, "ActiveSheet", None)
    return document.Sheets[0] if sheet is None else sheet

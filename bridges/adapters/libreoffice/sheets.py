"""How much of a Calc sheet is in use."""

from __future__ import annotations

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


def active_sheet(document: Any) -> Any:
    # Page preview has no active sheet.
    sheet = getattr(document.CurrentController, "ActiveSheet", None)
    return document.Sheets[0] if sheet is None else sheet

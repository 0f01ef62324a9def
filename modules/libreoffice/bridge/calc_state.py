"""What is in a workbook."""

from __future__ import annotations

from itertools import islice
from typing import Any

from lmm_bridge import Request, page

from . import formulas
from .brevity import MAX_LISTED, State, chosen_pages, excerpt, if_any
from .office import Office
from .sheet_view import chosen_cells
from .sheets import active_sheet, cell_names, column_name, merged_areas, used_range

#: The rows and columns that are shown of each sheet, and of the one sheet or range asked for.
PREVIEW, CLOSE_LOOK = (5, 8), (50, 20)
#: The part of each sheet that is searched for hidden lines and merged cells.
SEARCHED_ROWS, SEARCHED_COLUMNS = 1000, 100


def describe(office: Office, request: Request, document: Any) -> State:
    sheets = list(document.Sheets)
    chosen = chosen_pages(request, len(sheets), "sheet")
    state = {
        "active_sheet": active_sheet(document).Name,
        **_selection(document.CurrentSelection),
        **if_any(records_changes=document.RecordChanges),
    }
    listed = sheets if chosen is None else [sheets[index] for index in chosen]
    if request.choice.view is not None:
        sheet, cells = chosen_cells(document, request.choice)
        listed, state["cells"] = [sheet], _cells(used_range(sheet) if cells is None else cells)
    elif chosen and len(chosen) == 1:
        state["cells"] = _cells(used_range(listed[0]))
    return {
        **state,
        **page(request, "sheets", listed, lambda sheet: _sheet(office, document, sheet)),
        **page(request, "named_ranges", document.NamedRanges.ElementNames, str),
    }


def _selection(selection: Any) -> State:
    if hasattr(selection, "RangeAddress"):
        return {"selection": cell_names(selection)}
    parts = list(islice(selection, MAX_LISTED)) if hasattr(selection, "getByIndex") else []
    if hasattr(selection, "RangeAddresses"):
        return {"selection": None, "selected_ranges": [*map(cell_names, parts)]}
    shapes = [each.Name or each.ShapeType.rpartition(".")[2] for each in parts]
    return {"selection": None, **if_any(selected_shapes=shapes)}


def corner(cells: Any, rows: int, columns: int) -> Any:
    address = cells.RangeAddress
    right = min(address.EndColumn - address.StartColumn, columns - 1)
    bottom = min(address.EndRow - address.StartRow, rows - 1)
    return cells.getCellRangeByPosition(0, 0, right, bottom)


def _cells(cells: Any) -> State:
    shown = corner(cells, *CLOSE_LOOK)
    first = shown.RangeAddress
    found = {
        f"{column_name(column)}{row + 1}": excerpt(formula)
        for row, line in enumerate(shown.FormulaArray, first.StartRow)
        for column, formula in enumerate(line, first.StartColumn)
        if formula.startswith(("=", "{="))
    }
    return {
        "sheet": shown.Spreadsheet.Name,
        "range": cell_names(shown),
        "values": [[excerpt(cell) for cell in row] for row in shown.DataArray],
        **if_any(formulas=found),
    }


def _sheet(office: Office, document: Any, sheet: Any) -> State:
    used = used_range(sheet)
    address = used.RangeAddress
    return {
        "name": sheet.Name,
        "last_column": address.EndColumn,
        "last_row": address.EndRow,
        "used_range": cell_names(used),
        "visible": sheet.IsVisible,
        "charts": list(sheet.Charts.ElementNames),
        "errors": formulas.errors(office, document, sheet),
        "preview": [[excerpt(cell) for cell in row] for row in corner(used, *PREVIEW).DataArray],
        **if_any(right_to_left=sheet.TableLayout == 1, protected=sheet.isProtected()),
        **_layout(sheet, address),
        **_cell_comments(sheet.Annotations),
    }


def _layout(sheet: Any, used: Any) -> State:
    rows = range(used.StartRow, min(used.EndRow + 1, used.StartRow + SEARCHED_ROWS))
    columns = range(used.StartColumn, min(used.EndColumn + 1, used.StartColumn + SEARCHED_COLUMNS))
    cells = sheet.getCellRangeByPosition(columns[0], rows[0], columns[-1], rows[-1])
    visible = cells.queryVisibleCells().RangeAddresses
    shown_rows = {(each.StartRow, each.EndRow) for each in visible}
    shown_columns = {(each.StartColumn, each.EndColumn) for each in visible}
    return if_any(
        hidden_rows=[f"{first + 1}:{last + 1}" for first, last in _gaps(rows, shown_rows)],
        hidden_columns=[":".join(map(column_name, gap)) for gap in _gaps(columns, shown_columns)],
        merged=[cell_names(each) for each in islice(merged_areas(cells), MAX_LISTED)],
    )


def _gaps(whole: range, spans: set[tuple[int, int]]) -> list[tuple[int, int]]:
    gaps, reached = [], whole.start
    for first, last in [*sorted(spans), (whole.stop, whole.stop)]:
        if first > reached:
            gaps.append((reached, first - 1))
        reached = max(reached, last + 1)
    return gaps[:MAX_LISTED]


def _cell_comments(notes: Any) -> State:
    total = notes.Count
    listed = [
        {"cell": cell_names(note.Parent), "text": excerpt(note.String)}
        for note in map(notes.getByIndex, range(min(total, MAX_LISTED)))
    ]
    return if_any(comments=listed, comments_total=total)

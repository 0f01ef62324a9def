"""Formulas that end in an error. Calc accepts them in silence, and gives their value as None."""

from __future__ import annotations

import time
from itertools import islice
from typing import Any

from com.sun.star.sheet.FormulaResult import ERROR

from .office import Office
from .sheets import cell_names

#: Of each sheet; one mistake often spreads to many cells.
MAX_LISTED = 5
MAX_FORMULA_CHARACTERS = 120
#: A search reads every cell. One that takes longer is not repeated until the workbook changes.
DEAR_SECONDS = 0.004

Errors = list[dict[str, str]]


def errors(office: Office, workbook: Any, sheet: Any) -> Errors:
    known, name, began = office.formula_memory.of(workbook).facts, sheet.Name, time.monotonic()
    found: Errors | None = known.get(name)
    if found is None:
        found = _search(sheet)
        if time.monotonic() - began > DEAR_SECONDS:
            known[name] = found
    return found


def _search(sheet: Any) -> Errors:
    return [
        {
            "cell": cell_names(cell),
            "formula": cell.Formula[:MAX_FORMULA_CHARACTERS],
            "error": cell.String,
        }
        for cell in islice(sheet.queryFormulaCells(ERROR).Cells, MAX_LISTED)
    ]


def failing(office: Office, workbook: Any) -> list[str]:
    return [
        "{}.{cell} {formula} gives {error}".format(sheet.Name, **each)
        for sheet in workbook.Sheets
        for each in errors(office, workbook, sheet)
    ]


def warning(before: list[str], after: list[str]) -> str | None:
    new = [each for each in after if each not in before][:MAX_LISTED]
    return f"formulas end in errors: {'; '.join(new)}" if new else None

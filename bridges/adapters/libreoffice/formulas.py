"""Formulas that end in an error. Calc accepts them in silence, and gives their value as None."""

from __future__ import annotations

from itertools import islice
from typing import Any

from com.sun.star.sheet.FormulaResult import ERROR

from .sheets import cell_names

#: Of each sheet; one mistake often spreads to many cells.
MAX_LISTED = 5
MAX_FORMULA_CHARACTERS = 120


def errors(sheet: Any) -> list[dict[str, str]]:
    return [
        {
            "cell": cell_names(cell),
            "formula": cell.Formula[:MAX_FORMULA_CHARACTERS],
            "error": cell.String,
        }
        for cell in islice(sheet.queryFormulaCells(ERROR).Cells, MAX_LISTED)
    ]


def failing(workbook: Any) -> list[str]:
    return [
        "{}.{cell} {formula} gives {error}".format(sheet.Name, **each)
        for sheet in workbook.Sheets
        for each in errors(sheet)
    ]


def warning(before: list[str], after: list[str]) -> str | None:
    new = [each for each in after if each not in before][:MAX_LISTED]
    return f"formulas end in errors: {'; '.join(new)}" if new else None

"""Formulas that end in an error. Calc accepts them in silence, and gives their value as None."""

from __future__ import annotations

import time
from itertools import islice
from typing import Any

import unohelper
from com.sun.star.sheet.FormulaResult import ERROR
from com.sun.star.util import XModifyListener

from .sheets import cell_names

#: Of each sheet; one mistake often spreads to many cells.
MAX_LISTED = 5
MAX_FORMULA_CHARACTERS = 120
#: A search reads every cell. One that takes longer is not repeated until the workbook changes.
DEAR_SECONDS = 0.004

Errors = list[dict[str, str]]


class _Memory(unohelper.Base, XModifyListener):  # type: ignore[misc]
    """What dear searches found in the workbook that had the last of them."""

    def __init__(self) -> None:
        self._workbook: Any = None
        self._found: dict[str, Errors] = {}

    def recall(self, workbook: Any, name: str) -> Errors | None:
        return self._found.get(name) if workbook == self._workbook else None

    def keep(self, workbook: Any, name: str, found: Errors) -> None:
        if workbook != self._workbook:
            self.disposing(None)
            self._workbook = workbook
            workbook.addModifyListener(self)
        self._found[name] = found

    def modified(self, event: Any) -> None:
        self.disposing(event)
        # Over a connection, each further notice would cost a round trip.
        event.Source.removeModifyListener(self)

    def disposing(self, _event: Any) -> None:
        self._workbook, self._found = None, {}


_memory = _Memory()


def errors(workbook: Any, sheet: Any) -> Errors:
    name, began = sheet.Name, time.monotonic()
    found = _memory.recall(workbook, name)
    if found is None:
        found = _search(sheet)
        if time.monotonic() - began > DEAR_SECONDS:
            _memory.keep(workbook, name, found)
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


def failing(workbook: Any) -> list[str]:
    return [
        "{}.{cell} {formula} gives {error}".format(sheet.Name, **each)
        for sheet in workbook.Sheets
        for each in errors(workbook, sheet)
    ]


def warning(before: list[str], after: list[str]) -> str | None:
    new = [each for each in after if each not in before][:MAX_LISTED]
    return f"formulas end in errors: {'; '.join(new)}" if new else None

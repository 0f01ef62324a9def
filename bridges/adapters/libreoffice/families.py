"""The kinds of document, and LibreOffice's names for each."""

from __future__ import annotations

from typing import Any, NamedTuple


class Family(NamedTuple):
    name: str
    service: str
    factory: str
    native_filter: str
    flat_filter: str


def _family(name: str, service: str, kind: str) -> Family:
    flat_filter = f"OpenDocument {kind} Flat XML"
    return Family(name, f"com.sun.star.{service}", f"s{name}", f"{name}8", flat_filter)


WRITER = _family("writer", "text.TextDocument", "Text")
CALC = _family("calc", "sheet.SpreadsheetDocument", "Spreadsheet")
IMPRESS = _family("impress", "presentation.PresentationDocument", "Presentation")
#: No target has it, but a script may open one, and an imported PDF is one.
DRAW = _family("draw", "drawing.DrawingDocument", "Drawing")
FAMILIES = {family.name: family for family in (WRITER, CALC, IMPRESS, DRAW)}


def family_named(name: str) -> Family:
    return FAMILIES[name]


def family_of_target(target: str) -> Family:
    return FAMILIES[target.rpartition("-")[2]]


def family_of(component: Any) -> Family | None:
    """None for the Start Center, the Basic editor and the like."""
    services = getattr(component, "SupportedServiceNames", ())
    return next((family for family in FAMILIES.values() if family.service in services), None)

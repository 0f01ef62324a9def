"""The kinds of document, and LibreOffice's names for each."""

from __future__ import annotations

from typing import Any, NamedTuple


class Family(NamedTuple):
    name: str
    service: str
    factory: str
    native_filter: str
    suffix: str
    flat_filter: str


def _family(name: str, service: str, suffix: str, kind: str) -> Family:
    flat_filter = f"OpenDocument {kind} Flat XML"
    return Family(name, f"com.sun.star.{service}", f"s{name}", f"{name}8", suffix, flat_filter)


WRITER = _family("writer", "text.GenericTextDocument", ".odt", "Text")
CALC = _family("calc", "sheet.SpreadsheetDocument", ".ods", "Spreadsheet")
IMPRESS = _family("impress", "presentation.PresentationDocument", ".odp", "Presentation")
#: No target has it, but a script may open one, and an imported PDF is one.
DRAW = _family("draw", "drawing.DrawingDocument", ".odg", "Drawing")
FAMILIES = {family.name: family for family in (WRITER, CALC, IMPRESS, DRAW)}
#: Writer's web pages and master documents take no filter of its texts.
_OTHER_TEXTS = {
    "com.sun.star.text.WebDocument": ("writerweb8_writer_template", ".oth"),
    "com.sun.star.text.GlobalDocument": ("writerglobal8", ".odm"),
}


def family_named(name: str) -> Family:
    return FAMILIES[name]


def family_of_target(target: str) -> Family:
    return FAMILIES[target.rpartition("-")[2]]


def family_of(component: Any) -> Family | None:
    """None for the Start Center, the Basic editor and the like."""
    services = getattr(component, "SupportedServiceNames", ())
    return next((family for family in FAMILIES.values() if family.service in services), None)


def own_format(model: Any) -> tuple[str, str]:
    """The filter and suffix of the OpenDocument format that holds all of a document."""
    services = model.SupportedServiceNames
    usual = {each.service: (each.native_filter, each.suffix) for each in FAMILIES.values()}
    return next(found for name, found in {**_OTHER_TEXTS, **usual}.items() if name in services)

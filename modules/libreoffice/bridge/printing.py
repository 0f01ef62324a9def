"""A print job, which is the way to a text's pages, and undoing what it does to the document."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .office import properties

#: Each page as the window shows it, however the document is set up for its printer.
JOB = {
    "IsPrinter": True,
    "PrintAnnotationMode": 0,
    **dict.fromkeys(("PrintBlackFonts", "PrintHiddenText", "PrintProspect"), False),
    **dict.fromkeys(("PrintControls", "PrintPageBackground"), True),
}
#: Writer takes these from each print job into the document.
PRINT_SETTINGS = (
    *("PrintAnnotationMode", "PrintBlackFonts", "PrintControls", "PrintDrawings"),
    *("PrintEmptyPages", "PrintGraphics", "PrintHiddenText", "PrintLeftPages"),
    *("PrintPageBackground", "PrintPaperFromSetup", "PrintProspect", "PrintProspectRTL"),
    *("PrintReversed", "PrintRightPages", "PrintTables", "PrintTextPlaceholder"),
)
#: And it turns these off in the window.
VIEW_SETTINGS = ("ShowOnlineLayout", "HideWhitespace")


@contextmanager
def settings_kept(document: Any) -> Iterator[None]:
    settings = document.createInstance("com.sun.star.text.DocumentSettings")
    view = getattr(document.CurrentController, "ViewSettings", None)
    printing, was_modified = settings.getPropertyValues(PRINT_SETTINGS), document.isModified()
    turned_on = [name for name in VIEW_SETTINGS if getattr(view, name, False)]
    try:
        yield
    finally:
        if settings.getPropertyValues(PRINT_SETTINGS) != printing:
            settings.setPropertyValues(PRINT_SETTINGS, printing)
        for name in turned_on:
            setattr(view, name, True)
        if document.isModified() != was_modified:
            document.setModified(was_modified)


@contextmanager
def job(document: Any) -> Iterator[tuple[tuple[Any, ...], int]]:
    """Its options, and the number of pages. Within `settings_kept`."""
    options = properties(View=document.CurrentController, **JOB)
    count = document.getRendererCount(document, options)
    try:
        yield options, count
    finally:
        # This draws nothing, and ends the job.
        document.render(count, document, options + properties(IsLastPage=True))

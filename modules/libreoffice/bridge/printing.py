"""A print job, which is the way to a text's pages, and undoing what it does to the document."""

from __future__ import annotations

from typing import Any, Callable, Generic, TypeVar

from .office import properties

Value = TypeVar("Value")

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


class _Within(Generic[Value]):
    """`contextmanager` sets an error's traceback, which on UNO's errors raises another one."""

    def __init__(self, value: Value, end: Callable[[], None]) -> None:
        self._value, self._end = value, end

    def __enter__(self) -> Value:
        return self._value

    def __exit__(self, *_error: object) -> None:
        self._end()


def settings_kept(document: Any) -> _Within[None]:
    settings = document.createInstance("com.sun.star.text.DocumentSettings")
    view = getattr(document.CurrentController, "ViewSettings", None)
    printing, was_modified = settings.getPropertyValues(PRINT_SETTINGS), document.isModified()
    turned_on = [name for name in VIEW_SETTINGS if getattr(view, name, False)]

    def put_back() -> None:
        if settings.getPropertyValues(PRINT_SETTINGS) != printing:
            settings.setPropertyValues(PRINT_SETTINGS, printing)
        for name in turned_on:
            setattr(view, name, True)
        if document.isModified() != was_modified:
            document.setModified(was_modified)

    return _Within(None, put_back)


def job(document: Any) -> _Within[tuple[tuple[Any, ...], int]]:
    """Its options, and the number of pages. Within `settings_kept`."""
    options = properties(View=document.CurrentController, **JOB)
    count = document.getRendererCount(document, options)
    # A page past the last draws nothing, and ends the job.
    last = options + properties(IsLastPage=True)
    return _Within((options, count), lambda: document.render(count, document, last))


def page_count(document: Any) -> int:
    """Also in Web view, where the window has one endless page."""
    with settings_kept(document), job(document) as (_, count):
        return count

"""The fonts and linked files that a document names and this computer lacks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lmm_bridge import require_readable

from .brevity import State, if_any
from .calc_state import SEARCHED_COLUMNS, SEARCHED_ROWS, corner
from .calls import by_name, path_of
from .families import CALC, WRITER, family_of
from .office import Office
from .shapes import kind_of, table_cells, text_of, ungrouped
from .sheets import used_range
from .writer_state import styles_in_use

MAX_NAMED = 20
#: Of the formats, runs of text or shapes of a document, how many are looked at.
MAX_SEARCHED = 1000


def describe(office: Office, model: Any) -> State:
    known = office.memory.of(model)
    # A file may come or go while the document stays as it is.
    linked = known.recall("links", lambda: sorted({*filter(None, map(path_of, _links(model)))}))
    return if_any(
        missing_fonts=known.recall("fonts", lambda: _missing_fonts(office, model)),
        missing_files=list(islice(filter(_is_missing, linked), MAX_NAMED)),
    )


def _is_missing(path: str) -> bool:
    """To a confined office, so is a file outside its roots."""
    try:
        require_readable(path)
    except (OSError, ValueError):
        return True
    return False


def _missing_fonts(office: Office, model: Any) -> list[str]:
    device = office.create("awt.Toolkit").createScreenCompatibleDevice(1, 1)
    installed = {_plain(each.Name) for each in device.FontDescriptors}
    named = filter(None, set(islice(_fonts(office, model), MAX_SEARCHED)))
    # A name may list several, of which the office takes the first that it has.
    lacking = (name for name in named if installed.isdisjoint(map(_plain, name.split(";"))))
    return sorted(lacking)[:MAX_NAMED]


def _plain(font: str) -> str:
    return font.replace(" ", "").casefold()


def _fonts(office: Office, model: Any) -> Iterator[str | None]:
    family = family_of(model)
    if family is WRITER:
        used = styles_in_use(office, model)
        for name in used.get("paragraph", ()):
            yield model.StyleFamilies["ParagraphStyles"][name].CharFontName
        for name in used.get("character", ()):
            style = model.StyleFamilies["CharacterStyles"][name]
            if style.getPropertyState("CharFontName").value == "DIRECT_VALUE":
                yield style.CharFontName
        # These hold the direct formatting, each kind once.
        for kind in ("CharacterStyles", "ParagraphStyles"):
            for style in model.AutoStyles[kind].createEnumeration():
                yield by_name(style.getProperties()).get("CharFontName")
    elif family is CALC:
        for sheet in model.Sheets:
            cells = corner(used_range(sheet), SEARCHED_ROWS, SEARCHED_COLUMNS)
            yield from (each.CharFontName for each in cells.UniqueCellFormatRanges)
    else:
        for shape in _shapes(model.DrawPages):
            texts = [shape] if text_of(shape) else chain.from_iterable(table_cells(shape))
            yield from (run.CharFontName for text in texts for line in text for run in line)


def _shapes(pages: Iterable[Any]) -> Iterator[Any]:
    return islice(chain.from_iterable(map(ungrouped, pages)), MAX_SEARCHED)


def _links(model: Any) -> Iterator[str | None]:
    family = family_of(model)
    if family is WRITER:
        pictures = islice(model.GraphicObjects.createEnumeration(), MAX_SEARCHED)
        yield from map(_origin, pictures)
        yield from (each.FileLink.FileURL for each in islice(model.TextSections, MAX_SEARCHED))
        return
    if family is CALC:
        yield from model.ExternalDocLinks.ElementNames
        yield from (each.Url for each in chain(model.SheetLinks, model.AreaLinks))
    masters = () if family is CALC else model.MasterPages
    for shape in _shapes(chain(masters, model.DrawPages)):
        kind = kind_of(shape)
        if kind == "GraphicObjectShape":
            yield _origin(shape)
        elif kind == "MediaShape":
            yield shape.MediaURL


def _origin(picture: Any) -> str | None:
    return getattr(picture.Graphic, "OriginURL", None)

"""Which paragraphs and tables are on a page of a text.

UNO tells that only through the view's cursor, and moving it would scroll the user's window. So the
view is asked what a click beside the page would hit.
"""

from __future__ import annotations

import json
from contextlib import closing, suppress
from functools import cache, partial
from itertools import chain
from typing import Any, Callable, NamedTuple

from com.sun.star.awt import Point

from . import printing
from .blocks import Blocks
from .calls import by_name
from .forks import ForkedOffice
from .office import Office

#: In 1/100 mm: between two clicks down a page, and from its edge.
STRIDE, BESIDE = 300, 100
#: LibreOffice 7.4 crashes on such a click if it hits a floating picture, which may overhang the page.
SAFE_VERSION = 24
_PLACE = ("PagePos", "PageSize")


class Page(NamedTuple):
    #: The indexes of those that are on it, wholly or in part.
    blocks: list[int]
    style: str | None


class _Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def find(office: Office, document: Any, blocks: Blocks, indexes: list[int]) -> list[Page | None]:
    """None for each page whose body cannot be found."""
    if int(office.version.partition(".")[0]) >= SAFE_VERSION or not _has_floating_picture(document):
        return _find(document, blocks, indexes)
    if office.is_private:

        def answer(_question: str) -> bytes:
            return json.dumps(_find(document, blocks, indexes)).encode()

        with suppress(OSError), closing(ForkedOffice(answer)) as fork:
            fork.ask("pages")
            return [each and Page(*each) for each in json.loads(fork.answer())]
    return [None] * len(indexes)


def _has_floating_picture(document: Any) -> bool:
    pictures = chain(document.GraphicObjects, document.EmbeddedObjects)
    return any(each.AnchorType.value != "AS_CHARACTER" for each in pictures)


def _find(document: Any, blocks: Blocks, indexes: list[int]) -> list[Page | None]:
    with printing.settings_kept(document), printing.job(document) as (job, count):
        view, box_of = document.CurrentController, cache(partial(_box, document, job))
        return [
            _on_page(view, blocks, box_of(i), _sides(box_of, i, count)) if i < count else None
            for i in indexes
        ]


def _box(document: Any, job: tuple[Any, ...], index: int) -> _Box:
    """Where a page lies in the view."""
    facts = by_name(
        each for each in document.getRenderer(index, document, job) if each.Name in _PLACE
    )
    corner, size = facts["PagePos"], facts["PageSize"]
    return _Box(corner.X, corner.Y, corner.X + size.Width, corner.Y + size.Height)


def _sides(box_of: Callable[[int], _Box], index: int, count: int) -> list[int]:
    """Where to click. Nowhere for a page that Writer inserts to keep a side blank."""
    box = box_of(index)
    left, right = box.left - BESIDE, box.right + BESIDE
    # Shown as a book, the first page lies on the right, and the others touch in pairs.
    if count > 1 and box_of(0).left > box_of(1).right - BESIDE and box_of(1).top > box_of(0).top:
        return [left, box.right - BESIDE] if index % 2 else [right, box.left + BESIDE]
    # Otherwise a blank page takes no room, and so clings to a neighbour.
    follows = index > 0 and abs(box_of(index - 1).right - box.left) < BESIDE
    precedes = index + 1 < count and box_of(index + 1)[:2] == box[:2]
    if precedes or (follows and box_of(index - 1).top == box.top):
        return []
    # In a row of pages, the gap belongs to the one on its right.
    is_last_in_row = index + 1 == count or box_of(index + 1).top > box.bottom - BESIDE
    return [left, right if is_last_in_row else box.right - BESIDE]


def _on_page(view: Any, blocks: Blocks, box: _Box, sides: list[int]) -> Page | None:
    """None if no click finds the body."""
    if not sides:
        return Page([], None)
    click, heights = _clicker(view), range(box.top + STRIDE, box.bottom, STRIDE)
    hits: dict[int | None, Any] = {}
    for inwards in (heights, reversed(heights)):
        for y in inwards:
            # Headers, footers and footnotes have no index.
            place = click(sides[0], y)
            if (index := blocks.index_of(place)) is not None:
                # The other side may have another column.
                other = click(sides[-1], y)
                hits.update({index: place, blocks.index_of(other): other})
                break
    found = sorted(index for index in hits if index is not None)
    return Page([*range(found[0], found[-1] + 1)], hits[found[-1]].PageStyleName) if found else None


def _clicker(view: Any) -> Callable[[int, int], Any]:
    # The view's corner is in twips.
    zoom, left, top = map(int, view.ViewData.split(";")[2:5])
    dots = round(view.ComponentWindow.Info.PixelPerMeterY * 0.0254) * zoom / 100

    def click(x: int, y: int) -> Any:
        inches = x / 2540 - left / 1440, y / 2540 - top / 1440
        return view.createTextRangeByPixelPosition(Point(*(round(each * dots) for each in inches)))

    return click

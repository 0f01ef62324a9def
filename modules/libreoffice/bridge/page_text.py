"""All the words on some pages of a text.

UNO tells a paragraph's page only through the view's cursor, and moving that would scroll the
user's window. So the view is asked what a click beside the page would hit.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, Callable, NamedTuple

from com.sun.star.awt import Point

from lmm_bridge import Request, page

from . import printing
from .blocks import Blocks
from .brevity import State, if_any, whole, with_usual_limit
from .calls import by_name
from .office import Office
from .shapes import text_of, ungrouped

#: In 1/100 mm: between two clicks down a page, and from its edge, clear of its pictures.
STRIDE, BESIDE = 300, 100
#: The paragraphs of one answer, unless the call has `offset` or `limit`.
MAX_BLOCKS = 600
#: The shapes and frames that are searched for text.
MAX_SHAPES = 1000
_NUMBER = "com.sun.star.text.textfield.PageNumber"
_PLACE = ("PagePos", "PageSize")


class _Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class _Page(NamedTuple):
    #: The blocks that are on it, wholly or in part.
    blocks: range
    style: str | None


def describe(
    office: Office, request: Request, document: Any, blocks: Blocks, chosen: range
) -> State:
    known = office.memory.of(document)
    if unknown := [index for index in chosen if ("page", index) not in known.facts]:
        with printing.settings_kept(document), printing.job(document) as (job, count):
            view, box_of = document.CurrentController, cache(partial(_box, document, job))
            for index in unknown:
                known.facts["page", index] = index < count and _on_page(
                    view, blocks, box_of(index), _free_sides(box_of, index, count)
                )
    pages: dict[int, _Page] = {i + 1: found for i in chosen if (found := known.facts["page", i])}
    if lost := [str(index + 1) for index in chosen if index + 1 not in pages]:
        request.warnings.append(
            f"the text of page {', '.join(lost)} was not found; a script can read doc.Text"
        )
    # A block that runs over several pages is listed once, with the first.
    numbers = {index: n for n in reversed(pages) for index in pages[n].blocks}
    boxes = known.recall("text boxes", lambda: _text_boxes(document, blocks))

    def entry(index: int) -> State:
        facts = known.recall(("whole", index), lambda: blocks.describe(index, True))
        return {"page": numbers[index], **facts, **if_any(text_boxes=boxes.get(("block", index)))}

    def says_something(facts: State) -> bool:
        return any(facts[key] for key in facts.keys() - {"page", "index", "style"})

    content = [*filter(says_something, map(entry, sorted(numbers)))]
    styles = document.StyleFamilies["PageStyles"]
    used = [styles[name] for name in dict.fromkeys(each.style for each in pages.values()) if name]
    return {
        **page(with_usual_limit(request, MAX_BLOCKS), "content", content, dict),
        **if_any(
            text_boxes=[text for number in pages for text in boxes.get(("page", number), ())],
            headers=_distinct(each.HeaderText for each in used if each.HeaderIsOn),
            footers=_distinct(each.FooterText for each in used if each.FooterIsOn),
        ),
    }


def _distinct(texts: Iterator[Any]) -> list[str]:
    return [whole(words) for words in dict.fromkeys(map(_margin_text, texts)) if words.strip()]


def _margin_text(text: Any) -> str:
    """The page number in it is that of whichever page was laid out last."""

    def words(run: Any) -> str:
        is_number = run.TextPortionType == "TextField" and run.TextField.supportsService(_NUMBER)
        return "[page]" if is_number else str(run.String)

    lines = list(text)
    if any(hasattr(line, "CellNames") for line in lines):
        return str(text.String)
    return "\n".join("".join(map(words, line)) for line in lines)


def _box(document: Any, job: tuple[Any, ...], index: int) -> _Box:
    """Where a page lies in the view."""
    facts = by_name(
        each for each in document.getRenderer(index, document, job) if each.Name in _PLACE
    )
    corner, size = facts["PagePos"], facts["PageSize"]
    return _Box(corner.X, corner.Y, corner.X + size.Width, corner.Y + size.Height)


def _free_sides(box_of: Callable[[int], _Box], index: int, count: int) -> list[int]:
    """Where to click. Nowhere for a page that Writer inserts to keep a side blank."""
    box = box_of(index)
    left, right = box.left - BESIDE, box.right + BESIDE
    # Shown as a book, the first page lies on the right, and the others touch in pairs.
    if count > 1 and box_of(0).left > box_of(1).right - BESIDE and box_of(1).top > box_of(0).top:
        return [left if index % 2 else right]
    # Otherwise a blank page takes no room, and so clings to a neighbour.
    follows = index > 0 and abs(box_of(index - 1).right - box.left) < BESIDE
    precedes = index + 1 < count and box_of(index + 1)[:2] == box[:2]
    return [] if precedes or (follows and box_of(index - 1).top == box.top) else [left, right]


def _on_page(view: Any, blocks: Blocks, box: _Box, sides: list[int]) -> _Page | None:
    """None if no click finds the body."""
    if not sides:
        return _Page(range(0), None)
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
    return _Page(range(found[0], found[-1] + 1), hits[found[-1]].PageStyleName) if found else None


def _clicker(view: Any) -> Callable[[int, int], Any]:
    # The view's corner is in twips.
    zoom, left, top = map(int, view.ViewData.split(";")[2:5])
    dots = round(view.ComponentWindow.Info.PixelPerMeterY * 0.0254) * zoom / 100

    def click(x: int, y: int) -> Any:
        inches = x / 2540 - left / 1440, y / 2540 - top / 1440
        return view.createTextRangeByPixelPosition(Point(*(round(each * dots) for each in inches)))

    return click


def _text_boxes(document: Any, blocks: Blocks) -> dict[tuple[str, int | None], list[str]]:
    """By what each is anchored to: the index of a block, or the number of a page."""
    found: dict[tuple[str, int | None], list[str]] = {}
    for shape in islice(document.DrawPage, MAX_SHAPES):
        if texts := [whole(text) for text in map(text_of, ungrouped([shape])) if text.strip()]:
            if shape.AnchorType.value == "AT_PAGE":
                found.setdefault(("page", shape.AnchorPageNo), []).extend(texts)
            else:
                found.setdefault(("block", blocks.index_of(shape.Anchor)), []).extend(texts)
    return found

"""All the words on some pages of a text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from lmm_bridge import Request, page

from . import page_blocks
from .blocks import Blocks
from .brevity import State, if_any, whole, with_usual_limit
from .office import Office
from .shapes import text_of, ungrouped

#: The paragraphs of one answer, unless the call has `offset` or `limit`.
MAX_BLOCKS = 600
#: The shapes and frames that are searched for text.
MAX_SHAPES = 1000
_NUMBER = "com.sun.star.text.textfield.PageNumber"


def describe(
    office: Office, request: Request, document: Any, blocks: Blocks, chosen: range
) -> State:
    known = office.memory.of(document)
    if unknown := [index for index in chosen if ("page", index) not in known.facts]:
        found = page_blocks.find(office, document, blocks, unknown)
        known.facts.update(zip((("page", index) for index in unknown), found))
    pages = {index + 1: each for index in chosen if (each := known.facts["page", index])}
    # A block that runs over several pages is listed once, with the first.
    numbers = {index: n for n in reversed(pages) for index in pages[n].blocks}
    lost = [str(index + 1) for index in chosen if index + 1 not in pages]
    if lost and len(chosen) == document.CurrentController.PageCount:
        numbers = {index: numbers.get(index, 0) for index in range(len(blocks))}
    elif lost:
        request.warnings.append(
            f"LibreOffice does not tell what text is on page {', '.join(lost)}; "
            "a script can read doc.Text"
        )
    boxes = known.recall("text boxes", lambda: _text_boxes(document, blocks))

    def entry(index: int) -> State:
        facts = known.recall(("whole", index), lambda: blocks.describe(index, True))
        return {
            **if_any(page=numbers[index]),
            **facts,
            **if_any(text_boxes=boxes.get(("block", index))),
        }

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

"""What is in a text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, islice, takewhile
from typing import Any, Callable

from lmm_bridge import Request, describe_each, page

from . import page_text, printing
from .blocks import MAX_SCANNED, Blocks
from .brevity import State, chosen_pages, excerpt, if_any, with_usual_limit
from .office import Office

#: The room for each list, unless the call has `offset` or `limit`.
LIST_CHARACTERS = 2500
#: The fields that are searched for comments.
MAX_FIELDS = 5000
#: A comment is there to be acted on, and seldom longer.
COMMENT_CHARACTERS = 500
#: The characters that the office counts at a time.
FIRST_COUNTED = 5000


def describe(office: Office, request: Request, document: Any) -> State:
    known, view = office.memory.of(document), document.CurrentController
    blocks = known.recall("blocks", lambda: Blocks(document))
    # Asking lays the whole text out. A print preview cannot tell.
    pages = known.recall("pages", lambda: view.PageCount) if hasattr(view, "ViewCursor") else None
    if pages and (request.choice.page or request.choice.pages):
        pages = printing.page_count(document) if view.ViewSettings.ShowOnlineLayout else pages
    cursor = getattr(view, "ViewCursor", None)
    state = {
        "paragraphs": blocks.paragraphs if blocks.are_all else document.ParagraphCount,
        "pages": pages,
        "current_page": None if cursor is None else cursor.Page,
        "words": known.recall("words", lambda: _words(document, blocks)),
        **if_any(
            selection=_selection(document.CurrentSelection, cursor, blocks),
            tracked_changes=len(blocks.changes),
            records_changes=document.RecordChanges,
        ),
    }
    if not blocks.are_all:
        request.warnings.append(
            f"headings and content cover the first {MAX_SCANNED} paragraphs; "
            "a script can iterate over doc.Text for the rest"
        )
    if pages and (chosen := chosen_pages(request, pages, "page")):
        return {**state, **page_text.describe(office, request, document, blocks, chosen)}

    def listed(name: str, items: Any, describe: Callable[[Any], Any]) -> State:
        def entry(item: Any) -> Any:
            return known.recall((name, item), lambda: describe_each([item], describe)[0])

        fitting = known.recall(("fitting", name), lambda: _fitting(map(entry, items)))
        usual = with_usual_limit(request, min(fitting, request.arguments["limit"]))
        return page(usual, name, items, entry)

    def change(number: int) -> State:
        place, facts = blocks.changes.describe(number)
        return {"index": blocks.index_of(place), **{k: excerpt(v) for k, v in facts.items()}}

    state.update(listed("headings", blocks.headings, blocks.heading))
    state.update(listed("content", range(len(blocks)), lambda i: blocks.describe(i, False)))
    for name, group in (("tables", "TextTables"), ("images", "GraphicObjects")):
        if name not in known.facts:
            known.facts[name] = getattr(document, group).ElementNames
        state.update(listed(name, known.facts[name], str))
    if comments := known.recall("comments", lambda: _comments(document, blocks)):
        state.update(listed("comments", range(len(comments)), lambda i: _comment(*comments[i])))
    if blocks.changes:
        state.update(listed("changes", range(len(blocks.changes)), change))
    return {**state, "styles": styles_in_use(office, document)}


def _fitting(entries: Iterator[Any]) -> int:
    sizes = accumulate(len(str(entry)) for entry in entries)
    return 1 + sum(1 for _ in takewhile(LIST_CHARACTERS.__gt__, sizes))


def styles_in_use(office: Office, document: Any) -> dict[str, list[str]]:
    def find() -> dict[str, list[str]]:
        families = document.StyleFamilies
        found = {
            kind: [style.Name for style in families[f"{kind.title()}Styles"] if style.isInUse()]
            for kind in ("paragraph", "character", "page")
        }
        # It stands for no character style.
        found["character"] = [name for name in found["character"] if name != "Standard"]
        return if_any(**found)

    return office.memory.of(document).recall("styles", find)


def _words(document: Any, blocks: Blocks) -> int:
    """On opening, the office counts the first pages and leaves the rest until an edit or idle time."""
    counted = int(document.WordCount)
    if document.isModified() or blocks.changes or document.CharacterCount < FIRST_COUNTED:
        return counted
    return max(counted, len(document.Text.String.split()))


def _selection(selection: Any, cursor: Any, blocks: Blocks) -> State:
    if hasattr(selection, "RangeName"):
        return {"table": cursor.TextTable.Name, "cells": selection.RangeName}
    first = selection[0] if hasattr(selection, "getByIndex") and selection.Count else selection
    if hasattr(first, "Name"):
        return {"object": first.Name}
    if first is None or not hasattr(first, "Start"):
        return {}
    return {"index": blocks.index_of(first.Start), "text": excerpt(first.String)}


def _comments(document: Any, blocks: Blocks) -> list[tuple[int | None, Any]]:
    """In the order of the text. The office lists its fields in another."""
    fields = islice(document.TextFields, MAX_FIELDS)
    found = [
        (blocks.index_of(field.Anchor), field)
        for field in fields
        if field.supportsService("com.sun.star.text.textfield.Annotation")
    ]
    return sorted(found, key=lambda each: MAX_SCANNED if each[0] is None else each[0])


def _comment(index: int | None, field: Any) -> State:
    return {
        "index": index,
        "author": field.Author,
        "text": excerpt(field.Content, COMMENT_CHARACTERS),
        **if_any(on=excerpt(field.Anchor.String), resolved=field.Resolved),
    }

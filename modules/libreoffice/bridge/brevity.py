"""Keeping the state short."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lmm_bridge import Request

#: Enough to recognise a paragraph, cell or shape by.
EXCERPT_CHARACTERS = 120
#: Of one paragraph or shape on a page that was asked for, which is there to be read.
WHOLE_CHARACTERS = 10_000
#: Of the comments, changes and the like in one place.
MAX_LISTED = 10

State = dict[str, Any]


def excerpt(text: Any, length: int = EXCERPT_CHARACTERS) -> Any:
    if isinstance(text, str) and len(text) > length:
        return text[:length] + "[truncated]"
    return text


def whole(text: Any) -> Any:
    return excerpt(text, WHOLE_CHARACTERS)


def if_any(**facts: Any) -> State:
    """What is unusual takes room only where it is so."""
    return {name: value for name, value in facts.items() if value}


def with_usual_limit(request: Request, limit: int) -> Request:
    """For a list whose length is ours to choose when the call has no `offset` and no `limit`."""
    if request.choice.is_paged:
        return request
    return replace(request, arguments={**request.arguments, "limit": limit})


def chosen_pages(request: Request, count: int, noun: str) -> range | None:
    """The indexes of those that `page` names."""
    choice = request.choice
    if choice.pages and choice.pages[0] <= count:
        return range(choice.pages[0] - 1, min(choice.pages[1], count))
    index = choice.page_index(count, noun)
    return None if index is None else range(index, index + 1)

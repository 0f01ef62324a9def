"""Long lists in `state`, a page at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from itertools import islice
from typing import Any, Callable, TypeVar

from .adapter import Request

Item = TypeVar("Item")

#: For an operation that was called without a `limit`.
DEFAULT_LIMIT = 100


def page(
    request: Request, name: str, items: Iterable[Item], describe: Callable[[Item], Any]
) -> dict[str, Any]:
    """`{name: [...], name_total: n}` for the request's `offset` and `limit`."""
    offset = request.arguments.get("offset", 0)
    end = offset + request.arguments.get("limit", DEFAULT_LIMIT)
    counted = items if isinstance(items, Sized) else list(items)
    total = len(counted)
    entries = describe_each(islice(counted, offset, end), describe)
    if end < total:
        request.warnings.append(
            f"{name}: showing {len(entries)} of {total}; get_state with offset={end} gives more"
        )
    return {name: entries, f"{name}_total": total}


def describe_each(items: Iterable[Item], describe: Callable[[Item], Any]) -> list[Any]:
    """Describe every item; one that raises becomes `{"error": ...}`."""
    entries = []
    for item in items:
        try:
            entries.append(describe(item))
        except Exception as error:
            entries.append({"error": f"{type(error).__name__}: {error}"})
    return entries

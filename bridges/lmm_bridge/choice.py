"""What the model asked for beside a script or an operation: a document, and a part of it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from . import system
from .hints import nearest

Thing = TypeVar("Thing")

#: Of the names that a refusal offers.
MAX_OFFERED = 30


class NotThere(Exception):  # noqa: N818 - an answer, not a fault
    """What was asked for does not exist. The message lists what does."""


@dataclass(frozen=True)
class Choice:
    """It comes from the hub, never from the component. Its texts are the model's: data only."""

    document: str | None = None
    #: The file that `document` names, past any link, if the hub allows opening it.
    path: str | None = None
    #: Otherwise, why it does not.
    refusal: str | None = None
    #: The hub's copy of that file, for a module with a `working_file`.
    staged: str | None = None
    #: From 1. The hub asks for one at a time, and composes a contact sheet itself.
    page: int | None = None
    #: For `state`: the first and last page that the picture will show. The last may not exist.
    pages: Sequence[int] | None = None
    #: For `state`: the model itself gave `offset` or `limit`.
    is_paged: bool = False
    #: Left, top, right and bottom, as fractions of the picture that would be drawn without it.
    region: Sequence[float] | None = None
    view: str | None = None
    #: The longest side to draw at. Set whenever a page, a region or a view is.
    max_size: int | None = None
    api: str | None = None

    @classmethod
    def of(cls, sent: Mapping[str, Any] | None) -> Choice:
        known = {field.name for field in fields(cls)}
        return cls(**{key: value for key, value in (sent or {}).items() if key in known})

    def crop(
        self, left: float, top: float, width: float, height: float
    ) -> tuple[float, float, float, float]:
        """The left, top, width and height of `region` within that rectangle."""
        x0, y0, x1, y1 = self.region or (0, 0, 1, 1)
        return left + x0 * width, top + y0 * height, (x1 - x0) * width, (y1 - y0) * height

    def crop_pixels(
        self, left: int, top: int, width: int, height: int
    ) -> tuple[int, int, int, int]:
        """Like `crop`, in whole pixels and never empty."""
        x, y, across, down = self.crop(0, 0, width, height)
        x0, y0 = min(round(x), width - 1), min(round(y), height - 1)
        return left + x0, top + y0, max(1, round(x + across) - x0), max(1, round(y + down) - y0)

    def fitted(self, width: float, height: float, usual_side: int) -> tuple[int, int]:
        """The pixels at which to draw that shape: `max_size` on its longer side, if that is set."""
        scale = (self.max_size or usual_side) / max(width, height)
        return max(1, round(width * scale)), max(1, round(height * scale))

    def page_index(self, count: int, noun: str = "page") -> int | None:
        """From 0, or None when no page is asked for."""
        if self.page is not None and self.page > count:
            there = f"the {noun}s are 1 to {count}" if count > 1 else f"there is only {noun} 1"
            raise NotThere(f"there is no {noun} {self.page}; {there if count else 'there is none'}")
        return None if self.page is None else self.page - 1

    def viewed(self, noun: str, named: Iterable[tuple[str, Thing]]) -> Thing:
        """The first thing that `view` names, in its own letter case or else in any."""
        wanted, things = str(self.view), list(named)
        for fold in (str, str.casefold):
            for name, thing in things:
                if fold(name) == fold(wanted):
                    return thing
        raise NotThere(f"there is no {noun} {wanted!r}; {_offer(wanted, [n for n, _ in things])}")

    def open_document(
        self, documents: Iterable[tuple[str, str | None, Thing]], may_open: bool = False
    ) -> Thing | None:
        """Which of the open documents, each a name, a file and a handle, `document` means.

        None says to open `path`, and comes only with `may_open`.
        """
        wanted, known = str(self.document), list(documents)
        is_path = wanted.startswith("~") or os.path.isabs(wanted)
        paths = [self.path, os.path.expanduser(wanted) if is_path else None]
        files = {system.file_identity(path) for path in paths if path}
        by_name = [each for each in known if each[0] == wanted]
        by_file = [each for each in known if each[1] and system.file_identity(each[1]) in files]
        by_file_name = [each for each in known if each[1] and os.path.basename(each[1]) == wanted]
        loosely = [each for each in known if each[0].casefold() == wanted.casefold()]
        found = by_name or by_file or ([] if self.path else by_file_name or loosely)
        # Several views of one file are one document; one name for two files is not.
        if len(found) > 1 and found is not by_file:
            each = ", ".join(repr(file) if file else "one with no file" for _, file, _ in found)
            raise NotThere(f"{wanted!r} names several open documents; give its path: {each}")
        if found:
            return found[0][2]
        if may_open and self.path:
            return None
        how = "execute_script with this `document` opens it" if self.path else self.refusal
        offer = _offer(wanted, [name for name, _, _ in known])
        raise NotThere(f"no open document is {wanted!r}; {offer}. {how or ''}".strip())


def _offer(wanted: str, names: Sequence[str]) -> str:
    if not names:
        return "there is none"
    if len(names) <= MAX_OFFERED:
        return "there are: " + ", ".join(map(repr, names))
    some = list(dict.fromkeys([*nearest(wanted, names), *names[:MAX_OFFERED]]))
    return f"of {len(names)}, there are: " + ", ".join(map(repr, some[:MAX_OFFERED]))

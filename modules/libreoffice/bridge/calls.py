"""A call that is made in a script's place, and the ways to tell the model how it went."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple, cast

import uno
from com.sun.star.io import IOException

from .office import Office


@dataclass
class Report:
    """Of one script."""

    office: Office
    warnings: list[str]
    is_confined: bool
    _error: BaseException | None = None
    _advice: str | None = None

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def failure(self, cause: str, way_out: str, like: BaseException | None = None) -> BaseException:
        """An error to raise, of the kind that the office raised or would."""
        error: BaseException = like or IOException()
        cast(Any, error).Message = cause
        self._error, self._advice = error, f"{cause}. {way_out}"
        return error

    def gave_none(self, text: str) -> None:
        self.warn(text)
        self._error, self._advice = None, text

    def hint(self, error: BaseException) -> str | None:
        follows = error is self._error if self._error else "NoneType" in str(error)
        return self._advice if follows else None


class Call(NamedTuple):
    report: Report
    owner: Any
    method: Callable[..., Any]
    #: The object that gave the script `owner`, if a method of it did.
    source: Any


def by_name(options: Iterable[Any]) -> dict[str, Any]:
    return {each.Name: each.Value for each in options if hasattr(each, "Name")}


def path_of(url: Any) -> str | None:
    """None for anything but a local file."""
    if isinstance(url, str) and url.lower().startswith("file:"):
        with suppress(Exception):
            return str(uno.fileUrlToSystemPath(url))
    return None

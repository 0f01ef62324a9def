"""What is dear to find out about a document, kept until the document changes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Callable, TypeVar

import unohelper
from com.sun.star.util import XModifyListener

Fact = TypeVar("Fact")


class Known(unohelper.Base, XModifyListener):  # type: ignore[misc]
    """Of one document."""

    def __init__(self, model: Any) -> None:
        self.facts: dict[Hashable, Any] = {}
        self.is_current = True
        self.model = model
        model.addModifyListener(self)

    def recall(self, key: Hashable, find: Callable[[], Fact]) -> Fact:
        if key not in self.facts:
            self.facts[key] = find()
        fact: Fact = self.facts[key]
        return fact

    def modified(self, _event: Any) -> None:
        if self.is_current:
            self.is_current = False
            # Over a connection, each further notice would cost a round trip.
            self.model.removeModifyListener(self)

    def disposing(self, _event: Any) -> None:
        self.is_current = False


class Memory:
    def __init__(self) -> None:
        self._known: dict[str, Known] = {}

    def of(self, model: Any) -> Known:
        self._known = {key: each for key, each in self._known.items() if each.is_current}
        key = model.RuntimeUID
        if key not in self._known:
            self._known[key] = Known(model)
        return self._known[key]

    def forget(self) -> None:
        """For changes that the office does not report."""
        for each in self._known.values():
            each.modified(None)
        self._known = {}

"""Searching the application's own API by words."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Callable

#: Of one entry's signature, and of its documentation.
MAX_TEXT_CHARACTERS = 400
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_FILLERS = frozenset("a an and do for how i in of on the to with".split())
#: What a word counts for, by where it is found.
_LAST_NAME, _NAME, _TEXT = 4.0, 3.0, 1.0


@dataclass(frozen=True)
class ApiEntry:
    #: As a script spells it, such as `Layer.set_opacity`.
    name: str
    #: Its signature and its documentation. Asked only of the entries that are shown.
    describe: Callable[[], tuple[str, str]]
    #: Further words to find it by, where they cost little to get.
    text: str = ""


def python_api(roots: Mapping[str, object]) -> Iterator[ApiEntry]:
    """The public members of modules and classes, and those that the modules' classes define."""
    for name, root in roots.items():
        for key, member in _members(root, dir(root)):
            yield _python_entry(f"{name}.{key}", member)
            if inspect.ismodule(root) and inspect.isclass(member):
                for inner, each in _members(member, vars(member)):
                    yield _python_entry(f"{name}.{key}.{inner}", each)


def best_first(query: str, entries: Iterable[ApiEntry]) -> list[ApiEntry]:
    """Those with the most of the words. Among them, a word in the name beats one in the text."""
    typed = set(_words(query)) - _FILLERS
    wanted = sorted(map(_stem, typed))
    spelled, scored = query.strip().lower(), []
    for entry in entries:
        name, text = entry.name.lower(), entry.text.lower()
        if not any(word in name or word in text for word in wanted):
            continue
        last, whole = _words(entry.name.rpartition(".")[2]), _words(entry.name)
        places = ((_LAST_NAME, last), (_NAME, whole), (_TEXT, _words(entry.text)))
        weights = [_weight(word, places) or _TEXT * (word in name) for word in wanted]
        if any(weights):
            is_spelled = f".{name}".endswith(f".{spelled}")
            found = sum(map(bool, weights)), sum(weights)
            rank = is_spelled, found, -len(last), -len(whole), len(typed.intersection(whole))
            scored.append((rank, entry))
    return [entry for _, entry in sorted(scored, key=lambda each: each[0], reverse=True)]


def shown(entry: ApiEntry) -> dict[str, str]:
    signature, doc = (" ".join(each.split())[:MAX_TEXT_CHARACTERS] for each in entry.describe())
    return {"name": entry.name, "signature": signature, "doc": doc}


def _weight(word: str, places: Iterable[tuple[float, list[str]]]) -> float:
    """A longer word that only begins so counts for less."""
    found = (
        weight if _stem(each) == word else weight * 0.7
        for weight, words in places
        for each in words
        if each.startswith(word)
    )
    return max(found, default=0.0)


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)


def _members(owner: object, names: Iterable[str]) -> Iterator[tuple[str, object]]:
    for name in list(names):
        try:
            if not name.startswith("_") and not inspect.ismodule(member := getattr(owner, name)):
                yield name, member
        except Exception:
            continue


def _python_entry(name: str, member: Any) -> ApiEntry:
    has_doc = callable(member) or inspect.isdatadescriptor(member)
    doc = str(getattr(member, "__doc__", None) or "") if has_doc else ""

    def describe() -> tuple[str, str]:
        last = name.rpartition(".")[2]
        try:
            return f"{last}{inspect.signature(member)}", doc
        except (TypeError, ValueError):
            return f"{last}(...)" if callable(member) else last, doc

    return ApiEntry(name, describe, doc[:MAX_TEXT_CHARACTERS])

"""Advice on a wrong name, taken from the live objects."""

from __future__ import annotations

import difflib
import re
import sys
from collections.abc import Iterable

from .failing_line import attribute_owner, failing_calls, failing_line

#: Enough to hold the right name, few enough to read.
MAX_SUGGESTIONS = 5
#: When nothing is near, a list of all the names helps only if it is short.
MAX_LISTED = 30


def nearest(name: str, candidates: Iterable[str], count: int = MAX_SUGGESTIONS) -> list[str]:
    """The candidates most like `name`, best first. Case and underscores do not count."""
    wanted = _folded(name)
    matcher = difflib.SequenceMatcher(b=wanted)
    scored = []
    for candidate in set(candidates):
        if candidate == name or (candidate.startswith("_") and not name.startswith("_")):
            continue
        folded = _folded(candidate)
        matcher.set_seq1(folded)
        contained = min(len(wanted), len(folded)) >= 3 and (wanted in folded or folded in wanted)
        if contained or (matcher.quick_ratio() >= 0.6 and matcher.ratio() >= 0.6):
            # Of two as alike, the one that starts the same way is more often the one meant.
            bonus = 0.2 if len(candidate) > 2 and candidate[:3] == name[:3] else 0
            scored.append((-matcher.ratio() - bonus, candidate))
    return [candidate for _, candidate in sorted(scored)[:count]]


def generic_hint(error: BaseException, application: str) -> str | None:
    """`application` is its title and version."""
    found = _what_is_missing(error)
    if found is None:
        return None
    sentence, name, candidates = found
    public = sorted({each for each in candidates if not each.startswith("_")})
    near = nearest(name, candidates)
    if near:
        return f"In {application}, {sentence}. Nearest: {', '.join(near)}."
    if 0 < len(public) <= MAX_LISTED:
        return f"In {application}, {sentence}. There are: {', '.join(public)}."
    return f"In {application}, {sentence}."


def _what_is_missing(error: BaseException) -> tuple[str, str, list[str]] | None:
    """A clause that says so, the wrong name, and the right ones."""
    message = str(error)
    if isinstance(error, AttributeError) and (found := attribute_owner(error)):
        owner, name = found
        return f"{_title(owner)} has no attribute `{name}`", name, dir(owner)
    if isinstance(error, NameError) and (match := re.search(r"name '(\w+)' is not", message)):
        name = match[1]
        if name in sys.modules or name in _modules_in(""):
            return f"`{name}` is a module: add `import {name}`", name, []
        sentence = f"`{name}` is not defined, and no name lasts from one script to the next"
        return sentence, name, list(failing_line(error)[1])
    if isinstance(error, ModuleNotFoundError) and error.name:
        package, _, name = error.name.rpartition(".")
        return f"there is no module `{error.name}`", name, _modules_in(package)
    if isinstance(error, ImportError) and (match := re.search(r"import name '(\w+)'", message)):
        module = sys.modules.get(error.name or "")
        if module is not None:
            return f"{_title(module)} has no `{match[1]}`", match[1], dir(module)
    if isinstance(error, TypeError) and "keyword" in message:
        return _wrong_keyword(error)
    return None


def _wrong_keyword(error: TypeError) -> tuple[str, str, list[str]] | None:
    import inspect

    for function, keywords in failing_calls(error):
        for keyword in keywords:
            if re.search(f"['\"]{keyword}['\"]", str(error)):
                parameters = inspect.signature(function).parameters.values()
                names = [each.name for each in parameters if "VAR" not in each.kind.name]
                if keyword not in names:
                    return f"{_title(function)} takes no `{keyword}`", keyword, names
    return None


def _modules_in(package: str) -> list[str]:
    import pkgutil

    if package:
        path = getattr(sys.modules.get(package), "__path__", [])
        return [module.name for module in pkgutil.iter_modules(path)]
    loaded = [name for name in sys.modules if "." not in name and not name.startswith("lmm_")]
    return loaded + [module.name for module in pkgutil.iter_modules()]


def _title(thing: object) -> str:
    name = getattr(thing, "__name__", None)
    return f"`{name if isinstance(name, str) else type(thing).__name__}`"


def _folded(name: str) -> str:
    return name.lower().replace("_", "")

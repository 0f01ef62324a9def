"""The names by which scripts find a document's parts, and which Microsoft's formats do not hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .documents import Open

#: By kind, each part's name and what tells it from the others.
Parts = dict[str, dict[str, str]]

MAX_NAMED = 20
_TRAIT_CHARACTERS = 80


def take(document: Open) -> Parts:
    parts: Parts = {}
    for kind, name, _, trait in _parts(document.model):
        parts.setdefault(kind, {})[name] = trait
    return parts


def restore(model: Any, before: Parts) -> str:
    """Gives back the names that surely belong to a part, and names the others in a sentence."""
    if not before:
        return ""
    found = list(_parts(model))
    counts = Counter((kind, trait) for kind, _, _, trait in found)
    counts.update((kind, trait) for kind, names in before.items() for trait in names.values())
    owners = {
        (kind, trait): name for kind, names in before.items() for name, trait in names.items()
    }
    renames = [
        (part, owners[kind, trait])
        for kind, name, part, trait in found
        if trait and counts[kind, trait] == 2 and owners.get((kind, trait), name) != name
    ]
    # In two rounds, since two parts may have each other's names.
    for prefix in ("~", ""):
        for part, name in renames:
            with suppress(Exception):
                part.Name = prefix + name
    now = {(kind, name) for kind, name, _, _ in _parts(model)}
    lost = [
        f"{kind} {name!r}" for kind in before for name in before[kind] if (kind, name) not in now
    ]
    if not lost:
        return ""
    listed = ", ".join(lost[:MAX_NAMED]) + (" and more" if lost[MAX_NAMED:] else "")
    return f" That format does not hold these names: {listed}."


def _parts(model: Any) -> Iterator[tuple[str, str, Any, str]]:
    """Each with its kind, its name and its trait, which is empty if it has none."""
    if hasattr(model, "TextTables"):
        for table in model.TextTables:
            first = table.getCellByName("A1")
            text = first.String[:_TRAIT_CHARACTERS] if first else ""
            yield "table", table.Name, table, f"{table.Rows.Count} {table.Columns.Count} {text}"
        for frame in model.TextFrames:
            yield "frame", frame.Name, frame, frame.String[:_TRAIT_CHARACTERS]
        for kind, container in (("picture", "GraphicObjects"), ("object", "EmbeddedObjects")):
            yield from ((kind, name, None, "") for name in getattr(model, container).ElementNames)
    for sheet in getattr(model, "Sheets", ()):
        yield from (("chart", name, None, "") for name in sheet.Charts.ElementNames)

"""Which of the office's filters goes with a file's extension, and whether a file is encrypted."""

from __future__ import annotations

import os
import zipfile
from contextlib import suppress
from typing import Any

import uno
from com.sun.star.beans import NamedValue

from .calls import by_name
from .office import Office

#: Among a filter's flags.
_EXPORTS = 2
#: The container of Microsoft's older formats, and of its newer ones when they are encrypted.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
#: A PDF names its encryption in its trailer.
_TRAILER_BYTES = 4096


def filter_for(office: Office, document: Any, path: str) -> str | None:
    """The one that the document was read with if that fits, else the first in Save As."""
    extension, types = _extension(path), office.create("document.TypeDetection")
    filters = office.create("document.FilterFactory")
    own = by_name(document.Args).get("FilterName")
    if own and filters.hasByName(own):
        facts = by_name(filters[own])
        if facts["Flags"] & _EXPORTS and _extensions(types, facts)[:1] == (extension,):
            return str(own)
    module = office.create("frame.ModuleManager").identify(document)
    query = f"getSortedFilterList():module={module}:iflags={_EXPORTS}"
    second_best = None
    for facts in map(by_name, filters.createSubSetEnumerationByQuery(query)):
        extensions = _extensions(types, facts)
        if extensions[:1] == (extension,):
            return str(facts["Name"])
        if extension in extensions:
            second_best = second_best or facts["Name"]
    return second_best


def contradicts(office: Office, filter_name: Any, path: str) -> bool:
    """Whether the extension belongs to other formats than the filter's, or than none."""
    extension, types = _extension(path), office.create("document.TypeDetection")
    filters = office.create("document.FilterFactory")
    if isinstance(filter_name, str) and filters.hasByName(filter_name):
        if extension in _extensions(types, by_name(filters[filter_name])):
            return False
    wanted = NamedValue("Extensions", uno.Any("[]string", (extension,)))
    return bool(
        extension and types.createSubSetEnumerationByProperties((wanted,)).hasMoreElements()
    )


def is_in_clear(path: str) -> bool:
    """In doubt, no."""
    with suppress(OSError, zipfile.BadZipFile), open(path, "rb") as file:
        start = file.read(4)
        if start == b"%PDF":
            file.seek(max(0, os.path.getsize(path) - _TRAILER_BYTES))
            return b"/Encrypt" not in file.read()
        if start.startswith(b"PK"):
            archive, manifest = zipfile.ZipFile(file), "META-INF/manifest.xml"
            is_odf = manifest in archive.namelist()
            return not (is_odf and b"encryption-data" in archive.read(manifest))
        return start != _COMPOUND_FILE
    return False


def _extension(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def _extensions(types: Any, filter_facts: dict[str, Any]) -> tuple[str, ...]:
    name = filter_facts["Type"]
    return tuple(by_name(types[name])["Extensions"]) if types.hasByName(name) else ()

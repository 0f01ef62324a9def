"""Writing a copy of a document, and opening a file as the document that it stands for."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from contextlib import suppress
from typing import Any

import uno

from lmm_bridge import Facts, Request, Stored

from . import formats, part_names
from .documents import Open, title_of
from .families import IMPRESS, family_named, own_format
from .front import with_own_view
from .impress_state import current_slide
from .office import Office, properties

#: Through OpenDocument these lose styles, layouts and all that the office only carries along.
_MICROSOFT = re.compile(r"2007 (VBA )?XML|Office Open XML|MS (Word|Excel|PowerPoint) 97")
#: A copy by these filters is not quite the document.
_DRIFTING = re.compile(f"{_MICROSOFT.pattern}|writerweb")
_OPENDOCUMENT = re.compile(r"[a-z]+8(_template)?|OpenDocument \w+ Flat XML")
#: What a plain `store()` goes by, and what a document must be opened with to have it.
_SAVE_OPTIONS = ("FilterName", "FilterOptions", "CharacterSet")
_OPEN_OPTIONS = ("ReadOnly", "Hidden")
_SECRETS = ("EncryptionData", "Password")
#: Opening a copy as a template, which is the way to an untitled document, sets these.
_ORIGIN = ("Author", "TemplateName", "TemplateURL")


def facts_of(document: Open) -> Facts:
    """Quick whatever the document's size. The keys up to `slide` are those of release 0.1."""
    model, arguments = document.model, _arguments(document.model)
    controller = model.CurrentController
    view = controller and controller.ViewData
    is_locked = any(arguments.get(name) for name in _SECRETS)
    has_origin = not model.URL and not is_locked
    return {
        "name": title_of(model),
        "family": document.family.name,
        "url": model.URL,
        "filter": arguments.get("FilterName"),
        "modified": model.isModified(),
        "slide": current_slide(model).Number - 1 if document.family is IMPRESS else None,
        "view": view if isinstance(view, str) else None,
        "options": {n: arguments[n] for n in _SAVE_OPTIONS + _OPEN_OPTIONS if n in arguments},
        "origin": {n: getattr(model.DocumentProperties, n) for n in _ORIGIN if has_origin},
        "copy_filter": copy_format(model)[0],
        "is_locked": is_locked,
    }


def facts_for_copy(document: Open) -> Facts:
    """With the names that a copy may lose. Those of an encrypted document are its secret."""
    facts = facts_of(document)
    if not facts["is_locked"] and _MICROSOFT.search(facts["copy_filter"]):
        facts["parts"] = part_names.take(document)
    return facts


def secrets_of(model: Any) -> dict[str, Any]:
    """They stay in memory: for Microsoft's formats they hold the password in clear."""
    arguments = _arguments(model)
    if data := arguments.get("EncryptionData"):
        return {"EncryptionData": uno.Any("[]com.sun.star.beans.NamedValue", data)}
    return {"Password": arguments["Password"]} if arguments.get("Password") else {}


def copy_format(model: Any) -> tuple[str, str]:
    """A copy's filter and suffix. Another filter, such as CSV's, would drop formulas and sheets."""
    arguments = _arguments(model)
    name = arguments.get("FilterName", "")
    # Given only a password, LibreOffice 7.4 writes Microsoft's formats in clear.
    if not _MICROSOFT.search(name) or (
        arguments.get("Password") and "EncryptionData" not in arguments
    ):
        return own_format(model)
    return name, os.path.splitext(model.URL.rpartition("/")[2])[1][:8]


def file_holds_all(model: Any) -> bool:
    """Whether the file, once saved, is as good as a copy."""
    name = _arguments(model).get("FilterName", "")
    return bool(_MICROSOFT.search(name) or _OPENDOCUMENT.fullmatch(name))


def write_copy(office: Office, model: Any, path: str) -> None:
    # With no base, links are written whole, and so do not depend on where the copy lies.
    secrets = secrets_of(model)
    options = properties(FilterName=copy_format(model)[0], DocumentBaseURL="", **secrets)
    url = uno.systemPathToFileUrl(path)
    with_own_view(office, model, lambda: model.storeToURL(url, options))
    if secrets and formats.is_in_clear(path):
        os.unlink(path)
        raise OSError("LibreOffice does not encrypt a copy of it")


def reopen(office: Office, stored: Stored, request: Request, secrets: dict[str, Any]) -> Any:
    facts = stored.facts
    options = {"FilterName": facts["filter"], **facts.get("options", {})}
    saving = {name: options[name] for name in _SAVE_OPTIONS if options.get(name)}
    opening = {name: options[name] for name in _OPEN_OPTIONS if name in options}
    # Said also when it is false, or a template's format would give an untitled document.
    opening["AsTemplate"] = not facts["url"]
    if stored.is_original:
        opening.update(saving)
    else:
        opening["FilterName"] = facts.get(
            "copy_filter", family_named(facts["family"]).native_filter
        )
    if secrets:
        # Given a filter, the office forgets the password of Microsoft's formats.
        opening.pop("FilterName", None)
    if stored.path == stored.file:
        model = office.load(facts["url"], **opening, **secrets)
    else:
        model = _load_in_place_of(office, stored.path, facts["url"], {**opening, **secrets})
    if facts["url"] and saving:
        model.attachResource(model.URL, properties(**saving))
    _apply_facts(model, facts)
    if not stored.is_original and _DRIFTING.search(facts.get("copy_filter", "")):
        lost = part_names.restore(model, facts.get("parts", {}))
        request.warnings.append(
            f"{facts['name']} came back from a copy, as if it had been saved and opened "
            f"again: fine details of formatting may differ.{lost}"
        )
    model.UndoManager.reset()
    model.setModified(facts["modified"])
    return model


def _load_in_place_of(office: Office, path: str, url: str, options: dict[str, Any]) -> Any:
    """As the office's own recovery does. It reads the file later too, and deletes it in the end."""
    descriptor, own = tempfile.mkstemp(os.path.splitext(path)[1])
    os.close(descriptor)
    identity = {"SalvagedFile": url, "DocumentBaseURL": url} if url else {}
    try:
        shutil.copyfile(path, own)
        model = office.load(uno.systemPathToFileUrl(own), **options, **identity)
    except BaseException:
        _remove(own)
        raise
    if not url:
        _remove(own)
    return model


def _remove(path: str) -> None:
    # Windows keeps a file that the office has open.
    with suppress(PermissionError):
        os.unlink(path)


def _apply_facts(model: Any, facts: Facts) -> None:
    if title_of(model) != facts["name"]:
        model.Title = facts["name"]
    for name, value in facts.get("origin", {}).items():
        setattr(model.DocumentProperties, name, value)
    # The file may be newer than the facts, and have no such place.
    with suppress(Exception):
        if facts.get("view"):
            model.CurrentController.restoreViewData(facts["view"])
        if facts["slide"]:
            model.CurrentController.CurrentPage = model.DrawPages[facts["slide"]]


def _arguments(model: Any) -> dict[str, Any]:
    return {each.Name: each.Value for each in model.Args}

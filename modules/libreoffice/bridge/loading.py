"""Opening a file for a script, and saying why it did not open or cannot be saved."""

from __future__ import annotations

import os
import re
from typing import Any

from com.sun.star.uno import Exception as UnoException

from . import formats, obstacles
from .calls import Call, Report, by_name, path_of
from .office import properties
from .prompts import PASSWORD, Declining

_OOXML_FILTER = re.compile("2007|Open XML")


class NotOpened(Exception):  # noqa: N818 - an answer, not a fault
    """The office gave None. The message has the cause and a way out."""


def load(call: Call, url: str, frame: str, flags: int, options: Any) -> Any:
    try:
        return load_or_explain(call, url, frame, flags, options)
    except NotOpened as failure:
        call.report.gave_none(f"loadComponentFromURL returned None: {failure}")
        return None


def load_or_explain(call: Call, url: str, frame: str, flags: int, options: Any) -> Any:
    report, given, path = call.report, by_name(options), path_of(url)
    name, prompts = path or url, Declining()
    is_quiet = "InteractionHandler" not in given and not url.startswith("private:factory")
    if is_quiet:
        options = (*options, *properties(InteractionHandler=prompts))
    if path and "Password" in given and _OOXML_FILTER.search(str(given.get("FilterName"))):
        # Only the search for a filter keeps the key. Without it, the file is saved in clear.
        options = tuple(each for each in options if each.Name != "FilterName")
    try:
        document = call.method(url, frame, flags, options)
    except UnoException as error:
        if PASSWORD in prompts.declined:
            raise report.failure(*_password(name, given), like=error) from None
        raise
    if document is None:
        cause, way_out = _why_not_opened(report, name, given, prompts.declined)
        raise NotOpened(f"{cause}. {way_out}")
    for kind in prompts.declined:
        report.warn(f"LibreOffice prompted while loading ({kind}), and was declined")
    if is_quiet and hasattr(document, "attachResource"):
        # The document keeps its handler, and the user must see what goes wrong when they save.
        usual = report.office.create("task.InteractionHandler")
        document.attachResource(document.URL, properties(InteractionHandler=usual))
    if path and hasattr(document, "isReadonly") and document.URL:
        _warn_of_limits(report, document, path, given)
    return document


def load_graphic(call: Call, options: Any) -> Any:
    graphic = call.method(options)
    if graphic is None:
        url = by_name(options).get("URL", "its source")
        call.report.gave_none(
            f"queryGraphic returned None: {url} is missing, unreadable or no picture. "
            "A URL comes from `uno.systemPathToFileUrl(path)`."
        )
    return graphic


def _password(name: str, given: dict[str, Any]) -> tuple[str, str]:
    return (
        f"the password for {name} is wrong" if "Password" in given else f"{name} needs a password",
        "Ask the user for it, and give desktop.loadComponentFromURL "
        'PropertyValue(Name="Password", Value=...).',
    )


def _why_not_opened(
    report: Report, name: str, given: dict[str, Any], declined: list[str]
) -> tuple[str, str]:
    if PASSWORD in declined:
        return _password(name, given)
    if name.startswith("private:factory"):
        return f"there is no {name}", "There are swriter, scalc, simpress and sdraw, if installed."
    if os.path.isabs(name) and not os.path.isfile(name):
        return f"there is no file {name}", "Check the path."
    if declined and (obstacle := obstacles.lock(report, name)):
        return obstacle[0], f"{obstacle[1]} The option ReadOnly opens it for reading."
    if declined and any(path_of(each.model.URL) == name for each in report.office.documents.all()):
        return f"{name} is open already", "It is among desktop.Components."
    if "Password" in given and not formats.is_in_clear(name):
        # Newer files give the same error for this as for damage.
        cause, way_out = _password(name, given)
        return f"{cause}, or the file is damaged", way_out
    if "BrokenPackageRequest" in declined:
        return f"{name} is damaged", "The option RepairPackage opens what can be saved of it."
    asked = f" as {given['FilterName']!r}" if "FilterName" in given else ""
    prompted = f" (it prompted: {', '.join(declined)})" if declined else ""
    return (
        f"LibreOffice could not read {name}{asked}{prompted}",
        "It may be damaged, or of another format; without a FilterName the office detects that.",
    )


def _warn_of_limits(report: Report, document: Any, path: str, given: dict[str, Any]) -> None:
    used = by_name(document.Args).get("FilterName")
    if "FilterName" not in given and formats.contradicts(report.office, used, path):
        report.warn(f"{path} is not what its extension says, and was read as {used!r}")
    if given.get("ReadOnly"):
        return
    obstacle = obstacles.lock(report, path) or obstacles.read_only(report, path)
    if obstacle:
        report.warn("{}, so it cannot be saved over. {}".format(*obstacle))
    if document.isReadonly():
        report.warn(
            f"{path} was opened read-only, and edits to it may be ignored. "
            "The option AsTemplate opens a copy that can be edited."
        )

"""Saving for a script: not over another office's file, and never amiss without a word."""

from __future__ import annotations

import glob
import os
from typing import Any, Callable

from com.sun.star.uno import Exception as UnoException

from lmm_bridge import stamp

from . import formats, obstacles
from .calls import Call, Report, by_name, path_of
from .front import with_own_view
from .office import properties


def store(call: Call, *options: Any) -> None:
    report, document = call.report, call.owner
    if not document.URL:
        raise report.failure("the document has no file yet", "Give it one with storeAsURL.")
    path, own = path_of(document.URL), by_name(document.Args)

    def attempt() -> None:
        if document.isReadonly():
            raise report.failure(
                f"{path or document.URL} was opened read-only",
                "Save it under another name with storeAsURL.",
            )
        with_own_view(report.office, document, lambda: call.method(*options))

    write(report, path, attempt)
    _check_content(report, path, own.get("FilterName"), _has_password(own))


def store_at(call: Call, url: str, options: Any) -> None:
    save_as(call.report, call.owner, path_of(url), options, lambda each: call.method(url, each))


def save_as(
    report: Report, document: Any, path: str | None, options: Any, save: Callable[[Any], Any]
) -> Any:
    """`save` gets the options to do it with."""
    given, own = by_name(options), by_name(document.Args)
    filter_name = given.get("FilterName")
    if path and not filter_name:
        # The office would write OpenDocument, whatever the file is called.
        filter_name = formats.filter_for(report.office, document, path)
        added = {"FilterName": filter_name} if filter_name else {}
        if filter_name == own.get("FilterName") and "FilterOptions" in own.keys() - given.keys():
            added["FilterOptions"] = own["FilterOptions"]
        options = (*options, *properties(**added))
    office = report.office
    result = write(report, path, lambda: with_own_view(office, document, lambda: save(options)))
    _check_content(report, path, filter_name, _has_password(given) or _has_password(own))
    return result


def export_graphic(call: Call, *arguments: Any) -> Any:
    url = by_name(arguments[-1]).get("URL")
    url = getattr(url, "Complete", url)
    if url and ":" not in str(url):
        call.report.warn(f"{url} is no URL: LibreOffice takes `uno.systemPathToFileUrl(path)`")
    return write(call.report, path_of(url), lambda: call.method(*arguments))


def write(report: Report, path: str | None, action: Callable[[], Any]) -> Any:
    """Do what should write `path`. UNO's exceptions cannot pass through a `contextmanager`."""
    if path is None:
        return action()
    refuse_if_locked(report, path)
    before = _stamps(path)
    try:
        result = action()
    except UnoException as error:
        if obstacle := obstacles.read_only(report, path):
            raise report.failure(*obstacle, like=error) from None
        raise
    if _stamps(path) == before:
        obstacle = obstacles.read_only(report, path)
        reason = "{}. {}".format(*obstacle) if obstacle else "check the filter and its options."
        report.warn(f"LibreOffice wrote nothing to {path}: {reason}")
    elif os.path.isfile(path) and not os.path.getsize(path):
        report.warn(f"LibreOffice wrote an empty file, {path}")
    return result


def refuse_if_locked(report: Report, path: str) -> None:
    if obstacle := obstacles.lock(report, path):
        cause, way_out = obstacle
        raise report.failure(f"{cause}, and was not saved over", way_out)


def _stamps(path: str) -> dict[str, str | None]:
    """Asked for several sheets as CSV, Calc writes `name-Sheet.csv` for each."""
    stem, suffix = os.path.splitext(path)
    sheets = glob.glob(f"{glob.escape(stem)}-*{suffix}") if suffix.lower() == ".csv" else []
    return {each: stamp(each) for each in (path, *sheets)}


def _has_password(options: dict[str, Any]) -> bool:
    return bool(options.get("Password") or options.get("EncryptionData"))


def _check_content(report: Report, path: str | None, filter_name: Any, is_secret: bool) -> None:
    if path is None or not os.path.isfile(path):
        return
    if formats.contradicts(report.office, filter_name, path):
        written = f"with the filter {filter_name!r}" if filter_name else "as OpenDocument"
        report.warn(
            f"{path} was written {written}, which is not the format that its extension says"
        )
    if is_secret and formats.is_in_clear(path):
        report.warn(
            f"{path} was written in clear, without the password; tell the user. "
            "An OpenDocument file takes the option Password."
        )

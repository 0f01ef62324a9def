"""Dispatching a `.uno:` command for a script. The office ignores one that it cannot run."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import unohelper
from com.sun.star.frame import XStatusListener
from com.sun.star.util import URL

from . import storing
from .calls import Call, Report, by_name, path_of

_SAVE = ".uno:Save"
_WRITES_TO_URL = re.compile(r"\.uno:(SaveAs|SaveACopy|Export\w*)")


def execute(call: Call, frame: Any, command: str, target: str, flags: int, options: Any) -> Any:
    report, path = call.report, None
    if hasattr(frame, "queryDispatch"):
        url = report.office.create("util.URLTransformer").parseStrict(URL(Complete=command))[1]
        if _can_run(report, frame.queryDispatch(url, target, flags), url):
            path = _destination(frame, command, options)
    else:
        report.warn(f"{command} did nothing: it goes to a frame, doc.CurrentController.Frame")
    run = partial(call.method, frame, command, target, flags)
    if path and command != _SAVE and (model := _model(frame)) is not None:
        return storing.save_as(report, model, path, options, run)
    return storing.write(report, path, lambda: run(options))


def dispatch(call: Call, url: Any, options: Any) -> None:
    """The command may run only after the script, so what it writes cannot be checked."""
    if hasattr(url, "Complete") and _can_run(call.report, call.owner, url):
        if path := _destination(call.source, url.Complete, options):
            storing.refuse_if_locked(call.report, path)
    call.method(url, options)


def _can_run(report: Report, dispatcher: Any, url: Any) -> bool:
    if dispatcher is None:
        report.warn(f"{url.Complete} did nothing: this window has no such command")
        return False
    status = _Status()
    dispatcher.addStatusListener(status, url)
    dispatcher.removeStatusListener(status, url)
    if not status.is_enabled:
        report.warn(
            f"{url.Complete} did nothing: the command is disabled. It may need a selection, "
            "another kind of document, or one that is not read-only or protected."
        )
    return status.is_enabled


def _model(provider: Any) -> Any:
    """A command may go to the desktop, a frame or a view."""
    frame = getattr(provider, "CurrentFrame", provider)
    return getattr(getattr(frame, "Controller", frame), "Model", None)


def _destination(frame: Any, command: str, options: Any) -> str | None:
    if command == _SAVE:
        return path_of(getattr(_model(frame), "URL", None))
    return path_of(by_name(options).get("URL")) if _WRITES_TO_URL.fullmatch(command) else None


class _Status(unohelper.Base, XStatusListener):  # type: ignore[misc]
    #: Not every command has a status.
    is_enabled: bool = True

    def statusChanged(self, event: Any) -> None:
        self.is_enabled = event.IsEnabled

    def disposing(self, _event: Any) -> None:
        pass

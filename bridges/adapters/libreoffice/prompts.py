"""Opening a document without the prompts that would hold a script until somebody clicks."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import unohelper
from com.sun.star.task import XInteractionHandler

from lmm_bridge import Request

from .office import Office, properties

#: The bit that makes one of the office's error codes a mere warning.
_WARNING = 0x80000000


class QuietDesktop:
    """A script's `desktop`: the office's own, but for the answers that it gives to prompts."""

    def __init__(self, office: Office, request: Request) -> None:
        vars(self).update(_office=office, _request=request)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._office.desktop, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._office.desktop, name, value)

    def __dir__(self) -> list[str]:
        return dir(self._office.desktop)

    def loadComponentFromURL(self, url: str, frame: str, flags: int, options: Any) -> Any:
        load = self._office.desktop.loadComponentFromURL
        if url.startswith("private:factory") or any(
            o.Name == "InteractionHandler" for o in options
        ):
            return load(url, frame, flags, options)
        quiet = properties(InteractionHandler=_Declining(self._request))
        document = load(url, frame, flags, (*options, *quiet))
        if hasattr(document, "attachResource"):
            # The document keeps its handler, and the user must see what goes wrong when they save.
            usual = self._office.create("task.InteractionHandler")
            document.attachResource(document.URL, properties(InteractionHandler=usual))
        return document


class _Declining(unohelper.Base, XInteractionHandler):  # type: ignore[misc]
    def __init__(self, request: Request) -> None:
        self._warnings = request.warnings

    def handle(self, prompt: Any) -> None:
        answers = {
            each.typeName.rpartition(".XInteraction")[2]: answer
            for answer in prompt.getContinuations()
            for each in answer.Types
        }
        if "FilterOptions" in answers:
            answers["FilterOptions"].select()
            return
        question = None
        # PyUNO fails to convert some kinds of question.
        with suppress(SystemError):
            question = prompt.getRequest()
        if getattr(question, "ErrCode", 0) & _WARNING and "Approve" in answers:
            answers["Approve"].select()
            return
        kind = "a question" if question is None else type(question).__name__.rpartition(".")[2]
        self._warnings.append(f"LibreOffice prompted while loading ({kind}), and was declined")
        if "Abort" in answers:
            answers["Abort"].select()

"""Answering the prompts that would hold a script until somebody clicks."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import unohelper
from com.sun.star.task import XInteractionHandler

#: The bit that makes one of the office's error codes a mere warning.
_WARNING = 0x80000000

PASSWORD = "password"


class Declining(unohelper.Base, XInteractionHandler):  # type: ignore[misc]
    def __init__(self) -> None:
        #: What each declined prompt was about.
        self.declined: list[str] = []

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
        self.declined.append(PASSWORD if answers.keys() & {"Password", "Password2"} else kind)
        if "Abort" in answers:
            answers["Abort"].select()

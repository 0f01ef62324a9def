"""Running a script's text and saying how it ended."""

from __future__ import annotations

import io
import linecache
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, Callable, Optional

from .stack import BRIDGE_FILES, SCRIPT_FILE
from .values import NotJson, TooLarge, checked

#: Of an error's message or traceback: more than anybody reads, far less than a frame.
MAX_ERROR_CHARACTERS = 32768

COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

Advisor = Callable[[BaseException, dict[str, Any]], Optional[str]]


@dataclass
class Outcome:
    status: str = "ok"
    result: Any = None
    error: dict[str, str] | None = None
    hint: str | None = None
    truncated: bool = False
    #: Warnings for the script's `stderr`.
    notes: list[str] = field(default_factory=list)

    def set_result(self, value: object, limit: int) -> None:
        try:
            self.result = None if value is None else checked(value, limit)
        except Exception as problem:
            self.drop_result(problem)

    def drop_result(self, problem: Exception) -> None:
        self.result = None
        self.truncated = isinstance(problem, TooLarge)
        reason = str(problem) if isinstance(problem, NotJson) else summary(problem)
        self.notes.append(f"`result` is null because {reason}")


def compile_script(payload: bytes) -> CodeType:
    source = payload.decode().lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # Tracebacks and hints read the script's lines from here.
    lines = [line + "\n" for line in source.split("\n")]
    linecache.cache[SCRIPT_FILE] = (len(source), None, lines, SCRIPT_FILE)
    return compile(source, SCRIPT_FILE, "exec", dont_inherit=True)


def evaluate(code: CodeType, names: dict[str, Any], limit: int, advise: Advisor) -> Outcome:
    try:
        try:
            exec(code, names)
        except SystemExit as request:
            if request.code not in (None, 0):
                raise
        finally:
            _flush_open_files(names)
    except BaseException as error:
        return Outcome("error", error=describe(error), hint=advise(error, names))
    outcome = Outcome()
    outcome.set_result(names.get("result"), limit)
    return outcome


def failure(kind: str, message: str) -> Outcome:
    """An error that no line of the script raised."""
    text = f"{kind}: {message}\n"
    return Outcome("error", error={"type": kind, "message": message, "traceback": text})


def describe(error: BaseException) -> dict[str, str]:
    try:
        report = traceback.TracebackException.from_exception(error)
        _drop_bridge_frames(report)
        text = "".join(report.format())
    except Exception:
        text = summary(error)
    return {
        "type": type(error).__name__,
        "message": shortened(_message(error)),
        "traceback": shortened(text),
    }


def summary(error: BaseException) -> str:
    return shortened(f"{type(error).__name__}: {_message(error)}")


def shortened(text: str) -> str:
    """Keeps both ends: a traceback starts with the script's line and ends with the cause."""
    if len(text) <= MAX_ERROR_CHARACTERS:
        return text
    half = MAX_ERROR_CHARACTERS // 2 - 16
    return f"{text[:half]} [truncated] {text[-half:]}"


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except BaseException:
        return "(the exception's __str__ failed)"


def _drop_bridge_frames(first: traceback.TracebackException) -> None:
    reports = [first]
    while reports:
        report = reports.pop()
        report.stack[:] = [
            frame for frame in report.stack if not frame.filename.startswith(BRIDGE_FILES)
        ]
        grouped = getattr(report, "exceptions", None) or []
        linked = [report.__cause__, report.__context__, *grouped]
        reports += [each for each in linked if each is not None]


def _flush_open_files(names: dict[str, Any]) -> None:
    """A program's exit would do this, and scripts count on it."""
    for value in list(names.values()):
        if type(value) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                value.flush()

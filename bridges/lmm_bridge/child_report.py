"""What a script's own process sends back, and the outcome that follows from it."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, Callable

from . import system
from .frames import TO_HUB
from .output import Output
from .result_line import ResultLine
from .script import Outcome, failure, shortened

#: What a pipe holds.
READ_BYTES = 65536
_MAX_NOTES = 4

Sink = Callable[[bytes], None]


class Report:
    def __init__(self, output: Output) -> None:
        self._limit = output.limit
        self._text = bytearray()
        self._stdout = ResultLine(lambda data: output.write("stdout", data), output.limit)
        #: For its standard output, standard error and report.
        self.sinks: list[Sink] = [
            self._stdout.write,
            lambda data: output.write("stderr", data),
            lambda data: self._text.extend(data[: TO_HUB.json - len(self._text)]),
        ]

    def outcome(self, code: int | None) -> Outcome:
        """From the exit code, or None if the process was stopped."""
        outcome = Outcome("stopped") if code is None else _outcome(code, self._text, self._limit)
        self._stdout.finish(outcome)
        return outcome


def _outcome(code: int, report: bytearray, limit: int) -> Outcome:
    if code == 0:
        with suppress(ValueError, TypeError, LookupError, RecursionError):
            return _rebuilt(json.loads(report), limit)
    how = system.describe_exit(code)
    return failure("ProcessEnded", f"the script's Python {how} before the script had finished")


def _rebuilt(report: Any, limit: int) -> Outcome:
    """The script could have written the report, so each part is checked and copied."""
    outcome = Outcome(truncated=report["truncated"] is True)
    outcome.notes = [_text(note) for note in report["notes"][:_MAX_NOTES]]
    if report["error"] is None:
        outcome.set_result(report["result"], limit)
    else:
        outcome.status = "error"
        outcome.error = {
            key: _text(report["error"][key]) for key in ("type", "message", "traceback")
        }
        outcome.hint = None if report["hint"] is None else _text(report["hint"])
    return outcome


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return shortened(value)

"""Taking a last line `LMM_RESULT: <json>` out of a stream of any length."""

from __future__ import annotations

import json
from typing import Callable

from .script import Outcome
from .values import NotJson, TooLarge

MARK = b"LMM_RESULT:"
#: For the mark, and the white space around the value.
_SLACK_BYTES = 64


class ResultLine:
    """Passes all on but the last line that is not blank, while that could be the result."""

    def __init__(self, pass_on: Callable[[bytes], None], limit: int) -> None:
        self._pass_on = pass_on
        self._limit = limit
        self._held = b""
        self._at_line_start = True

    def write(self, chunk: bytes) -> None:
        data = self._held + chunk
        start = data.rstrip().rfind(b"\n") + 1
        if not self._could_be_result(data, start):
            start = data.rfind(b"\n") + 1
            if not self._could_be_result(data, start):
                start = len(data)
        if start:
            self._pass_on(data[:start])
            self._at_line_start = data[start - 1] == ord("\n")
        self._held = data[start:]
        if len(self._held) > self._limit + _SLACK_BYTES:
            # Too long both as a result and as output; only whether the line ended still matters.
            ended = b"\n" if b"\n" in self._held else b""
            self._held = self._held[: self._limit + _SLACK_BYTES] + ended

    def finish(self, outcome: Outcome) -> None:
        line = self._held
        if outcome.status != "ok" or not line.startswith(MARK):
            return self._pass_on(line)
        if len(line) >= self._limit + _SLACK_BYTES:
            return outcome.drop_result(TooLarge(self._limit))
        try:
            value = json.loads(line[len(MARK) :])
        except (ValueError, RecursionError) as error:
            self._pass_on(line)
            return outcome.drop_result(NotJson(f"the LMM_RESULT line is not JSON: {error}"))
        # The line replaces the variable, and with it any complaint about the variable.
        outcome.notes, outcome.truncated = [], False
        outcome.set_result(value, self._limit)

    def _could_be_result(self, data: bytes, start: int) -> bool:
        begins_line = start > 0 or self._at_line_start
        return begins_line and MARK.startswith(data[start : start + len(MARK)])

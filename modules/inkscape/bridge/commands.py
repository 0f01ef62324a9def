"""`inkex.command` drops what Inkscape says, and Inkscape exits with 0 whatever it left undone."""

from __future__ import annotations

import functools
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from typing import Any

from lmm_bridge import folded_name

from . import actions, anchors
from .command_line import CommandLine
from .drawing import Drawing
from .exports import Exports

#: What Inkscape says when it skips a part of its command.
_FAILURE = re.compile(
    r"could not find action|did not find|not found in|cannot be opened|failed to (open|save)"
    r"|selection empty|skipping|nothing to export|unknown export type|^action:",
    re.IGNORECASE,
)
#: What its libraries say at every start with no display.
_NOISE = re.compile(
    r"^\W*\(.*:\d+\): |^No GUI available|^Fontconfig|^Background RRGGBBAA|^Area .* exported to"
    r"|^Unable to init server|^Failed to get connection|^DPI: |^GC Warning"
)
MAX_LINES = 8


class InkscapeError(RuntimeError):
    """Inkscape left out something that it was asked to do."""


def work_on(drawing: Drawing) -> None:
    """In a script's own process."""
    _Watched.staged = drawing if drawing.is_staged else None


def watch(command: Any) -> None:
    """Every function of that module starts its program through this one name."""
    inkscape = _program(command.INKSCAPE_EXECUTABLE_NAME)

    def start(arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
        is_inkscape = _program(arguments[0]) == inkscape
        return (_Watched if is_inkscape else subprocess.Popen)(arguments, **options)

    write_svg = command.write_svg

    @functools.wraps(write_svg)
    def write_or_tell(svg: object, *parts: str) -> Any:
        if os.path.isfile(path := os.path.join(*parts)):
            _tell(f"{path} exists, so inkex.command did not write the drawing there.")
        return write_svg(svg, *parts)

    command.Popen, command.write_svg = start, write_or_tell


def _program(path: str) -> str:
    """Windows adds an ending to the name that it is asked to find."""
    return re.sub(r"\.(exe|com)$", "", folded_name(os.path.basename(path)))


class _Watched(subprocess.Popen):  # type: ignore[type-arg]
    staged: Drawing | None = None

    def __init__(self, arguments: list[str], **options: Any) -> None:
        self._line = CommandLine(arguments)
        with ExitStack() as anchored:
            if self.staged:
                anchored.enter_context(anchors.held(self._line.opened(), self.staged))
            self._exports = Exports(self._line)
            self._idle = actions.without_effect(self._line)
            super().__init__(arguments, **options)
            self._anchored = anchored.pop_all()

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        with self._anchored:
            printed, complaints = super().communicate(input, timeout)
            # inkex raises for any other status.
            if self.returncode == 0:
                self._judge(printed, complaints.decode(errors="replace"))
        return printed, complaints

    def _judge(self, printed: bytes, complaints: str) -> None:
        lines = dict.fromkeys(line.strip() for line in complaints.splitlines())
        said = [line for line in lines if line and not _NOISE.search(line)]
        if missing := self._exports.missing():
            cause = " | ".join(said[:MAX_LINES]) or "nothing (a list of actions needs export-do)"
            raise InkscapeError(
                f"Inkscape exported nothing for {', '.join(missing)}. It said: {cause}"
            )
        if failures := [line for line in said if _FAILURE.search(line)]:
            raise InkscapeError(
                f"Inkscape skipped a part of its command: {' | '.join(failures[:MAX_LINES])}"
            )
        for line in said[:MAX_LINES]:
            _tell(f"Inkscape said: {line}")
        for sentence in self._exports.renamed():
            _tell(sentence)
        for name in dict.fromkeys(self._idle):
            _tell(f"The action {name} changed nothing. Is something selected that it applies to?")
        if actions.edits(self._line) and not (self._exports.is_asked or printed):
            _tell("Inkscape dropped what the actions changed: add export-filename:PATH;export-do.")


def _tell(sentence: str) -> None:
    print(f"libremodular-mcp warning: {sentence}", file=sys.stderr)

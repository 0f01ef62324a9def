"""Most actions say nothing when they have nothing to work on, so they are tried out first."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from .command_line import CommandLine

#: How the names begin of actions that change the document, and nothing outside it.
_EDITS = tuple(
    "clone delete duplicate fit- object- page- path- selection- stroke- transform- unlock- "
    "unhide- vacuum-".split()
)
_SELECTS = ("select", "unselect")
_OUTPUTS = ("export-", "query-", "quit", "file-close")
#: Each costs a copy of the drawing. Longer lists are tried as a whole.
MAX_TRIED_SINGLY = 12


def edits(line: CommandLine) -> list[str]:
    return [name for name, _ in line.actions if name.startswith(_EDITS)]


def without_effect(line: CommandLine) -> list[str]:
    """The editing actions that leave the drawing as it is. None if trying could do harm."""
    steps = [step for step in line.actions if not step[0].startswith(_OUTPUTS)]
    is_harmless = all(name.startswith(_EDITS + _SELECTS) for name, _ in steps)
    if not (is_harmless and edits(line) and len(line.inputs) == 1):
        return []
    is_single = len(edits(line)) <= MAX_TRIED_SINGLY
    names = edits(line) if is_single else [", ".join(dict.fromkeys(edits(line)))]
    with tempfile.TemporaryDirectory() as folder:
        # The same name each time, since the drawing records it.
        copies = [Path(folder, str(place), "trial.svg") for place in range(len(names) + 1)]
        for copy in copies:
            copy.parent.mkdir()
        saves = (f"export-filename:{os.path.relpath(copy, folder)};export-do" for copy in copies)
        script = [next(saves)]
        for name, value in steps:
            script.append(f"{name}:{value}" if value else name)
            if is_single and name.startswith(_EDITS):
                script.append(next(saves))
        options = [f"--actions={';'.join([*script, *saves])}"]
        options += [f"--select={line.options['select']}"] if "select" in line.options else []
        command = [line.program, os.path.abspath(line.inputs[0]), *options]
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        if not all(copy.exists() for copy in copies):
            return []
        pairs = zip(names, copies, copies[1:])
        return [name for name, old, new in pairs if old.read_bytes() == new.read_bytes()]

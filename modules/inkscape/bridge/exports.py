"""Inkscape reports success for an export that it did not write, so the files are looked at."""

from __future__ import annotations

import os
from contextlib import suppress

from lmm_bridge import folded_name, require_writable, stamp

from .command_line import CommandLine


class Exports:
    """Made before the run."""

    def __init__(self, line: CommandLine) -> None:
        named = [value for name, value in line.settings() if name == "export-filename"]
        self._named = [path for path in dict.fromkeys(named) if path not in ("", "-")]
        for path in self._named:
            _require_folder(path)
        names = {name for name, _ in line.settings()}
        self.is_asked = any(name.startswith("export-") for name in names)
        # With no name, an export lands beside its input, unless the document says where.
        elsewhere = names & {"export-use-hints", "file-open", "shell", "actions-file"}
        unnamed = line.inputs[:1] if self.is_asked and not (named or elsewhere) else []
        self._before = {path: _files_named_like(path) for path in self._named or unnamed}

    def missing(self) -> list[str]:
        return [path for path in self._before if not self._written(path)]

    def renamed(self) -> list[str]:
        """A sentence for each file that was written, but not under the name that was given."""
        written = {path: self._written(path) for path in self._named}
        return [
            f"Inkscape wrote {', '.join(names)}, not {path}."
            for path, names in written.items()
            if names and _name(path) not in map(_name, names)
        ]

    def _written(self, path: str) -> list[str]:
        before = self._before[path]
        after = _files_named_like(path)
        written = sorted(name for name, now in after.items() if now != before.get(name))
        others = {_name(each) for each in self._named if each != path}
        return [name for name in written if _name(name) == _name(path) or _name(name) not in others]


def _name(path: str) -> str:
    return folded_name(os.path.basename(path))


def _require_folder(path: str) -> None:
    if not os.path.exists(path):
        try:
            require_writable(os.path.dirname(path) or ".")
        except OSError as error:
            cause = f"{error.strerror}, so Inkscape cannot export there"
            if path.startswith("~"):
                cause += ". It does not know `~`; use os.path.expanduser"
            raise OSError(error.errno, cause, path) from None


def _files_named_like(path: str) -> dict[str, str | None]:
    """Inkscape may change the ending, and add an id or a page to the name."""
    folder, stem = os.path.split(os.path.splitext(path)[0])
    found = {}
    with suppress(OSError), os.scandir(folder or ".") as entries:
        for entry in entries:
            with suppress(OSError):
                if folded_name(entry.name).startswith(folded_name(stem)) and entry.stat().st_size:
                    found[entry.name] = stamp(entry.path)
    return found

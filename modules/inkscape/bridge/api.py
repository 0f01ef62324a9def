"""What `api` searches: inkex, and the actions and options of Inkscape's command line."""

from __future__ import annotations

import functools
import importlib
import inspect
import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from types import SimpleNamespace
from typing import Any

from lmm_bridge import ApiEntry, python_api

_MODULES = ("", ".command", ".paths", ".bezier", ".units", ".elements")
_FOR_EXTENSIONS = ("inkex.base", "inkex.extensions", "inkex.deprecated")
#: Words that people search by, and that the documentation of these names lacks.
_ALSO = {
    "export_filename": "save pdf png svg eps",
    "new": "add create",
    "new_page": "add create",
}
_ACTION = re.compile(r"^([\w.-]+) *: +(.*)$", re.MULTILINE)
_OPTION = re.compile(
    r" --((?:export|query|pdf|page|select|actions|vacuum)[\w-]*)(?:=(\S+))?\s+(.*)"
)


@functools.cache
def entries() -> list[ApiEntry]:
    return [
        replace(entry, text=f"{entry.text} {_ALSO.get(entry.name.rpartition('.')[2], '')}")
        for entry in (*_options(), *_inkex(), *_actions())
    ]


def _inkex() -> Iterator[ApiEntry]:
    """Each thing once, under the shortest name that reaches it."""
    seen: set[int] = set()
    classes: dict[str, type] = {}
    for ending in _MODULES:
        module = importlib.import_module(f"inkex{ending}")
        own = {
            name: member
            for name, member in vars(module).items()
            if _is_for_scripts(member) and id(member) not in seen
        }
        seen.update(map(id, own.values()))
        yield from _members(module.__name__, own)
        for name, member in own.items():
            if inspect.isclass(member) and not name.startswith("_"):
                classes[f"{module.__name__}.{name}"] = member
    # Bases that are reached only through their subclasses hold such methods as `Rectangle.new`.
    listed = set(classes.values())
    for name, cls in classes.items():
        bases = takewhile(lambda base: base not in listed, cls.__mro__[1:])
        owners = [cls, *(base for base in bases if base.__module__.startswith("inkex"))]
        keys = ["new", *(key for owner in owners for key in vars(owner))]
        yield from _members(name, {key: getattr(cls, key) for key in keys if hasattr(cls, key)})


def _is_for_scripts(member: object) -> bool:
    """A script is not run as an extension."""
    home = str(getattr(member, "__module__", ""))
    return home.startswith("inkex") and not home.startswith(_FOR_EXTENSIONS)


def _members(owner: str, members: dict[str, Any]) -> Iterator[ApiEntry]:
    return python_api({owner: SimpleNamespace(**members)})


def _actions() -> Iterator[ApiEntry]:
    for name, doc in _ACTION.findall(_printed("--action-list")):
        yield _command(name, f'actions="{name}"', f"An action. {doc}")


def _options() -> Iterator[ApiEntry]:
    for option, value, doc in _OPTION.findall(_printed("--help")):
        keyword = option.replace("-", "_")
        argument = f'{keyword}="{value}"' if value else f"{keyword}=True"
        yield _command(keyword, argument, doc)


def _command(name: str, argument: str, doc: str) -> ApiEntry:
    return ApiEntry(name, lambda: (f"inkex.command.inkscape(LMM_DOCUMENT, {argument})", doc), doc)


def _printed(option: str) -> str:
    command = [importlib.import_module("inkex.command").INKSCAPE_EXECUTABLE_NAME, option]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")

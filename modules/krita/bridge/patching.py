"""Replacing methods of Krita's classes while a script runs."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cache
from typing import Any, Callable

import krita

from .qt import QtCore, QtGui, QtWidgets

Method = Callable[..., Any]
#: A replacement for a method, by class name and method name. It gets `self` first.
Patches = dict[tuple[str, str], Method]


@cache
def class_named(owner: str) -> Any:
    return next(filter(None, (getattr(it, owner, None) for it in (krita, QtGui, QtWidgets))), None)


@cache
def method_names(owner: str) -> frozenset[str]:
    """What the class adds to its base. Nothing if this Krita lacks the class."""
    cls = class_named(owner)
    if cls is None:
        return frozenset()
    # sip fills in a class's methods at the first look.
    dir(cls)
    bound = {name for name in vars(cls) if name[0] != "_" and not hasattr(QtCore.QObject, name)}
    meta = cls.staticMetaObject
    slots = range(meta.methodOffset(), meta.methodCount())
    return frozenset(bound | {bytes(meta.method(slot).name()).decode() for slot in slots})


def method(owner: str, name: str) -> Method:
    """As it is now, with the patches so far. Qt finds a slot that the bindings have left out."""
    found: Method | None = getattr(class_named(owner), name, None)
    return found or (lambda self, *given: QtCore.QObject.__getattr__(self, name)(*given))


def apply(patches: Patches, undo: ExitStack) -> None:
    for (owner, name), replacement in patches.items():
        cls = class_named(owner)
        replacement.__doc__ = method(owner, name).__doc__
        if name in vars(cls):
            undo.callback(setattr, cls, name, vars(cls)[name])
        else:
            undo.callback(delattr, cls, name)
        setattr(cls, name, replacement)

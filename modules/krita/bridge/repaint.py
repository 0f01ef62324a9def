"""Drawing part of a layer again, as Krita does after a dab of the brush.

Python is only offered `refreshProjection`, which composes every pixel of every layer. So this
calls `KisNode::setDirty` in Krita's library, once it has seen that the library is as expected.
"""

from __future__ import annotations

import ctypes
import sys
from functools import cache
from typing import Any

from krita import Krita, Node

from .qt import sip

#: The words of a `Node`, and of the private data that its last word points to. There the last
#: word is the `KisNode`.
_Words = ctypes.c_size_t * 3
#: Empty until the library has been checked.
_is_as_expected: list[bool] = []


class _Returned(ctypes.Structure):
    """Too large for registers, so it is returned as a C++ smart pointer is: in memory."""

    _fields_ = (("words", ctypes.c_size_t * 4),)


def repaint(document: Any, node: Any, area: Any) -> bool:
    """Says whether it could. `node` must be in `document`, and `area` is a QRect."""
    if not _is_as_expected:
        _is_as_expected.append(_check(document))
    if _is_as_expected[0]:
        pointers = _inner(node), sip.unwrapinstance(area)
        _library()._ZN7KisNode8setDirtyERK5QRect(*map(ctypes.c_void_p, pointers))
    return _is_as_expected[0]


@cache
def _library() -> Any:
    return ctypes.CDLL(sys.modules[Node.__module__].__file__)


def _inner(node: Any) -> Any:
    return _Words.from_address(_Words.from_address(sip.unwrapinstance(node))[2])[2]


def _check(document: Any) -> bool:
    """Asking Krita leaks the node, so it is asked once, about an empty one."""
    if sys.platform != "linux" or not Krita.instance().version().startswith("5."):
        return False
    try:
        ask, _ = _library()._ZNK4Node4nodeEv, _library()._ZN7KisNode8setDirtyERK5QRect
    except (AttributeError, OSError):
        return False
    ask.restype = _Returned
    probe = document.createNode("", "paintlayer")
    return bool(ask(ctypes.c_void_p(sip.unwrapinstance(probe))).words[0] == _inner(probe))

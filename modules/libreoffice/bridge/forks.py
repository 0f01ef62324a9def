"""A forked copy of a private office, which saves or describes its documents as they were."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Callable

from lmm_bridge import CAN_FORK, Frozen

#: Distributions build the office as one library or as many.
_LIBRARIES = ("libmergedlo.so", "libvcllo.so", "libcomphelper.so")


class _Mutex(ctypes.Structure):
    """How a `pthread_mutex_t` begins. It knows its owner by a number that a fork changes."""

    _fields_ = (("lock", ctypes.c_int), ("depth", ctypes.c_uint), ("owner", ctypes.c_int))


class _SolarMutex(ctypes.Structure):
    """How the office's main lock begins, which its main thread holds while it serves a request."""

    _fields_ = (("methods", ctypes.c_void_p), ("mutex", ctypes.POINTER(_Mutex)))


@contextmanager
def forkable() -> Iterator[None]:
    """Around a fork. The copy has one thread, so it must own every lock and wait for nobody.

    UNO has no way to ask for this. Raises `ChildProcessError` in an office that lacks a function.
    """
    pool = _function("_ZN10comphelper10ThreadPool20getSharedOptimalPoolEv", ctypes.c_void_p)
    join = _function("_ZN10comphelper10ThreadPool17joinThreadsIfIdleEv", None)
    main_lock = _function("_ZN11Application13GetSolarMutexEv", ctypes.POINTER(_SolarMutex))
    join(ctypes.c_void_p(pool()))
    thread = threading.get_native_id()
    yield
    # Letting go of it for the fork would hand it to any thread that waits. If it is not laid out
    # as expected, only the copy crashes or stalls, and its caller does without.
    if threading.get_native_id() != thread:
        mutex = main_lock().contents.mutex.contents
        if mutex.owner == thread:
            mutex.owner = threading.get_native_id()


class ForkedOffice:
    """Answers with bytes, which pass through memory alone."""

    def __init__(self, answer: Callable[[str], bytes]) -> None:
        def serve(question: str) -> None:
            with open(self._memory, "wb", closefd=False) as memory:
                memory.seek(0)
                memory.truncate(memory.write(answer(question)))

        self._working: Iterator[None] = iter(())
        self._memory = _memory_file()
        try:
            self._copy = Frozen(serve, forkable())
        except BaseException:
            os.close(self._memory)
            raise

    def ask(self, question: str) -> None:
        """It works on that while the caller goes on."""
        self._working = self._copy.ask(question)

    def answer(self) -> bytes:
        for _ in self._working:
            pass
        with open(self._memory, "rb", closefd=False) as memory:
            memory.seek(0)
            return memory.read()

    def close(self) -> None:
        self._copy.close()
        os.close(self._memory)


def _memory_file() -> int:
    if sys.platform == "linux" and CAN_FORK:
        return os.memfd_create("lmm-answer")
    raise ChildProcessError("this system cannot fork")


@functools.cache
def _function(symbol: str, result: Any) -> Any:
    assert sys.platform == "linux", "only a fork comes here"
    for name in _LIBRARIES:
        with suppress(OSError, AttributeError):
            function = ctypes.CDLL(name, os.RTLD_NOLOAD)[symbol]
            function.restype = result
            return function
    raise ChildProcessError("this build of LibreOffice cannot be forked")

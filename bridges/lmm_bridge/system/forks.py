"""Forked processes, on Linux. Another system can import this, but call none of it."""

from __future__ import annotations

import errno
import functools
import os
import signal
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Callable

#: A write of this size to a pipe arrives in one piece.
PIPE_MESSAGE_BYTES = 4096

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38

# Landlock's numbers, which are the same on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1
_FS_MAKE_BLOCK = 1 << 11
_FS_REFER, _REFER_ABI = 1 << 13, 2
_SCOPE_SIGNAL, _SCOPE_ABI = 1 << 1, 6


def fork() -> int:
    """Copy this process, with this thread alone. The copy gets 0, and this one the copy's id."""
    return os.fork()


def kill(child: int) -> None:
    """End it at once, if it still runs."""
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)


def wait_for_exit(child: int) -> None:
    with suppress(ChildProcessError):
        os.waitpid(child, 0)


def exit_code(child: int) -> int | None:
    """None while it runs, and 0 if it ended well. Once there is a code, `child` names nothing."""
    ended, status = os.waitpid(child, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def processor_seconds(child: int) -> float:
    """How long it has computed, or 0 if that is unknown."""
    with suppress(OSError):
        # By Linux's name for a process's clock: a confined program cannot read its child's /proc.
        return time.clock_gettime(~child << 3 | 2)
    return 0.0


def drop_crash_handlers() -> None:
    """From now on a crash, or a request to end, ends this process and runs none of its code."""
    for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


class Isolation:
    """Keeps forked scripts away from the process that made this, and from outliving their turn."""

    def __init__(self, wakeup: Any, on_terminate: Callable[[], None]) -> None:
        """`wakeup`, a `Wakeup`, is set when a child ends. `on_terminate` answers SIGTERM."""
        self._ruleset = _nested_ruleset()
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        signal.set_wakeup_fd(wakeup._writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        # Confined, `kill` waits for the supervisor, and a dying child would interrupt it.
        signal.siginterrupt(signal.SIGCHLD, False)
        signal.signal(signal.SIGTERM, lambda number, frame: on_terminate())

    def enter(self, pipes: Sequence[int]) -> None:
        """In a new child, which then dies with its parent and cannot reach into it.

        Its standard input is empty, `pipes` become descriptors 1 and up, and all others close.
        Programs that it starts inherit only the three standard ones.
        """
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        os.setpgid(0, 0)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if self._ruleset is not None:
            _prctl(_PR_SET_NO_NEW_PRIVS, 1)
            _syscall(_RESTRICT_SELF, self._ruleset, 0)
        for descriptor, source in enumerate([os.open(os.devnull, os.O_RDONLY), *pipes]):
            os.dup2(source, descriptor, inheritable=descriptor <= 2)
        os.closerange(len(pipes) + 1, os.sysconf("SC_OPEN_MAX"))

    def kill_descendants(self) -> None:
        """Returns when none is left. Orphans come to this process, so each round finds the next."""
        with suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0]:
                    continue
                with open("/proc/thread-self/children", "rb") as listing:
                    children = [int(word) for word in listing.read().split()]
                for child in children:
                    # Its whole group, if it has its own: that outruns a chain of forks.
                    with suppress(ProcessLookupError, PermissionError):
                        if (group := os.getpgid(child)) != os.getpgrp():
                            os.killpg(group, signal.SIGKILL)
                    kill(child)
                for child in children:
                    os.waitpid(child, 0)


def _nested_ruleset() -> int | None:
    """A Landlock ruleset that takes away next to nothing; None if the kernel has no Landlock.

    Entering it is the point: a process cannot trace one outside its domain, nor, from
    version 6, signal it.
    """
    try:
        abi = _syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION)
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.EOPNOTSUPP, errno.EPERM):
            return None
        raise
    refer = _FS_REFER if abi >= _REFER_ABI else 0
    scopes = _SCOPE_SIGNAL if abi >= _SCOPE_ABI else 0
    attributes = struct.pack("=QQQ", _FS_MAKE_BLOCK | refer, 0, scopes)
    ruleset = _syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    if refer:
        # Every domain forbids a rename between folders unless it allows it by a rule.
        root = os.open("/", os.O_PATH)
        try:
            _syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", refer, root), 0)
        finally:
            os.close(root)
    return ruleset


def _prctl(option: int, value: int) -> None:
    _call_libc("prctl", option, value, 0, 0, 0)


def _syscall(*arguments: int | bytes) -> int:
    return _call_libc("syscall", *arguments)


def _call_libc(function: str, *arguments: int | bytes) -> int:
    import ctypes  # Slow to load, and only an adapter with `forks` comes here.

    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@functools.cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)

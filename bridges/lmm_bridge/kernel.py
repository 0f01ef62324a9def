"""The Linux calls that keep a forked script away from its parent."""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import struct
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38

# The same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1
_FS_MAKE_BLOCK = 1 << 11
_FS_REFER, _REFER_ABI = 1 << 13, 2
_SCOPE_SIGNAL, _SCOPE_ABI = 1 << 1, 6

_LIBC = ctypes.CDLL(None, use_errno=True)
_PRCTL, _SYSCALL = _LIBC.prctl, _LIBC.syscall


def adopt_orphans() -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def nested_ruleset() -> int | None:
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


def enter(ruleset: int) -> None:
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _syscall(_RESTRICT_SELF, ruleset, 0)


def kill_descendants() -> None:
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
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)


def _prctl(option: int, value: int) -> None:
    _checked(_PRCTL(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _syscall(*arguments: int | bytes) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    return _checked(_SYSCALL(*words))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result

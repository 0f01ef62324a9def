"""A family as a job object, which ends its processes when its last handle closes."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import msvcrt
import os
import struct
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from ctypes.wintypes import HANDLE
from typing import Any

_REPORT_HANDLE = "LIBREMODULAR_BRIDGE_REPORT"

#: The classes of a job's information, each with its layout and the one field that is used.
_ACCOUNTING, _ACTIVE_PROCESSES = 1, struct.Struct("=40xI4x")
_EXTENDED_LIMITS, _LIMIT_FLAGS = 9, struct.Struct("=16xI124x" if sys.maxsize >> 32 else "=16xI92x")
_KILL_ON_JOB_CLOSE = 0x2000
#: So that a crash waits for no dialog.
_DIE_ON_UNHANDLED_EXCEPTION = 0x400
#: Ending takes milliseconds, unless a driver holds a process up.
_END_SECONDS = 5.0
_POLL_SECONDS = 0.002

# Not `ctypes.windll`, whose functions scripts share.
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = HANDLE


class Family:
    def __init__(self, command: Sequence[str], variables: Mapping[str, str], report: int) -> None:
        with ExitStack() as undo:
            self._job = HANDLE(_call("CreateJobObjectW", None, None))
            undo.callback(_call, "CloseHandle", self._job)
            limits = _LIMIT_FLAGS.pack(_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
            _call("SetInformationJobObject", self._job, _EXTENDED_LIMITS, limits, len(limits))
            handle = msvcrt.get_osfhandle(report)
            os.set_handle_inheritable(handle, True)
            self.head = subprocess.Popen(
                command,
                env={**variables, _REPORT_HANDLE: str(handle)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            )
            undo.callback(self.head.kill)
            # In time, since it starts nothing before it has its script.
            _call("AssignProcessToJobObject", self._job, HANDLE(vars(self.head)["_handle"]))
            undo.pop_all()

    def close(self) -> None:
        """Ends them all, and waits: a file that one of them has open cannot be rolled back."""
        try:
            _call("TerminateJobObject", self._job, 1)
            self.head.wait()
            end = time.monotonic() + _END_SECONDS
            while self._size() and time.monotonic() < end:
                time.sleep(_POLL_SECONDS)
        finally:
            _call("CloseHandle", self._job)

    def _size(self) -> int:
        facts = ctypes.create_string_buffer(_ACTIVE_PROCESSES.size)
        _call("QueryInformationJobObject", self._job, _ACCOUNTING, facts, len(facts), None)
        return int(_ACTIVE_PROCESSES.unpack(facts.raw)[0])


def join() -> int:
    handle = int(os.environ.pop(_REPORT_HANDLE))
    os.set_handle_inheritable(handle, False)
    return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)


def _call(function: str, *arguments: object) -> Any:
    if result := getattr(_kernel, function)(*arguments):
        return result
    raise ctypes.WinError(ctypes.get_last_error())

"""A family as a process group. A process that leaves the group is out of reach."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

_DESCRIPTORS = "LIBREMODULAR_BRIDGE_PIPES"
#: A process of its own, since a script may never let another thread run.
_KILL_GROUP_AT_END_OF_INPUT = ["/bin/sh", "-c", "read line; kill -s KILL 0"]


class Family:
    def __init__(self, command: Sequence[str], variables: Mapping[str, str], report: int) -> None:
        lifeline, self._lifeline = os.pipe()
        try:
            self.head = subprocess.Popen(
                command,
                env={**variables, _DESCRIPTORS: f"{report} {lifeline}"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=(report, lifeline),
            )
        except BaseException:
            os.close(self._lifeline)
            raise
        finally:
            os.close(lifeline)

    def close(self) -> None:
        """Ends them all."""
        self.head.kill()
        # macOS refuses when only dead ones are left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.head.pid, signal.SIGKILL)
        self.head.wait()
        os.close(self._lifeline)


def join() -> int:
    report, lifeline = map(int, os.environ.pop(_DESCRIPTORS).split())
    os.setpgid(0, 0)
    os.set_inheritable(report, False)
    streams = [(os.POSIX_SPAWN_DUP2, lifeline, 0), *((os.POSIX_SPAWN_CLOSE, n) for n in (1, 2))]
    os.posix_spawn("/bin/sh", _KILL_GROUP_AT_END_OF_INPUT, {}, file_actions=streams)
    os.close(lifeline)
    return report

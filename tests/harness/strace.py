"""SIGKILL on the way into an exact system call."""

import contextlib
import subprocess

# The calls by which a file's name or contents change. `?` allows for architectures without one.
CHANGES = "write ftruncate ?rename ?renameat renameat2 ?unlink unlinkat".split()
RENAMES = "?rename,?renameat,renameat2"


def killing(calls, nth=1):
    """A command prefix. Each thread counts each of `calls` for itself."""
    inject = f"--inject={calls}:signal=KILL:when={nth}"
    return ["strace", "--output=/dev/null", f"--trace={calls}", inject]


@contextlib.contextmanager
def killed_at(pids, calls, nth, path):
    """Kills whichever of these processes, or of their children, makes the call on `path`."""
    command = [*killing(calls, nth), "-f", "-P", path, *(f"--attach={pid}" for pid in pids)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        try:
            attached = (line for line in tracer.stderr if "attached" in line)
            assert all(next(attached, None) for _ in pids), "strace could not attach"
            yield
        finally:
            tracer.terminate()

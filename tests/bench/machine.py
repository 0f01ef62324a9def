"""What the kernel knows of the machine and of a process."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from harness import descendants

PACKAGES = ("inkscape", "blender", "gimp", "krita", "libreoffice-calc", "python3")


def description():
    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    listed = subprocess.check_output(["dpkg-query", "-W", *PACKAGES], text=True)
    versions = re.findall(r"^([a-z0-9]+)\S*\t(?:\d+:)?(\d[\d.]*)", listed, re.M)
    return (
        f"{processor or os.uname().machine}, {len(os.sched_getaffinity(0))} cores, "
        f"load {os.getloadavg()[0]:.1f} at the start; Linux {os.uname().release.split('-')[0]}; "
        f"Debian 13 with {', '.join(map(' '.join, versions))}."
    )


def memory(pid, field="VmRSS"):
    """In bytes. `VmHWM` is the peak, and `RssAnon` the part that no file backs."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def forget_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def family(*pids):
    return [member for pid in pids for member in (pid, *descendants(pid))]


def activity(pids):
    """For each thread, the seconds that it has run and how often it was given a processor."""
    threads = {}
    for pid in pids:
        for path in Path(f"/proc/{pid}/task").glob("*/schedstat"):
            with contextlib.suppress(OSError):
                nanoseconds, _, turns = map(int, path.read_text().split())
                threads[path] = (nanoseconds / 1e9, turns)
    return threads


def spent(before, after):
    """Seconds and wake-ups between two `activity` readings. A thread that ended woke once."""
    pairs = [(now, before.get(path, (0, 0))) for path, now in after.items()]
    seconds, turns = (sum(now[part] - then[part] for now, then in pairs) for part in (0, 1))
    return seconds, turns + len(before.keys() - after.keys())

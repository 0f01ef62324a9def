"""What must stay flat, measured between rounds with every application warm."""

import ctypes
import json
import os
import re
from pathlib import Path

from harness import descendants

PR_SET_CHILD_SUBREAPER = 36
# How far each may rise over the run's second half. Allocators, undo stacks, and programs that
# start on demand account for this much.
ALLOWED_RISE = {
    "hub KiB": 4096,
    "hub fds": 12,
    "Blender KiB": 32768,
    "Blender fds": 4,
    "processes": 10,
    "files": 20,
    "disk KiB": 4096,
}


def adopt_orphans():
    """Makes a process that outlives its hub a child of this one, where it is counted."""
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def measure(fleet):
    reading = {}
    for name, pid in ("hub", fleet.seats[0].hub.pid), ("Blender", fleet.blender.process.pid):
        status = Path(f"/proc/{pid}/status").read_text()
        reading[f"{name} KiB"] = int(re.search(r"RssAnon:\s*(\d+)", status)[1])
        reading[f"{name} fds"] = len(os.listdir(f"/proc/{pid}/fd"))
    reading["processes"] = len(descendants(os.getpid()))
    sizes = list(_sizes(fleet.home.path))
    return reading | {"files": len(sizes), "disk KiB": sum(sizes) >> 10}


def _sizes(folder):
    """Leaves out the soak's own records, and what has a fixed cap: log, captures and versions."""
    for parent, _, names in os.walk(folder):
        if Path(parent).name == "parts":
            continue
        for name in names:
            if not re.match(r"marks|blender\.log|audit\.jsonl|\w+-\d{8}T", name):
                try:
                    yield os.lstat(os.path.join(parent, name)).st_size
                except FileNotFoundError:
                    continue


def stray_parts(home):
    """The files of versions that are no longer kept. Call it when no hub runs."""
    stray = []
    for index in home.work_dir("").parent.glob("versions/*/index.json"):
        versions = json.loads(index.read_text())["versions"]
        named = {key for it in versions for key in (*it["parts"].values(), it["picture"])}
        stray += [it.name for it in index.with_name("parts").iterdir() if it.name not in named]
    return stray


def rises(readings):
    middle, last = readings[(len(readings) - 1) // 2], readings[-1]
    return [
        f"{name}: {middle[name]} to {last[name]}"
        for name, allowed in ALLOWED_RISE.items()
        if last[name] > middle[name] + allowed
    ]

"""What a private instance has saved, and what its hub still counts as unsaved."""

import json

from .system import wait_until


def saved_copies(work_dir, suffix=""):
    """The documents' copies that the checkpoint lists."""
    index = work_dir / ".checkpoint/documents.json"
    entries = json.loads(index.read_bytes())["entries"] if index.exists() else []
    return [index.with_name(e["copy"]) for e in entries if e["copy"] and e["copy"].endswith(suffix)]


def unsaved_scripts(session):
    (lock,) = (session.work_dir.parents[1] / "locks").glob(f"{session.target}.*.lock")
    return int(lock.read_text().split()[3])


def wait_until_all_saved(session):
    wait_until(lambda: unsaved_scripts(session) == 0, "the checkpoint")

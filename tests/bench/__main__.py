"""Runs the named sections, or all, and prints Markdown."""

import argparse
import functools
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from . import (
    batches,
    blender,
    documents,
    first_call,
    growth,
    idle,
    inkscape,
    looking,
    machine,
    modules,
    start,
)
from .stage import Stage
from .subjects import KINDS

SECTIONS = {
    "documents": documents.documents,
    "looking": looking.looking,
    "inkscape": inkscape.against_cold_programs,
    "blender": blender.against_other_bridges,
    "start": start.handshake,
    "idle": idle.idle,
    "modules": modules.languages,
    "batches": batches.batches,
    "first-call": first_call.first_call,
    "growth": growth.growth,
}


def divert_programs(log):
    """What the applications print goes to `log`; what this prints goes where it did."""
    sys.stdout, sys.stderr = (open(os.dup(number), "w", buffering=1) for number in (1, 2))
    with log.open("w") as file:
        for number in (1, 2):
            os.dup2(file.fileno(), number)


def parse():
    """The options, and each section that is wanted."""
    known = [*SECTIONS, *documents.NAMES]
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("downloads", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="SECTION|ROW", help=", ".join(known))
    parser.add_argument("--app", action="append", choices=KINDS, help="of `documents`; repeatable")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies the sizes of `documents`"
    )
    options = parser.parse_intermixed_args()
    for name in set(options.names) - set(known):
        parser.error(f"{name} is not one of {', '.join(known)}")
    names = options.names or SECTIONS
    rows = documents.NAMES if "documents" in names else set(names) - set(SECTIONS)
    chosen = {"names": rows, "applications": options.app or KINDS, "scale": options.scale}
    first = {"documents": functools.partial(documents.documents, **chosen)} if rows else {}
    others = {name: SECTIONS[name] for name in names if name in SECTIONS and name not in first}
    return options, first | others


def main():
    options, sections = parse()
    log = options.downloads / "programs.log"
    divert_programs(log)
    # Ends the applications too, which have sessions of their own.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(machine.description(), end="\n\n", flush=True)
    failed = []
    for name, section in sections.items():
        began = time.monotonic()
        try:
            with tempfile.TemporaryDirectory(prefix="lmm-bench-") as folder:
                with Stage(Path(folder), options.downloads) as stage:
                    for table in section(stage):
                        print(table, end="\n\n", flush=True)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"bench: {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"bench: error: these sections did not finish: {', '.join(failed)}; see {log}")


main()

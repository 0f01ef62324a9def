"""Runs the named sections, or all, and prints Markdown."""

import argparse
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from . import batches, blender, first_call, growth, idle, inkscape, machine, modules, start
from .stage import Stage

SECTIONS = {
    "inkscape": inkscape.against_cold_programs,
    "blender": blender.against_other_bridges,
    "hub": blender.hub_share,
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


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("downloads", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    options = parser.parse_args()
    for name in set(options.sections) - set(SECTIONS):
        parser.error(f"{name} is not one of {', '.join(SECTIONS)}")

    log = options.downloads / "programs.log"
    divert_programs(log)
    # Ends the applications too, which have sessions of their own.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(machine.description(), end="\n\n", flush=True)
    failed = []
    for name in options.sections or SECTIONS:
        began = time.monotonic()
        try:
            with tempfile.TemporaryDirectory(prefix="lmm-bench-") as folder:
                with Stage(Path(folder), options.downloads) as stage:
                    for table in SECTIONS[name](stage):
                        print(table, end="\n\n", flush=True)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"bench: {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"bench: error: these sections did not finish: {', '.join(failed)}; see {log}")


main()

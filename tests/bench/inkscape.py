"""Inkscape through the hub, against a new Python or a new Inkscape for each call."""

import subprocess
import sys

from . import machine, work
from .report import COMPARISON, comparison, faster, interleaved, table, timed, verdict

EXTENSIONS = "/usr/share/inkscape/extensions"
EDIT = work.rectangles(20)


def against_cold_programs(stage):
    home, hub = stage.launched("inkscape")
    ours, theirs = home.work_dir("inkscape") / "current.svg", stage.folder / "cold.svg"
    env = {
        **stage.home().env,
        "LMM_DOCUMENT": str(theirs),
        "PYTHONPATH": EXTENSIONS,
        # Where inkex has no bytecode, compiling it each time would flatter the hub.
        "PYTHONPYCACHEPREFIX": str(stage.folder / "bytecode"),
    }

    def run(*command):
        return timed(subprocess.run, command, env=env, check=True, capture_output=True)

    def edit():
        ours.write_text(work.svg())
        seconds = hub.execute("inkscape", EDIT)
        assert hub.answer["result"] == 1 + 20, hub.answer
        return seconds

    def cold_edit():
        theirs.write_text(work.svg())
        return run(sys.executable, "-c", EDIT)

    def look():
        return hub.state("inkscape", capture=True)

    changes = iter(range(1000))

    def edit_and_look():
        # A picture that the hub has not seen before.
        ours.write_text(work.svg(next(changes)))
        hub.execute("inkscape", EDIT)
        return look()

    def cold_export():
        theirs.write_bytes(ours.read_bytes())
        picture = f"--export-filename={stage.folder}/cold.png"
        return run("inkscape", "--export-area-page", picture, theirs)

    python, export = "a new Python", "a new `inkscape`"
    edits = interleaved(30, edit, cold_edit)
    fresh = interleaved(20, edit_and_look, cold_export)
    look()
    exported = ours.with_name(".capture.png")
    before = exported.stat().st_mtime_ns, len(machine.family(hub.pid))
    again = interleaved(10, look, cold_export)
    is_untouched = before == (exported.stat().st_mtime_ns, len(machine.family(hub.pid)))

    def no_export(*medians):
        return faster()(*medians)[0], verdict("no export", is_untouched)

    rows = [
        comparison("One edit", python, edits, faster(20)),
        comparison("State and picture after an edit", export, fresh, faster(4)),
        comparison("The same with no edit between", export, again, no_export),
    ]
    yield table("Inkscape", COMPARISON, rows)

"""What safety costs on other programs' files, at a usual size and at ten times that.

Each measure returns a cell and whether its target is met.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness import is_running, wait_until

from . import machine
from .report import figure, mb, median, ms, table
from .subjects import CALM_SHARE, CHECKPOINT_AFTER_S, KINDS, Subject

SMALL_SHEET_ROWS = 120
#: A thousand pictures of a usual image take ten minutes, so they are taken of a small one.
MANY_PICTURES, SMALL_MEGAPIXELS = 1000, 0.06
LARGE_PICTURES_S = 8
#: Memory counts as flat if each picture adds less than this part of the image's own bytes.
FLAT = 0.05


def _against(ours, theirs):
    return f"{ms(ours)} against {ms(theirs)}: {ours / max(theirs, 1e-3):.1f}×"


def first_picture(subject):
    first, warm = subject.picture(), median(subject.new_picture() for _ in range(3))
    return _against(first, warm), first <= 5 * warm


def meeting_a_checkpoint(subject):
    subject.await_checkpoint()
    began = _await_the_next_checkpoint(subject)
    if not subject.unsaved():
        return "it is over too soon to meet", True
    wait = subject.hub.execute(subject.target, subject.kind.read)
    wait_until(lambda: not subject.unsaved(), "the checkpoint")
    cell = f"waits {ms(wait)} of {ms(time.monotonic() - began)}"
    if wait < 1:
        return cell, True
    share = wait / (_await_the_next_checkpoint(subject) - began)
    return f"{cell}; {share:.0%} of the time", round(share, 2) <= 0.1


def _await_the_next_checkpoint(subject):
    """Edits, and returns the moment at which the application gets busy with saving that."""
    subject.edit()
    time.sleep(CHECKPOINT_AFTER_S)
    # Its own chores are over before three such looks are.
    while subject.unsaved():
        if all(subject.share_of_a_core(0.02) > CALM_SHARE for _ in range(3)):
            break
    return time.monotonic()


def reading(subject):
    subject.await_checkpoint()
    folder = subject.home.work_dir(subject.target) / ".checkpoint"

    def files():
        return {path: path.stat().st_mtime_ns for path in folder.iterdir()}

    before = files()
    seconds, counted = subject.hub.execute(subject.target, subject.kind.read), subject.unsaved()
    subject.pause()
    faults = ["counted as work"] * counted + ["a checkpoint follows"] * (files() != before)
    return f"{ms(seconds)}; {', '.join(faults) or 'no checkpoint'}", not faults


def small_edit(subject):
    safe, bare = (median(call for call, _ in samples) for samples in subject.edits)
    return _against(safe, bare), safe <= 1.5 * bare + 0.05


def beside_the_script(subject):
    call, script = map(median, zip(*subject.edits[0], strict=True))
    return f"{ms(call)} against {ms(script)}", call <= 2 * script + 0.05


def sheet_picture(subject):
    def warm():
        subject.new_picture()
        return median(subject.new_picture() for _ in range(3))

    large = warm()
    subject.open(SMALL_SHEET_ROWS)
    small = warm()
    return _against(large, small), large <= 2 * small


def picture_memory(subject):
    ends = time.monotonic() + LARGE_PICTURES_S
    return _growth(subject, subject.size, lambda count: count < 4 or time.monotonic() < ends)


def many_pictures(subject):
    subject.open(SMALL_MEGAPIXELS)
    return _growth(subject, SMALL_MEGAPIXELS, lambda count: count < MANY_PICTURES)


def _growth(subject, megapixels, goes_on):
    def memory():
        return sum(machine.memory(pid, "RssAnon") for pid in subject.processes())

    subject.await_checkpoint()
    # The first ones fill caches.
    for _ in range(2):
        subject.picture()
    before, count = memory(), 0
    while goes_on(count):
        subject.picture()
        count += 1
    grown = memory() - before
    share = grown / count / (megapixels * 4e6)
    return f"{mb(grown)} over {count:,}: {figure(share * 100)}% of the image each", share < FLAT


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    applications: tuple
    measure: Callable
    target: str
    is_at_both_sizes: bool = True


WITH_CHECKPOINTS = tuple(name for name, kind in KINDS.items() if kind.read)
ROWS = [
    Row(
        "edit",
        "A small edit after a pause, against `undo: false`",
        (*KINDS,),
        small_edit,
        "1.5× plus 50 ms",
    ),
    Row(
        "read",
        "A script that only reads",
        WITH_CHECKPOINTS,
        reading,
        "no checkpoint, not counted as work",
    ),
    Row(
        "checkpoint",
        "A call that meets a checkpoint",
        WITH_CHECKPOINTS,
        meeting_a_checkpoint,
        "under 1 s, or a tenth of the time",
    ),
    Row(
        "sheet-picture",
        f"Picture of a sheet, against {SMALL_SHEET_ROWS} rows",
        ("calc",),
        sheet_picture,
        "2×",
    ),
    Row(
        "pixel-edit",
        "A 100×100 edit, against the script's own time",
        ("krita",),
        beside_the_script,
        "2× plus 50 ms",
    ),
    Row(
        "first-picture", "The first picture, against a warm one", ("blender",), first_picture, "5×"
    ),
    Row("picture-memory", "Memory gained by pictures", ("gimp",), picture_memory, "flat"),
    Row(
        "picture-memory",
        f"The same at {SMALL_MEGAPIXELS} megapixels",
        ("gimp",),
        many_pictures,
        "flat",
        False,
    ),
]
NAMES = list(dict.fromkeys(row.name for row in ROWS))
#: An application's measures share one instance. The first needs it new, and the last open more.
ORDER = [
    first_picture,
    meeting_a_checkpoint,
    reading,
    picture_memory,
    small_edit,
    beside_the_script,
    sheet_picture,
    many_pictures,
]
HEADER = ("Work", "Application", "Usual size", "Ten times that", "Target")


def documents(stage, names, applications, scale):
    wanted = [row for row in ROWS if row.name in names]
    cells, failures = {}, []
    for name in applications:
        own = sorted(
            (r for r in wanted if name in r.applications), key=lambda r: ORDER.index(r.measure)
        )
        for times in (1, 10):
            if rows := [row for row in own if times == 1 or row.is_at_both_sizes]:
                try:
                    for row, cell in _measure(stage, KINDS[name], _size(name, scale * times), rows):
                        cells[row, name, times] = cell
                except AssertionError as error:
                    failures.append(f"{name} at {times} times the usual size: {error}")
    lines = [
        [
            row.title,
            f"{KINDS[name].title}, {_size(name, scale):,g} {KINDS[name].unit}"
            if row.is_at_both_sizes
            else KINDS[name].title,
            cells.get((row, name, 1), "**failed**"),
            cells.get((row, name, 10), "**failed**" * row.is_at_both_sizes),
            row.target,
        ]
        for row in wanted
        for name in row.applications
        if name in applications
    ]
    yield table("Real documents", HEADER, lines)
    assert not failures, "\n".join(failures)


def _size(name, scale):
    usual = KINDS[name].usual_size
    return max(2, round(usual * scale)) if isinstance(usual, int) else round(usual * scale, 3)


def _measure(stage, kind, size, rows):
    with stage.part() as part:
        began = time.monotonic()
        subject = Subject(part, kind, size)
        for row in rows:
            cell, is_met = row.measure(subject)
            cell += "" if is_met else ", **missed**"
            spent = time.monotonic() - began
            print(
                f"bench: {kind.title} {size:g}, {row.name}: {cell} [{spent:.0f} s]", file=sys.stderr
            )
            yield row, cell
        # Its work is of no use, and saving it would take as long as some measures.
        processes = subject.processes()
        subject.hub.process.kill()
        wait_until(lambda: not any(map(is_running, processes)), f"{kind.title} to end")

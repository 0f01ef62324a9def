"""Each job at its usual size and at ten times that, in two hubs that take turns."""

import functools

from . import machine, modules, work
from .report import interleaved, mb, median, ms, table
from .start import shake_hands

HEADER = ("Job", "Size", "Time", "At ten times", "Ratio", "Hub's peak", "At ten times")
FILL_SCENE = """
mesh = bpy.data.meshes.new("shared")
for number in range({}):
    bpy.context.scene.collection.objects.link(bpy.data.objects.new(f"o{{number}}", mesh))
"""
FILL_SHEET = """
rows = [(number, f"row {{number}}", number / 7) for number in range({})]
doc.Sheets[0].getCellRangeByPosition(0, 0, 2, len(rows) - 1).setDataArray(rows)
"""


class Pair:
    """Two hubs with one target each: the first gets the usual size, the second ten times it."""

    def __init__(self, stage, target):
        self.target = target
        self.homes, self.hubs = zip(*(stage.launched(target) for _ in range(2)), strict=True)

    def each(self, size):
        return zip(self.homes, self.hubs, (size, size * 10), strict=True)

    def row(self, title, size, unit, job, rounds=15):
        """`job(home, hub, size)` returns a time."""
        for hub in self.hubs:
            machine.forget_peak(hub.pid)
        samples = interleaved(rounds, *(functools.partial(job, *each) for each in self.each(size)))
        peaks = [machine.memory(hub.pid, "VmHWM") for hub in self.hubs]
        return _row(title, f"{size:,} {unit}", samples, peaks)

    def script_row(self, title, size, unit, script, **options):
        def job(home, hub, size):
            return hub.execute(self.target, script(size))

        return self.row(title, size, unit, job, **options)

    def state_row(self, title, size, unit):
        return self.row(title, size, unit, lambda home, hub, size: hub.state(self.target))


def _row(title, size, samples, peaks):
    small, large = map(median, samples)
    return [title, size, ms(small), ms(large), f"{large / small:.1f}×", *map(mb, peaks)]


def growth(stage):
    rows = []
    for part in (_blender, _inkscape, _sheet, _modules):
        with stage.part() as own:
            rows += part(own)
    yield table("Growth", HEADER, rows)


def _blender(stage):
    pair = Pair(stage, "blender")
    for home, hub, size in pair.each(300):
        while home.audit_path.stat().st_size < size * 1000:
            hub.execute("blender", "pass")
    yield pair.script_row("A call, by the log's length", 300, "kB", lambda _: "pass", rounds=100)
    line = "size = max(len('some text'), 3 * 4 + 5)\n"
    yield pair.script_row("A long script", 500, "lines", lambda size: line * size)
    printing = "for _ in range({}): print('x' * 79)".format
    yield pair.script_row("Printing", 1000, "lines", printing)

    for _, hub, size in pair.each(1000):
        hub.execute("blender", FILL_SCENE.format(size))
    yield pair.state_row("Blender: a page of state", 1000, "objects")
    move = "bpy.data.objects['o1'].location.x += 1"
    yield pair.script_row("Blender: move one object", 1000, "objects", lambda _: move, rounds=7)


def _inkscape(stage):
    pair = Pair(stage, "inkscape")

    def write(home, text):
        (home.work_dir("inkscape") / "current.svg").write_text(text)

    for home, _, size in pair.each(1000):
        write(home, work.svg(size))
    yield pair.state_row("Inkscape: a page of state", 1000, "elements")
    yield pair.script_row("Inkscape: add one", 1000, "elements", lambda _: work.rectangles(1))
    changes = iter(range(200, 1000))

    def draw(home, hub, kilopixels):
        width = round((kilopixels * 1000 * 210 / 297) ** 0.5)
        write(home, work.svg(next(changes), width, round(width * 297 / 210)))
        return hub.state("inkscape", capture=True)

    yield pair.row("Inkscape: a new picture", 290, "kilopixels", draw, rounds=7)


def _sheet(stage):
    pair = Pair(stage, "libreoffice-calc")
    for hub in pair.hubs:
        hub.execute(pair.target, work.NEW_DOCUMENT[pair.target])
    yield pair.script_row("Calc: fill a sheet", 1000, "rows", FILL_SHEET.format, rounds=5)
    yield pair.state_row("Calc: a page of state", 1000, "rows")


def _modules(stage):
    homes = [modules.with_modules(stage, count) for count in (1, 10)]
    samples = interleaved(50, *(functools.partial(shake_hands, home) for home in homes))
    yield _row("To `initialize`", "1 added module", samples, map(modules.peak_at_handshake, homes))

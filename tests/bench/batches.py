"""The same work as one script and as one call for each element."""

from . import work
from .report import interleaved, median, ms, p99, table

HEADER = ("Application", "Elements", "One script", "p99", "Separate calls", "p99", "Ratio")


def batches(stage):
    home, drawing = stage.launched("inkscape")
    _, scene = stage.opened_blender()
    document = home.work_dir("inkscape") / "current.svg"
    rows = [
        *_rows("Inkscape", drawing, work.rectangles, lambda: document.write_text(work.svg())),
        *_rows("Blender", scene, work.cubes, lambda: scene.execute("blender", work.CLEAR_SCENE)),
    ]
    yield table("One script or separate calls", HEADER, rows)


def _rows(title, hub, script, clear):
    def job(*scripts):
        def run():
            clear()
            return sum(hub.execute(title.lower(), each) for each in scripts)

        return run

    for count in (1, 5, 20):
        steps = [script(1, place) for place in range(count)]
        whole, apart = interleaved(20, job(script(count)), job(*steps))
        cells = [ms(summary(each)) for each in (whole, apart) for summary in (median, p99)]
        yield [title, count, *cells, f"{median(apart) / median(whole):.1f}×"]

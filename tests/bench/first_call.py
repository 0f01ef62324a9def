"""A new hub's first call, with nothing cached and with the cache that a hub before it left."""

import shutil

from harness.opened import Opened

from . import work
from .report import median, ms, table
from .stage import start_hub

HEADER = ("First call", "Empty cache", "Warm cache", "The call after it", "Samples")
PLAIN = "result = 1"


def first_call(stage):
    def headless(target):
        return stage.home({target: {"mode": "headless"}})

    drawing, on_port = headless("inkscape"), stage.home()
    stage.enter_context(Opened(on_port, "blender"))
    rows = [
        _row("Blender on a port", on_port, 5, lambda hub: hub.execute("blender", PLAIN)),
        _row(
            "Inkscape: an edit", drawing, 5, lambda hub: hub.execute("inkscape", work.rectangles(1))
        ),
        _row("Inkscape: a picture", drawing, 3, lambda hub: _draw_anew(hub, drawing)),
    ]
    for title, target, rounds in [
        ("Blender", "blender", 3),
        ("GIMP", "gimp", 1),
        ("Krita", "krita", 1),
        ("LibreOffice", "libreoffice-calc", 1),
    ]:
        call = lambda hub, target=target: hub.execute(target, PLAIN)  # noqa: E731
        rows.append(_row(f"{title}, launched", headless(target), rounds, call))
    yield table("First call", HEADER, rows)


def _draw_anew(hub, home):
    document = home.work_dir("inkscape") / "current.svg"
    document.write_text(work.svg(document.read_text().count("<rect") + 1))
    return hub.state("inkscape", capture=True)


def _row(title, home, rounds, call):
    cold, warm, later = [], [], []
    for _ in range(rounds):
        shutil.rmtree(home.path / ".cache/libremodular-mcp", ignore_errors=True)
        for samples in (cold, warm):
            with start_hub(home) as hub:
                hub.initialize()
                samples.append(call(hub))
                later.append(call(hub))
    return [title, *(ms(median(samples)) for samples in (cold, warm, later)), rounds]

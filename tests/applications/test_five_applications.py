"""The README's job across all five applications, headless and confined."""

import json
import subprocess
import sys

import pytest
from PIL import Image

from harness import BINARIES, CHECKOUT


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.debian13
@pytest.mark.timeout(1200)
def test_a_table_becomes_a_deck_and_a_report(tmp_path):
    shared = tmp_path / "shared é"
    example = CHECKOUT / "examples/five_applications.py"
    printed = output(sys.executable, "-B", example, BINARIES / "libremodular-mcp", shared)
    assert [line.split()[1:] for line in printed.splitlines()] == [
        ["daylight.ods", "hours.json"],
        ["chart.png", "chart.svg"],
        *([name] for name in ("ring.png", "cover.png", "figure.png", "deck.pdf", "report.pdf")),
    ]
    hours = json.loads((shared / "hours.json").read_text())
    assert (hours["Jun"], hours["Dec"]) == (18.4, 5.6)
    assert "18.4 hours in mid-Jun" in output("pdftotext", shared / "report.pdf", "-")

    output("pdftoppm", "-png", "-scale-to", "1280", shared / "deck.pdf", tmp_path / "slide")
    cover, figure = (Image.open(file) for file in sorted(tmp_path.glob("slide-*.png")))
    # June's bar is gold in both: as Blender and GIMP left it, and as Inkscape and Krita did.
    for red, green, blue in (cover.getpixel((815, 170)), figure.getpixel((592, 400))):
        assert red > 200 and red > green > blue + 30
    assert max(cover.getpixel((20, 700))) < 80

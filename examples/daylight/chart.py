# inkscape: a bar chart of the table, blue in winter and gold in summer.
import json
import os

import inkex
from inkex.command import inkscape

with open(SHARED + "/hours.json") as file:
    hours = json.load(file)
WINTER, BETWEEN, SUMMER = (62, 84, 172), (214, 98, 126), (255, 190, 70)

document = inkex.load_svg(os.environ["LMM_DOCUMENT"])
svg = document.getroot()
svg.set("width", "256mm")
svg.set("height", "144mm")
svg.set("viewBox", "0 0 256 144")
layer = svg.getElementById("layer1")


def label(content: str, x: float, y: float, weight: str = "normal") -> None:
    text = layer.add(inkex.TextElement(x=str(x), y=str(y)))
    text.text = content
    text.style = f"font:{weight} 5.5px sans-serif;text-anchor:middle;fill:#2b2d4a"


least, most = min(hours.values()), max(hours.values())
for index, (month, value) in enumerate(hours.items()):
    warmth = 2 * (value - least) / (most - least)
    ends, mix = ((WINTER, BETWEEN), warmth) if warmth < 1 else ((BETWEEN, SUMMER), warmth - 1)
    colour = "#" + "".join(f"{round(a + (b - a) * mix):02x}" for a, b in zip(*ends))
    left, height = 14 + index * 19.4, value * 5.6
    bar = layer.add(inkex.Rectangle.new(left, 124 - height, 15, height, id=month))
    bar.set("rx", "1.5")
    bar.set("fill", colour)
    label(f"{value:.1f}", left + 7.5, 121 - height, "bold")
    label(month, left + 7.5, 133)

document.write(os.environ["LMM_DOCUMENT"])
document.write(SHARED + "/chart.svg")
inkscape(SHARED + "/chart.svg", export_filename=SHARED + "/chart.png", export_width=1280)
result = len(hours)

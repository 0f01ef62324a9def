# A script for the `inkscape` target: five ridges at dusk, mirrored in a lake.
import math
import os
import random

import inkex

WIDTH, HEIGHT, SHORE = 256, 144, 104
chance = random.Random(11)

document = inkex.load_svg(os.environ["LMM_DOCUMENT"])
svg = document.getroot()
svg.set("width", f"{WIDTH}mm")
svg.set("height", f"{HEIGHT}mm")
svg.set("viewBox", f"0 0 {WIDTH} {HEIGHT}")


def fade(name: str, *stops: tuple[float, str, float]) -> str:
    gradient = svg.defs.add(inkex.LinearGradient(id=name, x1="0", y1="0", x2="0", y2="1"))
    for offset, colour, opacity in stops:
        style = f"stop-color:{colour};stop-opacity:{opacity}"
        gradient.add(inkex.Stop(offset=str(offset), style=style))
    return f"url(#{name})"


def paint(layer: inkex.Layer, shape: inkex.ShapeElement, fill: str, opacity: float = 1) -> None:
    layer.add(shape).set("style", f"fill:{fill};opacity:{opacity:.2f}")


def skyline(left: float, right: float, roughness: float, depth: int) -> list[float]:
    """Heights from midpoint displacement, without the last."""
    if depth == 0:
        return [left]
    middle = (left + right) / 2 + chance.uniform(-roughness, roughness)
    halves = (left, middle), (middle, right)
    return [y for ends in halves for y in skyline(*ends, roughness * 0.52, depth - 1)]


land = svg.getElementById("layer1")
land.label = "Land"
sky = fade("sky", (0, "#141a3c", 1), (0.4, "#5b3470", 1), (0.68, "#e2685f", 1), (0.9, "#ffc67a", 1))
paint(land, inkex.Rectangle.new(0, 0, WIDTH, SHORE), sky)
for _ in range(140):
    x, y = chance.uniform(0, WIDTH), chance.triangular(0, 55, 0)
    paint(land, inkex.Circle.new((x, y), chance.uniform(0.1, 0.35)), "#ffffff", 1 - y / 60)
for radius in range(40, 14, -2):
    paint(land, inkex.Circle.new((178, 64), radius), "#ffd9a0", 0.035)
paint(land, inkex.Circle.new((178, 64), 13), "#fff1cf")

ridges = ["#c96a78", "#97507a", "#663c70", "#3d2c5c", "#1d1b3d"]
for index, colour in enumerate(ridges):
    level = 68 + index * 7.5
    heights = skyline(level - 6, level, 17 - index * 2.6, 7)
    points = " ".join(
        f"{WIDTH * step / (len(heights) - 1):.2f},{min(y, SHORE - 1):.2f}"
        for step, y in enumerate(heights)
    )
    paint(land, inkex.PathElement(d=f"M 0,{SHORE} L {points} L {WIDTH},{SHORE} Z"), colour)

lake = svg.add(inkex.Layer.new("Lake"))
squash = (HEIGHT - SHORE) / SHORE * 1.6
mirror = lake.add(inkex.Use.new(land, 0, 0))
mirror.set("transform", f"matrix(1,0,0,{-squash},0,{SHORE * (1 + squash) - 0.3})")
water = fade("water", (0, "#141a3c", 0.25), (1, "#141a3c", 0.8))
paint(lake, inkex.Rectangle.new(0, SHORE, WIDTH, HEIGHT - SHORE), water)
for _ in range(70):
    y = chance.uniform(SHORE + 16, HEIGHT)
    length = chance.uniform(2, 12)
    x = chance.gauss(178, 3 + math.sqrt(y - SHORE)) - length / 2
    paint(lake, inkex.Rectangle.new(x, y, length, 0.3), "#ffe3b0", chance.uniform(0.15, 0.6))

words = svg.add(inkex.Layer.new("Words"))
lines = [("LibreModular", 15, "bold", 30), ("Drawn in Inkscape by one script", 5.4, "normal", 39.5)]
for content, size, weight, y in lines:
    text = words.add(inkex.TextElement(x="15", y=str(y)))
    text.text = content
    text.set(
        "style", f"font-family:sans-serif;font-size:{size}px;font-weight:{weight};fill:#fff1cf"
    )

document.write(os.environ["LMM_DOCUMENT"])
result = {"ridges": len(ridges), "shapes": len(land) + len(lake)}

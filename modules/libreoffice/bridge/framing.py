"""Which part of a page or slide is drawn, and at how many pixels."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Choice

from .devices import UNITS_PER_INCH

#: The most that the hub takes without scaling twice.
MAX_PIXELS = 2048
#: Pixels to 1/100 mm, where the model chose no size.
USUAL_SCALE = 96 / UNITS_PER_INCH
#: The office places nothing more finely than its unit.
MAX_SCALE = 1.0


def pixels(choice: Choice, page: Any) -> tuple[int, int]:
    _, _, width, height = choice.crop(0, 0, page.Width, page.Height)
    side = max(width, height)
    if choice.max_size:
        scale = min(choice.max_size / side, MAX_SCALE)
    else:
        scale = min(MAX_PIXELS / side, USUAL_SCALE)
    return max(1, round(width * scale)), max(1, round(height * scale))


def placed(choice: Choice, page: Any) -> tuple[float, float, float, float]:
    """The left, top, width and height of the whole page, in the pixels of its region's picture."""
    left, top, width, height = choice.crop(0, 0, page.Width, page.Height)
    across, down = pixels(choice, page)
    # A region thinner than the office's unit must not stretch the page without end.
    x, y = across / max(width, 1 / MAX_SCALE), down / max(height, 1 / MAX_SCALE)
    return -left * x, -top * y, page.Width * x, page.Height * y

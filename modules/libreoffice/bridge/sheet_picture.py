"""The part of a sheet that is in view, with a grid, row numbers and column letters.

Calc draws a range of cells without laying out the rest, but leaves those three to us.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

from com.sun.star.awt import FontDescriptor, Size

from .office import Office, properties
from .sheets import active_sheet, column_name, merged_areas, used_range

#: In 1/100 mm: the room for row numbers and column letters, and what an empty sheet shows.
HEADERS = Size(1400, 480)
MIN_SHEET = Size(17000, 9000)
#: Calc draws no more rows at once.
MAX_LINES = 1000
#: Shapes that the picture is made to fit, and merged areas that are kept free of the grid.
MAX_SHAPES, MAX_MERGED = 200, 200
#: Pixels by which a shape may start off its cell.
MAX_DRIFT = 3
UNITS_PER_TWIP = 2540 / 1440
#: Calc measures in twips, so one edge may have positions this far apart.
ROUNDING = 3
#: Calc scales a range as if it were this much larger.
FRAME_TWIPS = 20
WHITE, GRID, HEADER, BLACK = 0xFFFFFF, 0xC8C8C8, 0xF0F0F0, 0


class Line(NamedTuple):
    """A visible row or column, in 1/100 mm from cell A1."""

    number: int
    start: int
    size: int


class View:
    """All that the sheet holds if that fits, else as much as fits from where the view starts."""

    def __init__(self, document: Any, max_pixels: int) -> None:
        self.document = document
        self.sheet = sheet = active_sheet(document)
        controller = document.CurrentController
        screen = controller.Frame.ContainerWindow.Info
        #: Pixels to 1/100 mm. Calc draws text and shapes at the resolution of the screen.
        self.scale = max(screen.PixelPerMeterX, screen.PixelPerMeterY) / 100_000
        self.is_mirrored = sheet.TableLayout == 1
        shapes = [self.box(each) for each in islice(sheet.DrawPage, MAX_SHAPES)]
        #: From where to where each shape reaches.
        self.shapes_across, self.shapes_down = ([box[axis] for box in shapes] for axis in (0, 1))
        used = self.box(used_range(sheet))
        boxes = [used, *shapes]
        right = max(MIN_SHEET.Width, *(across[1] for across, _ in boxes))
        bottom = max(MIN_SHEET.Height, *(down[1] for _, down in boxes))
        room = int((max_pixels - 8) / self.scale) - HEADERS.Width
        column = getattr(controller, "FirstVisibleColumn", 0) if right > room else 0
        row = getattr(controller, "FirstVisibleRow", 0) if bottom > room else 0
        (left, _), (top, _) = self.box(sheet[row, column])
        self.columns = _fit(_columns(sheet, column), left, right, room)
        self.rows = _fit(_rows(sheet, row, self.columns[0].number), top, bottom, room)
        self.shows_all_cells = not (row or column) and all(
            lines[-1].start + lines[-1].size + ROUNDING >= end
            for lines, (_, end) in zip((self.columns, self.rows), used)
        )

    def box(self, thing: Any) -> tuple[tuple[int, int], tuple[int, int]]:
        position, size = thing.Position, thing.Size
        # A right-to-left sheet grows towards negative positions.
        start = -position.X - size.Width if self.is_mirrored else position.X
        return (max(start, 0), start + size.Width), (position.Y, position.Y + size.Height)

    def cells(self, columns: list[Line], rows: list[Line]) -> Any:
        corners = (columns[0], rows[0], columns[-1], rows[-1])
        return self.sheet.getCellRangeByPosition(*(each.number for each in corners))


def _columns(sheet: Any, first: int) -> Iterator[tuple[int, int]]:
    columns = sheet.Columns
    for number in range(first, columns.Count):
        column = columns.getByIndex(number)
        if column.IsVisible:
            yield number, column.Width
        elif sheet[0:1, number:].Size.Width <= 1:
            return


def _rows(sheet: Any, first: int, visible_column: int) -> Iterator[tuple[int, int]]:
    """A filter may hide thousands between two, so they are looked for in growing stretches."""
    rows, stretch = sheet.Rows, 256
    count = rows.Count
    while first < count:
        last = min(first + stretch, count) - 1
        cells = sheet.getCellRangeByPosition(visible_column, first, visible_column, last)
        for span in cells.queryVisibleCells().RangeAddresses:
            for number in range(span.StartRow, span.EndRow + 1):
                yield number, rows.getByIndex(number).Height
        first, stretch = last + 1, stretch * 2


def _fit(sizes: Iterable[tuple[int, int]], start: int, end: int, room: int) -> list[Line]:
    """Up to the line that holds the end, or the last one that fits whole."""
    lines: list[Line] = []
    twips, at = 0, start
    for number, size in islice(sizes, MAX_LINES):
        if lines and (at >= max(end, start + MIN_SHEET.Height) or at + size > start + room):
            break
        lines.append(Line(number, at, size))
        twips += _twips(size)
        at = start + round(twips * UNITS_PER_TWIP)
    if not lines:
        raise ValueError("all rows or columns in view are hidden")
    return lines


def _twips(size: int) -> int:
    return round(size / UNITS_PER_TWIP)


class _Band:
    """Lines that Calc draws in one go, and the pixels that it gives to each."""

    def __init__(self, lines: list[Line], scale: float) -> None:
        self.lines = lines
        twips = [_twips(each.size) for each in lines]
        total = sum(twips) + FRAME_TWIPS
        self.device_size = ceil(total * UNITS_PER_TWIP * scale)
        self.sizes = [max(1, int(each * (self.device_size / total))) for each in twips]


def _bands(lines: list[Line], shapes: list[tuple[int, int]], scale: float) -> list[_Band]:
    """Calc rounds each line down but not the shapes, so it starts afresh where a shape does."""
    groups: list[list[Line]] = [[]]
    drift = 0.0
    for line in lines:
        if drift > MAX_DRIFT:
            met = [start for start, end in shapes if start < line.start + line.size < end]
            if met and min(met) >= line.start - ROUNDING:
                groups.append([])
                drift = 0
        groups[-1].append(line)
        drift += (line.size * scale + 0.05) % 1
    return [_Band(group, scale) for group in groups]


class _Axis:
    """Where each line and each band lies in the picture."""

    def __init__(self, bands: list[_Band], start: int, is_mirrored: bool = False) -> None:
        self.bands = bands
        self.start = at = start
        sizes = [(line.number, size) for b in bands for line, size in zip(b.lines, b.sizes)]
        #: By number: the first pixel, and the one after the last.
        self.places: dict[int, tuple[int, int]] = {}
        for number, size in reversed(sizes) if is_mirrored else sizes:
            self.places[number] = (at, at + size)
            at += size
        self.end = at

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The first pixel of these lines, and how many they have."""
        edges = [e for n, place in self.places.items() if first <= n <= last for e in place]
        return (min(edges), max(edges) - min(edges)) if edges else (0, 0)


def draw(office: Office, view: View) -> Any:
    """A bitmap."""
    header = Size(round(HEADERS.Width * view.scale), round(HEADERS.Height * view.scale))
    left = 1 if view.is_mirrored else header.Width
    across = _Axis(_bands(view.columns, view.shapes_across, view.scale), left, view.is_mirrored)
    down = _Axis(_bands(view.rows, view.shapes_down, view.scale), header.Height)
    width, height = across.end + (header.Width if view.is_mirrored else 0), down.end
    toolkit = office.create("awt.Toolkit")
    picture = toolkit.createScreenCompatibleDevice(width, height)
    pen = picture.createGraphics()
    _draw_grid(pen, view, across, down, header)
    for columns in across.bands:
        for rows in down.bands:
            x, w = across.span(columns.lines[0].number, columns.lines[-1].number)
            y, h = down.span(rows.lines[0].number, rows.lines[-1].number)
            # Calc leaves one pixel before the cells for their outer border.
            place = (x - 1, y - 1, w + 1, h + 1)
            tile = toolkit.createScreenCompatibleDevice(columns.device_size, rows.device_size)
            tile.createGraphics().copy(picture, *place, 0, 0, w + 1, h + 1)
            options = properties(
                RenderDevice=tile, RenderToGraphic=True, IsSuppressEmptyPages=False
            )
            view.document.render(0, view.cells(columns.lines, rows.lines), options)
            source = (0, 0, w + 1, h + 1)
            # Unless the page style prints a grid, the device now measures as the sheet does.
            if tile.createBitmap(0, 0, 16, 16).Size.Width != 16:
                size = (round((w + 1) / view.scale), round((h + 1) / view.scale))
                source = (columns.lines[0].start, rows.lines[0].start, *size)
            pen.draw(
                picture.createDisplayBitmap(tile.createBitmap(*source)), 0, 0, w + 1, h + 1, *place
            )
    return picture.createBitmap(0, 0, width, height)


def _draw_grid(pen: Any, view: View, across: _Axis, down: _Axis, header: Size) -> None:
    numbers = across.end if view.is_mirrored else 0
    width = max(across.end, numbers + header.Width)
    text_height = header.Height * 2 // 3
    pen.selectFont(FontDescriptor(Name="sans-serif", Height=text_height))
    pen.setTextColor(BLACK)
    pen.setTextFillColor(HEADER)
    pen.setLineColor(GRID)
    pen.setFillColor(HEADER)
    pen.drawRect(0, 0, width, header.Height)
    pen.drawRect(numbers, 0, header.Width, down.end)

    def label(text: str, left: int, right: int, top: int, bottom: int) -> None:
        text_width = len(text) * text_height * 5 // 8
        if text_width <= right - left + 2 and text_height <= bottom - top:
            pen.drawText(
                (left + right - text_width) // 2, (top + bottom - text_height) // 2 - 1, text
            )

    for number, (left, right) in across.places.items():
        label(column_name(number), left, right, 0, header.Height)
        edge = left if view.is_mirrored else right - 1
        pen.drawLine(edge, 0, edge, down.end)
    for number, (top, bottom) in down.places.items():
        label(str(number + 1), numbers, numbers + header.Width, top, bottom)
        pen.drawLine(0, bottom - 1, width, bottom - 1)
    pen.setFillColor(WHITE)
    for area in islice(merged_areas(view.cells(view.columns, view.rows)), MAX_MERGED):
        address = area.RangeAddress
        x, w = across.span(address.StartColumn, address.EndColumn)
        y, h = down.span(address.StartRow, address.EndRow)
        if w and h:
            pen.drawRect(x - (not view.is_mirrored), y - 1, w + 1, h + 1)

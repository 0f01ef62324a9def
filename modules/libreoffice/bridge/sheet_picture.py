"""Cells, with a grid, row numbers and column letters.

Calc draws a range of cells without laying out the rest, but leaves those three to us. It cannot
zoom either, so an enlarged picture is drawn on a fine device and scaled down.
"""

from __future__ import annotations

from itertools import islice
from math import ceil
from typing import Any

from com.sun.star.awt import FontDescriptor

from lmm_bridge import Choice, Reply, Request

from . import devices
from .framing import MAX_PIXELS
from .office import Office, properties
from .sheet_view import HEADERS, ROUNDING, UNITS_PER_TWIP, Line, View, twips
from .sheets import cell_names, column_name, merged_areas

#: Merged areas that are kept free of the grid.
MAX_MERGED = 200
#: Pixels by which a shape may start off its cell.
MAX_DRIFT = 3
#: Calc scales a range as if it were this much larger.
FRAME_TWIPS = 20
#: A fine device has 56 times the pixels, which is not worth it for less.
MIN_ZOOM = 1.5
#: The side of what Calc draws in one go, and the area above which a cell is not enlarged.
MAX_BAND_PIXELS, MAX_CELL_PIXELS = 3000, 40_000_000
WHITE, GRID, HEADER, BLACK = 0xFFFFFF, 0xC8C8C8, 0xF0F0F0, 0


def draw(office: Office, request: Request, document: Any) -> Reply:
    choice = request.choice
    view = View(document, choice)
    name = view.sheet.Name
    if not view.shows_all_cells:
        scroll = "" if choice.max_size else ", or set doc.CurrentController.FirstVisibleRow"
        request.warnings.append(
            f"the picture shows {cell_names(view.cells(view.columns, view.rows))} of "
            f"{name}.{cell_names(view.wanted)}; to see another part, give its range as `view`{scroll}"
        )
    png = devices.png(office, _bitmap(office, choice, view))
    label = name if view.sheet.IsVisible else f"{name} (hidden)"
    return Reply(png=png, pages=document.Sheets.Count, label=label)


def draw_printed(office: Office, choice: Choice, document: Any) -> Reply:
    """The first page that printing the cells in view would give."""
    view = View(document, choice)
    cells = view.cells(view.columns, view.rows)
    device = devices.plain(office, MAX_PIXELS, MAX_PIXELS)
    options = properties(RenderDevice=device, IsPrinter=False)
    document.getRendererCount(cells, options)
    size = next(p.Value for p in document.getRenderer(0, cells, options) if p.Name == "PageSize")
    document.render(0, cells, options)
    # Printing leaves the device measuring in 1/100 mm.
    side = int((MAX_PIXELS - 2) / view.scale)
    bitmap = device.createBitmap(0, 0, min(size.Width, side), min(size.Height, side))
    return Reply(png=devices.png(office, bitmap))


class _Band:
    """Lines that Calc draws in one go, and the pixels that it gives to each."""

    def __init__(self, lines: list[Line], scale: float) -> None:
        self.lines = lines
        sizes = [twips(each.size) for each in lines]
        total = sum(sizes) + FRAME_TWIPS
        self.device_size = ceil(total * UNITS_PER_TWIP * scale)
        self.sizes = [max(1, int(each * (self.device_size / total))) for each in sizes]


def _bands(lines: list[Line], shapes: list[tuple[int, int]], scale: float) -> list[_Band]:
    """Calc rounds each line down but not the shapes, so it starts afresh where a shape does."""
    groups: list[list[Line]] = [[]]
    drift = 0.0
    for line in lines:
        end = line.start + line.size
        starts_afresh = groups[-1] and (end - groups[-1][0].start) * scale > MAX_BAND_PIXELS
        if drift > MAX_DRIFT and not starts_afresh:
            met = [first for first, last in shapes if first < end < last]
            starts_afresh = bool(met) and min(met) >= line.start - ROUNDING
        if starts_afresh:
            groups.append([])
            drift = 0
        groups[-1].append(line)
        drift += (line.size * scale + 0.05) % 1
    return [_Band(group, scale) for group in groups]


class _Axis:
    """Where the header and each line lie in the picture, as a first pixel and the one after."""

    def __init__(
        self, lines: list[Line], shapes: list[tuple[int, int]], scale: float, is_mirrored: bool
    ) -> None:
        self.lines, self._shapes, self._is_mirrored = lines, shapes, is_mirrored
        self.bands = _bands(lines, shapes, scale)
        self.drawn_size = sum(sum(band.sizes) for band in self.bands)
        self.header = (0, 0)
        self.places: dict[int, tuple[int, int]] = {}

    def beside_header(self, size: int) -> _Axis:
        start = 1 if self._is_mirrored else size
        end = start + self.drawn_size
        self.header = (end, end + size) if self._is_mirrored else (0, size)
        return self._spread(start, self.drawn_size)

    def part(self, start: float, size: float, zoom: float, scale: float) -> _Axis:
        """Those pixels of this picture, enlarged, for a device of that scale."""
        places = self.places
        ending = [n for n, (_, end) in places.items() if end > start] or [*places][-1:]
        numbers = [n for n in ending if places[n][0] < start + size] or ending[:1]
        lines = [each for each in self.lines if each.number in numbers]
        part = _Axis(lines, self._shapes, scale, self._is_mirrored)
        part.header = round((self.header[0] - start) * zoom), round((self.header[1] - start) * zoom)
        first, length = self.span(min(numbers), max(numbers))
        return part._spread((first - start) * zoom, length * zoom)

    def _spread(self, start: float, length: float) -> _Axis:
        sizes = [(line.number, size) for b in self.bands for line, size in zip(b.lines, b.sizes)]
        at, factor = 0, length / self.drawn_size
        for number, size in reversed(sizes) if self._is_mirrored else sizes:
            self.places[number] = (round(start + at * factor), round(start + (at + size) * factor))
            at += size
        return self

    @property
    def end(self) -> int:
        return max(end for _, end in (self.header, *self.places.values()))

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The first pixel of these lines, and how many they have."""
        edges = [e for n, place in self.places.items() if first <= n <= last for e in place]
        return (min(edges), max(edges) - min(edges)) if edges else (0, 0)


def _bitmap(office: Office, choice: Choice, view: View) -> Any:
    across = _Axis(view.columns, view.shapes_across, view.scale, view.is_mirrored)
    across.beside_header(round(HEADERS.Width * view.scale))
    down = _Axis(view.rows, view.shapes_down, view.scale, False)
    down.beside_header(round(HEADERS.Height * view.scale))
    left, top, width, height = choice.crop(0, 0, across.end, down.end)
    zoom = (choice.max_size or 0) / max(width, height)
    if zoom >= MIN_ZOOM:
        fine = devices.fine(office, view.document)
        scale = devices.scale_of(fine)
        zoom = min(zoom, scale / view.scale)
        parts = across.part(left, width, zoom, scale), down.part(top, height, zoom, scale)
        widest, highest = (max(band.device_size for band in each.bands) for each in parts)
        if widest * highest <= MAX_CELL_PIXELS:
            size = max(1, round(width * zoom)), max(1, round(height * zoom))
            picture = devices.plain(office, *size)
            _draw_sheet(picture, view, *parts, fine, scale)
            return picture.createBitmap(0, 0, *size)
    picture = devices.plain(office, across.end, down.end)
    _draw_sheet(picture, view, across, down, picture, view.scale)
    return picture.createBitmap(*choice.crop_pixels(0, 0, across.end, down.end))


def _draw_sheet(
    picture: Any, view: View, across: _Axis, down: _Axis, device: Any, scale: float
) -> None:
    """Calc draws on tiles that are like `device`, which has that scale."""
    pen = picture.createGraphics()
    _draw_grid(pen, view, across, down)
    options = {"RenderToGraphic": True, "IsSuppressEmptyPages": False}
    for columns in across.bands:
        for rows in down.bands:
            x, w = across.span(columns.lines[0].number, columns.lines[-1].number)
            y, h = down.span(rows.lines[0].number, rows.lines[-1].number)
            # Calc leaves one pixel before the cells for their outer border.
            edge = 1 if device is picture else 0
            place = (x - edge, y - edge, w + edge, h + edge)
            width, height = sum(columns.sizes) + 1, sum(rows.sizes) + 1
            tile = device.createDevice(columns.device_size, rows.device_size)
            tile.createGraphics().copy(picture, *place, 0, 0, width, height)
            cells = view.cells(columns.lines, rows.lines)
            view.document.render(0, cells, properties(RenderDevice=tile, **options))
            # On a fine device that border, and what rounding adds to it, would show as a seam.
            skip = 0 if device is picture else 2
            source = [skip, skip, width - skip, height - skip]
            # Unless the page style prints a grid, the device now measures as the sheet does.
            if tile.createBitmap(0, 0, 16, 16).Size.Width != 16:
                origin = (columns.lines[0].start, rows.lines[0].start, 0, 0)
                source = [start + round(each / scale) for start, each in zip(origin, source)]
            bitmap = tile.createBitmap(*source)
            if device is not picture:
                # Scaling rounds down, which would leave another before the next tile.
                width, height = bitmap.Size.Width - 1, bitmap.Size.Height - 1
            pen.draw(picture.createDisplayBitmap(bitmap), 0, 0, width, height, *place)


def _draw_grid(pen: Any, view: View, across: _Axis, down: _Axis) -> None:
    numbers, letters = across.header, down.header
    width, height = across.end, down.end
    text_height = (letters[1] - letters[0]) * 2 // 3
    pen.selectFont(FontDescriptor(Name="sans-serif", Height=text_height))
    pen.setTextColor(BLACK)
    pen.setTextFillColor(HEADER)
    pen.setLineColor(GRID)
    pen.setFillColor(HEADER)
    pen.drawRect(0, letters[0], width, letters[1] - letters[0])
    pen.drawRect(numbers[0], 0, numbers[1] - numbers[0], height)

    def label(text: str, left: int, right: int, top: int, bottom: int) -> None:
        text_width = len(text) * text_height * 5 // 8
        if text_width <= right - left + 2 and text_height <= bottom - top:
            pen.drawText(
                (left + right - text_width) // 2, (top + bottom - text_height) // 2 - 1, text
            )

    for number, (left, right) in across.places.items():
        label(column_name(number), left, right, *letters)
        edge = left if view.is_mirrored else right - 1
        pen.drawLine(edge, 0, edge, height)
    for number, (top, bottom) in down.places.items():
        label(str(number + 1), *numbers, top, bottom)
        pen.drawLine(0, bottom - 1, width, bottom - 1)
    pen.setFillColor(WHITE)
    for area in islice(merged_areas(view.cells(across.lines, down.lines)), MAX_MERGED):
        address = area.RangeAddress
        x, w = across.span(address.StartColumn, address.EndColumn)
        y, h = down.span(address.StartRow, address.EndRow)
        if w and h:
            pen.drawRect(x - (not view.is_mirrored), y - 1, w + 1, h + 1)

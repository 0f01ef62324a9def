"""The page, sheet or slide in view, as a PNG."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any, Callable

import uno
from com.sun.star.awt import Size

from lmm_bridge import Reply, Request

from .families import CALC, WRITER, family_named
from .office import Office, filter_data, properties
from .sheets import active_sheet, cell_names, used_cells, used_range
from .state import current_slide

#: The most that the hub takes without scaling twice.
MAX_PIXELS = 2048
#: The office measures in 1/100 mm; pictures have 96 pixels an inch.
UNITS_PER_PIXEL = 2540 / 96
#: What Calc prints for row numbers and column letters, at a scale of 1.
HEADERS = Size(1000, 452)
#: Even an empty sheet shows this much.
MIN_SHEET = Size(17000, 9000)
#: Copying a workbook with more cells takes seconds.
MAX_COPIED_CELLS = 200_000


def capture(office: Office, request: Request) -> Reply:
    family = family_named(request.arguments["family"])
    document = office.documents.latest(family)
    if document is None:
        return Reply()
    if family is WRITER:
        png = _page(office, document)
    elif family is not CALC:
        png = _slide(office, document)
    elif request.arguments.get("as_printed"):
        png = _printed_sheet(office, document)
    else:
        png = _sheet(office, request, document)
    return Reply(png=png)


def _pixels(page: Any) -> Any:
    scale = min(1 / UNITS_PER_PIXEL, MAX_PIXELS / max(page.Width, page.Height))
    width, height = (max(1, round(side * scale)) for side in (page.Width, page.Height))
    return filter_data(PixelWidth=width, PixelHeight=height, Translucent=False)


def _page(office: Office, document: Any) -> bytes:
    """The filter draws the page that holds the cursor."""
    styles = document.StyleFamilies["PageStyles"]
    cursor = getattr(document.CurrentController, "ViewCursor", None)
    style = styles[getattr(cursor, "PageStyleName", None) or "Standard"]
    return office.export(document, "writer_png_Export", FilterData=_pixels(style))


def _slide(office: Office, document: Any) -> bytes:
    slide = current_slide(document)
    stream = office.create("io.SequenceOutputStream")
    exporter = office.create("drawing.GraphicExportFilter")
    exporter.setSourceDocument(slide)
    exporter.filter(
        properties(MediaType="image/png", OutputStream=stream, FilterData=_pixels(slide))
    )
    return bytes(stream.getWrittenBytes().value)


def _sheet(office: Office, request: Request, document: Any) -> bytes:
    """Calc exports only the first printed page, so a copy is set up to print the sheet on it."""
    if used_cells(document) > MAX_COPIED_CELLS:
        raise ValueError(f"the workbook has more than {MAX_COPIED_CELLS} cells")
    cells = _cells_in_view(document)
    whole = used_range(cells.Spreadsheet)
    shown, used = cells.RangeAddress, whole.RangeAddress
    if (
        shown.StartColumn
        or shown.StartRow
        or shown.EndColumn < used.EndColumn
        or shown.EndRow < used.EndRow
    ):
        request.warnings.append(
            f"the picture shows {cell_names(cells)} of {cell_names(whole)}; to see another part, "
            "set doc.CurrentController.FirstVisibleRow or FirstVisibleColumn"
        )
    stream = office.create("io.SequenceInputStream")
    stream.initialize((uno.ByteSequence(office.export(document, CALC.flat_filter)),))
    copy = office.load(
        "private:stream", InputStream=stream, FilterName=CALC.flat_filter, Hidden=True
    )
    try:
        _print_only(copy, shown, cells.Size)
        # Asked for another size than the screen's, this filter crops instead of scaling.
        return office.export(copy, "calc_png_Export")
    finally:
        copy.close(True)


def _print_only(copy: Any, address: Any, size: Any) -> None:
    style = copy.createInstance("com.sun.star.style.PageStyle")
    copy.StyleFamilies["PageStyles"].insertByName("LibreModular picture", style)
    style.HeaderIsOn = style.FooterIsOn = False
    style.PrintGrid = style.PrintHeaders = True
    style.LeftMargin = style.RightMargin = style.TopMargin = style.BottomMargin = 0
    style.IsLandscape = size.Width + HEADERS.Width > size.Height + HEADERS.Height
    style.Size = Size(size.Width + HEADERS.Width, size.Height + HEADERS.Height)
    style.ScaleToPages = 1
    sheet = copy.Sheets[address.Sheet]
    for each in copy.Sheets:
        each.setPrintAreas(())
    sheet.PageStyle = style.Name
    sheet.removeAllManualPageBreaks()
    sheet.PrintTitleRows = sheet.PrintTitleColumns = False
    sheet.setPrintAreas((address,))
    # Calc leaves out rows and columns with nothing to print.
    corner = sheet.getCellByPosition(address.EndColumn, address.EndRow)
    corner.Formula = corner.Formula or " "


def _longest_side(document: Any) -> int:
    """In 1/100 mm. Calc draws at the resolution of the screen."""
    screen = document.CurrentController.Frame.ContainerWindow.Info
    return int((MAX_PIXELS - 2) * 100_000 / max(screen.PixelPerMeterX, screen.PixelPerMeterY))


def _cells_in_view(document: Any) -> Any:
    """All that the sheet holds if that fits, else as much as fits from where the view starts."""
    sheet, view = active_sheet(document), document.CurrentController
    room = _longest_side(document) - HEADERS.Width
    boxes = [(each.Position, each.Size) for each in (used_range(sheet), *sheet.DrawPage)]
    right = max(MIN_SHEET.Width, *(position.X + size.Width for position, size in boxes))
    bottom = max(MIN_SHEET.Height, *(position.Y + size.Height for position, size in boxes))
    left, last_column = _span(
        _Edges(lambda column: sheet[0, column].Position.X, sheet.Columns.Count),
        getattr(view, "FirstVisibleColumn", 0),
        right,
        room,
    )
    top, last_row = _span(
        _Edges(lambda row: sheet[row, 0].Position.Y, sheet.Rows.Count),
        getattr(view, "FirstVisibleRow", 0),
        bottom,
        room,
    )
    return sheet.getCellRangeByPosition(left, top, last_column, last_row)


class _Edges:
    """Where each row or column starts, asked for only as a binary search needs it."""

    def __init__(self, edge: Callable[[int], int], count: int) -> None:
        self._edge, self._count = edge, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> int:
        return self._edge(index)


def _span(edges: _Edges, scrolled_to: int, end: int, room: int) -> tuple[int, int]:
    first = scrolled_to if end > room else 0
    start = edges[first]
    end = max(end, start + MIN_SHEET.Height)
    # The line that holds the end, or the last one that fits whole.
    last = bisect_right(edges, min(end, start + room), first + 1) - 1
    overhangs = last + 1 < len(edges) and edges[last + 1] > start + room
    return first, max(first, last - overhangs)


def _printed_sheet(office: Office, document: Any) -> bytes:
    """The first page that printing the cells in view would give."""
    cells = _cells_in_view(document)
    device = office.create("awt.Toolkit").createScreenCompatibleDevice(MAX_PIXELS, MAX_PIXELS)
    options = properties(RenderDevice=device, IsPrinter=False)
    document.getRendererCount(cells, options)
    size = next(p.Value for p in document.getRenderer(0, cells, options) if p.Name == "PageSize")
    document.render(0, cells, options)
    # Printing leaves the device measuring in 1/100 mm.
    side = _longest_side(document)
    bitmap = device.createBitmap(0, 0, min(size.Width, side), min(size.Height, side))
    stream = office.create("io.TempFile")
    provider = office.create("graphic.GraphicProvider")
    graphic = provider.queryGraphic(properties(Bitmap=bitmap))
    provider.storeGraphic(graphic, properties(OutputStream=stream, MimeType="image/png"))
    stream.seek(0)
    return bytes(stream.readBytes(None, stream.Length)[1].value)

"""The page, sheet or slide in view, as a PNG."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Reply, Request

from . import sheet_picture
from .choosing import looked_at
from .families import CALC, WRITER, family_of
from .office import Office, filter_data, properties
from .sheets import cell_names, used_range
from .state import current_slide

#: The most that the hub takes without scaling twice.
MAX_PIXELS = 2048
#: The office measures in 1/100 mm; pictures have 96 pixels an inch.
UNITS_PER_PIXEL = 2540 / 96


def capture(office: Office, request: Request) -> Reply:
    document = looked_at(office, request)
    if document is None:
        return Reply()
    family = family_of(document)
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
    view = sheet_picture.View(document, MAX_PIXELS)
    if not view.shows_all_cells:
        shown, whole = view.cells(view.columns, view.rows), used_range(view.sheet)
        request.warnings.append(
            f"the picture shows {cell_names(shown)} of {cell_names(whole)}; to see another part, "
            "set doc.CurrentController.FirstVisibleRow or FirstVisibleColumn"
        )
    return _png(office, sheet_picture.draw(office, view))


def _printed_sheet(office: Office, document: Any) -> bytes:
    """The first page that printing the cells in view would give."""
    view = sheet_picture.View(document, MAX_PIXELS)
    cells = view.cells(view.columns, view.rows)
    device = office.create("awt.Toolkit").createScreenCompatibleDevice(MAX_PIXELS, MAX_PIXELS)
    options = properties(RenderDevice=device, IsPrinter=False)
    document.getRendererCount(cells, options)
    size = next(p.Value for p in document.getRenderer(0, cells, options) if p.Name == "PageSize")
    document.render(0, cells, options)
    # Printing leaves the device measuring in 1/100 mm.
    side = int((MAX_PIXELS - 2) / view.scale)
    return _png(office, device.createBitmap(0, 0, min(size.Width, side), min(size.Height, side)))


def _png(office: Office, bitmap: Any) -> bytes:
    stream = office.create("io.TempFile")
    provider = office.create("graphic.GraphicProvider")
    graphic = provider.queryGraphic(properties(Bitmap=bitmap))
    provider.storeGraphic(graphic, properties(OutputStream=stream, MimeType="image/png"))
    stream.seek(0)
    return bytes(stream.readBytes(None, stream.Length)[1].value)

"""Things to draw on. UNO makes only plain ones, but the export filters make better ones.

A filter hands its device to the document that it exports, so it is given a decoy to export.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

import uno
import unohelper
from com.sun.star.awt import Size
from com.sun.star.frame import XModel
from com.sun.star.uno import RuntimeException
from com.sun.star.view import XRenderable

from .office import Office, filter_data, properties

#: The office measures in 1/100 mm.
UNITS_PER_INCH = 2540
#: The usual level takes up to three times as long, for a tenth fewer bytes.
PNG_COMPRESSION = 1

Paint = Callable[[Any], None]


class _Decoy(unohelper.Base, XRenderable, XModel):  # type: ignore[misc]
    """One page that `paint` draws. A filter crashes on what is no model, so it passes for one."""

    def __init__(self, document: Any, size: Size, paint: Paint) -> None:
        self._document, self._size, self._paint = document, size, paint

    def __getattr__(self, name: str) -> Any:
        return getattr(self._document, name)

    def getRendererCount(self, _selection: Any, _options: Any) -> int:
        return 1

    def getRenderer(self, _index: int, _selection: Any, _options: Any) -> tuple[Any, ...]:
        return properties(PageSize=self._size)

    def render(self, _index: int, _selection: Any, options: Any) -> None:
        self._paint(next(each.Value for each in options if each.Name == "RenderDevice"))


def exported(office: Office, service: str, source: Any, **options: Any) -> bytes:
    stream, exporter = office.create("io.SequenceOutputStream"), office.create(service)
    exporter.setSourceDocument(source)
    exporter.filter(properties(OutputStream=stream, **options))
    return bytes(stream.getWrittenBytes().value)


def plain(office: Office, width: int = 1, height: int = 1) -> Any:
    return office.create("awt.Toolkit").createScreenCompatibleDevice(width, height)


def scale_of(device: Any) -> float:
    """Pixels to 1/100 mm."""
    dots_per_inch = round(device.Info.PixelPerMeterX * UNITS_PER_INCH / 100_000)
    return float(dots_per_inch / UNITS_PER_INCH)


def screen_scale(office: Office) -> float:
    return scale_of(plain(office))


def smooth_bitmap(
    office: Office, document: Any, natural: tuple[int, int], pixels: tuple[int, int], paint: Paint
) -> Any:
    """What `paint` draws in `natural` pixels of the screen, drawn at `pixels` with soft edges."""
    taken = []

    def take(device: Any) -> None:
        taken.append(device)
        raise RuntimeException("the filter has done its part", None)

    scale = screen_scale(office)
    decoy = _Decoy(document, Size(*(round(side / scale) for side in natural)), take)
    options = filter_data(PixelWidth=pixels[0], PixelHeight=pixels[1])
    with suppress(RuntimeException):
        exported(office, "comp.GraphicExportFilter", decoy, FilterData=options)
    paint(taken[0])
    return taken[0].createBitmap(0, 0, *natural)


def fine(office: Office, document: Any) -> Any:
    """A device whose `createDevice` makes others of 720 dots an inch."""
    made = []
    decoy = _Decoy(document, Size(100, 100), lambda device: made.append(device.createDevice(1, 1)))
    # Without an option, the filter would take the user's last ones.
    exported(office, "document.PDFFilter", decoy, FilterData=filter_data(UseTaggedPDF=False))
    return made[0]


def graphic_from(office: Office, data: bytes) -> Any:
    stream = office.create("io.SequenceInputStream")
    stream.initialize((uno.ByteSequence(data),))
    graphic = office.create("graphic.GraphicProvider").queryGraphic(properties(InputStream=stream))
    if graphic is None:
        raise ValueError("this build of LibreOffice cannot draw a part of a page")
    return graphic


def png(office: Office, bitmap: Any) -> bytes:
    stream, provider = office.create("comp.MemoryStream"), office.create("graphic.GraphicProvider")
    graphic = provider.queryGraphic(properties(Bitmap=bitmap))
    options = filter_data(Compression=PNG_COMPRESSION)
    provider.storeGraphic(
        graphic, properties(OutputStream=stream, MimeType="image/png", FilterData=options)
    )
    stream.seek(0)
    return bytes(stream.readBytes(None, stream.Length)[1].value)

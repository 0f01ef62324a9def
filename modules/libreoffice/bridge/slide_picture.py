"""A slide, or a page of a drawing."""

from __future__ import annotations

from typing import Any

from com.sun.star.awt import Rectangle

from lmm_bridge import Reply, Request

from . import devices, framing
from .impress_state import current_slide
from .office import Office, filter_data


def draw(office: Office, request: Request, document: Any) -> Reply:
    choice, slides = request.choice, document.DrawPages
    count = slides.Count
    index = choice.page_index(count, "slide")
    slide = current_slide(document) if index is None else slides.getByIndex(index)
    if choice.region:
        png = devices.png(office, _region(office, request, document, slide))
    else:
        width, height = framing.pixels(choice, slide)
        options = filter_data(
            PixelWidth=width,
            PixelHeight=height,
            Translucent=False,
            Compression=devices.PNG_COMPRESSION,
        )
        png = _export(office, slide, MediaType="image/png", FilterData=options)
    is_hidden = not getattr(slide, "Visible", True)
    return Reply(png=png, pages=count, label="(hidden)" if is_hidden else None)


def _export(office: Office, slide: Any, **options: Any) -> bytes:
    return devices.exported(office, "drawing.GraphicExportFilter", slide, **options)


def _region(office: Office, request: Request, document: Any, slide: Any) -> Any:
    """From a metafile, since an export to PDF would end the user's typing in a shape."""
    graphic = devices.graphic_from(office, _export(office, slide, FilterName="SVM"))
    x, y, across, down = framing.placed(request.choice, slide)
    across, down = across / slide.Width, down / slide.Height
    # The metafile holds only what is inside the margins.
    left, right = x + slide.BorderLeft * across, x + (slide.Width - slide.BorderRight) * across
    top, bottom = y + slide.BorderTop * down, y + (slide.Height - slide.BorderBottom) * down
    width, height = pixels = framing.pixels(request.choice, slide)
    if max(left, top, width - right, height - bottom) >= 1:
        request.warnings.append("the page's margins are blank in a region; see them without one")

    def paint(device: Any) -> None:
        renderer = office.create("graphic.GraphicRendererVCL")
        renderer.Device = device
        renderer.DestinationRect = Rectangle(*map(round, (left, top, right - left, bottom - top)))
        renderer.render(graphic)

    return devices.smooth_bitmap(office, document, pixels, pixels, paint)

"""A page of a text, drawn as for printing, so that the cursor stays where it is."""

from __future__ import annotations

import re
from typing import Any

from lmm_bridge import Choice, Reply

from . import devices, framing, printing
from .office import Office, filter_data, properties


def draw(office: Office, choice: Choice, document: Any) -> Reply:
    with printing.settings_kept(document):
        return _print(office, choice, document)


def _print(office: Office, choice: Choice, document: Any) -> Reply:
    view = document.CurrentController
    with printing.job(document) as (job, count):
        index = choice.page_index(count)
        if index is None:
            # Page preview has no cursor.
            index = min(view.ViewCursor.Page, count) - 1 if hasattr(view, "ViewCursor") else 0
        facts = document.getRenderer(index, document, job)
        size = next(each.Value for each in facts if each.Name == "PageSize")

        def paint(device: Any) -> None:
            document.render(index, document, job + properties(RenderDevice=device))

        if not choice.region:
            scale = devices.screen_scale(office)
            natural = max(1, round(size.Width * scale)), max(1, round(size.Height * scale))
            pixels = framing.pixels(choice, size)
            bitmap = devices.smooth_bitmap(office, document, natural, pixels, paint)
    if choice.region:
        bitmap = _region(office, choice, document, index, size)
    return Reply(png=devices.png(office, bitmap), pages=count)


def _region(office: Office, choice: Choice, document: Any, index: int, size: Any) -> Any:
    """Writer always draws from a page's corner, and only a PDF keeps that as vectors."""
    options = filter_data(
        PageRange=str(index + 1),
        IsSkipEmptyPages=False,
        UseLosslessCompression=True,
        ReduceImageResolution=False,
        **dict.fromkeys(("ExportBookmarks", "ExportFormFields", "ExportNotes"), False),
    )
    pdf = devices.exported(office, "document.PDFFilter", document, FilterData=options)
    points = 72 / devices.UNITS_PER_INCH / devices.screen_scale(office)
    cut = _cut(pdf, framing.pixels(choice, size), framing.placed(choice, size), points)
    return devices.graphic_from(office, cut)


def _cut(pdf: bytes, pixels: tuple[int, int], place: tuple[float, ...], points: float) -> bytes:
    """The office's PDF of one page, with an update that puts the page at `place` on white paper."""

    def found(pattern: bytes, within: bytes) -> Any:
        *_, last = re.finditer(pattern, within, re.DOTALL)
        return last.groups()

    number, page = found(rb"\n(\d+) 0 obj\s*<<\s*(/Type\s*/Page\b.*?)>>\s*endobj", pdf)
    size, root, previous = found(rb"/Size (\d+)\s*/Root (\d+).*?startxref\s+(\d+)", pdf)
    old_width, old_height = map(float, found(rb"/MediaBox\s*\[\s*0 0 ([\d.]+) ([\d.]+)", page))
    left, top, width, height = (each * points for each in place)
    # The office rounds the size down to whole pixels.
    paper = tuple((each + 0.01) * points for each in pixels)
    matrix = width / old_width, height / old_height, left, paper[1] - top - height
    start = b"q 1 g 0 0 %f %f re f Q %f 0 0 %f %f %f cm" % (*paper, *matrix)
    page = re.sub(rb"/MediaBox\s*\[.*?\]", b"/MediaBox[0 0 %f %f]" % paper, page)
    page = re.sub(rb"/Contents (\d+ 0 R)", rb"/Contents[%s 0 R \1]" % size, page)
    objects = {
        number: b"<<%s>>" % page,
        size: b"<</Length %d>>\nstream\n%s\nendstream" % (len(start), start),
    }
    table = b"xref\n"
    for key, body in objects.items():
        table += b"%s 1\n%010d 00000 n \n" % (key, len(pdf))
        pdf += b"%s 0 obj\n%s\nendobj\n" % (key, body)
    trailer = b"trailer\n<</Size %d/Root %s 0 R/Prev %s>>\n" % (int(size) + 1, root, previous)
    return pdf + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(pdf)

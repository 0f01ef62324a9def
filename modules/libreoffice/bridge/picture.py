"""The page, sheet or slide that the model chose, or else the one in view, as a PNG."""

from __future__ import annotations

from lmm_bridge import NotThere, Reply, Request

from . import page_picture, sheet_picture, slide_picture
from .choosing import looked_at
from .families import CALC, WRITER, family_of
from .office import Office


def capture(office: Office, request: Request) -> Reply:
    document, choice = looked_at(office, request), request.choice
    if document is None:
        return Reply()
    family = family_of(document)
    if family is CALC:
        # A printed page may stand in for the sheet in view, but not for a chosen picture.
        if request.arguments.get("as_printed") and not choice.max_size:
            return sheet_picture.draw_printed(office, choice, document)
        return sheet_picture.draw(office, request, document)
    if choice.view is not None:
        raise NotThere("`view` names cells, and this document is no workbook; use `page`")
    if family is WRITER:
        return page_picture.draw(office, choice, document)
    return slide_picture.draw(office, request, document)

"""`get_state`: the open documents, and what is in the target's own."""

from __future__ import annotations

from itertools import islice
from typing import Any

from lmm_bridge import Reply, Request, describe_each, page

from . import formulas
from .documents import Open, title_of
from .families import family_named
from .office import Office
from .sheets import active_sheet, cell_names, used_range

#: Enough to recognise a paragraph, cell or shape by; a script reads the rest.
EXCERPT_CHARACTERS = 120
#: The corner of each sheet that is shown.
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 8
#: Shapes listed for the slide in view; `shapes_total` counts all.
MAX_SHAPES = 50
#: Paragraphs searched for headings, each a few calls; beyond it a warning says so.
MAX_SCANNED_PARAGRAPHS = 5000

State = dict[str, Any]


def describe(office: Office, request: Request) -> Reply:
    family = family_named(request.arguments["family"])
    state = page(request, "documents", office.documents.all()[::-1], _document)
    document = office.documents.latest(family)
    state["active"] = None
    if document is not None:
        content = {"writer": _writer, "calc": _calc, "impress": _impress}[family.name]
        (active,) = describe_each([document], lambda model: content(request, model))
        state["active"] = {"title": title_of(document), **active}
    return Reply(state)


def _document(document: Open) -> State:
    model = document.model
    return {
        "title": title_of(model),
        "family": document.family.name,
        "url": model.URL or None,
        "modified": model.isModified(),
    }


def _excerpt(text: Any) -> Any:
    if isinstance(text, str) and len(text) > EXCERPT_CHARACTERS:
        return text[:EXCERPT_CHARACTERS] + "[truncated]"
    return text


def _writer(request: Request, document: Any) -> State:
    blocks = list(islice(document.Text, MAX_SCANNED_PARAGRAPHS + 1))
    levels = [getattr(block, "OutlineLevel", None) for block in blocks]
    paragraphs = sum(level is not None for level in levels)
    if len(blocks) > MAX_SCANNED_PARAGRAPHS:
        paragraphs = document.ParagraphCount
        request.warnings.append(
            f"headings and content cover the first {MAX_SCANNED_PARAGRAPHS} paragraphs; "
            "a script can iterate over doc.Text for the rest"
        )

    def block(index: int) -> State:
        if levels[index] is None:
            return {"index": index, "table": blocks[index].Name}
        style, text = blocks[index].ParaStyleName, _excerpt(blocks[index].String)
        return {"index": index, "style": style, "text": text}

    def heading(index: int) -> State:
        return {"index": index, "level": levels[index], "text": _excerpt(blocks[index].String)}

    view = document.CurrentController
    cursor = getattr(view, "ViewCursor", None)
    return {
        "paragraphs": paragraphs,
        "pages": getattr(view, "PageCount", None),
        "current_page": None if cursor is None else cursor.Page,
        "words": document.WordCount,
        **page(request, "headings", [i for i, level in enumerate(levels) if level], heading),
        **page(request, "content", range(len(blocks)), block),
        **page(request, "tables", document.TextTables.ElementNames, str),
        **page(request, "images", document.GraphicObjects.ElementNames, str),
    }


def _calc(request: Request, document: Any) -> State:
    selection = document.CurrentSelection
    return {
        "active_sheet": active_sheet(document).Name,
        "selection": cell_names(selection) if hasattr(selection, "RangeAddress") else None,
        **page(request, "sheets", list(document.Sheets), _sheet),
        **page(request, "named_ranges", document.NamedRanges.ElementNames, str),
    }


def _sheet(sheet: Any) -> State:
    used = used_range(sheet)
    address = used.RangeAddress
    right = min(address.EndColumn - address.StartColumn, PREVIEW_COLUMNS - 1)
    bottom = min(address.EndRow - address.StartRow, PREVIEW_ROWS - 1)
    corner = used.getCellRangeByPosition(0, 0, right, bottom).DataArray
    return {
        "name": sheet.Name,
        "last_column": address.EndColumn,
        "last_row": address.EndRow,
        "used_range": cell_names(used),
        "visible": sheet.IsVisible,
        "charts": list(sheet.Charts.ElementNames),
        "errors": formulas.errors(sheet),
        "preview": [[_excerpt(cell) for cell in row] for row in corner],
    }


def current_slide(document: Any) -> Any:
    """The first slide when the view shows none, or shows a master or notes page."""
    shown = getattr(document.CurrentController, "CurrentPage", None)
    return next((slide for slide in document.DrawPages if slide == shown), document.DrawPages[0])


def _impress(request: Request, document: Any) -> State:
    slide = current_slide(document)
    return {
        "slides": document.DrawPages.Count,
        "current_slide": slide.Number - 1,
        "width": slide.Width,
        "height": slide.Height,
        **page(request, "outline", list(document.DrawPages), _slide),
        "shapes": describe_each(islice(slide, MAX_SHAPES), _shape),
        "shapes_total": slide.Count,
    }


def _slide(slide: Any) -> State:
    titles = (shape for shape in slide if shape.ShapeType.endswith(".TitleTextShape"))
    title = next(("" if s.IsEmptyPresentationObject else s.String for s in titles), None)
    return {
        "index": slide.Number - 1,
        "name": slide.Name,
        "title": _excerpt(title),
        "layout": slide.Layout,
        "shapes": slide.Count,
    }


def _shape(shape: Any) -> State:
    position, size = shape.Position, shape.Size
    is_placeholder = getattr(shape, "IsEmptyPresentationObject", False)
    return {
        "type": shape.ShapeType.rpartition(".")[2],
        "name": shape.Name,
        "position": [position.X, position.Y],
        "size": [size.Width, size.Height],
        "text": "" if is_placeholder else _excerpt(getattr(shape, "String", "")),
    }

"""`get_state`: the open documents, and what is in the target's own."""

from __future__ import annotations

from functools import cache, partial
from itertools import islice
from typing import Any

from lmm_bridge import Reply, Request, describe_each, page

from . import formulas, paragraphs
from .documents import Open, title_of
from .families import family_named
from .office import Office
from .sheets import active_sheet, cell_names, column_name, merged_areas, used_range

#: Enough to recognise a paragraph, cell or shape by; a script reads the rest.
EXCERPT_CHARACTERS = 120
#: The corner of each sheet that is shown.
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 8
#: The part of each sheet that is searched for hidden lines and merged cells.
SEARCHED_ROWS, SEARCHED_COLUMNS = 1000, 100
#: Of those, and of the comments and changes in one place.
MAX_LISTED = 10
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
        state["active"].update(_if_any(read_only=document.isReadonly()))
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


def _if_any(**facts: Any) -> State:
    """What is unusual takes room only where it is so."""
    return {name: value for name, value in facts.items() if value}


def _writer(request: Request, document: Any) -> State:
    blocks = list(islice(document.Text, MAX_SCANNED_PARAGRAPHS + 1))
    levels = [getattr(block, "OutlineLevel", None) for block in blocks]
    count = sum(level is not None for level in levels)
    if len(blocks) > MAX_SCANNED_PARAGRAPHS:
        count = document.ParagraphCount
        request.warnings.append(
            f"headings and content cover the first {MAX_SCANNED_PARAGRAPHS} paragraphs; "
            "a script can iterate over doc.Text for the rest"
        )

    changes = paragraphs.Changes(document)

    @cache
    def words(index: int) -> State:
        text, extras = paragraphs.read(blocks[index], changes)
        listed = {kind: [*map(_excerpt, each[:MAX_LISTED])] for kind, each in extras.items()}
        return {"text": _excerpt(text), **listed}

    def block(index: int) -> State:
        if levels[index] is None:
            tracked = _if_any(tracked_changes=changes.count_in(blocks[index]))
            return {"index": index, "table": blocks[index].Name, **tracked}
        return {"index": index, "style": blocks[index].ParaStyleName, **words(index)}

    def heading(index: int) -> State:
        return {"index": index, "level": levels[index], **words(index)}

    view = document.CurrentController
    cursor = getattr(view, "ViewCursor", None)
    return {
        "paragraphs": count,
        "pages": getattr(view, "PageCount", None),
        "current_page": None if cursor is None else cursor.Page,
        "words": document.WordCount,
        **_if_any(tracked_changes=len(changes), records_changes=document.RecordChanges),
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
        **_if_any(records_changes=document.RecordChanges),
        **page(request, "sheets", list(document.Sheets), partial(_sheet, document)),
        **page(request, "named_ranges", document.NamedRanges.ElementNames, str),
    }


def _sheet(document: Any, sheet: Any) -> State:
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
        "errors": formulas.errors(document, sheet),
        "preview": [[_excerpt(cell) for cell in row] for row in corner],
        **_if_any(right_to_left=sheet.TableLayout == 1, protected=sheet.isProtected()),
        **_layout(sheet, address),
        **_cell_comments(sheet.Annotations),
    }


def _layout(sheet: Any, used: Any) -> State:
    rows = range(used.StartRow, min(used.EndRow + 1, used.StartRow + SEARCHED_ROWS))
    columns = range(used.StartColumn, min(used.EndColumn + 1, used.StartColumn + SEARCHED_COLUMNS))
    cells = sheet.getCellRangeByPosition(columns[0], rows[0], columns[-1], rows[-1])
    visible = cells.queryVisibleCells().RangeAddresses
    shown_rows = {(each.StartRow, each.EndRow) for each in visible}
    shown_columns = {(each.StartColumn, each.EndColumn) for each in visible}
    return _if_any(
        hidden_rows=[f"{first + 1}:{last + 1}" for first, last in _gaps(rows, shown_rows)],
        hidden_columns=[":".join(map(column_name, gap)) for gap in _gaps(columns, shown_columns)],
        merged=[cell_names(each) for each in islice(merged_areas(cells), MAX_LISTED)],
    )


def _gaps(whole: range, spans: set[tuple[int, int]]) -> list[tuple[int, int]]:
    gaps, reached = [], whole.start
    for first, last in [*sorted(spans), (whole.stop, whole.stop)]:
        if first > reached:
            gaps.append((reached, first - 1))
        reached = max(reached, last + 1)
    return gaps[:MAX_LISTED]


def _cell_comments(notes: Any) -> State:
    total = notes.Count
    listed = [
        {"cell": cell_names(note.Parent), "text": _excerpt(note.String)}
        for note in map(notes.getByIndex, range(min(total, MAX_LISTED)))
    ]
    return _if_any(comments=listed, comments_total=total)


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
        **_if_any(hidden=not slide.Visible, comments=_slide_comments(slide)),
    }


def _slide_comments(slide: Any) -> list[str]:
    notes = slide.createAnnotationEnumeration()
    texts: list[str] = []
    while len(texts) < MAX_LISTED and notes.hasMoreElements():
        texts.append(_excerpt(notes.nextElement().TextRange.String))
    return texts


def _shape(shape: Any) -> State:
    position, size = shape.Position, shape.Size
    is_placeholder = getattr(shape, "IsEmptyPresentationObject", False)
    return {
        "type": shape.ShapeType.rpartition(".")[2],
        "name": shape.Name,
        "position": [position.X, position.Y],
        "size": [size.Width, size.Height],
        "text": "" if is_placeholder else _excerpt(getattr(shape, "String", "")),
        **_if_any(hidden=not getattr(shape, "Visible", True)),
    }

"""What is in a presentation or a drawing."""

from __future__ import annotations

from itertools import islice
from typing import Any, Callable

from lmm_bridge import Request, describe_each, page

from .brevity import MAX_LISTED, State, chosen_pages, excerpt, if_any, whole
from .office import Office
from .shapes import kind_of, overflow, table_cells, text_of, ungrouped

#: Shapes listed for one slide; `shapes_total` counts all.
MAX_SHAPES = 50
#: Of those on each slide, how many are read and measured.
MAX_READ_SHAPES = 200

Cut = Callable[[Any], Any]


def current_slide(document: Any) -> Any:
    """The first slide when the view shows none, or shows a master or notes page."""
    shown = getattr(document.CurrentController, "CurrentPage", None)
    return next((slide for slide in document.DrawPages if slide == shown), document.DrawPages[0])


def describe(office: Office, request: Request, document: Any) -> State:
    slides, known = document.DrawPages, office.memory.of(document)
    chosen, current = chosen_pages(request, slides.Count, "slide"), current_slide(document)
    is_chosen = chosen is not None
    shown = current if chosen is None else slides[chosen[0]]

    def entry(index: int) -> State:
        return known.recall((index, is_chosen), lambda: _slide(slides[index], is_chosen))

    state = {
        "slides": slides.Count,
        "current_slide": current.Number - 1,
        "width": shown.Width,
        "height": shown.Height,
        **if_any(selection=_selection(document.CurrentSelection)),
        **page(request, "outline", chosen or range(slides.Count), entry),
    }
    if chosen is None or len(chosen) == 1:
        state["shapes"] = describe_each(islice(shown, MAX_SHAPES), lambda s: _shape(s, shown))
        state["shapes_total"] = shown.Count
    return state


def _selection(selection: Any) -> State:
    if hasattr(selection, "getString"):
        return {"text": excerpt(selection.String)}
    parts = list(islice(selection or (), MAX_LISTED))
    return if_any(
        shapes=[_mention(each) for each in parts if hasattr(each, "ShapeType")],
        slides=[each.Number - 1 for each in parts if hasattr(each, "MasterPage")],
    )


def _mention(shape: Any) -> State:
    """Within a group, the index counts the group's shapes."""
    return {"index": shape.ZOrder, **if_any(name=shape.Name)}


def _slide(slide: Any, is_whole: bool) -> State:
    cut: Cut = whole if is_whole else excerpt
    shapes = list(islice(ungrouped(slide), MAX_READ_SHAPES))
    title = next((each for each in shapes if kind_of(each) == "TitleTextShape"), None)
    others = [each for each in shapes if each is not title] if is_whole else []
    overflows = [
        {**_mention(each), "out_of": edge} for each in shapes if (edge := overflow(each, slide))
    ]
    return {
        "index": slide.Number - 1,
        "name": slide.Name,
        "title": None if title is None else cut(text_of(title)),
        "layout": getattr(slide, "Layout", None),
        "shapes": slide.Count,
        **if_any(
            text=[whole(text) for text in map(_words, others) if text.strip()],
            notes=cut(_notes(slide)),
            overflows=overflows[:MAX_LISTED],
            hidden=not getattr(slide, "Visible", True),
            comments=_comments(slide, cut),
        ),
    }


def _words(shape: Any) -> str:
    rows = ("\t".join(cell.String for cell in row) for row in table_cells(shape))
    return "\n".join(rows) or text_of(shape)


def _notes(slide: Any) -> str:
    shapes = getattr(slide, "NotesPage", None) or ()
    return "\n".join(text_of(each) for each in shapes if kind_of(each) == "NotesShape").strip()


def _comments(slide: Any, cut: Cut) -> list[str]:
    notes = slide.createAnnotationEnumeration()
    texts: list[str] = []
    while len(texts) < MAX_LISTED and notes.hasMoreElements():
        texts.append(cut(notes.nextElement().TextRange.String))
    return texts


def _shape(shape: Any, slide: Any) -> State:
    position, size = shape.Position, shape.Size
    return {
        "type": kind_of(shape),
        "name": shape.Name,
        "position": [position.X, position.Y],
        "size": [size.Width, size.Height],
        "text": excerpt(text_of(shape)),
        **if_any(hidden=not getattr(shape, "Visible", True), overflows=overflow(shape, slide)),
    }

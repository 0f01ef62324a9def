"""The shapes on a slide, a sheet or a page, and their text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from com.sun.star.awt import Rectangle

#: Text may reach this far out of its box, in 1/100 mm: a letter's tail does.
SLACK = 150
#: Rows of a table on a slide that are read.
MAX_ROWS = 100
_BOXES = ("OutlinerShape", "SubtitleShape", "RectangleShape", "EllipseShape")


def kind_of(shape: Any) -> str:
    return str(shape.ShapeType).rpartition(".")[2]


def ungrouped(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in shapes:
        if kind_of(shape) == "GroupShape":
            yield from ungrouped(shape)
        else:
            yield shape


def text_of(shape: Any) -> str:
    """An empty placeholder holds a prompt, which no show or print has."""
    if getattr(shape, "IsEmptyPresentationObject", False):
        return ""
    return str(getattr(shape, "String", ""))


def table_cells(shape: Any) -> list[list[Any]]:
    if kind_of(shape) != "TableShape":
        return []
    table = shape.Model
    rows, columns = range(min(table.RowCount, MAX_ROWS)), range(table.ColumnCount)
    return [[table.getCellByPosition(column, row) for column in columns] for row in rows]


def overflow(shape: Any, slide: Any) -> str | None:
    """What a shape's text runs out of: its `box`, or the `slide` if the box has grown with it."""
    kind = kind_of(shape)
    if not (kind == "TableShape" or text_of(shape).strip()) or not getattr(shape, "Visible", True):
        return None
    if kind == "TableShape":
        at, size = shape.Position, shape.Size
        frame = Rectangle(at.X, at.Y, size.Width, size.Height)
    else:
        # The office's bounds hold all that it draws, and the frame only the shape.
        frame = shape.FrameRect
        if _is_box(shape, kind) and _excess(shape.BoundRect, frame) > SLACK + _fringe(shape):
            return "box"
    grows = kind == "TableShape" or getattr(shape, "TextAutoGrowHeight", False)
    is_off = grows and _excess(frame, Rectangle(0, 0, slide.Width, slide.Height)) > SLACK
    return "slide" if is_off else None


def _is_box(shape: Any, kind: str) -> bool:
    """A line's text has no box, and a callout's pointer lies outside its frame."""
    if kind == "CustomShape":
        form = next((each.Value for each in shape.CustomShapeGeometry if each.Name == "Type"), "")
        return "callout" not in form.lower()
    return kind.endswith("TextShape") or kind in _BOXES


def _fringe(shape: Any) -> int:
    """How far the outline and the effects reach."""
    reach = shape.LineWidth + getattr(shape, "GlowEffectRadius", 0)
    if shape.Shadow:
        reach += max(abs(shape.ShadowXDistance), abs(shape.ShadowYDistance))
        reach += getattr(shape, "ShadowBlur", 0)
    return int(reach)


def _excess(inner: Any, outer: Any) -> int:
    left, top = outer.X - inner.X, outer.Y - inner.Y
    right, bottom = inner.Width - outer.Width - left, inner.Height - outer.Height - top
    return int(max(left, top, right, bottom))

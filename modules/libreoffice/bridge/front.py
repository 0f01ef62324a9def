"""Calc undoes in, and saves the frozen panes of, whichever view is active."""

from __future__ import annotations

from typing import Any, Callable, TypeVar

from .families import CALC, family_of
from .office import Office

Result = TypeVar("Result")


def is_hidden(model: Any) -> bool:
    return not model.CurrentController.Frame.ContainerWindow.isVisible()


def in_front(office: Office, model: Any, action: Callable[[], Result]) -> Result:
    """Does `action` while the document's view is the active one. A hidden one is shown for it."""
    frame, was_hidden = model.CurrentController.Frame, is_hidden(model)
    front, order = office.desktop.ActiveFrame, [each.id for each in office.documents.all()]
    try:
        if was_hidden:
            frame.ContainerWindow.setVisible(True)
        frame.deactivate()
        frame.activate()
        return action()
    finally:
        if was_hidden:
            frame.ContainerWindow.setVisible(False)
        if front is not None:
            front.activate()
        office.documents.reorder(order)


def with_own_view(office: Office, model: Any, save: Callable[[], Result]) -> Result:
    """Saves so that a workbook behind another keeps its frozen panes."""
    is_behind = family_of(model) is CALC and model.CurrentController is not None
    is_behind = is_behind and (is_hidden(model) or office.desktop.CurrentComponent != model)
    return in_front(office, model, save) if is_behind else save()

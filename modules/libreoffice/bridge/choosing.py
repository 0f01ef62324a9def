"""The document that a call is about."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lmm_bridge import NotThere, Request

from . import opening
from .calls import Report, path_of
from .documents import Open, file_of, title_of
from .families import family_named
from .front import is_hidden
from .office import Office


def looked_at(office: Office, request: Request) -> Any:
    """The model that `document` names, of whichever family, or else the target's own, or None."""
    if request.choice.document is None:
        return office.documents.latest(family_named(request.arguments["family"]))
    found = _named(office, request, may_open=False)
    return found and found.model


def make_current(report: Report, request: Request) -> None:
    office, family = report.office, family_named(request.arguments["family"])
    found = _named(office, request, may_open=True)
    if found and found.family is not family:
        raise NotThere(opening.of_another_family(title_of(found.model), found.family, family))
    model = found.model if found else opening.open_file(report, str(request.choice.path), family)
    if model.CurrentController and not is_hidden(model):
        # Commands that a script sends to the desktop go to the active frame.
        model.CurrentController.Frame.activate()
    key = model.RuntimeUID
    office.documents.reorder([each.id for each in office.documents.all() if each.id != key] + [key])


def _named(office: Office, request: Request, may_open: bool) -> Open | None:
    choice, documents = request.choice, office.documents.all()[::-1]
    # The state lists URLs.
    for each in documents:
        if each.model.URL and each.model.URL == choice.document:
            return each
    choice = replace(choice, document=path_of(choice.document) or choice.document)
    known = [(title_of(each.model), file_of(each.model), each) for each in documents]
    return choice.open_document(known, may_open)

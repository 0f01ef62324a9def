"""`get_state`: the open documents, and what is in one of them."""

from __future__ import annotations

from lmm_bridge import NotThere, Reply, Request, page

from . import calc_state, impress_state, missing, writer_state
from .brevity import State, if_any
from .choosing import looked_at
from .documents import Open, title_of
from .families import CALC, WRITER, family_of
from .office import Office


def describe(office: Office, request: Request) -> Reply:
    model = looked_at(office, request)
    state = page(request, "documents", office.documents.all()[::-1], _document)
    state["active"] = None
    if model is not None:
        family = family_of(model)
        kind = writer_state if family is WRITER else calc_state if family is CALC else impress_state
        state["active"] = active = {"title": title_of(model)}
        try:
            active.update(kind.describe(office, request, model))
            active.update(missing.describe(office, model))
        except NotThere:
            raise
        except Exception as error:
            active["error"] = f"{type(error).__name__}: {error}"
        active.update(if_any(read_only=model.isReadonly()))
    return Reply(state)


def _document(document: Open) -> State:
    model = document.model
    return {
        "title": title_of(model),
        "family": document.family.name,
        "url": model.URL or None,
        "modified": model.isModified(),
    }

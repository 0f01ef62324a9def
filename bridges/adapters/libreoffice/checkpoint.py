"""Saving a private office's documents, and opening them again under their own names."""

from __future__ import annotations

from typing import Any

import uno

from lmm_bridge import Reply, Request, load_documents, save_documents

from .documents import Open, title_of
from .families import IMPRESS, family_named
from .office import Office, properties
from .state import current_slide

Facts = dict[str, Any]


def save(office: Office, request: Request) -> Reply:
    save_documents(request, office.documents.all(), ".odf", _store)
    return Reply()


def restore(office: Office, request: Request) -> None:
    def load(path: str, facts: Facts) -> None:
        reopen(office, path, family_named(facts["family"]).native_filter, facts)

    load_documents(request, load)


def facts_of(document: Open) -> Facts:
    model = document.model
    return {
        "name": title_of(model),
        "family": document.family.name,
        "url": model.URL,
        "filter": next((each.Value for each in model.Args if each.Name == "FilterName"), None),
        "modified": model.isModified(),
        "slide": current_slide(model).Number - 1 if document.family is IMPRESS else None,
    }


def reopen(office: Office, path: str, filter_name: str, facts: Facts) -> None:
    """Open a copy as the document that it was made from, as the office's own recovery does."""
    identity = {"SalvagedFile": facts["url"]} if facts["url"] else {"AsTemplate": True}
    model = office.load(uno.systemPathToFileUrl(path), FilterName=filter_name, **identity)
    if facts["url"] and facts["filter"]:
        model.attachResource(model.URL, properties(FilterName=facts["filter"]))
    if title_of(model) != facts["name"]:
        model.Title = facts["name"]
    if facts["slide"]:
        model.CurrentController.CurrentPage = model.DrawPages[facts["slide"]]
    model.setModified(facts["modified"])


def _store(document: Open, path: str) -> Facts:
    options = properties(FilterName=document.family.native_filter)
    document.model.storeToURL(uno.systemPathToFileUrl(path), options)
    return facts_of(document)

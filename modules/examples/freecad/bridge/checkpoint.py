"""All open documents in one archive, so that a checkpoint is whole or absent."""

from __future__ import annotations

import json
import os
import tempfile
import zipfile

import FreeCAD

from lmm_bridge import Reply, Request, atomic_path, checkpoint_path, load_checkpoint

ARCHIVE = "documents.zip"
INDEX = "index.json"


def save(request: Request) -> Reply:
    documents = FreeCAD.listDocuments()
    index = {
        "active": FreeCAD.ActiveDocument.Name if FreeCAD.ActiveDocument else None,
        "documents": [[name, each.Label, each.FileName] for name, each in documents.items()],
        # A link into another document names its file, so it does not find the copy.
        "links": [
            [name, link.Name, link.LinkedObject.Document.Name, link.LinkedObject.Name]
            for name, each in documents.items()
            for link in each.findObjects("App::Link")
            if getattr(link.LinkedObject, "Document", each) is not each
        ],
    }
    with atomic_path(checkpoint_path(request, ARCHIVE)) as path:
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path, "w") as archive:
            archive.writestr(INDEX, json.dumps(index))
            for name, document in documents.items():
                copy = os.path.join(folder, f"{name}.FCStd")
                document.saveCopy(copy)
                archive.write(copy, os.path.basename(copy))
    return Reply()


def restore(request: Request) -> None:
    load_checkpoint(request, checkpoint_path(request, ARCHIVE), load)


def load(path: str) -> None:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
        index = json.loads(archive.read(INDEX))
        for name, label, file in index["documents"]:
            document = FreeCAD.openDocument(archive.extract(f"{name}.FCStd", folder))
            # Otherwise `save()` would write to the copy, which is about to go.
            document.FileName = file
            document.Label = label
    for name, link, other, target in index["links"]:
        linked = FreeCAD.getDocument(other).getObject(target)
        FreeCAD.getDocument(name).getObject(link).LinkedObject = linked
    if index["active"]:
        FreeCAD.setActiveDocument(index["active"])

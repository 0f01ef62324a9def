"""A launched Krita's documents in one archive, so that they are replaced all together."""

from __future__ import annotations

import json
import os
import tempfile
import zipfile
from typing import Any

from krita import InfoObject, Krita
from lmm_bridge import Request, atomic_path, checkpoint_path, load_checkpoint

from .layers import identity, nodes, redraw
from .workspace import Windowless

FILE = "documents.zip"
INDEX = "index.json"
#: Width, height, name, colour model, depth, profile and pixels per inch.
FIRST_DOCUMENT = (1024, 768, "Untitled", "RGBA", "U8", "", 72.0)


def save(request: Request, workspace: Windowless) -> None:
    index = []
    with atomic_path(checkpoint_path(request, FILE)) as partial:
        with zipfile.ZipFile(partial, "x") as archive, tempfile.TemporaryDirectory() as folder:
            for number, document in enumerate(workspace.documents()):
                path = os.path.join(folder, f"{number}.kra")
                document.setBatchmode(True)
                if not document.exportImage(path, InfoObject()):
                    raise OSError(f"Krita could not save {document.name()!r}")
                archive.write(path, os.path.basename(path))
                index.append(_facts(document, workspace.active_node(document)))
            archive.writestr(INDEX, json.dumps(index))


def restore(request: Request, workspace: Windowless) -> None:
    path = checkpoint_path(request, FILE)
    if not load_checkpoint(request, path, lambda path: _load(path, workspace)):
        workspace.adopt(Krita.instance().createDocument(*FIRST_DOCUMENT))


def _facts(document: Any, active_node: Any) -> dict[str, Any]:
    return {
        "name": document.name(),
        "file": document.fileName(),
        "modified": document.modified(),
        "active_layer": active_node and identity(active_node),
    }


def _load(path: str, workspace: Windowless) -> None:
    application = Krita.instance()
    application.setBatchmode(True)
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        for number, facts in enumerate(json.loads(archive.read(INDEX))):
            document = application.openDocument(archive.extract(f"{number}.kra", folder))
            if document is None:
                raise ValueError(f"Krita cannot read {facts['name']!r}")
            workspace.adopt(document)
            document.setName(facts["name"])
            document.setFileName(facts["file"])
            redraw(document)
            document.setModified(facts["modified"])
            for node in nodes(document):
                if identity(node) == facts["active_layer"]:
                    workspace.choose(document, node)

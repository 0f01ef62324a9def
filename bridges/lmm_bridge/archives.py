"""A checkpoint of several documents in one archive, so that they are replaced all together."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable
from typing import Callable, TypeVar

from .adapter import Request
from .checkpoints import checkpoint_path, load_checkpoint
from .documents import Facts
from .files import atomic_path

Document = TypeVar("Document")

FILE = "documents.zip"
INDEX = "index.json"


def save_documents(
    request: Request,
    documents: Iterable[Document],
    suffix: str,
    save: Callable[[Document, str], Facts],
) -> None:
    """`save` writes one document to a new path that ends in `suffix`."""
    import zipfile  # Slow to load, and only launched bridges come here.

    index = {}
    with atomic_path(checkpoint_path(request, FILE), sync=True) as partial:
        with zipfile.ZipFile(partial, "x") as archive, tempfile.TemporaryDirectory() as folder:
            for number, document in enumerate(documents):
                name = f"{number}{suffix}"
                index[name] = save(document, os.path.join(folder, name))
                archive.write(os.path.join(folder, name), name)
            archive.writestr(INDEX, json.dumps(index))


def load_documents(request: Request, load: Callable[[str, Facts], object]) -> bool:
    """Call `load` for each document, in the order of saving. The result is `load_checkpoint`'s."""
    import zipfile

    def load_all(path: str) -> None:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            for name, facts in json.loads(archive.read(INDEX)).items():
                # Extracting checks the CRC: an application may open a damaged file in silence.
                load(archive.extract(name, folder), facts)

    return load_checkpoint(request, checkpoint_path(request, FILE), load_all)

"""A .psd's guides, slices, XMP and other image resources, after a rollback or a restart.

A checkpoint keeps them as annotations, but Krita writes only those that it read from a .psd
itself. So the others are added to each .psd that a script writes from such a document.
"""

from __future__ import annotations

import os
import shutil
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

from lmm_bridge import atomic_path

from .patching import Method, Patches, method
from .qt import run_events

if TYPE_CHECKING:
    from .windowless import Windowless

_ANNOTATION = "PSD Resource Block: "
_HEADER_BYTES = 26
#: Krita's `save` drops these, and those that have a name.
_UNSAVED = {1024, 1026, 1065, 1069, 1072}


def make_clonable(document: Any, path: str) -> None:
    """For a document just read from `path`.

    What Krita cannot save leaves holes in a clone, and it crashes when it clones or saves that.
    """
    kinds = {f"{_ANNOTATION}{number}" for number in _UNSAVED | _named(path)}
    if unsaved := kinds.intersection(document.annotationTypes()):
        for kind in unsaved:
            document.removeAnnotation(kind)
        # Krita hears of the change through its event loop.
        run_events(0)
        document.setModified(False)


def _named(path: str) -> set[int]:
    with suppress(OSError, struct.error), open(path, "rb") as file:
        if file.read(_HEADER_BYTES).startswith(b"8BPS"):
            _section(file)
            return {number for number, block in _blocks(_section(file)) if block[6]}
    return set()


def patches(workspace: Windowless) -> Patches:
    """Each call must already give False if it wrote nothing."""

    def completing(call: Method) -> Method:
        def write(document: Any, *given: Any, **named: Any) -> Any:
            result = call(document, *given, **named)
            if result and workspace.record(document).is_from_copy:
                path = given[0] if given else named.get("filename", document.fileName())
                if resources := _resources(document):
                    _add(os.path.realpath(path), resources)
            return result

        return write

    names = ("exportImage", "save", "saveAs")
    return {("Document", name): completing(method("Document", name)) for name in names}


def _resources(document: Any) -> dict[int, bytes]:
    """Whole blocks, by their number."""
    blocks = {}
    for kind in document.annotationTypes():
        if kind.startswith(_ANNOTATION) and kind[len(_ANNOTATION) :].isdigit():
            number, data = int(kind[len(_ANNOTATION) :]), bytes(document.annotation(kind))
            blocks[number] = b"8BIM" + struct.pack(">HH", number, 0) + _sized(data)
    return {number: block + bytes(len(block) % 2) for number, block in blocks.items()}


def _add(path: str, resources: dict[int, bytes]) -> None:
    with open(path, "rb") as written:
        header = written.read(_HEADER_BYTES)
        if not header.startswith(b"8BPS"):
            return
        colours, present = _section(written), dict(_blocks(_section(written)))
        rest = written.tell()
    blocks = [block for _, block in sorted({**resources, **present}.items())]
    # In this order, since Windows replaces no file that is open.
    with atomic_path(path) as partial, open(partial, "xb") as whole, open(path, "rb") as written:
        shutil.copymode(path, partial)
        whole.write(header + _sized(colours) + _sized(b"".join(blocks)))
        written.seek(rest)
        shutil.copyfileobj(written, whole)


def _blocks(section: bytes) -> Iterator[tuple[int, bytes]]:
    """Each has a signature, a number, a name and data. The last two are padded to even lengths."""
    start = 0
    while start < len(section):
        number, name_length = struct.unpack_from(">HB", section, start + 4)
        data = start + 6 + (name_length + 2) // 2 * 2
        (size,) = struct.unpack_from(">I", section, data)
        end = data + 4 + size + size % 2
        yield number, section[start:end]
        start = end


def _section(file: BinaryIO) -> bytes:
    return file.read(struct.unpack(">I", file.read(4))[0])


def _sized(data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + data

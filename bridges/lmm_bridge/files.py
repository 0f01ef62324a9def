"""Replacing a file in one step, so that a kill never leaves half of it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def atomic_path(path: str) -> Iterator[str]:
    """Give a path to save to; it becomes `path` when the block ends without an exception.

    It has the same extension, by which applications choose a format, and the same folder,
    because the oldest Landlock forbids a rename between folders. Its name is fixed, so that
    kills leave one stray file at most.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(folder, ".partial-" + name.lstrip("."))
    _discard(partial)
    try:
        yield partial
        os.replace(partial, path)
    except BaseException:
        _discard(partial)
        raise


def write_atomically(path: str, data: bytes) -> None:
    """Replace `path` by `data`."""
    with atomic_path(path) as partial, open(partial, "xb") as file:
        file.write(data)


def _discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)

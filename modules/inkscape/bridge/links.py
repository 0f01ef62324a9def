"""Inkscape draws a red cross for an image that it cannot read, and says nothing."""

from __future__ import annotations

import os
from urllib.parse import unquote
from xml.parsers import expat

MAX_WARNINGS = 5


def unreadable_images(document: bytes, folder: str) -> list[str]:
    """A warning for each linked image of a well-formed document that cannot be opened."""
    if b"image" not in document:
        return []
    links: dict[str, None] = {}

    def collect(name: str, attributes: dict[str, str]) -> None:
        if name.rpartition(":")[2] == "image":
            hrefs = (value for key, value in attributes.items() if key.endswith("href"))
            links.update(dict.fromkeys(href for href in hrefs if not href.startswith("data:")))

    parser = expat.ParserCreate()
    parser.StartElementHandler = collect
    parser.Parse(document, True)

    warnings: list[str] = []
    for link in links:
        path = os.path.join(folder, unquote(link.removeprefix("file://")))
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except PermissionError:
            warnings.append(
                f"the image {path!r} will not be drawn: it is outside what the script was granted. "
                "The user can open its folder with: libremodular-mcp allow DIR"
            )
        except (OSError, ValueError):
            warnings.append(
                f"the image {link!r} will not be drawn: there is no such local file. "
                "A relative link starts at LMM_WORK_DIR, not at the file that was loaded"
            )
    return warnings[:MAX_WARNINGS]

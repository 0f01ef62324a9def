"""The composite of a document."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Reply, Request

from .qt import QtCore

#: Qt maps it to zlib's level 2; the default takes seconds on noise.
PNG_QUALITY = 70


def composite(request: Request, document: Any) -> Reply:
    """It does not wait for Krita, since that would end a transform that the user is making."""
    if document is None:
        return Reply({})
    width, height = document.width(), document.height()
    image = document.projection(0, 0, width, height)
    side = request.arguments.get("max_side", max(width, height))
    if max(width, height) > side:
        shrink = side / max(width, height)
        image = image.scaled(
            max(1, round(width * shrink)),
            max(1, round(height * shrink)),
            transformMode=QtCore.Qt.TransformationMode.SmoothTransformation,
        )
    file = QtCore.QBuffer()
    if not image.save(file, "PNG", PNG_QUALITY):
        raise RuntimeError(f"Krita could not draw the {width} x {height} image")
    return Reply({"width": width, "height": height}, file.data().data())

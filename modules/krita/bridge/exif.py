"""A photo's EXIF, IPTC and XMP data, after a restart.

Krita keeps them on a layer, where no script can reach them, and its own format damages them:
dates go, and the place becomes 0, 0. So that layer is read again from the photo, and gets the
pixels and settings of the checkpoint's.
"""

from __future__ import annotations

import zipfile
from typing import Any
from xml.etree import ElementTree

from krita import Krita

from lmm_bridge import stamp

from . import restoring
from .layers import identity, nodes
from .windowless import Origin

_ENDING = ".xmp.metadata"


def put_back(document: Any, copy: str, origin: Origin) -> bool:
    """Says whether the document, which was just read from `copy`, now has all of them."""
    wanted = _layers_with_metadata(copy)
    layers = [node for node in nodes(document) if identity(node) in wanted]
    if not layers:
        return True
    path, known = origin
    if len(layers) > 1 or not _can_be_replaced(layers[0], document) or stamp(path) != known:
        return False
    photo = Krita.instance().openDocument(path)
    if photo is None:
        return False
    try:
        return len(nodes(photo)) == 1 and _replace(layers[0], nodes(photo)[0].duplicate())
    finally:
        photo.close()


def _layers_with_metadata(copy: str) -> set[str]:
    with zipfile.ZipFile(copy) as archive:
        endings = [name.rpartition("/")[2] for name in archive.namelist()]
        tree = ElementTree.fromstring(archive.read("maindoc.xml"))
    layers = [each for each in tree.iter() if f"{each.get('filename')}{_ENDING}" in endings]
    return {each.get("uuid", "").strip("{}") for each in layers}


def _can_be_replaced(layer: Any, document: Any) -> bool:
    """Whether it is no more than what a script can copy."""
    if layer.type() != "paintlayer" or layer.animated() or layer.layerStyleToAsl():
        return False
    has_clones = any(node.type() == "clonelayer" for node in nodes(document))
    return not has_clones and all(channel.visible() for channel in layer.channels())


def _replace(layer: Any, fresh: Any) -> bool:
    parent = layer.parentNode()
    parent.addChildNode(fresh, layer)
    # As the parent hands it out, it knows its new image.
    (fresh,) = [node for node in parent.childNodes() if identity(node) == identity(fresh)]
    if _colours(fresh) != _colours(layer):
        fresh.setColorSpace(*_colours(layer))
    if _colours(fresh) != _colours(layer):
        fresh.remove()
        return False
    restoring.restore_node(fresh, layer)
    for mask in layer.childNodes():
        fresh.addChildNode(mask.duplicate(), None)
    layer.remove()
    return True


def _colours(node: Any) -> tuple[str, str, str]:
    return node.colorModel(), node.colorDepth(), node.colorProfile()

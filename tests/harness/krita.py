"""Krita for tests. `Opened(home, "krita")` gives the application alone."""

import json
import os

from . import opened
from .system import wait_until

RESET = """
for doc in Krita.instance().documents():
    doc.setModified(False)
    doc.close()
Krita.instance().createDocument(200, 100, "Test", "RGBA", "U8", "", 72.0)
"""


def session(folder, way, display=None):
    return opened.session(folder, "krita", way, display)


def paint(name, rgba, area):
    """A script that leaves `doc`, and `layer`: a new top layer with one rectangle."""
    red, green, blue, alpha = rgba
    return f"""
doc = Krita.instance().activeDocument()
layer = doc.createNode({name!r}, "paintlayer")
doc.rootNode().addChildNode(layer, None)
layer.setPixelData(bytes({[blue, green, red, alpha]}) * {area[2] * area[3]}, *{area})
"""


def layer_names(krita):
    return [layer["name"] for layer in krita.state()["document"]["layers"]]


def _checkpoint(krita):
    index = krita.work_dir / ".checkpoint/documents.json"
    return json.loads(index.read_bytes()) if index.exists() else {"entries": [], "setup": None}


def checkpoint_copies(krita):
    """By the name of each document."""
    entries = _checkpoint(krita)["entries"]
    return {each["name"]: krita.work_dir / ".checkpoint" / str(each["copy"]) for each in entries}


def wait_for_checkpoint(krita):
    """Until all work so far is in it, which a setting that is made last shows."""
    mark = os.urandom(8).hex()
    krita.run(f"Krita.writeSetting('tests', 'mark', {mark!r})")
    wait_until(lambda: mark in json.dumps(_checkpoint(krita)["setup"]), "the checkpoint")

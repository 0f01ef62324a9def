"""Krita for tests. `Opened(home, "krita")` gives the application alone."""

from . import opened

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

"""GIMP 3 for tests, which need the marker `debian13`. `Opened(home, "gimp")` gives it alone."""

import json

from . import opened

RESET = """
for number in range(1, 200):
    if Gimp.Display.id_is_valid(number):
        Gimp.Display.get_by_id(number).delete()
for image in images():
    image.delete()
image = Gimp.Image.new(200, 100, Gimp.ImageBaseType.RGB)
Gimp.Display.new(image)
"""


def session(folder, way, display=None):
    return opened.session(folder, "gimp", way, display)


def paint(name, colour, area, opacity=100):
    """A script that leaves `image`, and `layer`: a new top layer with one rectangle."""
    return f"""
image = images()[0]
size = image.get_width(), image.get_height()
layer = Gimp.Layer.new(image, {name!r}, *size, Gimp.ImageType.RGBA_IMAGE, {opacity}, Gimp.LayerMode.NORMAL)
image.insert_layer(layer, None, 0)
image.select_rectangle(Gimp.ChannelOps.REPLACE, *{area})
Gimp.context_set_foreground(Gegl.Color.new({colour!r}))
layer.edit_fill(Gimp.FillType.FOREGROUND)
Gimp.Selection.none(image)
"""


def layer_names(gimp):
    return [layer["name"] for layer in gimp.state()["active_image"]["layers"]]


def copies(gimp):
    """The names of the images' copies in the checkpoint."""
    index = gimp.work_dir / ".checkpoint/documents.json"
    entries = json.loads(index.read_text())["entries"] if index.exists() else []
    return [entry["copy"] for entry in entries if entry["copy"]]

"""GIMP 3 for tests, which need the marker `debian13`. `Opened(home, "gimp")` gives it alone."""

import json
import re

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


def memory(app):
    """Of GIMP and of the plug-in, in bytes."""
    pids = app.run("import os; result = [Gimp.getpid(), os.getpid()]")
    return sum(int(open(f"/proc/{pid}/statm").read().split()[1]) * 4096 for pid in pids)


def copies(gimp):
    """The names of the images' copies in the checkpoint."""
    index = gimp.work_dir / ".checkpoint/documents.json"
    entries = json.loads(index.read_text())["entries"] if index.exists() else []
    return [entry["copy"] for entry in entries if entry["copy"]]


def load(name):
    """A script that leaves `image`, opened from the work directory."""
    file = f"Gio.File.new_for_path(LMM_WORK_DIR + '/{name}')"
    return f"image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, {file})\n"


def save(name):
    file = f"Gio.File.new_for_path(LMM_WORK_DIR + '/{name}')"
    return f"Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, {file}, None)\n"


def export(name, position=0):
    """A script that exports one of `images()` with its profile and its metadata."""
    kind = name.rpartition(".")[2].replace("jpg", "jpeg")
    return f"""
procedure = Gimp.get_pdb().lookup_procedure("file-{kind}-export")
config = procedure.create_config()
config.set_property("image", images()[{position}])
config.set_property("file", Gio.File.new_for_path(LMM_WORK_DIR + "/{name}"))
for option in ("include-color-profile", "include-exif", "include-comment"):
    if config.find_property(option):
        config.set_property(option, True)
assert procedure.run(config).index(0) == Gimp.PDBStatusType.SUCCESS
"""


#: Numbers in an XCF file that say nothing about the image, each after what comes before it: a
#: filter's three compositing settings, for which GIMP writes chance bytes, and the tattoo of
#: its mask, which no script can see.
_CHANCE = [
    rb"(gegl:[a-z-]+\0.{0,90}?)(\0\0\0\x25\0\0\0\x04).{28}",
    rb"(gegl:[a-z-]+ mask\0.*?)(\0\0\0\x14\0\0\0\x04)....",
    # A channel's opacity in GIMP 2.8's eight bits, which opening it rounds the other way.
    rb"(\0\0\0\x06\0\0\0\x04)\0\0\0[\x7f\x80](\0\0\0\x21\0\0\0\x04)....",
]


def saved(gimp, name, position=0):
    """The bytes of one of `images()` as an XCF file."""
    gimp.run(f"image = images()[{position}]\nassert {save(name)}")
    content = (gimp.work_dir / name).read_bytes()
    for pattern in _CHANCE:
        content = re.sub(pattern, rb"\1\2", content, flags=re.DOTALL)
    return content


#: Gives `image` one of most things that an image can have.
FURNISH = """
import random
def noisy(drawable):
    size = drawable.get_width(), drawable.get_height()
    noise = random.Random(drawable.get_name()).randbytes(size[0] * size[1] * 8)
    drawable.get_buffer().set(Gegl.Rectangle.new(0, 0, *size), "R'G'B'A u16", noise)
def add(name, parent=None):
    layer = Gimp.Layer.new(image, name, 60, 40, Gimp.ImageType.RGBA_IMAGE, 80, Gimp.LayerMode.MULTIPLY)
    image.insert_layer(layer, parent, 0)
    noisy(layer)
    return layer
group = Gimp.GroupLayer.new(image, "group")
image.insert_layer(group, None, 0)
add("member", group).set_offsets(-5, 7)
add("locked", group).set_lock_alpha(True)
masked = add("masked")
for layer in (group, masked):
    layer.add_mask(layer.create_mask(Gimp.AddMaskType.WHITE))
    noisy(layer.get_mask())
masked.set_edit_mask(False)
masked.set_tattoo(777)
image.set_tattoo_state(800)
image.insert_layer(Gimp.TextLayer.new(image, "Zoë", Gimp.context_get_font(), 20, Gimp.Unit.pixel()), None, 0)
filtered = add("filtered")
for operation, key, value in [("gegl:gaussian-blur", "std-dev-x", 2.5), ("gegl:brightness-contrast", "contrast", 1.25)]:
    effect = Gimp.DrawableFilter.new(filtered, operation, operation)
    effect.get_config().set_property(key, value)
    effect.set_opacity(0.5)
    filtered.append_filter(effect)
image.select_ellipse(Gimp.ChannelOps.REPLACE, 4, 4, 40, 30)
Gimp.Selection.feather(image, 3)
Gimp.Selection.save(image).set_name("channel")
path = Gimp.Path.new(image, "path")
path.bezier_stroke_new_ellipse(20, 20, 10, 8, 0)
image.insert_path(path, None, 0)
image.add_hguide(5), image.add_vguide(9), image.add_sample_point(3, 4), image.add_sample_point(5, 6)
image.set_resolution(144, 144)
for owner in (image, masked):
    owner.attach_parasite(Gimp.Parasite.new("lasting", Gimp.PARASITE_PERSISTENT, [1, -1]))
    owner.attach_parasite(Gimp.Parasite.new("fleeting", 0, [2, -2]))
image.set_selected_layers([masked])
"""

"""Raster pictures. The layered ones have "Photo" below a group with a masked layer."""

import struct
import tempfile
import zlib
from pathlib import Path

import numpy
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Compression, Resource
from psd_tools.psd.image_resources import ImageResource

from . import programs
from .samples import PROFILE_NAME, colour_profile, photo, sides

XCF = """
import gi
gi.require_version("Gimp", "3.0")
from gi.repository import Gegl, Gimp, Gio

image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(source))
image = image.duplicate()
width, height = image.get_width(), image.get_height()
image.get_layers()[0].set_name("Photo")
image.set_resolution(240, 240)
group = Gimp.GroupLayer.new(image, "Retouching")
image.insert_layer(group, None, 0)

def add(name, colour, parent, opacity, mode):
    size = width // 2, height // 2
    layer = Gimp.Layer.new(image, name, *size, Gimp.ImageType.RGBA_IMAGE, opacity, mode)
    image.insert_layer(layer, parent, 0)
    Gimp.context_set_foreground(Gegl.Color.new(colour))
    layer.fill(Gimp.FillType.FOREGROUND)
    return layer

add("Draft", "blue", group, 100, Gimp.LayerMode.NORMAL).set_visible(False)
tint = add("Tint", "orange", group, 60, Gimp.LayerMode.MULTIPLY)
tint.set_offsets(width // 4, height // 4)
image.select_ellipse(Gimp.ChannelOps.REPLACE, width // 4, height // 4, width // 2, height // 2)
tint.add_mask(tint.create_mask(Gimp.AddMaskType.SELECTION))
Gimp.Selection.save(image).set_name("Subject")
Gimp.Selection.none(image)
title = Gimp.TextLayer.new(image, "Harbour", Gimp.context_get_font(), 24, Gimp.Unit.pixel())
image.insert_layer(title, None, 0)
title.append_filter(Gimp.DrawableFilter.new(title, "gegl:dropshadow", "Shadow"))
outline = Gimp.Path.new(image, "Outline")
image.insert_path(outline, None, 0)
outline.bezier_stroke_new_ellipse(50, 40, 30, 20, 0)
image.add_hguide(height // 3)
image.attach_parasite(Gimp.Parasite.new("client", Gimp.PARASITE_PERSISTENT, list(b"Harbour Ltd")))
assert Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, Gio.File.new_for_path(path), None)
"""

KRA = """
from krita import InfoObject, Krita, Selection

app = Krita.instance()
app.setBatchmode(True)
doc = app.createDocument(width, height, "Harbour", "RGBA", "U8", "", 240.0)
doc.setBatchmode(True)
root, photo = doc.rootNode(), doc.topLevelNodes()[0]
photo.setName("Photo")
photo.setOpacity(255)
photo.setPixelData(open(source, "rb").read(), 0, 0, width, height)
group = doc.createGroupLayer("Retouching")
root.addChildNode(group, None)
area = width // 4, height // 4, width // 2, height // 2

def add(name, pixel):
    layer = doc.createNode(name, "paintlayer")
    group.addChildNode(layer, None)
    layer.setPixelData(bytes(pixel) * (area[2] * area[3]), *area)
    return layer

add("Draft", [255, 0, 0, 255]).setVisible(False)
tint = add("Tint", [0, 160, 255, 255])
tint.setOpacity(153)
tint.setBlendingMode("multiply")
opening = Selection()
opening.select(area[0], area[1], 40, 40, 255)
tint.addChildNode(doc.createFilterMask("Opening", app.filter("desaturate"), opening), None)
echo = doc.createCloneLayer("Echo", tint)
root.addChildNode(echo, None)
echo.setOpacity(40)
corner = Selection()
corner.select(0, height - 30, 30, 30, 255)
root.addChildNode(doc.createFilterLayer("Negative", app.filter("invert"), corner), None)
doc.setHorizontalGuides([height / 3])
doc.setAnnotation("client", "Who ordered it", b"Harbour Ltd")
doc.refreshProjection()
doc.waitForDone()
assert doc.exportImage(path, InfoObject())
"""


def png16(path, megapixels=0.06):
    """16 bits a channel, all of them used, with a colour profile, a resolution and a title."""
    width, height = sides(megapixels)
    high = numpy.asarray(photo((width, height)))
    low = numpy.random.default_rng(0).integers(0, 256, high.shape, numpy.uint8)
    rows = numpy.stack([high, low], axis=-1).reshape(height, -1)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 16, 2, 0, 0, 0),
        b"iCCP": PROFILE_NAME.encode() + b"\0\0" + zlib.compress(colour_profile()),
        b"pHYs": struct.pack(">IIB", 9449, 9449, 1),
        b"tEXt": b"Title\0Harbour",
        b"IDAT": zlib.compress(numpy.pad(rows, ((0, 0), (1, 0))).tobytes(), 1),
        b"IEND": b"",
    }
    with open(path, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for name, data in chunks.items():
            file.write(struct.pack(">I", len(data)) + name + data)
            file.write(struct.pack(">I", zlib.crc32(name + data)))
    return path


def psd(path, megapixels=0.06):
    """With a hidden layer, an offset, an opacity, a blend mode, a colour profile and an address."""
    width, height = sides(megapixels)
    picture, half = PSDImage.new("RGB", (width, height)), (width // 2, height // 2)

    def add(name, pixels, **options):
        return picture.create_pixel_layer(pixels, name, compression=Compression.RAW, **options)

    add("Photo", photo((width, height)))
    draft = add("Draft", Image.new("RGB", half, "blue"))
    draft.visible = False
    place = {"left": width // 4, "top": height // 4}
    orange = Image.new("RGB", half, "orange")
    tint = add("Tint", orange, opacity=153, blend_mode=BlendMode.MULTIPLY, **place)
    tint.create_mask(Image.radial_gradient("L").resize(half), **place)
    picture.create_group([draft, tint], "Retouching")
    for key, data in (Resource.ICC_PROFILE, colour_profile()), (Resource.URL, b"example.org"):
        picture.image_resources[key] = ImageResource(key=key, data=data)
    picture.save(path)
    return path


def xcf(path, megapixels=0.06):
    """By GIMP 3: also text with a live filter, a channel, a path, a guide and a colour profile."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "photo.png")
        photo(sides(megapixels)).save(source, compress_level=0, icc_profile=colour_profile())
        programs.run("gimp", XCF, source=str(source), path=str(path))
    return path


def kra(path, megapixels=0.06):
    """By Krita: also a clone layer, a filter layer, a guide and an annotation."""
    width, height = sides(megapixels)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "photo")
        source.write_bytes(photo((width, height)).convert("RGBA").tobytes("raw", "BGRA"))
        programs.run("krita", KRA, source=str(source), path=str(path), width=width, height=height)
    return path

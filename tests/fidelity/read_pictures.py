"""What a raster picture holds. See `reading`."""

import io
import re
import struct
import zipfile

import numpy
from lxml import etree
from PIL import Image, ImageCms
from psd_tools import PSDImage
from psd_tools.constants import Resource

from .reading import digest, markup

#: The second is far below the 128 that a pass through 8 bits would cost.
STEPS_OF_8_BITS, STEPS_OF_16_BITS = 2, 16


class Pixels:
    """Equal within `steps`: GIMP picks its colour conversions by timing them, so two direct saves
    of one picture differ in their rounding."""

    def __init__(self, values, steps):
        self.values, self.steps = numpy.asarray(values, int), steps

    def __eq__(self, other):
        is_alike = self.values.shape == other.values.shape
        return is_alike and abs(self.values - other.values).max() <= self.steps

    def __str__(self):
        return f"{self.values.shape} {digest(self.values.tobytes())}"


def profile(data):
    name = data and ImageCms.ImageCmsProfile(io.BytesIO(data)).profile.profile_description
    # The header has the time at which a built-in profile was made.
    return [f"{name} {digest(data[128:])}"] if data else []


def png(path):
    data, chunks, place = path.read_bytes(), {}, 8
    while place < len(data):
        size, name = struct.unpack_from(">I4s", data, place)
        chunks[name] = chunks.get(name, b"") + data[place + 8 : place + 8 + size]
        place += size + 12
    with Image.open(path) as picture:
        corner = picture.convert("RGB").getpixel((12, 2))
        return {
            "depth": [
                "{} x {}, {} bits, type {}".format(*struct.unpack(">IIBB", chunks[b"IHDR"][:10]))
            ],
            "pixel": [Pixels(_all_16_bits(path), STEPS_OF_16_BITS), f"corner {corner}"],
            "profile": profile(picture.info.get("icc_profile")),
            "resolution": [picture.info.get("dpi")],
            "metadata": sorted(chunks) + sorted(picture.text) + [picture.text.get("Title")],
        }


def _all_16_bits(path):
    """Pillow keeps each sample's first byte. Told of the other byte order, it keeps the second."""
    with Image.open(path) as high, Image.open(path) as low:
        low.tile = [each._replace(args=each.args.replace("16B", "16L")) for each in low.tile]
        return numpy.asarray(high, int) * 256 + numpy.asarray(low)


def psd(path):
    picture = PSDImage.open(path)
    layers, resources = list(picture.descendants()), picture.image_resources
    return {
        "depth": [f"{picture.size} {picture.depth} {picture.color_mode} {picture.channels}"],
        "layer": [
            f"{each.parent.name}/{each.name} {each.kind} {each.bbox} {each.opacity} "
            f"{each.blend_mode} {each.visible} {each.clipping}".replace("\0", "")
            for each in layers
        ],
        "pixel": [
            Pixels(numpy.rint(each.numpy() * 255), STEPS_OF_8_BITS)
            for each in (picture, *layers)
            if each.kind == "psdimage" or each.has_pixels()
        ],
        "mask": [
            f"{each.name} {each.mask.bbox} {digest(each.mask.topil().tobytes())}"
            for each in layers
            if each.has_mask()
        ],
        "profile": profile(resources.get_data(Resource.ICC_PROFILE)),
        "resolution": [resources.get_data(Resource.RESOLUTION_INFO)],
        # The version names the program that wrote the file.
        "metadata": sorted(set(resources) - {Resource.VERSION_INFO}),
    }


def kra(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    image = etree.XML(files["maindoc.xml"])[0]
    nodes = list(image.iter("{*}layer", "{*}mask"))
    for node in nodes:
        # Krita has two ways to say that no channel is locked or hidden.
        for name in ("channelflags", "channellockflags"):
            node.set(name, re.sub("^1+$", "", node.get(name, "")))
    # Which layer is in front is no part of the picture.
    arbitrary = re.compile(".*uuid|filename|selected|intimeline|layers|masks")

    def contents(node):
        for name, data in sorted(files.items()):
            if found := re.search(rf"/{node.get('filename')}\b(.*)", name):
                yield f"{node.get('name')}{found[1]} {digest(_in_order(data))}"

    merged = Image.open(io.BytesIO(files["mergedimage.png"]))
    return {
        "setting": [sorted(image.items()), *(markup(each, arbitrary) for each in image)],
        "layer": [f"{len(list(n.iterancestors()))} {markup(n, arbitrary)}" for n in nodes],
        "pixel": [digest(merged.tobytes()), *(line for node in nodes for line in contents(node))],
        "annotation": [f"{n} {digest(files[n])}" for n in sorted(files) if "/annotations/" in n],
        "title": [etree.XML(files["documentinfo.xml"]).findtext(".//{*}title")],
    }


def _in_order(data):
    """Krita writes a layer's tiles and a filter's settings in the order of a hash table."""
    if data.startswith(b"<!DOCTYPE params>"):
        return "".join(sorted(map(markup, etree.XML(data)))).encode()
    if not data.startswith(b"VERSION 2\n"):
        return data
    stream = io.BytesIO(data)
    header = [stream.readline() for _ in range(5)]
    tiles = [line + stream.read(int(line.split(b",")[3])) for line in iter(stream.readline, b"")]
    return b"".join(header + sorted(tiles))

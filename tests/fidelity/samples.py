"""Text, pixels and a colour profile for the makers. The same arguments give the same bytes."""

import io
import random
import struct

from PIL import Image, ImageChops

WORDS = (
    "harbour ledger quarter survey timber café outlook margin freight season council "
    "estimate river northern schedule budget vessel report naïve contract the of and with"
).split()
PROFILE_NAME = "Fidelity Wide RGB"


def sentence(seed, words=12):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def prose(seed, sentences=5):
    return " ".join(sentence(f"{seed}.{number}") for number in range(sentences))


def photo(size, seed=0):
    """Smooth colours under a little grain, which packs about as badly as a photograph."""
    chance = random.Random(seed)
    smooth = Image.frombytes("RGB", (8, 6), chance.randbytes(144)).resize(size, Image.BILINEAR)
    grain = Image.frombytes("RGB", size, chance.randbytes(size[0] * size[1] * 3))
    return ImageChops.add(smooth, grain.point(lambda value: value // 32))


def png(seed=0, size=(120, 80)):
    packed = io.BytesIO()
    photo(size, seed).save(packed, "PNG")
    return packed.getvalue()


def sides(megapixels):
    """Width and height, as 3 to 2."""
    unit = round((megapixels * 1e6 / 6) ** 0.5)
    return 3 * unit, 2 * unit


def colour_profile():
    """An ICC profile with a wide gamut, which no application has built in."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))

    name, white = PROFILE_NAME.encode() + b"\0", xyz(0.9642, 1, 0.8249)
    gamma = b"curv" + struct.pack(">IIH", 0, 1, 563)
    tags = {
        b"desc": b"desc" + struct.pack(">II", 0, len(name)) + name + bytes(78),
        b"cprt": b"text\0\0\0\0None\0",
        b"wtpt": white,
        b"rXYZ": xyz(0.6097, 0.3111, 0.0195),
        b"gXYZ": xyz(0.2053, 0.6257, 0.0609),
        b"bXYZ": xyz(0.1492, 0.0632, 0.7445),
        **dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], gamma),
    }
    start, table, data = 132 + 12 * len(tags), struct.pack(">I", len(tags)), b""
    for tag, value in tags.items():
        table += tag + struct.pack(">II", start + len(data), len(value))
        data += value + bytes(-len(value) % 4)
    date = struct.pack(">6H", 2020, 1, 1, 0, 0, 0)
    header = (
        struct.pack(">III", start + len(data), 0, 0x02100000) + b"mntrRGB XYZ " + date + b"acsp"
    )
    return (header.ljust(68, b"\0") + white[8:]).ljust(128, b"\0") + table + data

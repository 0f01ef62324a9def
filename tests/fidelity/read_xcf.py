"""What an XCF file of GIMP 3.0 holds, by the format's published description. See `reading`."""

import io
import struct
import zlib
from collections import defaultdict

from .read_pictures import profile
from .reading import digest

COMPRESSION, PARASITES = 17, 21
#: The active layer, channel and path, and the numbers that GIMP gives its items.
ARBITRARY = {2, 3, 20, 43}
#: GIMP 3.0.4 writes uninitialised memory as a filter's three ways of compositing.
UNSET_IN_FILTERS = {35, 36, 37}
ASPECTS = "setting layer pixel mask filter channel path parasite profile metadata".split()


def xcf(path):
    found = _Reader(path.read_bytes()).image()
    return {aspect: found[aspect] for aspect in ASPECTS}


class _Reader(io.BytesIO):
    def image(self):
        self.found = defaultdict(list)
        self.version = int(self.read(14)[10:13])
        assert self.version >= 11, "this reader knows only pointers of 64 bits"
        self.item("setting", "image", self.numbers(4))
        layers, channels = self.pointers(), self.pointers()
        paths = self.pointers() if self.version >= 18 else []
        for _ in self.visit(layers):
            self.layer()
        for _ in self.visit(channels):
            self.channel("channel")
        for _ in self.visit(paths):
            self.path()
        return self.found

    def layer(self):
        shape, name = self.numbers(3), self.string()
        self.item("layer", name, shape)
        pixels, mask = self.numbers(2, "Q")
        filters = self.pointers() if self.version >= 20 else []
        self.found["pixel"].append(f"{name} {self.pixels(pixels)}")
        for _ in self.visit([mask] if mask else []):
            self.channel("mask")
        for _ in self.visit(filters):
            words = [self.string() for _ in range(4 if self.version >= 22 else 3)]
            self.item("filter", name, words)

    def channel(self, aspect):
        shape, name = self.numbers(2), self.string()
        self.item(aspect, name, shape)
        self.found[aspect].append(self.pixels(*self.numbers(1, "Q")))

    def path(self):
        name, (size,) = self.string(), self.numbers(1)
        end = self.tell() + size
        self.item("path", name, ())
        self.found["path"].append(digest(self.read(end - self.tell())))

    def item(self, aspect, name, shape):
        properties = []
        while (head := self.numbers(2))[0]:
            kind, data = head[0], self.read(head[1])
            if kind == COMPRESSION:
                self.is_deflated = data == b"\2"
            if kind == PARASITES:
                self.parasites(name, data)
            elif kind not in ARBITRARY and not (aspect == "filter" and kind in UNSET_IN_FILTERS):
                properties.append(f"{kind}={data.hex()}")
        self.found[aspect].append(f"{name} {shape} {' '.join(properties)}")

    def parasites(self, owner, data):
        listed, values = _Reader(data), {}
        while listed.tell() < len(data):
            name = listed.string()
            values[name] = listed.read(listed.numbers(2)[1])
        for name, value in sorted(values.items()):
            if name == "icc-profile":
                self.found["profile"] += profile(value)
            elif name == "gimp-image-metadata":
                # Each save adds its time to the history.
                lines = value.decode().splitlines()
                self.found["metadata"] += [each for each in lines if not _is_history(each)]
            else:
                self.found["parasite"].append(f"{owner} {name} {value}")

    def pixels(self, hierarchy):
        self.seek(hierarchy)
        width, height, depth = self.numbers(3)
        self.seek(self.pointers()[0] + 8)
        areas = (
            min(64, width - x) * min(64, height - y)
            for y in range(0, height, 64)
            for x in range(0, width, 64)
        )
        return digest(b"".join(self.tile(next(areas), depth) for _ in self.visit(self.pointers())))

    def tile(self, area, depth):
        if self.is_deflated:
            return zlib.decompressobj().decompress(self.read(2 * area * depth + 64))
        plain = bytearray()
        while len(plain) < area * depth:
            (code,) = self.read(1)
            count = self.numbers(1, "H")[0] if code in (127, 128) else min(code + 1, 256 - code)
            plain += self.read(1) * count if code < 128 else self.read(count)
        return plain

    def visit(self, pointers):
        return map(self.seek, pointers)

    def pointers(self):
        return list(iter(lambda: self.numbers(1, "Q")[0], 0))

    def numbers(self, count, kind="I"):
        return struct.unpack(f">{count}{kind}", self.read(count * struct.calcsize(kind)))

    def string(self):
        return self.read(*self.numbers(1))[:-1].decode()


def _is_history(line):
    return any(word in line for word in ("xmpMM", "Date", "TimeStamp"))

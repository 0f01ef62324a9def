"""A depth buffer in NumPy. A point is (x, y, nearness), in pixels."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy

Array = Any  # NumPy's own types need a newer Python than an adapter may assume.

BACKGROUND = 0xFFFFFF
INK = 0x202830
# A cell holds nearness above its 24 bits of colour, so the larger cell is the one that is seen.
COLOUR_BITS = 24
DEPTH_STEPS = 64  # For each pixel of nearness.
FARTHEST = -(1 << 62)
LINE_LIFT = 2.5  # Pixels by which a line comes forward, so that its own faces do not hide it.
BATCH = 1 << 18  # Rows or pixels worked on at once, which bounds the memory.


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.size = numpy.array([width, height])
        self.cells = numpy.full(width * height, FARTHEST | BACKGROUND, numpy.int64)

    def fill(self, triangles: Array, colours: Array) -> None:
        packed = colours.astype(numpy.int64) @ numpy.array([1 << 16, 1 << 8, 1])
        order = triangles[:, :, 1].argsort(axis=1)
        top, middle, bottom = numpy.take_along_axis(triangles, order[:, :, None], 1).swapaxes(0, 1)
        for first, second in ((top, middle), (middle, bottom)):
            for index, y in whole_numbers(first[:, 1], second[:, 1]):
                one = between(top[index], bottom[index], 1, y)
                other = between(first[index], second[index], 1, y)
                ends = numpy.sort([one[:, 0], other[:, 0]], axis=0)
                for row, x in whole_numbers(*ends):
                    self.plot(between(one[row], other[row], 0, x), packed[index[row]])

    def stroke(self, lines: Array) -> None:
        start, end = (lines + numpy.array([0, 0, LINE_LIFT])).swapaxes(0, 1)
        steps = numpy.ceil(abs(end - start)[:, :2].max(axis=1, initial=1))
        for index, step in whole_numbers(0 * steps, steps + 1):
            part = (step / steps[index])[:, None]
            self.plot(start[index] + (end[index] - start[index]) * part, INK)

    def plot(self, points: Array, colours: Array) -> None:
        x, y = points[:, :2].round().clip(0, self.size - 1).astype(int).T
        nearness = (points[:, 2] * DEPTH_STEPS).astype(numpy.int64)
        numpy.maximum.at(self.cells, y * self.width + x, nearness << COLOUR_BITS | colours)

    def png(self) -> bytes:
        channels = numpy.stack([(self.cells >> bits).astype(numpy.uint8) for bits in (16, 8, 0)], 1)
        rows = numpy.pad(channels.reshape(self.height, -1), ((0, 0), (1, 0)))
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0)
        png = b"\x89PNG\r\n\x1a\n"
        for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"):
            png += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return png


def whole_numbers(low: Array, high: Array) -> Iterator[tuple[Array, Array]]:
    """In batches, each whole number from `low[i]` to below `high[i]`, beside its `i`."""
    first = numpy.ceil(low).astype(int)
    counts = numpy.ceil(high).astype(int) - first
    ends = counts.cumsum()
    total = counts.sum()
    for start in range(0, total, BATCH):
        serial = numpy.arange(start, min(start + BATCH, total))
        index = ends.searchsorted(serial, side="right")
        yield index, first[index] + serial - (ends - counts)[index]


def between(start: Array, end: Array, axis: int, value: Array) -> Array:
    """The point of each line at which that coordinate has that value."""
    part = (value - start[:, axis]) / (end[:, axis] - start[:, axis])
    return start + (end - start) * part[:, None]

"""Objects as triangles and lines, seen from the front, right and above, with Z up."""

from __future__ import annotations

from typing import Any

import MeshPart
import numpy

from . import objects
from .raster import Array, Canvas

# Rows: right, down, and towards the viewer. Not isometric, where a cube's corners would coincide.
TURN, TILT = numpy.radians(35), numpy.radians(30)
RIGHT = numpy.array([numpy.cos(TURN), numpy.sin(TURN), 0])
NEAR = numpy.array([RIGHT[1] * numpy.cos(TILT), -RIGHT[0] * numpy.cos(TILT), numpy.sin(TILT)])
VIEW = numpy.array([RIGHT, numpy.cross(RIGHT, NEAR), NEAR])
LIGHT = numpy.array([-0.36, -0.66, 0.66])  # In the view: over the left shoulder.
AMBIENT = 0.4
# Without a window objects have no colour, so they take these in turn.
COLOURS = ((140, 180, 230), (240, 175, 100), (140, 205, 150), (220, 145, 165), (185, 165, 225))
ASPECT = 0.75
FILL = 0.9  # Of the picture; the rest is margin.
DEVIATION = 0.0005  # From a curved face, as a part of the object's size: about half a pixel.
BEND = 0.3  # Radians between triangles. `Shape.tessellate` fixes it so low that fillets take long.


def draw(items: list[Any], width: int) -> bytes | None:
    """A PNG, or None when there is nothing to see."""
    parts = [[array @ VIEW.T for array in geometry(item)] for item in items]
    points = [array.reshape(-1, 3) for part in parts for array in part if array.size]
    if not points:
        return None
    cloud = numpy.concatenate(points)
    low, high = cloud.min(axis=0), cloud.max(axis=0)
    canvas = Canvas(width, max(1, round(width * ASPECT)))
    scale = FILL / (((high - low)[:2] / canvas.size).max() or 1)
    shift = numpy.append(canvas.size / 2, 0) - (low + high) / 2 * scale
    for number, (triangles, lines) in enumerate(parts):
        colours = numpy.outer(brightness(triangles), COLOURS[number % len(COLOURS)])
        canvas.fill(triangles * scale + shift, colours)
        canvas.stroke(lines * scale + shift)
    return canvas.png()


def geometry(item: Any) -> tuple[Array, Array]:
    """The corners of an object's triangles, and the ends of the pieces of its edges."""
    points, facets = [], []
    lines: list[Any] = []
    if objects.is_mesh(item):
        points, facets = objects.placed_mesh(item).Topology
    else:
        shape = objects.placed_shape(item)
        if not shape.isNull() and shape.Edges:
            deviation = shape.BoundBox.DiagonalLength * DEVIATION
            mesh = MeshPart.meshFromShape(shape, LinearDeflection=deviation, AngularDeflection=BEND)
            points, facets = mesh.Topology
            for edge in shape.Edges:
                if not edge.Degenerated:
                    along = [tuple(point) for point in edge.discretize(Deflection=deviation)]
                    lines += zip(along, along[1:])
    corners = numpy.array([tuple(point) for point in points]).reshape(-1, 3)
    return corners[numpy.array(facets, int).reshape(-1, 3)], numpy.array(lines).reshape(-1, 2, 3)


def brightness(triangles: Array) -> Array:
    normals = numpy.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lengths = numpy.maximum(numpy.linalg.norm(normals, axis=1), numpy.finfo(float).tiny)
    # An open face is lit on whichever side is seen.
    facing = normals @ LIGHT * numpy.sign(normals[:, 2]) / lengths
    return AMBIENT + (1 - AMBIENT) * facing.clip(0, 1)

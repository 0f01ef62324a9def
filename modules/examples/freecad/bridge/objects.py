"""What the state says about a document's objects, and which of them a picture shows."""

from __future__ import annotations

from typing import Any

import FreeCAD
import Part

# The properties through which a feature uses up other objects. FreeCAD's window hides those
# objects; without one they stay visible, and a cut's tool would fill its own hole.
INGREDIENTS = ("Base", "Tool", "Shapes", "Sections", "Spine", "Links", "Source", "BaseFeature")
DECIMALS = 6  # A nanometre; the digits below it are noise.


def describe_document(document: Any) -> dict[str, Any]:
    return {
        "name": document.Name,
        "label": document.Label,
        "file": document.FileName or None,
        "objects": len(document.Objects),
    }


def describe(item: Any) -> dict[str, Any]:
    facts = {"name": item.Name, "label": item.Label, "type": item.TypeId, "shown": is_shown(item)}
    if not item.isValid():
        facts["problem"] = item.getStatusString()
    if is_mesh(item):
        mesh = placed_mesh(item)
        if mesh.CountFacets:
            facts.update(measures(mesh, mesh.BoundBox, mesh.isSolid()))
    elif has_shape(item):
        shape = placed_shape(item)
        if not shape.isNull() and shape.Vertexes:
            # The plain BoundBox is too large around curved faces.
            facts.update(measures(shape, shape.optimalBoundingBox(False), bool(shape.Solids)))
    return facts


def measures(geometry: Any, box: Any, solid: bool) -> dict[str, Any]:
    return {
        "volume": rounded(geometry.Volume) if solid else None,
        "area": rounded(geometry.Area),
        "bounds": {
            "min": [rounded(value) for value in (box.XMin, box.YMin, box.ZMin)],
            "max": [rounded(value) for value in (box.XMax, box.YMax, box.ZMax)],
        },
    }


def rounded(value: float) -> float:
    return round(value, DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.


def is_mesh(item: Any) -> bool:
    return bool(item.isDerivedFrom("Mesh::Feature"))


def has_shape(item: Any) -> bool:
    if item.isDerivedFrom("Part::Datum"):  # Its shape is endless.
        return False
    return bool(item.isDerivedFrom("Part::Feature") or item.isDerivedFrom("App::Link"))


def is_shown(item: Any) -> bool:
    if not (is_mesh(item) or has_shape(item)):
        return False
    if not all(each.Visibility for each in [item, *containers(item)]):
        return False
    return not any(uses_up(user, item) for user in item.InList)


def uses_up(user: Any, item: Any) -> bool:
    if user.isDerivedFrom("PartDesign::Body") and item in user.Group:
        return True
    if not user.isDerivedFrom("Part::Feature") or user.isDerivedFrom("Part::Mirroring"):
        return False
    return any(holds(getattr(user, name, None), item) for name in INGREDIENTS)


def holds(link: Any, item: Any) -> bool:
    if isinstance(link, (list, tuple)):
        return any(holds(part, item) for part in link)
    return link is item


def containers(item: Any) -> list[Any]:
    """The parts and bodies that an object lies in, innermost first."""
    parent = item.getParentGeoFeatureGroup()
    return [parent, *containers(parent)] if parent else []


def placed(geometry: Any, item: Any) -> Any:
    """Moves a copy of an object's geometry into the document's own coordinates."""
    placement = FreeCAD.Placement(geometry.Placement)
    for container in containers(item):
        placement = container.Placement.multiply(placement)
    geometry.Placement = placement
    return geometry


def placed_shape(item: Any) -> Any:
    shape = Part.getShape(item)
    # A copy, since tessellating a shape changes the bounds that scripts read from it.
    return shape if shape.isNull() else placed(shape.copy(), item)


def placed_mesh(item: Any) -> Any:
    return placed(item.Mesh.copy(), item)

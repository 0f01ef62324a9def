"""What a scene or a drawing holds. See `reading`."""

import json
import tempfile
from pathlib import Path

from lxml import etree

from . import programs

BLEND = """
import hashlib, json
import bpy

def digest(data):
    return hashlib.sha256(bytes(data)).hexdigest()[:16]

def plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name_full
    if isinstance(value, set):
        return sorted(value)
    return value if isinstance(value, str) or not hasattr(value, "__len__") else [*map(plain, value)]

def settings(owner, name):
    for each in owner.bl_rna.properties:
        if each.type != "COLLECTION" and not each.is_readonly and each.identifier not in ("pixels", "tag"):
            value = getattr(owner, each.identifier)
            if each.type != "POINTER" or isinstance(value, bpy.types.ID):
                yield f"{name} {each.identifier} {plain(value)}"

def each_of(blocks, more=lambda block: ()):
    return [line for b in blocks for line in (*settings(b, b.name), *map(str, more(b)))]

def scene(it):
    for part in (it.render, it.render.image_settings, it.cycles, it.eevee, it.view_settings, it.cursor):
        yield from settings(part, type(part).__name__)
    yield sorted(each.name for each in it.objects)

def nodes(material):
    tree = material.node_tree
    yield from each_of(tree.nodes if tree else ())
    yield [(link.from_node.name, link.to_socket.name) for link in (tree.links if tree else ())]

bpy.ops.wm.open_mainfile(filepath=path)
data = bpy.data
kinds = [each.identifier for each in data.bl_rna.properties if each.type == "COLLECTION"]
found = {
    "data-block": [f"{kind} {b.name_full} {b.users}" for kind in kinds for b in getattr(data, kind)],
    "scene": each_of(data.scenes, scene),
    "object": each_of(data.objects, lambda it: [it.get("batch"), *each_of(it.modifiers)]),
    "collection": each_of(data.collections, lambda it: it.objects.keys()),
    "mesh": each_of(
        data.meshes, lambda it: [it.materials.keys(), digest(str([v.co[:] for v in it.vertices]).encode())]
    ),
    "material": each_of(data.materials, nodes),
    "image": each_of(
        data.images, lambda it: [it.size[:], it.packed_file and "packed " + digest(it.packed_file.data)]
    ),
    "link": [f"{it.filepath} {[b.name for b in it.users_id]}" for it in data.libraries],
    "animation": [[key.co[:] for key in curve.keyframe_points] for it in data.actions for curve in it.fcurves],
    "text": [it.as_string() for it in data.texts],
}
json.dump(found, open(report, "w"))
"""


def blend(path):
    """By a Blender of its own."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        programs.run("blender", BLEND, path=str(path), report=str(report))
        is_compressed = not path.read_bytes().startswith(b"BLENDER")
        return {**json.loads(report.read_text()), "compress": [is_compressed]}


def svg(path):
    return {"element": etree.tostring(etree.parse(path), method="c14n").decode().splitlines()}

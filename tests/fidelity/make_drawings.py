"""A scene and a drawing. What they link to is put in `assets`, beside them."""

import base64

from . import programs
from .samples import png, sentence

BLEND = """
import bpy

def sphere(name):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=48, ring_count=24, radius=0.4)
    mesh = bpy.context.object.data
    mesh.name = name
    bpy.data.objects.remove(bpy.context.object)
    return mesh

def painted(name, image):
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    nodes = material.node_tree.nodes
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = image
    material.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    return material

props = bpy.data.collections.new("Props")
props.objects.link(bpy.data.objects.new("Buoy", sphere("Buoy")))
bpy.data.libraries.write(assets + "/props.blend", {props})
bpy.ops.wm.read_homefile(use_factory_startup=True)
bpy.context.preferences.filepaths.save_version = 0
bpy.ops.wm.save_as_mainfile(filepath=path)

scene = bpy.context.scene
with bpy.data.libraries.load(assets + "/props.blend", link=True, relative=True) as (_, linked):
    linked.collections = ["Props"]
holder = bpy.data.objects.new("Linked props", None)
holder.instance_type, holder.instance_collection = "COLLECTION", linked.collections[0]
holder.location = 0, 0, 2
scene.collection.objects.link(holder)

packed = bpy.data.images.load(assets + "/packed.png")
packed.pack()
materials = [painted("Packed", packed), painted("Wood", bpy.data.images.load(assets + "/wood.png"))]
bpy.data.materials.new("Spare").use_fake_user = True
stock, shape = bpy.data.collections.new("Stock"), sphere("Ball")
scene.collection.children.link(stock)
side = int(objects**0.5) + 1
for number in range(objects):
    ball = bpy.data.objects.new(f"Ball {number}", shape.copy())
    ball.data.materials.append(materials[number % 2])
    ball.location = 6 * (number % side) / side - 3, 6 * (number // side) / side - 3, -1
    ball["batch"] = number
    if number % 10 == 0:
        ball.modifiers.new("Smooth", "SUBSURF")
    stock.objects.link(ball)
bpy.data.meshes.remove(shape)
cube = bpy.data.objects["Cube"]
for frame in (1, 24):
    cube.rotation_euler.z = frame / 24
    cube.keyframe_insert("rotation_euler", frame=frame)
bpy.data.texts.new("Notes").write("For the harbour.")
scene.render.filepath = "//renders/"
bpy.ops.file.make_paths_relative()
bpy.ops.wm.save_mainfile(compress=True)
"""


def _assets(path):
    folder = path.parent / "assets"
    folder.mkdir(exist_ok=True)
    (folder / "wood.png").write_bytes(png(1))
    return folder


def blend(path, objects=10):
    """By Blender: meshes of 1,100 points, a linked collection, a packed and a linked image, keys."""
    assets = _assets(path)
    (assets / "packed.png").write_bytes(png(2))
    programs.run("blender", BLEND, path=str(path), assets=str(assets), objects=objects)
    (assets / "packed.png").unlink()
    return path


def svg(path, shapes=20):
    """Two pages, layers, a style sheet, clones, a hyperlink, and a linked and an embedded image."""
    _assets(path)
    tiles = "\n".join(
        f'    <path id="tile{number}" class="tile" d="m {10 + number % 38 * 5},{90 + number // 38 % 40 * 5}'
        f' c 1,-2 3,-2 4,0 v 3 h -4 z"><title>{sentence(number, 2)}</title></path>'
        for number in range(shapes)
    )
    path.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- Drawn for the harbour -->
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
     xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"
     xmlns:sodipodi="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd"
     xmlns:shop="https://example.org/shop" width="210mm" height="297mm" viewBox="0 0 210 297">
  <sodipodi:namedview id="view" inkscape:document-units="mm">
    <inkscape:page id="front" x="0" y="0" width="210" height="297" inkscape:label="Front"/>
    <inkscape:page id="back" x="220" y="0" width="210" height="297" inkscape:label="Back"/>
    <sodipodi:guide id="guide" position="105,0" orientation="1,0"/>
  </sodipodi:namedview>
  <defs>
    <style>.tile {{ fill: url(#sea); stroke: #123; stroke-width: 0.2 }}</style>
    <linearGradient id="sea"><stop stop-color="#39c"/><stop offset="1" stop-color="#036"/></linearGradient>
    <clipPath id="round"><circle cx="40" cy="50" r="20"/></clipPath>
  </defs>
  <g id="photos" inkscape:groupmode="layer" inkscape:label="Photos" shop:order="17">
    <image id="linked" x="10" y="30" width="60" height="40" clip-path="url(#round)" xlink:href="assets/wood.png"/>
    <image id="embedded" x="230" y="30" width="60" height="40" xlink:href="data:image/png;base64,{base64.b64encode(png()).decode()}"/>
  </g>
  <g id="layer1" inkscape:groupmode="layer" inkscape:label="Art">
    <a xlink:href="https://example.org/"><text id="title" x="10" y="20" font-size="10" xml:space="preserve">Café  <tspan font-weight="bold">harbour</tspan></text></a>
{tiles}
    <use id="clone" xlink:href="#tile0" x="220"/>
  </g>
</svg>
""",
        encoding="utf-8",
    )
    return path

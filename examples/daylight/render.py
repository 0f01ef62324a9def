# blender: the chart's bars stand up in a ring, the year around a sun.
import math
from xml.etree import ElementTree

import bpy

scene = bpy.context.scene
for name in ("Cube", "Light"):
    bpy.data.objects.remove(bpy.data.objects[name])


def dress(colour: str, glow: float = 0) -> None:
    """Gives the newest object a material of an sRGB colour."""
    linear = [(int(colour[at : at + 2], 16) / 255) ** 2.2 for at in (1, 3, 5)]
    material = bpy.data.materials.new(colour)
    material.diffuse_color = (*linear, 1)
    material.use_nodes = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = inputs["Emission Color"].default_value = (*linear, 1)
    inputs["Emission Strength"].default_value = glow
    inputs["Roughness"].default_value = 0.45
    bpy.context.object.data.materials.append(material)


bars = ElementTree.parse(SHARED + "/chart.svg").findall(".//{*}rect")
for index, bar in enumerate(bars):
    # Summer stands at the back, where it hides nothing.
    angle = -math.pi / 2 - (index + 0.5) * math.tau / len(bars)
    height = float(bar.attrib["height"]) / 30
    place = (3.1 * math.cos(angle), 3.1 * math.sin(angle), height / 2)
    bpy.ops.mesh.primitive_cube_add(size=1, location=place, rotation=(0, 0, angle))
    bpy.context.object.name = bar.attrib["id"]
    bpy.context.object.scale = (0.9, 1.05, height)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    bevel = bpy.context.object.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments = 0.07, 3
    dress(bar.attrib["fill"], glow=0.08)

bpy.ops.mesh.primitive_cylinder_add(vertices=128, radius=4.3, depth=0.2, location=(0, 0, -0.1))
dress("#30335f")
bpy.ops.mesh.primitive_uv_sphere_add(radius=0.75, location=(0, 0, 1.3))
bpy.ops.object.shade_smooth()
bpy.context.object.visible_shadow = False
dress("#ffe9b8", glow=1.2)
bpy.ops.object.light_add(type="POINT", location=(0, 0, 1.3))
bpy.context.object.data.energy, bpy.context.object.data.color = 170, (1, 0.8, 0.55)
bpy.ops.object.light_add(type="SUN", rotation=(0.85, 0, -0.7))
bpy.context.object.data.energy, bpy.context.object.data.angle = 2.2, 0.25

scene.camera.location, scene.camera.rotation_euler = (0, -14, 8.9), (math.radians(60), 0, 0)
scene.camera.data.lens = 58
scene.view_settings.view_transform = "Standard"
scene.cycles.samples = 24
scene.render.film_transparent = True
scene.render.resolution_x, scene.render.resolution_y = 820, 720
scene.render.filepath = SHARED + "/ring.png"
bpy.ops.render.render(write_still=True)
result = len(bars)

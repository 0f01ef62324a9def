"""The scripts that are timed. The product and its baselines get the same text."""

READ_SCENE = "import bpy\nresult = len(bpy.data.objects)\nprint(result)"
CLEAR_SCENE = "import bpy\nbpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])"
ADD_CUBES = """\
import bpy
for place in range({first}, {end}):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(2 * place, 0, 0))
"""

ADD_RECTANGLES = """\
import json, os, inkex
path = os.environ["LMM_DOCUMENT"]
tree = inkex.load_svg(path)
svg = tree.getroot()
for place in range({first}, {end}):
    svg.add(inkex.Rectangle.new(4 + 10 * place, 20, 8, 8))
tree.write(path)
print("LMM_RESULT:", json.dumps(len(svg)))
"""

NEW_OFFICE_DOCUMENT = 'desktop.loadComponentFromURL("private:factory/s{}", "_blank", 0, ())'
#: For each target, a script that leaves something to take a picture of.
NEW_DOCUMENT = {
    "inkscape": ADD_RECTANGLES.format(first=0, end=20),
    "blender": ADD_CUBES.format(first=1, end=2),
    "gimp": """\
image = Gimp.Image.new(1200, 800, Gimp.ImageBaseType.RGB)
layer = Gimp.Layer.new(image, "a", 1200, 800, Gimp.ImageType.RGB_IMAGE, 100, Gimp.LayerMode.NORMAL)
image.insert_layer(layer, None, 0)
""",
    "krita": 'Krita.instance().createDocument(1200, 800, "a", "RGBA", "U8", "", 72.0)',
    "libreoffice-writer": NEW_OFFICE_DOCUMENT.format("writer"),
    "libreoffice-calc": NEW_OFFICE_DOCUMENT.format("calc"),
    "libreoffice-impress": NEW_OFFICE_DOCUMENT.format("impress"),
}


def cubes(count, first=0):
    return ADD_CUBES.format(first=first, end=first + count)


def rectangles(count, first=0):
    return ADD_RECTANGLES.format(first=first, end=first + count)


def svg(elements=0, width="210mm", height="297mm"):
    """A page, A4 unless told otherwise, with that many coloured squares."""
    squares = "".join(
        f'<rect id="r{n}" x="{n * 7 % 200}" y="{n * 13 % 290}" width="9" height="9" '
        f'fill="#{n * 99991 % 0xFFFFFF:06x}"/>'
        for n in range(elements)
    )
    page = f'width="{width}" height="{height}" viewBox="0 0 210 297"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {page}><g id="layer1">{squares}</g></svg>'

"""The scripts that open, edit, spoil, save and close a file, as a model would write them.

Each gets `path`. All but `open` follow `find`, and an edit gets its `number`.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Application:
    target: str
    open: str
    #: Raises `ValueError` or `AssertionError` unless the document is open.
    find: str
    #: Adds "Edited" and the number.
    edit: str
    #: Returns a text that holds all such additions.
    read: str
    #: A change that the application's own undo knows, and one that it does not.
    spoil: str
    wreck: str
    #: Returns the file that the document belongs to.
    save: str
    close: str


WRITER = Application(
    "libreoffice-writer",
    open="""
from com.sun.star.beans import PropertyValue
values = tuple(PropertyValue(Name=name, Value=value) for name, value in options.items())
assert desktop.loadComponentFromURL(uno.systemPathToFileUrl(path), "_blank", 0, values)
""",
    find="(doc,) = [each for each in desktop.Components if each.URL == uno.systemPathToFileUrl(path)]",
    edit='doc.Text.insertString(doc.Text.End, f" Edited {number}.", False)',
    read="result = doc.Text.String",
    spoil="""
doc.Text.insertString(doc.Text.Start, "Spoiled", False)
doc.TextTables[0].Rows.removeByIndex(0, 1)
""",
    wreck="""
doc.DocumentProperties.Title = "Spoiled"
doc.StyleFamilies["ParagraphStyles"]["Standard"].CharHeight = 30
doc.Text.String = "Spoiled"
""",
    save="doc.store()\nresult = uno.fileUrlToSystemPath(doc.URL)",
    close="doc.close(True)",
)
CALC = replace(
    WRITER,
    target="libreoffice-calc",
    edit="""
doc.Sheets[0][number, 5].String = f"Edited {number}"
doc.Sheets[0][number, 3].Formula = f"={number}*1000"
""",
    read="result = str(doc.Sheets[0][0:100, 5].DataArray)",
    spoil='doc.Sheets[0]["C3"].String = "Spoiled"\ndoc.Sheets[0].Rows.removeByIndex(4, 2)',
    wreck='doc.Sheets[0]["K3:L3"].DataArray = [["Spoiled", 1]]\ndoc.Sheets[0].Columns.removeByIndex(0, 1)',
)
IMPRESS = replace(
    WRITER,
    target="libreoffice-impress",
    edit='title = doc.DrawPages[0][0]\ntitle.insertString(title.End, f" Edited {number}.", False)',
    read="result = doc.DrawPages[0][0].String",
    spoil='doc.DrawPages[1][0].String = "Spoiled"',
    wreck='doc.DrawPages.remove(doc.DrawPages[1])\ndoc.DrawPages[1][0].String = "Spoiled"',
)
GIMP = Application(
    "gimp",
    open="assert Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(path))",
    find="""
def ending(image):
    # An image that a script imported has no name.
    return ".xcf" if image.get_paths() else ".psd" if image.get_layer_by_name("Tint") else ".png"

(image,) = [each for each in images() if path.endswith(ending(each))]
bottom = image.get_layers()[-1]
""",
    edit="""
layer = Gimp.Layer.new(image, f"Edited {number}", 8, 8, Gimp.ImageType.RGBA_IMAGE, 100, Gimp.LayerMode.NORMAL)
image.insert_layer(layer, None, 0)
layer.set_offsets(10 * number, 0)
layer.fill(Gimp.FillType.WHITE)
""",
    read="result = str([each.get_name() for each in image.get_layers()])",
    spoil='bottom.invert(False)\nbottom.set_name("Spoiled")',
    wreck='image.scale(90, 60)\nimage.flatten().set_name("Spoiled")',
    save="""
result = image.get_file() and image.get_file().get_path()
file = Gio.File.new_for_path(path)
if path.endswith(".png"):
    # By default GIMP leaves the profile out.
    export = Gimp.get_pdb().lookup_procedure("file-png-export")
    config = export.create_config()
    for name, value in {"image": image, "file": file, "include-color-profile": True}.items():
        config.set_property(name, value)
    assert export.run(config).index(0) == Gimp.PDBStatusType.SUCCESS
else:
    assert Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, file, None)
""",
    close="image.delete()",
)
KRITA = Application(
    "krita",
    open="Krita.instance().openDocument(path)",
    find="""
(doc,) = [each for each in Krita.instance().documents() if each.fileName() == path]
bottom = doc.topLevelNodes()[0]
""",
    edit="""
layer = doc.createNode(f"Edited {number}", "paintlayer")
doc.rootNode().addChildNode(layer, None)
layer.setPixelData(b"\\xff" * len(layer.pixelData(0, 0, 8, 8)), 10 * number, 0, 8, 8)
""",
    read="result = str([each.name() for each in doc.topLevelNodes()])",
    spoil="""
bottom.setPixelData(bytes(len(bottom.pixelData(0, 0, 50, 50))), 20, 20, 50, 50)
bottom.setName("Spoiled")
""",
    wreck='doc.crop(10, 10, 90, 60)\ndoc.flatten()\ndoc.topLevelNodes()[0].setName("Spoiled")',
    save="doc.refreshProjection()\nassert doc.save()\nresult = doc.fileName()",
    close="doc.setModified(False)\ndoc.close()",
)
BLENDER = Application(
    "blender",
    open="bpy.ops.wm.open_mainfile(filepath=path)",
    find="assert bpy.data.filepath == path",
    edit="""
added = bpy.data.objects.new(f"Edited {number}", bpy.data.meshes["Cube"])
bpy.context.scene.collection.objects.link(added)
""",
    read="result = str(bpy.data.objects.keys())",
    spoil='bpy.data.objects["Ball 0"].name = "Spoiled"\nbpy.data.meshes["Cube"].vertices[0].co.x = 9',
    wreck="""
bpy.data.libraries.remove(bpy.data.libraries[0])
bpy.data.images.remove(bpy.data.images["packed.png"])
bpy.data.texts["Notes"].write("Spoiled")
""",
    save="bpy.ops.wm.save_mainfile()\nresult = bpy.data.filepath",
    close="bpy.ops.wm.read_homefile(use_factory_startup=True)",
)
INKSCAPE = Application(
    "inkscape",
    open="import inkex\ninkex.load_svg(path).write(LMM_DOCUMENT)",
    find="""
import inkex
doc = inkex.load_svg(LMM_DOCUMENT)
(layer,) = doc.getroot().xpath("svg:g[@inkscape:label='Art']")
""",
    edit="""
layer.add(inkex.Rectangle.new(10 * number, 0, 8, 8)).label = f"Edited {number}"
doc.write(LMM_DOCUMENT)
""",
    read="result = str([each.label for each in layer])",
    spoil='layer.label = "Spoiled"\ndoc.write(LMM_DOCUMENT)',
    wreck='with open(LMM_DOCUMENT, "w") as file:\n    file.write("<svg>Spoiled")',
    save="doc.write(path)\nresult = path",
    close="layer.delete()\ndoc.write(LMM_DOCUMENT)",
)

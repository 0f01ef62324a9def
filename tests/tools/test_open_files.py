"""A file that changes on disk while a private instance holds its document."""

import pytest

from harness.opened import PATIENT_HUB, Session

GIMP_FILE = "Gio.File.new_for_path(path)"
#: The file's name; a script that gives a document that name and saves it; one that closes it.
APPLICATIONS = {
    "blender": (
        "a b.blend",
        "bpy.ops.wm.save_as_mainfile(filepath=path)",
        "bpy.ops.wm.read_homefile()",
    ),
    "libreoffice-writer": (
        "a b.odt",
        "doc.storeAsURL(uno.systemPathToFileUrl(path), ())",
        "doc.close(True)",
    ),
    "krita": ("a b.kra", "Krita.activeDocument().saveAs(path)", "Krita.activeDocument().close()"),
    "gimp": (
        "a b.xcf",
        f"""image = (images() or [Gimp.Image.new(8, 8, Gimp.ImageBaseType.RGB)])[0]
image.set_file({GIMP_FILE})
Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, {GIMP_FILE}, None)""",
        "images()[0].delete()",
    ),
}


def warned(answer):
    assert answer.get("status", "ok") == "ok", answer
    return [warning for warning in answer.get("warnings", []) if "changed on disk" in warning]


@pytest.mark.parametrize(
    "target",
    ["blender", "libreoffice-writer", "krita", pytest.param("gimp", marks=pytest.mark.debian13)],
)
def test_the_users_newer_file_is_pointed_out_and_never_lost(home, target):
    name, save, close = APPLICATIONS[target]
    file = home.work_dir(target) / name
    save = f"path = LMM_WORK_DIR + '/{name}'\n{save}"
    home.configure({target: {"mode": "headless"}}, PATIENT_HUB)
    with home.serve() as hub:
        app = Session(home, hub, target)
        assert not warned(app.execute(save)) and not warned(app.execute(save))
        assert not warned(app.look(capture=False))

    file.write_text("the user's edit")
    with home.serve() as hub:
        app = Session(home, hub, target)
        assert str(file) in warned(app.look(capture=False))[0]
        (warning,) = warned(app.execute(save))
        (copy,) = app.work_dir.glob("replaced-*")
        assert str(copy) in warning and copy.read_text() == "the user's edit"
        assert file.read_bytes() != copy.read_bytes()

        file.write_text("another edit")
        assert "open the file again" in warned(app.execute("result = 1"))[0]
        assert list(app.work_dir.glob("replaced-*")) == [copy]
        assert not warned(app.execute(close))
        file.write_text("no document's file")
        assert not warned(app.look(capture=False))

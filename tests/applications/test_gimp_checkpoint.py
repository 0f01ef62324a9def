"""What a private GIMP saves after a restart is what it would have saved without one."""

import contextlib
import io
import json
import os
import random
import signal
import struct
import zlib

import pytest
from PIL import Image, ImageCms

from harness import gimp, is_running, wait_until
from harness.gimp import FURNISH, copies, load, paint, save, saved
from harness.home import Home
from harness.opened import PATIENT_HUB, Session

pytestmark = pytest.mark.debian13

NEW = "image = Gimp.Image.new(90, 60, Gimp.ImageBaseType.RGB)\n"
DOT = "image.get_layers()[-1].set_pixel(1, 1, Gegl.Color.new('#123456'))\n"
#: What no saved file would show.
UNSAVED = """
def parasites(owner):
    # Saving leaves this one behind.
    names = set(owner.get_parasite_list()) - {"gimp-text-layer"}
    return {name: owner.get_parasite(name).get_data() for name in names}
result = [
    [image.get_name(), image.is_dirty(), image.get_component_active(Gimp.ChannelType.GREEN)]
    + [file and file.get_path() for file in (image.get_file(), image.get_xcf_file(), image.get_imported_file())]
    + [Gimp.Selection.value(image, 4, 12)]
    + [parasites(each) for each in (image, *image.get_layers())]
    for image in images()
]
"""
SET_UP = """
Gimp.context_set_foreground(Gegl.Color.new("#336699"))
Gimp.context_set_brush(Gimp.Brush.get_by_name("2. Star"))
Gimp.context_set_brush_size(17)
Gimp.context_set_opacity(60)
Gimp.context_set_paint_mode(Gimp.LayerMode.SCREEN)
Gimp.context_set_font(Gimp.fonts_get_list("Serif")[-1])
Gimp.context_set_gradient_fg_transparent()
Gimp.context_set_feather_radius(2, 3)
Gimp.context_set_line_dash_pattern([2, 1])
Gimp.context_set_line_width_unit(Gimp.Unit.mm())
Gimp.context_set_interpolation(Gimp.InterpolationType.NONE)
Gimp.attach_parasite(Gimp.Parasite.new("global", 0, [7]))
Gimp.context_set_palette(Gimp.Palette.new("Mine"))
"""
SETTINGS = """
result = [
    Gimp.context_get_foreground().get_rgba(), Gimp.context_get_brush().get_name(),
    Gimp.context_get_brush_size(), Gimp.context_get_opacity(), int(Gimp.context_get_paint_mode()),
    Gimp.context_get_font().get_name(), Gimp.context_get_gradient().get_name(),
    Gimp.context_get_feather_radius(), Gimp.context_get_line_dash_pattern(),
    Gimp.context_get_line_width_unit().get_name(), int(Gimp.context_get_interpolation()),
    Gimp.get_parasite("global").get_data(),
]
"""


def profile():
    """Not the one that GIMP would assume."""
    plain = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return plain.replace("sRGB".encode("utf-16-be"), "Mine".encode("utf-16-be"))


def deep_png():
    def chunk(kind, content):
        body = kind + content
        return struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + random.Random(row).randbytes(32 * 8) for row in range(24))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        chunk(*each)
        for each in [
            (b"IHDR", struct.pack(">IIBBBBB", 32, 24, 16, 6, 0, 0, 0)),
            (b"iCCP", b"Mine\0\0" + zlib.compress(profile())),
            (b"tEXt", b"Comment\0From a colleague"),
            (b"IDAT", zlib.compress(rows)),
            (b"IEND", b""),
        ]
    )


def layered_psd():
    def sized(content):
        return struct.pack(">I", len(content)) + content

    records = planes = b""
    for name, mode, opacity in [(b"Low", b"norm", 255), (b"Top", b"mul ", 128)]:
        records += struct.pack(">iiiiH", 0, 0, 24, 32, 4)
        for channel in (-1, 0, 1, 2):
            records += struct.pack(">hI", channel, 2 + 24 * 32)
            planes += b"\0\0" + random.Random(name + b"%d" % channel).randbytes(24 * 32)
        records += b"8BIM" + mode + bytes([opacity, 0, 0, 0]) + sized(bytes(8) + b"\3" + name)
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, 3, 24, 32, 8, 3) + bytes(8)
    return header + sized(sized(b"\0\2" + records + planes) + bytes(4)) + bytes(2 + 3 * 24 * 32)


def photograph():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x013B], exif[0x010F] = "An artist", "A camera"
    picture = Image.frombytes("RGB", (32, 24), random.Random(1).randbytes(32 * 24 * 3))
    picture.save(file, "JPEG", exif=exif, quality=71, icc_profile=profile())
    return file.getvalue()


def exported(app, name, position):
    """What the file holds, but for the times that exporters write into it."""
    app.run(gimp.export(name, position))
    content = (app.work_dir / name).read_bytes()
    with Image.open(io.BytesIO(content)) as picture:
        found = {
            "pixels": picture.tobytes(),
            "profile": picture.info.get("icc_profile", b"")[128:],
            "comment": picture.info.get("Comment"),
            "artist": picture.getexif().get(0x013B),
        }
    if name.endswith(".png"):
        found["depth"] = content[24]
        found["samples"] = content[content.index(b"IDAT") :][:2000]
    elif name.endswith(".psd"):
        found["layers"] = content[content.index(b"8BIMnorm") :]
    return found


@contextlib.contextmanager
def running(home):
    home.configure({"gimp": {"mode": "headless"}}, hub=PATIENT_HUB)
    with home.serve() as hub:
        yield Session(home, hub, "gimp")


#: The last opened first, as in `images()`: each image, and the files that it is saved as.
OUTPUTS = {
    "untitled": ["a.xcf", "a.png"],
    "layers.xcf": ["b.xcf", "b.psd"],
    "layers.psd": ["c.xcf", "c.psd"],
    "deep.png": ["d.xcf", "d.png"],
    "photo.jpg": ["e.xcf", "e.jpg"],
    "unedited.png": ["f.xcf"],
}


def everything(app):
    found = {"unsaved": app.run(UNSAVED), "settings": app.run(SETTINGS)}
    for name in reversed(OUTPUTS):
        # Saving brings an image to the front.
        position = -1
        for output in OUTPUTS[name]:
            found[output] = (saved if ".xcf" in output else exported)(app, output, position)
            position = 0
    return found


def open_and_edit(app):
    for name in reversed(list(OUTPUTS)[1:]):
        app.run(
            load(name) + DOT * (name != "unedited.png") + "image.clean_all()" * (".xcf" in name)
        )
    app.run(NEW + FURNISH + "image.set_component_active(Gimp.ChannelType.GREEN, False)")


@pytest.fixture(scope="module")
def restarted(tmp_path_factory):
    """What is saved directly, what is saved after a restart, and the restart's warnings."""
    home = Home(tmp_path_factory.mktemp("restart"))
    inputs = {"unedited.png": deep_png(), "deep.png": deep_png(), "photo.jpg": photograph()}
    with running(home) as app:
        app.run(SET_UP + NEW + FURNISH + save("layers.xcf") + "image.delete()")
        for name, content in {**inputs, "layers.psd": layered_psd()}.items():
            (app.work_dir / name).write_bytes(content)
        open_and_edit(app)
        direct = everything(app)
        app.run("for image in images(): image.delete()")
        open_and_edit(app)
    with running(home) as app:
        warnings = app.execute("pass").get("warnings", [])
        return direct, everything(app), warnings


@pytest.mark.parametrize(
    "what", ["unsaved", "settings", *(name for names in OUTPUTS.values() for name in names)]
)
def test_a_restart_changes_nothing(restarted, what):
    direct, after, _ = restarted
    assert after[what] == direct[what]


def test_the_inputs_have_what_could_be_lost(restarted):
    direct = restarted[0]
    assert (direct["d.png"]["profile"], direct["d.png"]["depth"]) == (profile()[128:], 16)
    assert b"From a colleague" in direct["d.xcf"] and direct["e.jpg"]["artist"] == "An artist"
    assert b"Top" in direct["c.psd"]["layers"]
    assert b"gegl:brightness-contrast" in direct["b.xcf"]


def test_only_what_cannot_be_kept_is_told(restarted):
    (warning,) = restarted[2]
    assert "the palette Mine" in warning


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    with running(Home(tmp_path_factory.mktemp("instance"))) as app:
        yield app


@pytest.fixture
def app(instance):
    instance.run("for image in images(): image.delete()")
    wait_until(lambda: not copies(instance), "an empty checkpoint")
    return instance


def kill(app):
    pids = app.run("import os; result = [Gimp.getpid(), os.getpid()]")
    os.kill(pids[0], signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, pids)), "GIMP and the plug-in to end")


def test_only_the_image_that_changed_is_saved_again(app):
    app.run((NEW + paint("a", "red", (0, 0, 9, 9))) * 2)
    older, newer = wait_until(lambda: len(copies(app)) == 2 and copies(app), "a checkpoint")
    app.run("images()[1].get_layers()[0].get_pixel(0, 0)\nGimp.Selection.all(images()[0])")
    wait_until(lambda: newer not in copies(app), "the next checkpoint")
    assert len(copies(app)) == 2 and older in copies(app)


def test_an_image_may_be_closed_while_the_checkpoint_saves_another(app):
    app.run("""
import os
image = Gimp.Image.new(3000, 3000, Gimp.ImageBaseType.RGB)
layer = Gimp.Layer.new(image, "a", 3000, 3000, Gimp.ImageType.RGB_IMAGE, 100, Gimp.LayerMode.NORMAL)
image.insert_layer(layer, None, 0)
# Short runs take the longest to save.
grain = os.urandom(27_000_000).translate(bytes(range(2)) * 128)
layer.get_buffer().set(Gegl.Rectangle.new(0, 0, 3000, 3000), "R'G'B' u8", grain)
image.duplicate(), image.duplicate()
""")
    folder = app.work_dir / ".checkpoint"
    wait_until(lambda: list(folder.glob("*copy-*")), "the first copy")
    answers = [app.execute("images()[0].delete()")]
    wait_until(lambda: len(copies(app)) == 2, "a checkpoint")
    answers.append(app.execute("pass"))
    assert [(each["status"], each.get("warnings")) for each in answers] == [("ok", None)] * 2


def test_reading_and_failing_are_no_work_to_lose(app):
    app.run(NEW + paint("a", "red", (0, 0, 9, 9)))
    kept = wait_until(lambda: copies(app), "a checkpoint")
    app.fail(paint("b", "blue", (0, 0, 9, 9)) + "raise ValueError")
    app.run("""
def corner(layer):
    return layer.get_buffer().get(Gegl.Rectangle.new(0, 0, 1, 1), 1, None, Gegl.AbyssPolicy.NONE)
copy = images()[0].duplicate()
result = list(corner(copy.flatten()))
copy.delete()
""")
    kill(app)
    answer = app.look(capture=False)
    assert "lost" not in str(answer["warnings"]) and copies(app) == kept
    assert gimp.layer_names(app) == ["a"]


def test_an_imported_file_is_watched_and_a_save_outlasts_a_kill(app):
    file = app.work_dir / "watched.png"
    Image.new("RGB", (9, 9), "red").save(file)
    app.run(load("watched.png") + DOT)
    app.run(NEW + paint("first", "red", (0, 0, 9, 9)))
    wait_until(lambda: len(copies(app)) == 2, "a checkpoint")
    app.run(paint("second", "blue", (0, 0, 9, 9)) + save("work.xcf"))
    kill(app)
    Image.new("RGB", (10, 10), "blue").save(file)
    assert f"{file} changed on disk" in str(app.look(capture=False)["warnings"])
    assert gimp.layer_names(app) == ["second", "first"]


def test_a_soft_selection_keeps_its_strength_in_an_image_with_a_file(app):
    soften = "image.select_rectangle(2, 9, 9, 30, 30)\nGimp.Selection.feather(image, 9)\n"
    read = "result = [Gimp.Selection.value(images()[0], x, 20) for x in range(20)]"
    app.run(NEW + paint("a", "red", (0, 0, 9, 9)) + save("soft.xcf") + "image.delete()")
    before = app.run(load("soft.xcf") + soften + read)
    wait_until(lambda: copies(app), "a checkpoint")
    kill(app)
    assert len(set(before)) > 5 and app.run(read) == pytest.approx(before, abs=1)


def test_an_export_tells_what_it_leaves_out(app):
    (app.work_dir / "photo.jpg").write_bytes(photograph())
    (warning,) = app.execute(load("photo.jpg") + save("other.png"))["warnings"]
    assert "without the image's color-profile." in warning
    (warning,) = app.execute("image = images()[0]\n" + save("photo.jpg"))["warnings"]
    assert "file-jpeg-export with include-exif, include-color-profile set to True" in warning
    assert not app.execute(gimp.export("photo.jpg")).get("warnings")


def test_files_that_no_procedure_can_set_are_remembered(home):
    """GIMP 3.0 sets them only from its menus, so they are written into the checkpoint here."""
    with running(home) as app:
        app.run(NEW + paint("a", "red", (0, 0, 9, 9)))
    index = app.work_dir / ".checkpoint/documents.json"
    content, source = json.loads(index.read_text()), app.work_dir / "source.png"
    facts = {"name": "[source] (imported)", "file": source.as_uri(), "imported": source.as_uri()}
    content["entries"][0]["facts"].update(facts, outline=["TextLayer Title"])
    index.write_text(json.dumps(content))
    with running(home) as app:
        assert "without these as they were: TextLayer Title" in str(app.execute("pass")["warnings"])
        app.fail("images()[0].scale(9, 9)\nraise ValueError")
        ((name, _, _, *files, _, _, _),) = app.run(UNSAVED)
    assert (name, files) == (facts["name"], [str(source), None, str(source)])

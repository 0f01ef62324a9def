"""GIMP 3, in each way of running."""

import os
import signal

import pytest
from PIL import Image

from harness import descendants, gimp, is_running, opened, wait_until
from harness.examples import examples
from harness.gimp import layer_names, paint

pytestmark = pytest.mark.debian13

WAYS = ["window", "headless", pytest.param("background", marks=pytest.mark.slow)]
RED_LEFT = paint("Zoë 😀", "#ff0000", (0, 0, 100, 100))
IN_HAND = "image = images()[0]\nlayer = image.get_layers()[0]\n"
SAVE = "Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, Gio.File.new_for_path(LMM_WORK_DIR + '/{}'), None)\n"
LOAD = "image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(LMM_WORK_DIR + '/{}'))\n"
#: Gives the image a name: saving from a script does not.
NAME = "image.set_file(Gio.File.new_for_path(LMM_WORK_DIR + '/named.xcf'))\n"


@pytest.fixture(scope="module")
def sessions(tmp_path_factory, display):
    yield from opened.one_per_way(gimp.session, tmp_path_factory, display)


@pytest.fixture(params=WAYS)
def app(request, sessions):
    """One clean image, with one layer whose left half is red."""
    found = sessions(request.param)
    found.run(gimp.RESET + RED_LEFT + "image.clean_all()", undo=False)
    return found


def seen(app):
    answer = app.look()
    return answer["state"], answer.picture.tobytes()


def test_two_layers_with_alpha_are_in_the_state_and_the_picture(app):
    app.run(paint("blue", "#0000ff", (50, 0, 100, 100), opacity=50))
    answer = app.look()
    (image,) = answer["state"]["images"]
    assert (image["width"], image["height"], image["color_mode"]) == (200, 100, "RGB")
    active = answer["state"]["active_image"]
    layers = [(each["name"], each["opacity"], each["blend_mode"]) for each in active["layers"]]
    assert layers == [("blue", 50, "NORMAL"), ("Zoë 😀", 100, "NORMAL")]
    assert (active["active_layer"], active["selection"]) == ("blue", None)
    red, both, blue, empty = (
        answer.picture.convert("RGBA").getpixel((x, 50)) for x in (25, 75, 125, 175)
    )
    assert red == (255, 0, 0, 255) and empty[3] == 0
    # GIMP blends in linear light.
    assert both == pytest.approx((188, 0, 188, 255), abs=2)
    assert blue == pytest.approx((0, 0, 255, 128), abs=1)


@pytest.mark.parametrize(
    "convert",
    [
        "convert_grayscale()",
        "convert_indexed(0, 0, 4, False, False, '')",
        "convert_precision(Gimp.Precision.FLOAT_LINEAR)",
    ],
)
def test_other_kinds_of_image_keep_their_tones(app, convert):
    app.run(paint("grey", "#808080", (0, 0, 200, 100)) + f"assert image.{convert}")
    assert app.look().picture.convert("RGB").getpixel((9, 9)) == pytest.approx((128,) * 3, abs=1)


def test_a_traceback_has_the_scripts_lines_and_output_is_kept(app):
    answer = app.fail("print('before')\ndef f():\n    images()[0].scale('wide', 1)\nf()")
    assert answer["stdout"] == "before\n"
    assert '"<libremodular>", line 3, in f' in answer["error"]["traceback"]
    assert "lmm_" not in answer["error"]["traceback"]


def test_looking_and_reading_change_nothing(app):
    app.run(IN_HAND + "image.select_rectangle(2, 5, 6, 7, 8)\n" + NAME + "image.clean_all()")
    before = app.state()
    assert (before["images"][0]["name"], before["images"][0]["modified"]) == ("named.xcf", False)
    assert before["active_image"]["selection"] == {"x": 5, "y": 6, "width": 7, "height": 8}
    assert app.look().picture
    app.run(IN_HAND + "layer.get_buffer()\nimage.duplicate().delete()")
    assert app.state() == before
    assert app.run("result = len(Gimp.get_images())") == 1


def test_only_the_edited_image_is_marked_and_it_becomes_the_active_one(app):
    first = app.state()["active_image"]["id"]
    second = app.run("image = images()[0].duplicate()\nimage.clean_all()\nresult = image.get_id()")
    assert app.state()["active_image"]["id"] == second
    app.run(f"Gimp.Image.get_by_id({first}).get_layers()[0].set_opacity(40)")
    images = [(image["id"], image["modified"]) for image in app.state()["images"]]
    assert images == [(first, True), (second, False)]


def test_an_edit_after_a_save_marks_the_image_again(app):
    app.run(IN_HAND + "layer.set_opacity(9)\nimage.clean_all()\nlayer.fill(Gimp.FillType.WHITE)")
    assert app.state()["images"][0]["modified"]


@pytest.mark.parametrize(
    "edit",
    [
        "layer.fill(Gimp.FillType.WHITE)",
        "layer.set_name('other'); layer.set_opacity(5); layer.set_offsets(9, 9)",
        "image.select_ellipse(2, 0, 0, 50, 50)",
        paint("new", "#00ff00", (0, 0, 9, 9)),
        "layer.append_filter(Gimp.DrawableFilter.new(layer, 'gegl:gaussian-blur', ''))",
        "Gimp.Image.new(9, 9, Gimp.ImageBaseType.RGB)",
    ],
    ids=["pixels", "settings", "selection", "layer", "filter", "image"],
)
def test_a_failed_script_is_taken_back_unless_a_user_may_be_at_work(app, edit):
    before = seen(app)
    answer = app.fail(f"{IN_HAND}{edit}\nraise ValueError")
    assert (answer["rollback"], seen(app) == before) == (
        ("none", False) if app.way == "window" else ("complete", True)
    )


def test_a_failed_script_that_changed_nothing_is_complete(app):
    before = seen(app)
    assert app.fail(IN_HAND + "layer.get_buffer()\nraise ValueError")["rollback"] == "complete"
    assert seen(app) == before


@pytest.mark.parametrize("edit", ["image.scale(20, 10)", "image.remove_layer(layer)"])
def test_what_cannot_be_mended_is_replaced_and_not_called_complete(app, edit):
    app.run(IN_HAND + NAME)
    picture = seen(app)[1]
    answer = app.fail(f"{IN_HAND}{edit}\nraise ValueError")
    assert answer["rollback"] == ("none" if app.way == "window" else "attempted")
    if app.way != "window":
        state, now = seen(app)
        assert now == picture and [image["name"] for image in state["images"]] == ["named.xcf"]


def test_a_sleeping_script_is_stopped(app):
    answer = app.execute(
        IN_HAND + "layer.set_opacity(1)\nimport time\ntime.sleep(600)", timeout_s=3
    )
    assert (answer["status"], answer["rollback"]) == (
        "timeout",
        "none" if app.way == "window" else "complete",
    )
    assert app.run("result = len(Gimp.get_images())") == 1


def test_hints_name_the_version_and_what_exists(app):
    version = app.look(capture=False)["app_version"]
    png = "Gimp.get_pdb().lookup_procedure('file-png-{}').create_config()"
    for script, expected in {
        "from gimpfu import *\npdb.gimp_edit_fill(layer, 0)": "Gimp.Drawable.edit_fill",
        "pdb.plug_in_gauss(image, layer, 5, 5, 0)": "gegl:gaussian-blur",
        "Gimp.file_sav": "Nearest: Gimp.file_save",
        "Gimp.RGB()": "Gegl.Color.new",
        "Gimp.image_new(1, 1, 0)": "Gimp.Image.new",
        "image.get_active_layer()": "get_selected_layers",
        "image.width": "get_width()",
        "Gimp.FillType.WHITE_FILL": "Nearest: WHITE",
        "layer.fill('white')": "TRANSPARENT, WHITE",
        "layer.fill(kind=1)": "fill_type",
        "Gimp.Image.new(0, 0, 0)": "out of range",
        png.format("save"): "Nearest: file-png-export",
        png.format("export") + ".set_property('compresion', 1)": "Nearest: compression",
        "Gimp.DrawableFilter.new(layer, 'gegl:gauss-blur', '')": "Nearest: gegl:gaussian-blur",
    }.items():
        hint = app.fail(IN_HAND + script).get("hint", "")
        assert expected in hint and version in hint and "unwatched" not in hint, script


def test_a_call_that_fails_in_silence_is_reported(app):
    answer = app.execute(IN_HAND + "layer.resize(0, 0, 0, 0)")
    assert answer["status"] == "ok" and "line 3: Layer.resize failed" in str(answer)


BLUR = "blur = Gimp.DrawableFilter.new(layer, 'gegl:gaussian-blur', 'Blur')\n"
WIDEN = "blur.get_config().set_property('std-dev-x', 4.0)\n"


@pytest.mark.parametrize(
    "script, expected",
    [
        (SAVE.format("missing/a.png"), "line 3: file_save failed"),
        (SAVE.format("a.unknown"), "line 3: file_save failed"),
        ("layer.resize(0, 0, 0, 0)\n" * 9 + SAVE.format("missing/a.xcf"), "line 12: file_save"),
        (
            "image.export_path_to_file(Gio.File.new_for_path(LMM_WORK_DIR + '/no/a.svg'), None)",
            "failed",
        ),
        ("Gimp.Selection.float(image, [layer], 0, 0)", "Selection.float failed"),
        (
            "layer.set_offsets(90, 0); image.select_rectangle(2, 0, 0, 9, 9); layer.edit_fill(0)",
            "outside the layer",
        ),
        ("layer.copy()", "line 3: Layer.copy made a layer that is in no image"),
        (BLUR, "line 3: DrawableFilter.new made a filter that is on no layer"),
        (BLUR + "layer.append_filter(blur)\n" + WIDEN, "Blur has not taken its new settings"),
    ],
)
def test_what_did_nothing_is_not_a_plain_ok(app, script, expected):
    answer = app.execute(IN_HAND + script)
    assert answer["status"] == "ok" and expected in answer["warnings"][-1]


@pytest.mark.parametrize(
    "script",
    [
        BLUR + WIDEN + "blur.update()\nlayer.append_filter(blur)",
        BLUR + "layer.append_filter(blur)\n" + WIDEN + "blur.set_opacity(0.5)\nblur.update()",
        BLUR + WIDEN + "layer.merge_filter(blur)",
        "layer.get_pixel(999, 999)\nGimp.rectangle_union(0, 0, 1, 1, 0, 0, 2, 2)",
        "image.insert_layer(layer.copy(), None, 0)\nimage.flatten()\n" + SAVE.format("a.png") * 2,
        "other = image.duplicate()\nGimp.Layer.new_from_drawable(layer, other)\nother.delete()",
        "image.undo_group_start()\nlayer.copy().delete()\nimage.undo_group_end()",
        "Gimp.progress_init('Work')\nGimp.edit_copy([layer])\n"
        "Gimp.floating_sel_anchor(Gimp.edit_paste(layer, False)[0])",
    ],
)
def test_what_worked_gets_no_warning(app, script):
    answer = app.execute(IN_HAND + script)
    assert answer["status"] == "ok" and not answer.get("warnings"), answer


def test_pixels_that_a_script_did_not_flush_are_in_the_picture(app):
    app.look()
    app.run(
        IN_HAND + "import sys\nsys.kept = layer.get_buffer()\n"
        "sys.kept.set(Gegl.Rectangle.new(0, 0, 1, 1), \"R'G'B' u8\", bytes([0, 0, 255]))"
    )
    assert app.look().picture.getpixel((0, 0)) == (0, 0, 255, 255)
    app.run("import sys\ndel sys.kept")


def test_a_picture_of_several_pieces_has_no_seam(app):
    app.run(
        IN_HAND + "image.resize(1100, 1030, 0, 0)\n" + paint("blue", "#0000ff", (1020, 1023, 9, 3))
    )
    with Image.open(app.look()["screenshot"]) as whole:
        blue = whole.getchannel("B")
    assert blue.getbbox() == (1020, 1023, 1029, 1026) and blue.histogram()[255] == 27


def test_a_corrupt_document_is_reported_and_gimp_lives(app):
    (app.work_dir / "bad.xcf").write_bytes(b"gimp xcf v011\0" + b"\xff" * 9)
    assert "file_load failed" in str(app.fail(LOAD.format("bad.xcf") + "image.get_width()"))
    assert layer_names(app) == ["Zoë 😀"]


def test_the_documented_examples(app):
    results = [app.run(script) for script in examples("gimp")]
    assert results == [app.state()["active_image"]["id"], ["Shadow"], True]
    with Image.open(app.work_dir / "dusk.png") as exported:
        assert exported.size == (320, 180)
        assert exported.convert("RGB").getpixel((0, 0)) == pytest.approx((0x1D, 0x35, 0x57), abs=6)


def test_layer_trees_are_paged(app):
    app.run("""
image = images()[0]
group = Gimp.GroupLayer.new(image, "group")
image.insert_layer(group, None, 0)
for number in range(12):
    image.insert_layer(Gimp.Layer.new(image, str(number), 1, 1, 1, 100, 28), group, number)
""")
    group = app.state(limit=1)["active_image"]["layers"][0]
    active = app.state(offset=11, limit=1)["active_image"]
    assert [(each["name"], each["parent"]) for each in active["layers"]] == [("10", group["id"])]
    assert (group["type"], active["layers_total"]) == ("group", 14)


def test_a_5k_canvas_of_noise_fits_in_an_answer(app):
    app.run(
        IN_HAND
        + """
import os
image.scale(5120, 2880)
buffer = layer.get_buffer()
buffer.set(Gegl.Rectangle.new(0, 0, 5120, 2880), "R'G'B' u8", os.urandom(5120 * 2880 * 3))
buffer.flush()
layer.update(0, 0, 5120, 2880)
"""
    )
    answer = app.look()
    assert answer.size < 1_000_000
    assert len(answer.picture.convert("RGB").getcolors(1 << 24)) > 1000
    with Image.open(answer["screenshot"]) as saved:
        assert saved.size == (2048, 1152)
    app.run(gimp.RESET)


def test_headless_work_comes_back_after_a_kill_and_a_damaged_checkpoint_is_set_aside(tmp_path):
    def named(app):
        answer = app.look()
        images = [(i["name"], i["modified"]) for i in answer["state"]["images"]]
        return images, layer_names(app), answer.picture.tobytes()

    with gimp.session(tmp_path, "headless") as app:
        assert app.look().picture is None
        files = NAME + "image.clean_all()\n" + SAVE.format("b.png") + LOAD.format("b.png")
        app.run(gimp.RESET + RED_LEFT + files + gimp.RESET.splitlines()[-2] + RED_LEFT)
        before = named(app)
        checkpoint = app.work_dir / ".checkpoint/documents.json"
        wait_until(lambda: len(gimp.copies(app)) == 3, "a checkpoint")
        assert named(app) == before
        pid = app.run("result = Gimp.getpid()")
        assert pid in descendants(app.hub.pid)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid), "GIMP to die")
        wait_until(lambda: app.hub.state("gimp", capture=False)["state"], "a new GIMP")
        assert named(app) == before

    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    with app.home.serve() as hub:
        answer = hub.state("gimp", capture=False)
        assert answer["state"]["images"] == [] and "damaged" in str(answer["warnings"])


def test_the_addon_starts_with_a_new_profile_and_a_killed_gimp_frees_the_port(home, display):
    with opened.Opened(home, "gimp", display, addon_only=True) as application, home.serve() as hub:
        app = opened.Session(home, hub, "gimp")
        wait_until(lambda: app.execute("")["status"] != "busy", "GIMP to finish starting")
        app.run(gimp.RESET + RED_LEFT)
        assert app.look().picture.convert("RGB").getpixel((9, 9)) == (255, 0, 0)
        plug_in = app.run("import os\nresult = os.getpid()")
        application.process.kill()
        wait_until(lambda: not is_running(plug_in), "the plug-in to end")


def test_gimp_2_10_is_unavailable_with_what_to_install(home):
    # A stand-in for the one thing that the hub asks of it: no system has both versions.
    old = home.path / "bin/gimp-console"
    old.parent.mkdir()
    old.write_text("#!/bin/sh\necho GNU Image Manipulation Program version 2.10.34\n")
    old.chmod(0o755)
    home.configure({"gimp": {"mode": "headless", "program": old}})
    with home.serve() as hub:
        answer = hub.execute("gimp", "result = 1")
    assert answer["status"] == "unavailable"
    assert "2.10.34" in answer["reason"] and "apt install gimp" in answer["reason"]

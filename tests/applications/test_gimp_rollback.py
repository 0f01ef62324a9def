"""A failed script leaves a private GIMP's image as it would be saved without that script."""

import pytest

from harness import gimp, opened
from harness.gimp import FURNISH, memory, paint, save, saved
from harness.home import Home

pytestmark = pytest.mark.debian13

SMALL = """
for image in images():
    image.delete()
image = Gimp.Image.new(90, 60, Gimp.ImageBaseType.RGB)
"""
#: Too much to compare by saving, so the bridge relies on what it saw the script do.
LARGE = f"""{SMALL}
image.convert_precision(Gimp.Precision.U16_NON_LINEAR)
image.set_color_profile(Gimp.ColorProfile.new_rgb_adobe())
ballast = Gimp.Layer.new(image, "ballast", 2100, 2100, Gimp.ImageType.RGBA_IMAGE, 100, Gimp.LayerMode.NORMAL)
ballast.set_visible(False)
image.insert_layer(ballast, None, 99)
"""
IN_HAND = """
image = images()[0]
group, member, locked, masked, filtered, text = map(
    image.get_layer_by_name, ["group", "member", "locked", "masked", "filtered", "Zoë"]
)
channel, path = image.get_channels()[0], image.get_paths()[0]
area = Gegl.Rectangle.new(0, 0, 9, 9)
"""
MENDED = {
    "pixels": "masked.invert(False); locked.edit_fill(2); filtered.fill(3); channel.fill(2)",
    "mask": "masked.get_mask().fill(2); masked.set_apply_mask(False)",
    "paint": "Gimp.pencil(member, [0, 0, 40, 30]); masked.edit_stroke_item(path)",
    "buffer": "buffer = masked.get_buffer(); buffer.set(area, 'Y u8', bytes(81))",
    "merged": "member.merge_filter(Gimp.DrawableFilter.new(member, 'gegl:invert-linear', ''))",
    "selection": "Gimp.Selection.invert(image)",
    "moved": "member.set_offsets(30, 30); text.set_offsets(1, 2)",
    "moved filter": "filtered.set_offsets(20, 10)",
    "group": "group.set_offsets(8, 8); group.set_mode(Gimp.LayerMode.PASS_THROUGH)",
    "settings": "masked.set_name('member'); member.set_name('masked'); text.set_visible(False)\n"
    "masked.set_mode(Gimp.LayerMode.SCREEN); locked.set_lock_alpha(False)\n"
    "masked.fill(2); masked.set_lock_content(True); masked.set_lock_position(True)",
    "parasites": "image.detach_parasite('lasting'); text.attach_parasite(Gimp.Parasite.new('a', 1, [1]))",
    "added": "Gimp.Selection.none(image)"
    + paint("new", "red", (0, 0, 9, 9))
    + "layer.scale(9, 9, False)\n"
    "member.add_mask(member.create_mask(0)); Gimp.Selection.save(image)\n"
    "filtered.append_filter(Gimp.DrawableFilter.new(filtered, 'gegl:invert-linear', ''))",
    "new channel": "Gimp.Selection.save(image); member.add_mask(member.create_mask(0))",
    "flags": "image.clean_all(); image.undo_disable(); masked.fill(2)",
    "export": save("out.png") + "masked.fill(2)",
}
REPLACED = {
    "scaled": "image.scale(45, 30)",
    "cropped": "image.crop(20, 20, 5, 5)",
    "flattened": "image.flatten()",
    "converted": "image.convert_grayscale()",
    "closed": "image.flip(0)\nfor each in Gimp.get_images(): each.delete()",
    "text": "text.set_text('other')",
    "painted text": "text.fill(2)",
    "named text": "text.set_name('other')",
    "stroke": "path.stroke_new_from_points(0, [1.0] * 6, False)",
    "guide": "image.add_hguide(20)",
    "filter": "filtered.get_filters()[0].delete()",
    "filter's settings": "effect = filtered.get_filters()[0]\n"
    "effect.get_config().set_property('contrast', 0.5); effect.update(); image.flip(0)",
    "interpreter": "run = Gimp.get_pdb().lookup_procedure('plug-in-script-fu-eval')\n"
    "config = run.create_config()\n"
    "config.set_property('script', f'(gimp-image-flip {image.get_id()} 0)')\n"
    "assert run.run(config).index(0) == Gimp.PDBStatusType.SUCCESS",
}
FAIL = "\nraise KeyError"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with gimp.session(tmp_path_factory.mktemp("rollback"), "headless") as found:
        yield found


def rolled_back(app, edit):
    """The answer to a script that fails after `edit`, which must leave no trace in a file."""
    before, picture = saved(app, "before.xcf"), app.look().picture.tobytes()
    answer = app.fail(IN_HAND + edit + FAIL)
    assert answer["error"]["type"] == "KeyError", answer
    assert "failed without" not in str(answer.get("warnings"))
    assert saved(app, "after.xcf") == before
    assert app.look().picture.tobytes() == picture
    return answer


@pytest.mark.parametrize("new", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("edit", MENDED)
def test_common_edits_are_taken_back_in_place(app, edit, new):
    # The state names the file that the image was last saved as.
    app.run(new + FURNISH + save("after.xcf"))
    state = app.state()
    assert rolled_back(app, MENDED[edit])["rollback"] == "complete"
    assert app.state() == state


def test_common_edits_are_not_in_the_copy_that_a_later_edit_takes(app):
    app.run(SMALL + FURNISH)
    edits = [MENDED[each] for each in ("pixels", "mask", "selection", "settings", "parasites")]
    answer = rolled_back(app, "\n".join([*edits, MENDED["new channel"], "image.flatten()"]))
    assert answer["rollback"] == "attempted" and "may keep" not in str(answer["warnings"])


@pytest.mark.parametrize("edit", ["moved", "group", "added"])
def test_layers_of_a_group_without_a_mask_go_back(app, edit):
    app.run(SMALL + FURNISH + "group.remove_mask(Gimp.MaskApplyMode.DISCARD)")
    assert rolled_back(app, MENDED[edit])["rollback"] == "complete"


def test_a_filter_gets_its_settings_back(app):
    app.run(SMALL + FURNISH)
    edit = "effect = filtered.get_filters()[0]\neffect.get_config().set_property('contrast', 3)"
    assert rolled_back(app, edit + "\neffect.update()")["rollback"] == "complete"


def test_an_inactive_component_goes_back_too(app):
    app.run(SMALL + FURNISH + "image.set_component_active(Gimp.ChannelType.RED, False)")
    assert rolled_back(app, "masked.fill(2)")["rollback"] == "complete"


def test_a_call_with_wrong_arguments_costs_a_large_image_nothing(app):
    app.run(LARGE + FURNISH)
    assert app.fail("images()[0].scale('wide', 1)")["rollback"] == "complete"


def test_a_small_image_is_mended_after_any_call_that_only_paints(app):
    app.run(SMALL + FURNISH + "Gimp.Selection.none(image)")
    edit = "member.fill(2); masked.transform_flip_simple(0, True, 0)"
    assert rolled_back(app, edit)["rollback"] == "complete"


@pytest.mark.parametrize("new", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("edit", REPLACED)
def test_other_edits_bring_back_a_copy(app, edit, new):
    app.run(new + FURNISH)
    answer = rolled_back(app, REPLACED[edit])
    assert answer["rollback"] == "attempted" and "new ids" in str(answer["warnings"])


def test_a_copy_of_a_filter_within_a_selection_is_named(app):
    blur = "masked.append_filter(Gimp.DrawableFilter.new(masked, 'gegl:gaussian-blur', ''))"
    app.run(SMALL + FURNISH + blur)
    answer = app.fail("images()[0].flatten()" + FAIL)
    assert "gegl:gaussian-blur on masked" in str(answer["warnings"])


def test_the_context_is_taken_back_and_a_new_palette_is_named(app):
    app.run("Gimp.context_set_opacity(30)")
    answer = app.fail(
        "Gimp.context_set_line_width_unit(Gimp.Unit.mm())\n"
        "Gimp.context_set_opacity(70); Gimp.context_push()" + FAIL
    )
    assert answer["rollback"] == "complete"
    assert app.run("result = Gimp.context_get_opacity(); Gimp.context_set_opacity(100)") == 30
    answer = app.fail("Gimp.Palette.new('Mine')" + FAIL)
    assert answer["rollback"] == "attempted" and "the palette Mine" in str(answer["warnings"])


def test_a_palette_belongs_to_its_indexed_image(app):
    app.run(
        gimp.RESET + paint("a", "red", (0, 0, 9, 9)) + "image.convert_indexed(0, 0, 4, 0, 0, '')"
    )
    before = saved(app, "before.xcf")
    app.fail("images()[0].get_palette().set_entry_color(0, Gegl.Color.new('blue'))" + FAIL)
    assert saved(app, "after.xcf") == before


@pytest.mark.parametrize("rounds", [30, pytest.param(1000, marks=pytest.mark.slow)])
def test_pictures_take_no_memory_for_good(app, rounds):
    app.run(gimp.RESET + "image.resize(1000, 1000, 0, 0)" + paint("a", "red", (0, 0, 999, 999)))
    for _ in range(5):
        app.look()
    before = memory(app)
    for _ in range(rounds):
        app.look()
    assert memory(app) - before < 10 * 4_000_000


def test_rollbacks_at_24_megapixels_take_no_memory_for_good(app):
    app.run(gimp.RESET + "image.resize(6000, 4000, 0, 0)" + paint("a", "red", (0, 0, 6000, 4000)))
    edit = "images()[0].get_layers()[0].set_pixel(5, 5, Gegl.Color.new('blue'))" + FAIL
    app.fail(edit)
    before = memory(app)
    assert {app.fail(edit)["rollback"] for _ in range(5)} == {"complete"}
    assert memory(app) - before < 2 * 96_000_000
    assert app.run("result = images()[0].get_layers()[0].get_pixel(5, 5).get_rgba()") == [
        1,
        0,
        0,
        1,
    ]
    app.run(gimp.RESET)


#: Stand-ins for other versions of PyGObject, run in GIMP before the bridge. From 3.52 on it keeps
#: a static method in Python's own wrapper. The second puts it where the bridge does not look.
OTHER_BINDINGS = {
    "wrapped": "setattr(Gimp.Selection, name, staticmethod(it))",
    "hidden": "setattr(GObject.Object, name, staticmethod(it)); delattr(Gimp.Selection, name)",
}


@pytest.mark.parametrize("binding", OTHER_BINDINGS)
def test_static_methods_are_noticed_with_a_simulated_newer_pygobject(tmp_path, binding):
    home = Home(tmp_path)
    (tmp_path / "binding.py").write_text(f"""
from gi.repository import Gimp, GObject
for name in ("all", "none"):
    it = Gimp.Selection.__dict__[name]
    {OTHER_BINDINGS[binding]}
""")
    application = opened.Opened(home, "gimp")
    first = f"--batch=exec(open('{tmp_path}/binding.py').read(), {{}}); "
    application.command = [each.replace("--batch=", first) for each in application.command]
    with application, home.serve() as hub:
        app = opened.Session(home, hub, "gimp")
        app.run(gimp.RESET + paint("a", "red", (0, 0, 9, 9)))
        assert app.fail("Gimp.Selection.all(images()[0])" + FAIL)["rollback"] == "complete"
        assert app.state()["active_image"]["selection"] is None

"""GIMP: choosing an image, a layer or a region, searching the API, and going back."""

import re

import pytest
from PIL import Image, ImageOps

from harness import gimp, opened, wait_until
from harness.checkpoints import wait_until_all_saved
from harness.gimp import FURNISH, layer_names, memory, paint, save, saved
from harness.system import kill_and_wait

pytestmark = pytest.mark.debian13

RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)
IN_HAND = "image = images()[0]\nlayer = image.get_layers()[0]\n"
RED_LEFT = paint("Zoë", "#ff0000", (0, 0, 100, 100))
CURRENT = "result = images()[0].get_id()"


@pytest.fixture(scope="module")
def sessions(tmp_path_factory, display):
    yield from opened.one_per_way(gimp.session, tmp_path_factory, display)


def fresh(session):
    """One clean image of 200 by 100, with one layer whose left half is red."""
    session.run(gimp.RESET + RED_LEFT + "image.clean_all()", undo=False)
    return session


@pytest.fixture(params=["window", "headless"])
def app(request, sessions):
    return fresh(sessions(request.param))


@pytest.fixture
def private(sessions):
    return fresh(sessions("headless"))


def colours(app, *places, **choice):
    """At fractions of the picture."""
    picture = app.look(**choice).picture.convert("RGBA")
    found = [picture.getpixel((x * picture.width, y * picture.height)) for x, y in places]
    return [each if each[3] else CLEAR for each in found]


def refusal(app, **choice):
    answer = app.hub.state("gimp", **choice)
    assert answer["state"] is None and answer.picture is None, answer
    return " ".join(answer["warnings"])


def layers(app, **choice):
    return {each["name"]: each for each in app.state(**choice)["active_image"]["layers"]}


def photo(path, orientation=1):
    """Blue, with a red quarter. Returns it as a viewer shows it."""
    picture, exif = Image.new("RGB", (64, 32), "blue"), Image.Exif()
    picture.paste("red", (0, 0, 32, 16))
    exif[0x0112] = orientation
    picture.save(path, exif=exif, quality=100, subsampling=0)
    with Image.open(path) as written:
        return ImageOps.exif_transpose(written)


def looks_like(app, upright):
    corners = [(x, y) for x in (0.25, 0.75) for y in (0.25, 0.75)]
    expected = [upright.getpixel((x * upright.width, y * upright.height)) for x, y in corners]
    image = app.state()["images"][0]
    return (image["width"], image["height"]) == upright.size and all(
        found[:3] == pytest.approx(each, abs=9)
        for found, each in zip(colours(app, *corners), expected, strict=True)
    )


def restart(app):
    wait_until_all_saved(app)
    kill_and_wait(app.run("result = Gimp.getpid()"))
    wait_until(lambda: app.hub.state("gimp", capture=False)["state"], "a new GIMP")


def test_a_region_shows_single_pixels_that_the_whole_picture_blurs(app):
    app.run(
        "images()[0].resize(4200, 100, 0, 0)\n"
        + paint("ground", "#00ff00", (0, 0, 4200, 100))
        + paint("line", "#0000ff", (4150, 50, 1, 50))
    )
    assert BLUE not in {each for _, each in app.look().picture.convert("RGBA").getcolors()}
    region = [4145 / 4200, 0.45, 4155 / 4200, 0.55]
    places = (0.55, 0.75), (0.35, 0.75), (0.75, 0.75), (0.55, 0.25)
    assert colours(app, *places, region=region, max_size=100) == [BLUE, GREEN, GREEN, GREEN]


def test_a_view_is_one_layer_even_if_hidden_with_its_mask_and_filters(app):
    app.run(
        paint("inner", "#ffff00", (0, 0, 150, 100), opacity=30)
        + """
group = Gimp.GroupLayer.new(image, "group")
image.insert_layer(group, None, 0)
image.reorder_item(layer, group, 0)
image.select_rectangle(Gimp.ChannelOps.REPLACE, 0, 0, 200, 50)
layer.add_mask(layer.create_mask(Gimp.AddMaskType.SELECTION))
Gimp.Selection.none(image)
layer.append_filter(Gimp.DrawableFilter.new(layer, "gegl:invert-gamma", ""))
layer.set_offsets(-120, 30)
layer.set_mode(Gimp.LayerMode.ERASE)
for each in (layer, group):
    each.set_visible(False)
    each.set_lock_visibility(True)
    each.set_lock_position(True)
"""
        + paint("cover", "#00ff00", (0, 0, 200, 100))
    )
    places = (0.1, 0.25), (0.6, 0.25), (0.9, 0.25), (0.1, 0.75)
    assert colours(app, *places, view="inner") == [BLUE, BLUE, CLEAR, CLEAR]
    assert colours(app, *places, view="zoë") == [RED, CLEAR, CLEAR, RED]
    assert colours(app, *places, view="inner", region=[0.5, 0, 1, 1]) == [BLUE, *[CLEAR] * 3]
    assert colours(app, (0.1, 0.25), view="group") == [CLEAR]
    assert all(each in refusal(app, view="iner") for each in ("'inner'", "'cover'"))
    assert "page" in str(app.hub.state("gimp", page="2").mcp_result)


def test_a_floating_selection_can_be_viewed_and_stays_afloat(private):
    floated = "image.select_rectangle(2, 5, 5, 9, 9)\nGimp.Selection.float(image, [layer], 120, 0)"
    private.run(IN_HAND + floated)
    assert colours(private, (0.5, 0.5), view=layer_names(private)[0]) == [RED]
    assert private.run(IN_HAND + "result = layer.is_floating_sel()")


def test_no_look_changes_an_image_or_which_is_current(app):
    app.run("image = images()[0]\n" + FURNISH + "image.clean_all()")
    furnished = str(app.run(CURRENT))
    content = saved(app, "before.xcf")
    app.run("Gimp.Image.new(9, 9, Gimp.ImageBaseType.RGB)")
    if app.way == "headless":
        wait_until_all_saved(app)
        index = (app.work_dir / ".checkpoint/documents.json").read_bytes()
    before = app.state(document=furnished)
    described = before["active_image"]["layers"]
    assert all(bool(each.get("bounds")) == (each["type"] != "group") for each in described)
    for choice in [{}, {"region": [0, 0, 0.3, 0.3]}, {"api": "blur"}] + [
        {"view": name} for name in ("group", "member", "masked", "filtered", "Zoë")
    ]:
        app.look(document=furnished, **choice)
    refusal(app, document=furnished, view="nothing")
    # GIMP marks an image as modified whenever its history grows.
    assert app.state(document=furnished) == before and not before["images"][1]["modified"]
    assert app.state()["active_image"]["id"] != before["active_image"]["id"]
    if app.way == "headless":
        wait_until_all_saved(app)
        assert (app.work_dir / ".checkpoint/documents.json").read_bytes() == index
    assert saved(app, "after.xcf", position=1) == content


@pytest.mark.parametrize(
    "convert",
    [
        "is_valid()",
        "convert_grayscale()",
        "convert_indexed(0, 0, 4, False, False, '')",
        "convert_precision(Gimp.Precision.FLOAT_LINEAR)",
    ],
)
def test_bounds_are_those_of_the_content(private, convert):
    private.run(
        paint("full", "#00ff00", (0, 0, 200, 100))
        + paint("framed", "#00ff00", (0, 0, 200, 100))
        + "layer.set_pixel(9, 9, Gegl.Color.new('red'))"
        + paint("flat", "#00ff00", (0, 0, 5, 5))
        + "layer.flatten()"
        + paint("empty", "#00ff00", (0, 0, 5, 5))
        + "layer.fill(Gimp.FillType.TRANSPARENT)"
        + paint("corner", "#00ff00", (199, 99, 1, 1))
        + paint("moved", "#00ff00", (30, 20, 7, 3))
        + "layer.set_offsets(-50, 4)\nlayer.set_lock_content(True)\nlayer.set_lock_position(True)\n"
        + "image.select_rectangle(2, 1, 1, 3, 3)\nimage.set_selected_layers(image.get_layers()[:2])\n"
        + f"assert image.{convert}"
    )
    found = {name: each["bounds"] for name, each in layers(private).items()}
    assert found.pop("empty") is None
    assert {name: [it["x"], it["y"], it["width"], it["height"]] for name, it in found.items()} == {
        "moved": [-20, 24, 7, 3],
        "corner": [199, 99, 1, 1],
        "Zoë": [0, 0, 100, 100],
        **dict.fromkeys(["full", "framed", "flat"], [0, 0, 200, 100]),
    }
    assert sorted(private.state()["active_image"]["selected_layers"]) == ["corner", "moved"]


@pytest.mark.slow
def test_measuring_stops_at_its_limit_and_says_so(private):
    private.run("""
image = images()[0]
for number in range(9):
    image.insert_layer(Gimp.Layer.new(image, str(number), 6000, 4000, 1, 100, 28), None, 0)
""")
    assert "1 large layers were not measured" in str(private.look(capture=False)["warnings"])
    assert "bounds" not in layers(private)["Zoë"]
    assert layers(private, view="Zoë")["Zoë"]["bounds"]["width"] == 100


def test_fonts_that_a_file_names_and_gimp_lacks_are_listed(private):
    private.run(
        """
image = images()[0]
for text in ("kept", "lost", "old"):
    font = Gimp.Font.get_by_name("DejaVu Serif Bold")
    image.insert_layer(Gimp.TextLayer.new(image, text, font, 20, Gimp.Unit.pixel()), None, 0)
"""
        + save("fonts.xcf")
    )
    assert "missing_fonts" not in private.state()["active_image"]
    file = private.work_dir / "fonts.xcf"

    def as_from_elsewhere(found):
        if found[1] == b"lost":
            return found[0].replace(b"DejaVu", b"Absent")
        return b'(text "old")(font "Bygone Bold Italic")'.ljust(len(found[0]))

    fonts = rb'\(text "(lost|old)"\).*?\(fontversion \d+\)\)'
    other = file.with_name("elsewhere.xcf")
    other.write_bytes(re.sub(fonts, as_from_elsewhere, file.read_bytes(), flags=re.DOTALL))
    private.run("", document=str(other))
    for _ in range(2):
        assert private.state()["active_image"]["missing_fonts"] == ["Absent Serif", "Bygone"]


@pytest.mark.parametrize("orientation", [1, 3, 6, pytest.param(5, marks=pytest.mark.slow)])
def test_a_photo_opens_upright_unmodified_and_once(app, orientation):
    path = app.work_dir / "Zoë's photo.jpg"
    upright = photo(path, orientation)
    assert "execute_script" in refusal(app, document=str(path))
    identity = app.run(CURRENT, document=str(path))
    image = app.state()["images"][0]
    assert (image["name"], image["source"], image["modified"]) == (path.name, str(path), False)
    assert looks_like(app, upright)
    app.run("image = images()[0]\n" + save("photo.xcf") + gimp.export("again.jpg"))
    with Image.open(app.work_dir / "again.jpg") as again:
        assert ImageOps.exif_transpose(again).size == upright.size
    for name in (str(path), path.name, str(app.work_dir / "photo.xcf")):
        assert app.run(CURRENT, document=name) == identity
    # GIMP does not let a plug-in close an image that has a window.
    assert app.run("result = images()[0].delete()") == (app.way != "window")


def test_a_script_edits_the_image_that_it_names_or_none(app):
    first = app.run(CURRENT)
    second = app.run("result = images()[0].duplicate().get_id()")
    rename = IN_HAND + "layer.set_name('edited')"
    (app.work_dir / "bad.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    (app.work_dir / "words.txt").write_text("no picture")
    outside = app.home.path / "outside.jpg"
    photo(outside)
    for document, expected in {
        "[Untitled]": f'"{second}", "{first}"',
        "nothing": "'[Untitled]'",
        app.work_dir / "bad.png": "cannot open",
        app.work_dir / "words.txt": "Unknown file type",
        outside: "root",
    }.items():
        answer = app.execute_when_free(rename, document=str(document))
        assert answer["status"] != "ok" and expected in repr(list(answer.values())).replace(
            "\\", ""
        )
    assert [each["id"] for each in app.state()["images"]] == [second, first]
    app.run(rename, document=str(first))
    assert (list(layers(app)), list(layers(app, document=str(second)))) == (["edited"], ["Zoë"])
    app.fail("raise ValueError", document=str(second))
    assert app.run(CURRENT) == second


def test_the_description_names_the_step(app):
    ask = "result = Gimp.get_plug_in().get_temp_procedures()[0].get_menu_label()"
    # GIMP names a step after the running procedure's entry in a menu, where `__` shows as `_`.
    assert app.run(ask, description="Tint sky_2") == "Tint sky__2"
    assert app.run(ask, description="<b> first").strip() == "<b> first"
    assert app.run(ask) == "LibreModular script"


def test_api_finds_methods_procedures_filters_and_enums(app):
    for query, (name, signature, doc) in {
        "blur": ("gegl:gaussian-blur", "std-dev-x=1.5", "DrawableFilter"),
        "export pdf": ("file-pdf-export", "file: GFile", "PDF"),
        "layer opacity set": ("Gimp.Layer.set_opacity", "opacity:float", "Set the opacity"),
        "add a text layer": ("Gimp.TextLayer.new", "font:Gimp.Font", "text layer"),
        "Image.get_name": ("Gimp.Image.get_name", "-> str", "name"),
        "topmost root layers": ("Gimp.Image.get_layers", "-> list", "root layers"),
        "fill type": ("Gimp.FillType", "TRANSPARENT", "enum"),
    }.items():
        found = {each["name"]: each for each in app.state(api=query, limit=3)["api"]}
        assert signature in found[name]["signature"] and doc in found[name]["doc"], query
    assert app.state(api="(zzz[")["api"] == []


def test_looks_take_no_memory_for_good(private):
    private.run("images()[0].resize(1000, 1000, 0, 0)" + paint("a", "red", (5, 5, 990, 990)))

    def look(rounds):
        for _ in range(rounds):
            private.look(view="a", region=[0, 0, 0.9, 0.9], max_size=900)
        return memory(private)

    before = look(4)
    assert look(20) - before < 8 * 4_000_000


def test_the_current_image_and_what_scripts_set_outlast_a_restart(private):
    upright = photo(private.work_dir / "turned.jpg", 6)
    photo(private.work_dir / "plain.jpg")
    private.run("Gimp.context_set_brush_size(17)")
    for name in ("turned.jpg", "plain.jpg"):
        private.run("", document=str(private.work_dir / name))
    wait_until_all_saved(private)
    private.run("", document="turned.jpg")
    restart(private)
    names = [each["name"] for each in private.state()["images"]]
    assert names == ["turned.jpg", "plain.jpg", "[Untitled]"] and looks_like(private, upright)
    assert private.run("result = Gimp.context_get_brush_size()") == 17
    assert private.run("result = len(images())", document=str(private.work_dir / "plain.jpg")) == 3


def test_going_back_three_steps_and_forward_again(private):
    def version(description):
        listed = private.look(capture=False).get("versions", [])
        return next((it["version"] for it in listed if it["description"] == description), None)

    numbers = []
    for name, colour in {"a": "#00ff00", "b": "#0000ff", "c": "#ff0000", "d": "#0000ff"}.items():
        private.run(paint(name, colour, (0, 0, 200, 100)), description=name)
        wait_until_all_saved(private)
        numbers.append(wait_until(lambda name=name: version(name), "the version"))
    private.run("", restore=numbers[0])
    assert (layer_names(private), colours(private, (0.5, 0.5))) == (["a", "Zoë"], [GREEN])
    private.run("", restore=numbers[3])
    assert (layer_names(private), colours(private, (0.5, 0.5))) == ([*"dcba", "Zoë"], [BLUE])


def test_stop_rolls_a_background_script_back(private):
    script = paint("half", "#0000ff", (0, 0, 200, 100)) + "print('painted')\n"
    answer = private.execute(script + "import time\ntime.sleep(600)", background=True)
    assert answer["status"] == "running"
    wait_until(lambda: "painted" in private.hub.state("gimp")["job"].get("stdout", ""), "the edit")
    private.run("", stop=True)
    assert (layer_names(private), colours(private, (0.1, 0.5))) == (["Zoë"], [RED])

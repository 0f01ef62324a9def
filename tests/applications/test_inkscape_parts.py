"""Inkscape: a chosen part of a drawing, its boxes, what it lacks, and the API."""

from itertools import pairwise

import pytest
from PIL import Image, ImageChops

from fidelity import make
from harness import Home
from harness.inkscape import Drawing, edit, svg

RED, LIME, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


@pytest.fixture(scope="module")
def drawing(tmp_path_factory):
    with Drawing.served(Home(tmp_path_factory.mktemp("inkscape"))) as drawing:
        drawing.state()
        yield drawing


def pages(colours):
    """Each is 50 by 25 units, with a black dot in its lower right quarter."""
    listed = "".join(
        f'<i:page id="page{n}" x="{n * 60}" y="0" width="50" height="25"/>'
        for n in range(len(colours))
    )
    drawn = "".join(
        f'<rect id="back{n}" x="{n * 60}" width="50" height="25" fill="rgb{colour}"/>'
        f'<circle id="dot{n}" cx="{n * 60 + 37.5}" cy="18.75" r="2"/>'
        for n, colour in enumerate(colours)
    )
    view = '<s:namedview xmlns:s="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd">'
    return svg(
        f"{view}{listed}</s:namedview>{drawn}", 'width="50mm" height="25mm" viewBox="0 0 50 25"'
    )


def look(drawing, **choice):
    """Also checks that looking changes nothing."""

    def facts():
        return drawing.file.read_bytes(), drawing.file.stat().st_mtime_ns

    before = facts()
    seen = drawing.state(**choice)
    assert facts() == before
    assert seen["state"] is not None and seen.picture, seen
    return seen.picture.convert("RGB")


def at(picture, across, down):
    return picture.getpixel((int(picture.width * across), int(picture.height * down)))


def ink(picture):
    return ImageChops.invert(picture.convert("L")).point(lambda it: 255 * (it > 128)).getbbox()


def test_a_page_is_drawn_alone_at_the_size_asked_for(drawing):
    drawing.file.write_text(pages([RED, LIME, BLUE]))
    whole = look(drawing)
    for choice, colour in [({"page": 2}, LIME), ({"page": "3"}, BLUE), ({"view": "page0"}, RED)]:
        picture = look(drawing, max_size=600, **choice)
        assert picture.size == (600, 300)
        assert [at(picture, *it) for it in [(0.01, 0.01), (0.99, 0.99)]] == [colour] * 2
        assert at(picture, 0.75, 0.75) == (0, 0, 0)
    assert look(drawing).tobytes() == whole.tobytes()


def test_a_full_contact_sheet_has_every_page(drawing):
    colours = [(10 * n, 250 - 10 * n, 99) for n in range(25)]
    drawing.file.write_text(pages(colours))
    sheet = look(drawing, page="all")
    found = {colour for count, colour in sheet.getcolors(1 << 20) if count > 2000}
    assert found & set(colours) == set(colours[:24])


@pytest.mark.parametrize(
    "choice",
    [
        {"page": 2, "region": [0.5, 0.5, 1, 1]},
        {"region": [85 / 110, 0.5, 1, 1]},
        {"view": "back1", "region": [0.5, 0.5, 52.5 / 55, 27.5 / 30]},
    ],
)
def test_a_region_is_a_part_of_what_would_be_shown(drawing, choice):
    drawing.file.write_text(pages([RED, LIME]))
    picture = look(drawing, max_size=400, **choice)
    assert picture.size == (400, 200)
    assert [at(picture, it, 0.5) for it in (0.01, 0.41, 0.43, 0.57, 0.59, 0.99)] == [
        *[LIME] * 2,
        *[(0, 0, 0)] * 2,
        *[LIME] * 2,
    ]


def test_four_point_text_in_a_poster_becomes_legible(drawing):
    text = '<text id="print" x="700" y="1150" font-size="1.411" font-family="sans-serif">HHHH HHHH</text>'
    drawing.file.write_text(svg(text, 'width="841mm" height="1189mm" viewBox="0 0 841 1189"'))
    assert ink(look(drawing)) is None
    for choice in {"view": "print"}, {"region": [0.83, 0.964, 0.85, 0.97]}:
        picture = look(drawing, **choice)
        left, top, right, bottom = ink(picture)
        assert bottom - top > 40 and left > 0 and right < picture.width
        row = [picture.getpixel((x, top + 5))[0] for x in range(picture.width)]
        stems = sum(now < 128 <= before for before, now in pairwise(row))
        # Enlarged pixels would leave wide grey edges.
        assert stems == 16 and sum(20 < it < 235 for it in row) <= 2 * stems


def test_an_id_is_never_an_action(drawing):
    odd = "a,b; export-filename:stolen.png; export-do"
    drawing.file.write_text(svg(f'<rect id="{odd}" x="90" width="4" height="2" fill="red"/>'))
    assert at(look(drawing, view=odd), 0.5, 0.5) == RED
    assert not (drawing.folder / "stolen.png").exists()


@pytest.mark.parametrize("capture", [True, False])
@pytest.mark.parametrize(
    ("choice", "said"),
    [
        ({"page": 3}, "1 to 2"),
        ({"view": "dot7"}, '"dot0", "dot1"'),
        ({"view": "unused"}, '"back0"'),
        ({"view": "empty"}, "draws nothing"),
        ({"view": "twin"}, "several elements"),
        ({"view": "dot0", "page": 2}, "leave `page` out"),
    ],
)
def test_what_is_not_there_is_refused_with_what_is(drawing, choice, said, capture):
    more = '<defs><path id="unused" d="M0 0h5v5"/></defs><g id="empty"/>'
    more += '<path id="twin" d="M0 0h5v5"/>' * 2
    drawing.file.write_text(pages([RED, LIME]).replace("</svg>", f"{more}</svg>"))
    seen = drawing.state(capture=capture, **choice)
    assert seen["state"] is None and seen.picture is None
    assert said in " ".join(seen["warnings"])


def test_a_region_too_small_to_draw_is_refused(drawing):
    drawing.file.write_text(pages([RED]))
    seen = drawing.state(view="dot0", region=[0.5, 0.5, 0.5002, 0.5002])
    assert seen.picture is None and "too small" in " ".join(seen["warnings"])


@pytest.mark.parametrize(
    "page",
    [
        "",
        'width="210mm" height="297mm" viewBox="0 0 210 297"',
        'width="200" height="100" viewBox="-10 15 50 50"',
        'width="200" height="100" viewBox="5,5,50,50" preserveAspectRatio="xMaxYMax slice"',
        'width="200" height="100" viewBox="0 0 50 50" preserveAspectRatio="none"',
        'width="50%" height="100%" viewBox="0 0 50 50"',
    ],
)
def test_boxes_are_in_user_units(drawing, page):
    moved = '<g transform="translate(10 20)"><rect width="4" height="6" transform="scale(2)"/></g>'
    drawing.file.write_text(svg(moved, page))
    [group, shape] = drawing.state(capture=False)["state"]["objects"]
    assert group["bbox"] == shape["bbox"] == {"x": 10, "y": 20, "width": 8, "height": 12}
    assert shape["id"] is None


def test_the_box_of_a_text_is_where_its_ink_is(drawing):
    head = '<?xml version="1.0" encoding="iso-8859-1"?>'
    text = '<text x="50" y="60" font-size="20" text-anchor="middle">Éloge</text>'
    drawing.file.write_bytes((head + svg(text)).encode("iso-8859-1"))
    [box] = [each["bbox"] for each in drawing.state()["state"]["objects"]]
    corners = box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]
    drawn = [it / 10 for it in ink(look(drawing, page=1, max_size=1000))]
    assert drawn == pytest.approx(corners, abs=0.3)


def test_boxes_follow_an_edit_and_are_left_out_where_they_would_mislead(drawing):
    twins = '<rect id="twin" width="1" height="1"/><rect id="twin" width="2" height="2"/>'
    hidden = '<g style="display: none"><rect id="hidden" width="3" height="3"/></g>'
    drawing.file.write_text(svg(f'<rect width="5" height="5"/>{twins}<g/>{hidden}'))

    def objects():
        return drawing.state(capture=False)["state"]["objects"]

    assert ["bbox" in each for each in objects()[:4]] == [True, False, False, False]
    assert [each.get("hidden") for each in objects()] == [None] * 4 + [True] * 2
    assert "is hidden" in str(drawing.state(view="hidden")["warnings"])
    drawing.run(edit("svg[0].set('width', 7)"))
    assert objects()[0]["bbox"]["width"] == 7
    drawing.file.write_text(svg('<rect width="9" height="5"/>'))
    assert objects()[0]["bbox"]["width"] == 9


def test_a_large_drawing_is_measured_only_for_a_view(drawing):
    shapes = "".join(f'<rect id="r{n}" x="{n}" width="1" height="1"/>' for n in range(6000))
    drawing.file.write_text(svg(shapes))
    state = drawing.state(capture=False)["state"]
    assert "`view`" in state["bbox_omitted"] and "bbox" not in state["objects"][0]
    viewed = drawing.state(capture=False, view="R5999")["state"]["viewed"]
    assert viewed == {"id": "r5999", "bbox": {"x": 5999, "y": 0, "width": 1, "height": 1}}


def test_missing_fonts_and_files_are_named(drawing):
    make.svg(drawing.file)
    assert not {"missing_fonts", "missing_files"} & set(drawing.state(capture=False)["state"])
    (drawing.folder / "assets/wood.png").unlink()
    assert drawing.state(capture=False)["state"]["missing_files"] == ["assets/wood.png"]
    Image.new("RGB", (1, 1)).save(drawing.folder / "here & now.png")
    drawing.file.write_text(
        svg(
            "<style>@import 'gone.css'; .a { font: bold 12px/2 'No Sheet', serif }</style>"
            '<g font-family="No Group"><text>a</text></g>'
            '<text style="font-family:No First, dejavusans, No Last">b</text>'
            '<path style="font-family:No Text"/><!-- <image href="old.png"/> -->'
            '<image x:href="here%20&amp;%20now.png"/><use x:href="gone.svg#a"/><a x:href="b.html"/>'
        )
    )
    state = drawing.state(capture=False)["state"]
    assert state["missing_fonts"] == ["No Group", "No First", "No Sheet"]
    assert state["missing_files"] == ["gone.css", "gone.svg#a"]


@pytest.mark.parametrize(
    ("words", "name", "signature"),
    [
        ("add a rectangle", "inkex.Rectangle.new", "left, top, width, height"),
        ("add a page", "inkex.NamedView.new_page", "width, height"),
        ("bounding box of a shape", "inkex.ShapeElement.bounding_box", "transform"),
        ("union", "path-union", 'actions="path-union"'),
        ("export pdf", "export_filename", 'export_filename="FILENAME"'),
    ],
)
def test_the_api_is_found_by_plain_words(drawing, words, name, signature):
    seen = drawing.state(api=words, limit=5, capture=False)
    assert set(seen["state"]) == {"api", "api_total"}
    found = {each["name"]: each["signature"] for each in seen["state"]["api"]}
    assert signature in found.get(name, ""), found

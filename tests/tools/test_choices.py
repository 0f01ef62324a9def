"""What the host does for `page`, `region`, `view`, `document`, `file` and `api` in any target."""

import io
import json
import shutil
import struct
import zlib

import pytest
from PIL import Image

from harness import Home
from harness.blender import add, names
from harness.inkscape import Drawing, svg
from harness.modules import RELEASE_0_1, append, edit, witness
from harness.modules import add as add_module
from harness.opened import Opened, Session

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def drawing(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("choices"))
    for name in ("photos", "private"):
        (home.path / name).mkdir()
        halves().save(home.path / name / "a.png")
    with Drawing.served(home, extra_read_roots=["~/photos"]) as drawing:
        drawing.run("pass")
        yield drawing


def halves(size=(400, 200)):
    picture = Image.new("RGB", size, RED)
    picture.paste(BLUE, (size[0] // 2, 0, *size))
    return picture


def refusal(answer):
    assert (answer["state"], answer.is_error, answer.picture) == (None, True, None), answer
    return answer["warnings"][0]


def shade(page):
    return page * 8, 255 - page * 8, 0


def with_pages(drawing, count):
    pages = "".join(f'<i:page x="{n * 110}" y="0" width="100" height="60"/>' for n in range(count))
    fills = "".join(
        f'<rect x="{n * 110}" width="100" height="60" fill="rgb{shade(n + 1)}"/>'
        for n in range(count)
    )
    view = '<s:namedview xmlns:s="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd">'
    drawing.file.write_text(svg(f"{view}{pages}</s:namedview>{fills}", 'width="100" height="60"'))


def pages_in(picture):
    """In reading order."""
    pixels = picture.convert("RGB").tobytes()
    large = {colour for count, colour in picture.convert("RGB").getcolors(1 << 24) if count > 2000}
    found = [(pixels.index(bytes(shade(n)) * 20), n) for n in range(1, 31) if shade(n) in large]
    return [n for _, n in sorted(found)]


@pytest.mark.parametrize(
    ("page", "shown"),
    [("3", [3]), (3, [3]), (3.0, [3]), (" 2 \u2013 4 ", [2, 3, 4]), ("ALL", [1, 2, 3, 4, 5])],
)
def test_a_page_or_a_sheet_of_them(drawing, page, shown):
    with_pages(drawing, 5)
    seen = drawing.state(page=page, max_size=600)
    assert pages_in(seen.picture) == shown and 500 < max(seen.picture.size) <= 600


def test_a_sheet_holds_24_labelled_pages_and_names_the_next(drawing):
    with_pages(drawing, 27)
    seen = drawing.state(page="all")
    assert pages_in(seen.picture) == list(range(1, 25))
    assert any('page="25-27"' in warning for warning in seen["warnings"])
    # Only the labels are white.
    assert any(colour == (255, 255, 255) for _, colour in seen.picture.getcolors(1 << 24))
    assert max(drawing.state(page="1-3", max_size=16).picture.size) == 16


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        *(({"page": page}, '"2-5"') for page in ("0", "5-2", "1-", "-1", "1,2", 1.5, True, "x")),
        ({"page": "99999999999"}, '"2-5"'),
        ({"page": "6"}, "1 to 5"),
        ({"page": "2-4294967295"}, "1 to 5"),
        *(
            ({"region": region}, "[0, 0, 0.5, 0.5]")
            for region in ([], [0, 0, 0, 1], [1, 1, 0, 0], [0, 0, 2, 1], [0, 0, 1], "0,0,1,1")
        ),
        ({"view": "x" * 5000}, "at most 4096 bytes"),
        ({"wait_s": -1}, "from 0 up"),
        ({"file": "a.png", "page": 1}, "leave one of them out"),
        ({"api": "path", "page": 1}, "another call"),
    ],
)
def test_a_wrong_choice_is_refused_with_what_would_work(drawing, options, way_out):
    with_pages(drawing, 5)
    assert way_out in refusal(drawing.state(**options))
    assert drawing.home.audit_lines()[-1]["status"] == "refused"


def test_blank_arguments_count_as_none(drawing):
    blank = dict.fromkeys(("document", "page", "view", "file", "api"), "")
    assert drawing.state(**blank, region=None).picture


def test_a_file_is_shown_upright_and_a_region_of_it_from_its_own_pixels(drawing):
    exif = Image.Exif()
    exif[0x0112] = 6
    halves((4000, 2000)).save(drawing.home.path / "photos/On its side.JPG", exif=exif)
    seen = drawing.state(file="~/photos/On its side.JPG")
    assert (seen["state"]["width"], seen["state"]["height"]) == (2000, 4000)
    assert seen.picture.size == (512, 1024) and seen.picture.getpixel((256, 100))[0] > 250

    fine = Image.new("RGB", (5000, 5000), RED)
    fine.putpixel((2505, 2505), BLUE)
    fine.save(drawing.folder / "fine.png")
    picture = drawing.state(file="fine.png", region=[0.5, 0.5, 0.502, 0.502]).picture
    assert picture.size == (1020, 1020)
    assert sorted(picture.convert("RGB").getcolors()) == [(102**2, BLUE), (99 * 102**2, RED)]


def test_a_file_outside_the_roots_or_past_a_link_is_not_shown(drawing):
    private = drawing.home.path / "private"
    (drawing.folder / "link.png").symlink_to(private / "a.png")
    (drawing.folder / "folder").symlink_to(private)
    for file in (private / "a.png", "~/photos/../private/a.png", private / "absent.png"):
        assert f"libremodular-mcp allow '{private}'" in refusal(drawing.state(file=str(file)))
    for file in ("link.png", "folder/a.png"):
        assert "past no link" in refusal(drawing.state(file=file))
    for document in ("link.png", "folder/a.png", "~/private/a.png"):
        answer = drawing.run("pass", document=document)
        assert answer["status"] == "refused" and "libremodular-mcp allow" in answer["reason"]


def test_a_folder_is_no_document(drawing):
    reason = drawing.run("", document="~/private")["reason"]
    assert "is a folder" in reason and "allow" not in reason


def test_a_root_that_holds_the_hubs_own_files_shows_none_of_them(home):
    with Drawing.served(home, extra_read_roots=["~"]) as drawing:
        drawing.run("pass")
        halves().save(home.path / "a.png")
        assert drawing.state(file="~/a.png").picture
        for folder in (home.config_path.parent, home.work_dir("blender")):
            folder.mkdir(exist_ok=True)
            halves().save(folder / "a.png")
            assert refusal(drawing.state(file=str(folder / "a.png")))
        assert "hub's own" in drawing.run("pass", document=str(home.token_path))["reason"]


def claiming(width, height):
    """A small PNG whose header names that size."""
    halves().save(data := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data.getvalue()[24:29]
    return (
        data.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + data.getvalue()[33:]
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (claiming(60_000, 60_000), "export a smaller one"),
        (claiming(400, 200)[:100], "not a whole PNG or JPEG"),
        (b"<svg/>", "`document`"),
        (b"", "not a whole PNG or JPEG"),
    ],
    ids=["bomb", "cut short", "another kind", "empty"],
)
def test_a_file_that_is_no_usable_picture(drawing, content, cause):
    (drawing.folder / "bad.png").write_bytes(content)
    assert cause in refusal(drawing.state(file="bad.png"))


def test_the_flags_of_state(drawing, tmp_path):
    with_pages(drawing, 3)
    home, saved = drawing.home, tmp_path / "seen.png"
    home.cli("state", "inkscape", "--page", "2-3", "--capture", saved, check=True)
    assert pages_in(Image.open(saved)) == [2, 3]
    flags = ("--file", "a.png", "--region", "0.5,0,1,1", "--capture", saved)
    home.cli("state", "inkscape", *flags, cwd=home.path / "photos", check=True)
    assert {colour for _, colour in Image.open(saved).convert("RGB").getcolors()} == {BLUE}


def test_the_two_tools_stay_small_and_flat(drawing):
    listing = drawing.hub.request("tools/list")
    assert len(json.dumps(listing, separators=(",", ":"))) < 5000


def test_a_released_package_is_sent_nothing_that_it_would_ignore(home, tmp_path):
    add_module(home, witness(tmp_path))
    with home.serve() as hub:
        for name, value in {"document": "a", "page": 1, "view": "a", "api": "a"}.items():
            assert f"does not take `{name}`" in refusal(hub.state("witness", **{name: value}))
        assert hub.execute("witness", "pass", document="a")["status"] == "refused"
        assert "started" not in [line["status"] for line in home.audit_lines()]
        assert hub.execute("witness", "pass", description="New")["status"] == "ok"


def test_a_released_component_serves_an_adapter_that_knows_more(home, tmp_path):
    package = witness(tmp_path)
    edit(package / "module.toml", "usage =", 'honours = ["api", "document"]\nusage =')
    more = "\nApplication.names = lambda self, request: {'json': __import__('json')}\n"
    append(package / "bridge/__init__.py", more)
    checked = home.cli("module", "check", package)
    assert checked.returncode == 1 and "`honours` lists `document`" in checked.stdout
    assert "`honours` lists `api`" not in checked.stdout
    add_module(home, package)
    with home.serve() as hub:
        found = hub.state("witness", api="json dumps", limit=2)["state"]
    assert found["api"][0]["name"] == "json.dumps" and found["api_total"] > len(found["api"]) == 2
    assert found["api"][0]["signature"].startswith("dumps(obj, *")


def test_a_released_bridge_never_gets_a_document_that_it_would_ignore(home):
    opened = Opened(home, "blender")
    shutil.copy(RELEASE_0_1 / "blender_bridge.py", opened.bridge_file)
    with opened, home.serve() as hub:
        blender = Session(home, hub, "blender")
        blender.execute_when_free("pass")
        answer = hub.execute("blender", add("Misplaced"), document="other.blend")
        assert answer["status"] == "refused" and "libremodular-mcp setup" in answer["reason"]
        assert "libremodular-mcp setup" in refusal(hub.state("blender", view="top"))
        assert "Misplaced" not in names(blender)

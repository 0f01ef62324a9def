"""The FreeCAD example: built from source, installed with `module add`, and run in real FreeCAD."""

import json
import math

import pytest
from PIL import Image

from harness import CHECKOUT, Home
from harness.modules import BUILD_PATIENCE_S, add, build, copy, run

pytestmark = [pytest.mark.compilers, pytest.mark.timeout(BUILD_PATIENCE_S)]

PLATE = """
for name in App.listDocuments():
    App.closeDocument(name)
doc = App.newDocument("Bracket")
plate = doc.addObject("Part::Box", "Plate")
plate.Length, plate.Width, plate.Height = 40, 30, 2
drill = doc.addObject("Part::Cylinder", "Drill")
drill.Radius, drill.Placement.Base = 8, Vector(20, 15, -1)
cut = doc.addObject("Part::Cut", "Cut")
cut.Base, cut.Tool = plate, drill
"""
VOLUME = pytest.approx(40 * 30 * 2 - math.pi * 8**2 * 2)
WHITE = (255, 255, 255)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build(copy(CHECKOUT / "modules/examples/freecad", tmp_path_factory.mktemp("src") / "m"))


@pytest.fixture(scope="module")
def shared_hub(package, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("freecad"))
    add(home, package)
    with home.serve() as hub:
        yield hub


@pytest.fixture
def hub(shared_hub):
    succeed(shared_hub, PLATE)
    succeed(shared_hub, "doc.Drill.Height = 12")  # A step of history that no rollback may take.
    return shared_hub


def succeed(hub, script):
    answer = hub.execute("freecad", script)
    assert answer["status"] == "ok", answer
    return answer


def state(hub, **options):
    return hub.state("freecad", capture=False, **options)["state"]


def picture(hub):
    with Image.open(hub.state("freecad", max_size=400)["screenshot"]) as image:
        return image.convert("RGB")


def middle(image):
    return image.getpixel((image.width // 2, image.height // 2))


def test_it_passes_module_check(home, package):
    checked = home.cli("module", "check", package, "--capture", home.path / "check.png")
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_state_measures_a_page_of_objects(hub):
    shown = {item["name"]: item["shown"] for item in state(hub)["objects"]}
    assert shown == {"Plate": False, "Drill": False, "Cut": True}
    last = state(hub, offset=2, limit=1)
    (cut,) = last["objects"]
    assert (last["objects_total"], cut["volume"]) == (3, VOLUME)
    assert cut["bounds"] == {"min": [0, 0, 0], "max": [40, 30, 2]}


def test_bodies_links_and_meshes_are_measured_where_they_stand(hub):
    succeed(
        hub,
        """
import Mesh
body = doc.addObject("PartDesign::Body", "Body")
body.newObject("PartDesign::AdditiveBox", "Block")
group = doc.addObject("App::Part", "Group")
group.addObject(body)
group.Placement.Base = Vector(0, 0, 100)
link = doc.addObject("App::Link", "Twin")
link.LinkedObject, link.Placement.Base = doc.Cut, Vector(0, 0, 50)
doc.addObject("Mesh::Feature", "Scan").Mesh = Mesh.createBox(2, 2, 2)
""",
    )
    shown = [item for item in state(hub)["objects"] if item["shown"]]
    tops = {item["name"]: item["bounds"]["max"][2] for item in shown}
    assert tops == {"Cut": 2, "Body": 110, "Twin": 52, "Scan": 1}
    assert len(picture(hub).getcolors()) > 10


@pytest.mark.parametrize(
    "script",
    [
        "doc.Plate.Length = 99; doc.recompute(); Part.show(Part.makeSphere(3))",
        "doc.removeObject('Cut'); doc.Label = 'Other'",
        "App.newDocument('Extra').addObject('Part::Box')",
        "doc.openTransaction('own'); doc.Plate.Height = 7; doc.commitTransaction()",
        "doc.Plate.Height = 7; App.closeActiveTransaction()",
        "doc.Plate.Height = 7; App.closeActiveTransaction(); doc.undo()",
        "doc.undo()",
    ],
)
def test_a_failed_script_is_rolled_back(hub, script):
    before = state(hub)
    answer = hub.execute("freecad", f"{script}; 1 / 0")
    assert (answer["error"]["type"], answer["rollback"]) == ("ZeroDivisionError", "complete")
    assert state(hub) == before


@pytest.mark.parametrize(
    "script",
    [
        "App.closeDocument(doc.Name)",
        "doc.UndoMode = 0; doc.Plate.Label = 'Other'",
        "doc.UndoMode = 0; doc.Cut.Shape = Part.makeSphere(1)",
    ],
)
def test_a_rollback_that_falls_short_says_so(hub, script):
    answer = hub.execute("freecad", f"{script}; 1 / 0")
    assert (answer["error"]["type"], answer["rollback"]) == ("ZeroDivisionError", "attempted")


def test_a_feature_that_does_not_compute_fails_the_script(hub):
    before = state(hub)
    answer = hub.execute("freecad", "doc.Plate.Length = 0")
    assert "Plate does not compute: Length of box too small" in answer["error"]["message"]
    assert (answer["rollback"], state(hub)) == ("complete", before)


def test_a_script_is_one_undo_step(hub):
    before = state(hub)
    succeed(hub, "doc.Plate.Length = 50; doc.Drill.Radius = 1")
    succeed(hub, "doc.undo()")
    assert state(hub) == before


def test_step_export_reads_back(hub):
    answer = succeed(
        hub,
        "path = f'{LMM_WORK_DIR}/part.step'\n"
        "doc.Cut.Shape.exportStep(path)\n"
        "result = [open(path).readline(), Part.read(path).Volume]",
    )
    assert answer["result"] == ["ISO-10303-21;\n", VOLUME]


@pytest.mark.parametrize(
    "call",
    ["doc.Cut.Shape.exportStep(%r)", "doc.saveAs(%r)", "Part.export([doc.Cut], %r)"],
)
def test_the_guard_knows_its_writers(hub, tmp_path, call):
    answer = hub.execute("freecad", call % str(tmp_path / "part.step"))
    assert answer["status"] == "refused" and "G-4" in answer["reason"]


def test_a_write_that_the_guard_misses_is_confined(hub, tmp_path):
    script = f"import Mesh; Mesh.createBox().write({str(tmp_path / 'box.stl')!r})"
    assert hub.execute("freecad", script)["status"] == "error"
    assert not list(tmp_path.iterdir())


def test_the_picture_shows_holes_shades_and_what_is_in_front(hub):
    plate = picture(hub)
    assert middle(plate) == WHITE
    faces = [colour for count, colour in plate.getcolors() if count > 500 and colour != WHITE]
    assert len(faces) >= 3 and all(blue > red for red, _, blue in faces)

    # The second object is orange. The plate hides the half of it that is below.
    succeed(hub, "Part.show(Part.makeSphere(7, Vector(20, 15, 1)), 'Ball')")
    ball = picture(hub)
    red, _, blue = middle(ball)
    assert red > blue
    column = [ball.getpixel((ball.width // 2, y)) for y in range(ball.height)]
    rows = [y - ball.height // 2 for y, (red, _, blue) in enumerate(column) if red > blue]
    assert max(rows) < -0.8 * min(rows)

    succeed(hub, "doc.Cut.Visibility = doc.Ball.Visibility = False")
    assert hub.state("freecad")["screenshot"] is None


def test_documents_outlive_the_program(home, package):
    add(home, package)
    saved = home.work_dir("freecad") / "mine.FCStd"
    second = "App.newDocument('Spare').Label = 'Zo\u00eb'; App.setActiveDocument('Bracket')"
    assert run(home, "freecad", f"{PLATE}doc.saveAs({str(saved)!r}); {second}")["status"] == "ok"
    saved.unlink()

    assert run(home, "freecad", "doc.save()")["status"] == "ok" and saved.exists()
    after = json.loads(home.cli("state", "freecad", "--json", check=True).stdout)["state"]
    assert after["objects"][2]["volume"] == VOLUME
    assert after["documents"] == [
        {"name": "Bracket", "label": "mine", "file": str(saved), "objects": 3},
        {"name": "Spare", "label": "Zo\u00eb", "file": None, "objects": 0},
    ]


def test_a_link_between_documents_outlives_the_program(home, package):
    add(home, package)
    assembly = """
doc.saveAs(f"{LMM_WORK_DIR}/part.FCStd")
assembly = App.newDocument("Assembly")
assembly.saveAs(f"{LMM_WORK_DIR}/assembly.FCStd")
assembly.addObject("App::Link", "Twin").LinkedObject = cut
"""
    assert run(home, "freecad", PLATE + assembly)["status"] == "ok"
    assert run(home, "freecad", "result = Part.getShape(doc.Twin).Volume")["result"] == VOLUME

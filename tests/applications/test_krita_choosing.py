"""Choosing a document, a frame, a layer or a region in Krita, searching its API, and going back."""

import io
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageOps

from harness import krita_files, wait_until
from harness.krita import RESET, layer_names, paint, session, wait_for_checkpoint
from harness.opened import one_per_way
from harness.system import kill_and_wait

RED, GREEN, BLUE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)
WHITE = 255, 255, 255, 255
DOC = "doc = Krita.activeDocument()\n"
SECOND = "Krita.createDocument(30, 20, 'Second', 'RGBA', 'U8', '', 72.0)\n"
WINDOW = pytest.param("window", marks=pytest.mark.slow)
#: All that a look must leave alone.
FACTS = """
result = [Krita.activeDocument().fileName(), Krita.activeDocument().name()]
for doc in Krita.documents():
    area = doc.selection()
    result += [doc.modified(), doc.currentTime(), doc.activeNode().name(), area and area.width()]
    result += [[it.visible(), it.opacity()] for it in doc.topLevelNodes()]
    result += [hash(bytes(doc.pixelData(0, 0, 200, 100)))]
if Krita.windows():
    actions = Krita.action("edit_undo"), Krita.action("edit_redo")
    result += [[it.text(), it.isEnabled()] for it in actions]
"""
LETTERING = """<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100">
<g><text x="5" y="40" font-family="Lost Grotesk" font-size="20">Lost</text></g>
<text x="5" y="60" font-family="DejaVu Sans, Unused Fallback">Here</text>
<text x="5" y="80" font-family="sans-serif">Any</text>
<rect id="box" x="150" width="20" height="20" fill="lime"/></svg>"""


@pytest.fixture(scope="module")
def instances(tmp_path_factory, display):
    yield from one_per_way(session, tmp_path_factory, display)


@pytest.fixture(params=[WINDOW, "headless"])
def krita(request, instances):
    found = instances(request.param)
    found.run(RESET, undo=False)
    return found


def only(*ways):
    return pytest.mark.parametrize("krita", ways, indirect=True)


def colours(answer):
    return {colour for _, colour in answer.picture.convert("RGBA").getcolors(1 << 24)}


def refusal(krita, **choice):
    answer = krita.hub.state("krita", **choice)
    assert (answer["state"], answer.picture) == (None, None), answer
    return " ".join(answer["warnings"])


def put(krita, name, data):
    (krita.work_dir / name).write_bytes(data)
    return str(krita.work_dir / name)


def open_film(krita):
    """Frames 3 to 8. `Moving` is red on the left, and from frame 5 on blue on the right."""
    krita.run(
        paint("Moving", RED, (0, 0, 100, 100))
        + paint("Later", BLUE, (100, 0, 100, 100))
        + """
layer.setVisible(False)
doc.setFullClipRangeStartTime(3)
doc.setFullClipRangeEndTime(8)
doc.setName("Film")
doc.exportImage(LMM_WORK_DIR + "/still.kra", InfoObject())
doc.setName("Test")
"""
    )
    kra = (krita.work_dir / "still.kra").read_bytes()
    tree = ElementTree.fromstring(krita_files.members(kra)["maindoc.xml"])
    stored = {each.get("name"): each.get("filename") for each in tree.iter()}
    film = krita_files.with_second_frame(kra, stored["Moving"], stored["Later"])
    krita.run("", document=put(krita, "film.kra", film))


def test_a_region_comes_from_full_size_pixels(krita):
    krita.run("""
doc = Krita.createDocument(3000, 200, "Wide", "RGBA", "U8", "", 72.0)
stripes = bytes([0, 0, 255, 255, 255, 0, 0, 255]) * 150 * 100
doc.topLevelNodes()[0].setPixelData(stripes, 2700, 100, 300, 100)
""")
    assert not {RED, BLUE} & colours(krita.look(max_size=300))
    answer = krita.look(region=[0.9, 0.5, 1, 1], max_size=300)
    assert (answer.picture.size, colours(answer)) == ((300, 100), {RED, BLUE})


def test_a_view_is_one_layer_alone_even_if_hidden(krita):
    krita.run(
        paint("Cover", GREEN, (0, 0, 200, 100))
        + paint("Inner", RED, (20, 10, 80, 40))
        + """
layer.setPixelData(bytes([255, 0, 0, 255]) * 1600, 60, 10, 40, 40)
group = doc.createGroupLayer("Group")
doc.rootNode().addChildNode(group, None)
layer.remove()
group.addChildNode(layer, None)
doc.rootNode().addChildNode(doc.createCloneLayer("Echo", layer), None)
layer.setBlendingMode("erase")
layer.setOpacity(10)
group.setVisible(False)
area = Selection()
area.select(0, 0, 100, 100, 255)
cover = doc.nodeByName("Cover")
cover.addChildNode(doc.createFilterMask("Half", Krita.filter("invert"), area), None)
doc.rootNode().addChildNode(doc.createNode("Empty", "paintlayer"), None)
doc.setColorSpace("RGBA", "U16", doc.colorProfile())
"""
    )
    for name in ("Inner", "echo"):
        answer = krita.look(view=name, max_size=80)
        assert (answer.picture.size, colours(answer)) == ((80, 40), {RED, BLUE})
    assert colours(krita.look(view="Inner", region=[0.5, 0, 1, 1])) == {BLUE}
    assert colours(krita.look(view="Cover", max_size=200)) == {GREEN, (255, 0, 255, 255)}
    assert colours(krita.look(view="Half", max_size=200)) == {WHITE, (0, 0, 0, 255)}
    assert "no pixels" in " ".join(krita.look(view="Empty")["warnings"])
    assert "'Inner'" in refusal(krita, view="Outer")


def test_pages_are_the_frames_of_the_animations_range(krita):
    assert krita.look(page="all").picture
    assert "only page 1" in refusal(krita, page=2)
    assert "animation" not in krita.state()["document"]
    open_film(krita)
    document = krita.state()["document"]
    assert document["animation"] == {"first": 3, "last": 8, "current": 0, "fps": 24}
    assert [each["name"] for each in document["layers"] if "animated" in each] == ["Moving"]
    early, late = (krita.look(page=page, max_size=200) for page in (2, 3))
    assert (colours(early), colours(late)) == ({RED, WHITE}, {BLUE, WHITE})
    assert "page 1 is frame 3" in " ".join(late["warnings"])
    assert colours(krita.look(page=6, view="Moving", region=[0.5, 0, 1, 1])) == {BLUE}
    assert colours(krita.look(page="all")) >= {RED, BLUE}
    assert "1 to 6" in refusal(krita, page=7)


def test_no_kind_of_look_changes_anything(krita):
    open_film(krita)
    krita.run(DOC + "area = Selection(); area.select(1, 2, 3, 4, 255); doc.setSelection(area)")
    if krita.way == "window":
        for action in ("add_new_paint_layer", "add_new_group_layer", "edit_undo"):
            krita.run(f"{DOC}Krita.action({action!r}).trigger(); doc.waitForDone()", undo=False)
        wait_until(lambda: len(layer_names(krita)) == 5)
    krita.run(DOC + "doc.save()")
    if krita.way == "headless":
        wait_for_checkpoint(krita)
    before = krita.run(FACTS), krita.look(capture=False)
    for choice in (
        {"page": "2-3"},
        {"view": "Later"},
        {"region": [0, 0, 0.5, 0.5]},
        {"document": "Test", "view": "Later"},
        {"api": "flatten"},
    ):
        krita.look(**choice)
        after = krita.run(FACTS), krita.look(capture=False)
        assert (after[0], after[1]["state"]) == (before[0], before[1]["state"]), choice
    if krita.way == "headless":
        kill_and_wait(krita.pid())
        assert "lost" not in " ".join(krita.look()["warnings"])


@only(WINDOW)
def test_a_look_does_not_end_the_users_transform(krita):
    krita.run(paint("Red", RED, (0, 0, 50, 50)) + "doc.setActiveNode(layer)")
    idle = DOC + "result = doc.tryBarrierLock()\nif result: doc.unlock()"
    krita.run("Krita.action('KisToolTransform').trigger()", undo=False)
    try:
        wait_until(lambda: not krita.run(idle, undo=False))
        assert "middle of an edit" in str(krita.hub.state("krita", view="Red"))
        assert krita.look(region=[0, 0, 0.5, 0.5]).picture
    finally:
        krita.run("Krita.action('KritaShape/KisToolBrush').trigger()", undo=False)


def test_a_script_gets_the_document_that_it_names(krita):
    krita.run(paint("Red", RED, (0, 0, 200, 100)) + SECOND)
    answer = krita.look(document="Test")
    assert (answer["state"]["document"]["name"], colours(answer)) == ("Test", {RED})
    assert krita.state()["document"]["name"] == "Second"
    assert "'Second'" in refusal(krita, document="Third")

    krita.run(paint("Blue", BLUE, (0, 0, 9, 9)), document="Test")
    assert layer_names(krita) == ["Blue", "Red", "Background"]
    failed = krita.fail(paint("Stray", BLUE, (0, 0, 9, 9)) + "1 / 0", document="Second")
    assert (failed["rollback"], layer_names(krita)) == ("complete", ["Background"])
    missed = krita.execute(paint("Stray", BLUE, (0, 0, 9, 9)), document="Third")
    assert missed["status"] != "ok" and layer_names(krita) == ["Background"]


def test_a_script_can_change_the_document_and_a_rollback_changes_it_back(krita):
    krita.run(SECOND)
    back = "Krita.setActiveDocument(*[it for it in Krita.documents() if it.name() == 'Test'])\n"
    assert krita.fail(paint("Stray", RED, (0, 0, 9, 9)) + back + "1 / 0")["rollback"] == "complete"
    assert (krita.state()["document"]["name"], layer_names(krita)) == ("Second", ["Background"])
    assert krita.run(back + DOC + "result = doc.name()") == "Test"


def test_a_file_is_opened_once_and_a_bad_one_is_told(krita):
    path = put(krita, "l\xe9gende.psd", krita_files.layered_psd())
    krita.run(paint("Red", RED, (0, 0, 9, 9)), document=path)
    krita.run("", document="Test")
    krita.run("", document=path)
    state = krita.state()
    assert (layer_names(krita), state["documents_total"]) == (["Red", "Top", "Low"], 2)
    assert krita.state(document="l\xe9gende.psd") == state
    for name in ("bad.kra", "bad.png", "notes.txt"):
        answer = krita.execute("result = 1", document=put(krita, name, b"not a picture"))
        assert answer["result"] is None and "cannot open" in str(answer), answer
    assert krita.state() == state


@only(WINDOW)
def test_a_document_opened_for_the_user_still_asks_when_they_save(krita):
    krita.run("", document=put(krita, "theirs.png", krita_files.photo("PNG")))
    krita.run("""
from PyQt5.QtCore import QTimer
def report():
    with open(LMM_WORK_DIR + "/batch", "w") as file:
        file.write(repr([Krita.batchmode(), Krita.activeDocument().batchmode()]))
QTimer.singleShot(1000, report)
""")
    report = krita.work_dir / "batch"
    assert wait_until(lambda: report.exists() and report.read_text()) == "[False, False]"


@only("headless")
@pytest.mark.parametrize(
    ("kind", "orientations"),
    [
        ("JPEG", [6]),
        ("WEBP", [5]),
        pytest.param("PNG", range(1, 9), marks=pytest.mark.slow),
    ],
)
def test_a_photo_comes_upright_and_is_saved_so(krita, kind, orientations):
    def corners(image):
        small = image.convert("RGB").resize((2, 2), Image.Resampling.NEAREST)
        return image.size, [value > 128 for value in small.tobytes()]

    photo = Image.frombytes("RGBA", (2, 2), bytes(RED + GREEN + BLUE + WHITE))
    photo = photo.convert("RGB").resize((64, 32), Image.Resampling.NEAREST)
    for orientation in orientations:
        exif, path = Image.Exif(), krita.work_dir / f"photo{orientation}.{kind.lower()}"
        exif[0x0112] = orientation
        photo.save(path, kind, exif=exif.tobytes())
        upright = corners(ImageOps.exif_transpose(Image.open(io.BytesIO(path.read_bytes()))))
        assert krita.run(DOC + "result = doc.activeNode().name()", document=str(path))
        answer = krita.look()
        assert corners(answer.picture) == upright, orientation
        assert not answer["state"]["document"]["modified"]
    krita.run(DOC + "assert doc.exportImage(LMM_WORK_DIR + '/copy.jpg', InfoObject())")
    wait_for_checkpoint(krita)
    kill_and_wait(krita.pid())
    assert corners(krita.look().picture) == upright
    krita.run(DOC + "assert doc.save()")
    for written in (path, krita.work_dir / "copy.jpg"):
        with Image.open(written) as saved:
            assert corners(ImageOps.exif_transpose(saved)) == upright


def test_state_names_missing_fonts_and_files(krita):
    assert not {"missing_fonts", "missing_files"} & krita.state()["document"].keys()
    gone, kept = (put(krita, name, krita_files.photo("PNG")) for name in ("gone.png", "kept.png"))
    krita.run(
        f"""{DOC}
for path in {[gone, kept]}:
    doc.rootNode().addChildNode(doc.createFileLayer("Linked", path, "None"), None)
doc.saveAs(LMM_WORK_DIR + "/linking.kra")
doc.close()
""",
        document=put(krita, "lettering.svg", LETTERING.encode()),
    )
    (krita.work_dir / "gone.png").unlink()
    krita.run("", document=str(krita.work_dir / "linking.kra"))
    document = krita.state()["document"]
    assert (document["missing_fonts"], document["missing_files"]) == (["Lost Grotesk"], [gone])


@only(WINDOW)
def test_state_names_the_selected_shapes_and_layers(krita):
    krita.run("", document=put(krita, "shapes.svg", LETTERING.encode()))
    krita.run(DOC + "doc.setActiveNode(doc.topLevelNodes()[0])")
    assert not {"selected_shapes", "selected_layers"} & krita.state()["document"].keys()
    krita.run(DOC + "[it.select() for it in doc.activeNode().shapes() if it.name() == 'box']")
    assert krita.state()["document"]["selected_shapes"] == ["box"]
    krita.run(paint("Red", RED, (0, 0, 9, 9)), document="Test")
    krita.run("Krita.action('select_all_layers').trigger()", undo=False)
    selected = wait_until(lambda: krita.state()["document"].get("selected_layers"))
    assert sorted(selected) == ["Background", "Red"]


def test_api_finds_methods_filters_and_actions(krita):
    def found(words):
        return {each["name"]: each for each in krita.state(api=words, limit=3)["api"]}

    assert "xres: int" in found("scale image")["Document.scaleImage"]["signature"]
    assert "'horizRadius': 5" in found("gaussian blur")["Krita.filter('gaussian blur')"]["doc"]
    assert "Document.exportImage" in found("export png")
    if krita.way == "window":
        action = found("flatten image")["Krita.action('flatten_image')"]
        assert action["signature"].endswith(".trigger()")
    else:
        assert "Node.addChildNode" in found("add a layer")
        every = krita.state(api="Krita filter", limit=100)["api"]
        assert len(every) > 50 and all(each.get("signature") for each in every)


@only("headless")
def test_going_back_three_steps_and_forward_again(krita):
    def version(description):
        listed = krita.look(capture=False)["versions"]
        return next((it["version"] for it in listed if it["description"] == description), None)

    versions = {}
    for name, colour in (("One", RED), ("Two", GREEN), ("Three", WHITE), ("Four", BLUE)):
        krita.run(paint(name, colour, (0, 0, 200, 100)), description=name)
        versions[name] = wait_until(lambda name=name: version(name))
    krita.run("", restore=versions["One"])
    assert (layer_names(krita), colours(krita.look())) == (["One", "Background"], {RED})
    krita.run("", restore=versions["Four"])
    assert (len(layer_names(krita)), colours(krita.look())) == (5, {BLUE})


def test_stopping_a_background_script_rolls_it_back(krita):
    krita.run(paint("Kept", RED, (0, 0, 200, 100)))
    endless = "import time\nprint('painted', flush=True)\nwhile True: time.sleep(0.05)"
    started = krita.execute(paint("Half", BLUE, (0, 0, 200, 100)) + endless, background=True)
    assert started["status"] == "running"
    wait_until(lambda: "painted" in krita.hub.state("krita")["job"]["stdout"])
    krita.run("", stop=True)
    assert (layer_names(krita), colours(krita.look())) == (["Kept", "Background"], {RED})

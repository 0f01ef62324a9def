"""Krita through the hub, in each way of running it."""

import pytest
from PIL import Image

from harness import wait_until
from harness.examples import examples
from harness.krita import (
    RESET,
    checkpoint_copies,
    layer_names,
    paint,
    session,
    wait_for_checkpoint,
)
from harness.krita_files import deep_png, layered_psd
from harness.opened import Opened, Session, one_per_way
from harness.system import kill_and_wait

RED = paint("Red", (255, 0, 0, 255), (0, 0, 100, 50))
HALF_BLUE = paint("Blue", (0, 0, 255, 128), (50, 0, 100, 50))
DOC = "doc = Krita.instance().activeDocument()\n"
WRECK = """
old = doc.nodeByName("Red")
old.setPixelData(bytes([0, 255, 0, 255]) * 400, 90, 40, 20, 20)
old.setName("Renamed")
old.setOpacity(40)
old.setBlendingMode("multiply")
old.move(7, 9)
Krita.instance().filter("invert").apply(doc.nodeByName("Background"), 0, 0, 200, 100)
selection = Selection()
selection.select(5, 5, 20, 20, 255)
doc.setSelection(selection)
doc.scaleImage(100, 50, 72, 72, "Bicubic")
old.remove()
Krita.instance().createDocument(10, 10, "Stray", "RGBA", "U8", "", 72.0)
"""
UNDO_TEXT = "result = Krita.instance().action('edit_undo').text()"

WAYS = ["window", "headless", pytest.param("background", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def instances(tmp_path_factory, display):
    yield from one_per_way(session, tmp_path_factory, display)


@pytest.fixture(params=WAYS)
def krita(request, instances):
    found = instances(request.param)
    found.run(RESET, undo=False)
    return found


def only(*ways):
    return pytest.mark.parametrize("krita", ways, indirect=True)


def pixel(answer, x, y):
    return answer.picture.convert("RGBA").getpixel((x, y))


def test_what_a_script_makes_is_in_state_and_in_the_composite(krita):
    krita.run(RED)
    krita.run(HALF_BLUE + "doc.nodeByName('Background').setVisible(False)")
    answer = krita.look()
    document = answer["state"]["document"]
    assert (document["name"], document["width"], document["height"]) == ("Test", 200, 100)
    assert (document["color_model"], document["color_depth"]) == ("RGBA", "U8")
    layers = [(each["name"], each["type"], each["visible"]) for each in document["layers"]]
    assert layers == [
        ("Blue", "paintlayer", True),
        ("Red", "paintlayer", True),
        ("Background", "paintlayer", False),
    ]
    assert document["layers"][0]["bounds"] == [50, 0, 100, 50]
    assert answer.picture.size == (200, 100)
    assert pixel(answer, 10, 10) == (255, 0, 0, 255)
    assert pixel(answer, 75, 10) == pytest.approx((127, 0, 128, 255), abs=2)
    assert pixel(answer, 125, 10) == pytest.approx((0, 0, 255, 128), abs=2)
    assert pixel(answer, 175, 75)[3] == 0


def test_the_hub_knows_the_version(krita):
    version = krita.look(capture=False)["app_version"]
    wait_until(lambda: krita.hub.state("hub")["state"]["modules"][0]["app_version"] == version)


def test_an_error_has_the_scripts_line_and_the_output_before_it(krita):
    answer = krita.fail("print('before')\n\nKrita.instance().activeDocument().setWidth('wide')")
    assert (answer["stdout"], answer["error"]["type"]) == ("before\n", "TypeError")
    assert 'File "<libremodular>", line 3' in answer["error"]["traceback"]


def test_looking_changes_nothing(krita):
    select = "area = Selection(); area.select(1, 2, 3, 4, 255); doc.setSelection(area)\n"
    krita.run(RED + select)
    krita.run(DOC + "doc.saveAs(LMM_WORK_DIR + '/saved.kra')")
    facts = DOC + "result = [doc.fileName(), doc.modified(), doc.activeNode().name()]"
    probes = [facts, UNDO_TEXT] if krita.way == "window" else [facts]
    before = [krita.run(probe) for probe in probes]
    assert before[0][:2] == [str(krita.work_dir / "saved.kra"), False]
    answer = krita.look()
    assert answer.picture and answer["state"]["document"]["selection"] == [1, 2, 3, 4]
    assert pixel(krita.look(view="Background", page=1), 0, 0) == (255, 255, 255, 255)
    assert [krita.run(probe) for probe in probes] == before
    assert krita.state() == answer["state"]


def test_a_failed_script_is_rolled_back_and_earlier_work_stays(krita):
    krita.run(RED)
    before = krita.look()
    for _ in range(2):
        answer = krita.fail(HALF_BLUE + WRECK + "raise ValueError")
        assert (answer["error"]["type"], answer["rollback"]) == ("ValueError", "complete"), answer
        after = krita.look()
        assert after["state"] == before["state"]
        assert after.picture.tobytes() == before.picture.tobytes()
    krita.run(HALF_BLUE)
    assert layer_names(krita) == ["Blue", "Red", "Background"]


@only("headless")
def test_a_rollback_keeps_the_dabs_just_before_it(krita):
    krita.run(RED)
    dab = DOC + "doc.nodeByName('Red').setPixelData(bytes([{0}, 0, 0, 255]) * 25, {0}, 70, 5, 5)\n"
    for script in (dab.format(50), dab.format(100) + "doc.setName('New')", dab.format(150)):
        krita.run(script)
    before = krita.look()
    assert krita.fail(dab.format(10) + "1 / 0")["rollback"] == "complete"
    after = krita.look()
    assert after["state"] == before["state"]
    assert after.picture.tobytes() == before.picture.tobytes()
    assert pixel(after, 152, 72) == (0, 0, 150, 255)


def test_a_photoshop_file_opens_unmodified_and_outlives_rollbacks(krita):
    path = krita.work_dir / "layers.psd"
    path.write_bytes(layered_psd())
    krita.run("Krita.openDocument(LMM_WORK_DIR + '/layers.psd')")
    wait_until(lambda: layer_names(krita) == ["Top", "Low"])
    assert not krita.state()["document"]["modified"]
    for _ in range(2):
        assert krita.fail(RED + "1 / 0")["rollback"] == "complete"
    assert krita.run(DOC + "result = doc.save()")
    with Image.open(path) as saved:
        assert [layer[0] for layer in saved.layers] == ["Low", "Top"]


def test_painting_part_of_a_layer_shows_in_an_export_and_in_the_picture(krita):
    krita.run(f"""{HALF_BLUE}
layer.addChildNode(doc.createFilterMask("Mask", Krita.filter("invert"), layer), None)
doc.rootNode().addChildNode(doc.createCloneLayer("Clone", layer), None)
""")
    dab = DOC + "doc.nodeByName('Blue').setPixelData(bytes([0, 0, 255, 255]) * 25, {}, 70, 5, 5)\n"
    krita.run(dab.format(10) + "doc.exportImage(LMM_WORK_DIR + '/dab.png', InfoObject())")
    with Image.open(krita.work_dir / "dab.png") as exported:
        assert exported.convert("RGB").getpixel((12, 72)) == (0, 255, 255)
    krita.run(dab.format(150))
    answer = krita.look()
    assert pixel(answer, 152, 72) == (0, 255, 255, 255)
    krita.run(DOC + "doc.refreshProjection()")
    assert krita.look().picture.tobytes() == answer.picture.tobytes()


@only("window")
def test_an_action_that_is_missing_or_disabled_is_told(krita):
    answer = krita.execute_when_free("""
Krita.action("flatten_imag")
action = Krita.action("edit_redo")
was_enabled = action.isEnabled()
action.setEnabled(False)
action.trigger()
action.setEnabled(was_enabled)
""")
    missing, disabled = answer["warnings"]
    assert "Nearest: flatten_image" in missing and "'edit_redo' is disabled" in disabled


def test_an_endless_script_is_stopped_and_rolled_back(krita):
    answer = krita.execute_when_free(RED + "while True: doc.width()", timeout_s=3)
    assert answer["status"] == "timeout"
    assert layer_names(krita) == ["Background"]


@only("window")
def test_rollback_keeps_the_users_own_step(krita):
    krita.run("Krita.instance().action('add_new_paint_layer').trigger()", undo=False)
    wait_until(lambda: len(layer_names(krita)) == 2)
    theirs, step = layer_names(krita), krita.run(UNDO_TEXT)
    for script in (DOC + "doc.setName('x')\n", RED):
        assert krita.fail(script + "1 / 0")["rollback"] == "complete"
        assert (layer_names(krita), krita.run(UNDO_TEXT)) == (theirs, step)


@only("window")
def test_the_history_docker_rests_during_a_script_and_is_right_after_it(krita):
    """Reading the steps while Krita adds one crashes it, in perhaps one script of a hundred."""
    view = """
from PyQt5.QtWidgets import QApplication, QListView
(docker,) = [each for each in Krita.instance().dockers() if each.objectName() == "History"]
view = docker.findChild(QListView)
"""
    row = "result = view.currentIndex().row()"
    before = krita.run(view + row)
    assert krita.run(view + RED + "QApplication.processEvents()\n" + row) == before
    assert krita.run(view + row, undo=False) == before + 1


@only("window")
@pytest.mark.parametrize("script", ["doc.setAnnotation('a', 'b', b'c')", "doc.close()"])
def test_rollback_does_not_claim_more_than_it_did(krita, script):
    assert krita.fail(f"{DOC}{script}; 1 / 0")["rollback"] == "attempted"


@only("window")
def test_under_a_modal_dialog_a_script_is_busy_and_never_runs(krita):
    krita.run("""
import os, sys
from PyQt5.QtCore import QTimer
from PyQt5.QtWidgets import QDialog
dialog = sys.test_dialog = QDialog(Krita.instance().activeWindow().qwindow())
timer = QTimer(dialog)
timer.timeout.connect(lambda: os.path.exists(LMM_WORK_DIR + "/dismiss") and dialog.accept())
dialog.finished.connect(timer.stop)
timer.start(50)
dialog.setModal(True)
dialog.show()
""")
    try:
        assert krita.execute(RED)["status"] == "busy"
    finally:
        (krita.work_dir / "dismiss").touch()
    assert layer_names(krita) == ["Background"]


@only("window")
def test_the_users_krita_gets_its_dialogs_and_methods_back(krita):
    krita.run("""
from PyQt5.QtCore import QTimer
def report():
    facts = Krita.batchmode(), Krita.activeDocument().batchmode(), type(Krita.openDocument).__name__
    with open(LMM_WORK_DIR + "/report", "w") as file:
        file.write(repr(facts))
QTimer.singleShot(2000, report)
""")
    report = krita.work_dir / "report"
    text = wait_until(lambda: report.exists() and report.read_text())
    assert text == "(False, False, 'builtin_function_or_method')"


def test_the_active_document_and_layer_follow_the_script(krita):
    krita.run("""
doc = Krita.instance().createDocument(30, 20, "Second", "GRAYA", "U8", "", 72.0)
Krita.instance().activeWindow().addView(doc)
group = doc.createGroupLayer("Group")
doc.rootNode().addChildNode(group, None)
group.addChildNode(doc.createNode("Inner", "paintlayer"), None)
""")
    krita.run(DOC + "doc.setActiveNode(doc.nodeByName('Inner'))")
    answer = krita.look(capture=False, offset=1, limit=1)
    document = answer["state"]["document"]
    assert (document["name"], document["layers_total"]) == ("Second", 3)
    assert [(each["name"], each["depth"]) for each in document["layers"]] == [("Inner", 1)]
    assert "grey, alpha" in " ".join(answer["warnings"])
    wait_until(lambda: krita.state()["document"]["active_layer"] == "Inner")
    krita.run(DOC + "doc.setModified(False); doc.close()")
    wait_until(lambda: (krita.state()["document"] or {}).get("name") == "Test")


def test_document_chooses_the_one_that_a_script_edits(krita):
    krita.run("Krita.createDocument(30, 20, 'Second', 'RGBA', 'U8', '', 72.0)")
    krita.run(RED, document="Test")
    assert layer_names(krita) == ["Red", "Background"]
    assert krita.state(document="Second")["document"]["layers_total"] == 1


def test_with_no_document_the_answers_say_so(krita):
    krita.run(DOC + "doc.setModified(False); doc.close()")
    answer = krita.look()
    assert (answer["state"]["document"], answer.picture) == (None, None)
    assert "No document" in " ".join(answer["warnings"])
    assert "createDocument" in krita.fail(DOC + "doc.width()")["hint"]


def test_shapes_are_drawn_or_refused_but_never_crash(krita):
    answer = krita.execute_when_free(f"""{DOC}
layer = doc.createVectorLayer("Shapes")
doc.rootNode().addChildNode(layer, None)
layer.addShapesFromSvg('<svg width="200" height="100"><rect width="50" height="50" fill="lime"/></svg>')
""")
    look = krita.look()
    if krita.way != "window" and look["app_version"].startswith("5.1."):
        assert "setPixelData" in answer["error"]["message"]
    else:
        assert pixel(look, 10, 10) == (0, 255, 0, 255)


@only("headless")
def test_a_5k_canvas_of_noise_fits_in_an_answer(krita):
    krita.run("""
import random
doc = Krita.instance().createDocument(5120, 2880, "Noise", "RGBA", "U8", "", 72.0)
doc.topLevelNodes()[0].setPixelData(random.Random(1).randbytes(5120 * 2880 * 4), 0, 0, 5120, 2880)
""")
    answer = krita.look()
    assert answer.size < 1_000_000 and answer.picture
    assert "5120 x 2880" in " ".join(answer["warnings"])
    with Image.open(answer["screenshot"]) as kept:
        assert kept.size == (2048, 1152)


@only("headless")
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("doc.topLevelNode()", "topLevelNodes"),
        ("doc.createLayer('a')", "createNode"),
        ("doc.createNode('a', 'paint')", "Nearest: paintlayer"),
        ("doc.scaleImage(10, 10)", "scaleImage(self, "),
        ("doc.nodeByName('background').name()", "Nearest: Background"),
        ("Krita.instance().filter('gaussianblur').name()", "Nearest: gaussian blur"),
        ("Krita.instance().createDocument(9, 9, 'a', 'RGB', 'U8', '', 72.0)", "Nearest: RGBA"),
        ("Krita.instance().createDocument(9, 9, 'a', 'RGBA', '8bit', '', 72.0)", "U16"),
    ],
)
def test_a_hint_gives_the_version_and_the_real_name(krita, script, expected):
    hint = krita.fail(DOC + script)["hint"]
    assert expected in hint
    assert krita.look(capture=False)["app_version"] in hint


@only("headless")
def test_krita_6s_refusal_of_pyqt5_gets_a_hint(krita):
    refusal = "raise ModuleNotFoundError('This version of Krita is not compatible with PyQt5!')"
    assert "QImage.Format.Format_ARGB32" in krita.fail(refusal)["hint"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("doc.rootNode().addChildNode(None, None)", "needs a node"),
        ("doc.topLevelNodes()[0].setPixelData(b'abc', 0, 0, 2, 2)", "16 bytes, not 3"),
        ("Krita.instance().openDocument(LMM_WORK_DIR + '/bad.kra')", "cannot open"),
    ],
)
def test_bad_input_raises_and_krita_lives(krita, script, expected):
    (krita.work_dir / "bad.kra").write_text("not a document")
    assert expected in krita.fail(DOC + script)["error"]["message"]
    assert layer_names(krita) == ["Background"]


@only("headless")
def test_the_guard_knows_kritas_own_functions(krita):
    outside = str(krita.home.path / "outside.png")
    for call in (f"saveAs({outside!r})", f"exportImage({outside!r}, InfoObject())"):
        answer = krita.execute(f"{DOC}doc.{call}")
        assert answer["status"] == "refused" and "G-4" in answer["reason"]


def test_the_documented_examples(krita):
    results = [krita.run(each) for each in examples("krita")]
    assert results == ["Sunset", ["Background", "Sky", "Glow"], True]
    with Image.open(krita.work_dir / "sunset.png") as sunset:
        red, green, blue = sunset.convert("RGB").getpixel((320, 300))
        assert red > 240 and green > 200 and blue < 60


@pytest.mark.slow
def test_the_addon_alone_serves_a_home_with_an_accent(home, display):
    with Opened(home, "krita", display, addon_only=True), home.serve() as hub:
        krita = Session(home, hub, "krita")
        assert "path.encode()" in krita.fail("open(LMM_WORK_DIR + '/a', 'w')")["hint"]
        krita.run("open((LMM_WORK_DIR + '/a').encode(), 'w')")
        assert (krita.work_dir / "a").exists()


@only("headless")
def test_a_file_that_was_not_granted_gets_the_line_that_allows_it(krita, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a photo.png")
    script = f"Krita.openDocument(''.join({list(str(tmp_path / 'a photo.png'))}))"
    assert f"allow {tmp_path}" in krita.fail(script)["hint"]


@only("headless")
def test_checkpointed_documents_come_back_and_a_damaged_checkpoint_is_set_aside(krita):
    second = "Krita.instance().createDocument(120, 60, 'Second', 'RGBA', 'U8', '', 72.0)\n"
    pid = krita.pid()
    krita.run(DOC + "doc.saveAs(LMM_WORK_DIR + '/first.kra')\n" + second)
    krita.run(RED + "doc.setActiveNode(doc.nodeByName('Background'))")
    before = krita.look()
    wait_for_checkpoint(krita)
    assert krita.state() == before["state"]

    kill_and_wait(pid)
    after = krita.look()
    assert after["state"] == before["state"]
    assert after.picture.tobytes() == before.picture.tobytes()

    kill_and_wait(krita.pid())
    copy = checkpoint_copies(krita)["Second"]
    copy.write_bytes(copy.read_bytes()[:1000])
    answer = krita.look()
    assert f"{copy.name}.damaged" in " ".join(answer["warnings"])
    assert [each["name"] for each in answer["state"]["documents"]] == ["Test"]
    assert copy.with_name(f"{copy.name}.damaged").stat().st_size == 1000


def test_a_png_keeps_its_profile_or_the_answer_says_how(krita):
    path = krita.work_dir / "deep.png"
    path.write_bytes(deep_png())
    stored = "result = Krita.readSetting('', 'ExportConfiguration-image/png', '')"
    before = krita.run(stored)
    answer = krita.execute_when_free(f"Krita.openDocument({str(path)!r}).save()")
    assert (answer["status"], answer.get("warnings"), krita.run(stored)) == ("ok", None, before)
    assert path.read_bytes() != deep_png() and path.read_bytes()[24] == 16

    copy = DOC + "path = LMM_WORK_DIR + '/copy.png'\n"
    for call in ("exportImage(path, InfoObject())", "saveAs(path)"):
        (warning,) = krita.execute_when_free(f"{copy}doc.{call}")["warnings"]
        assert "without the profile 'Deep" in warning
    for is_forced in ("True", "False"):
        advised = copy + warning.split("`")[1].replace("False", is_forced)
        assert "warnings" not in krita.execute_when_free(advised)
    for name in ("deep.png", "copy.png"):
        with Image.open(krita.work_dir / name) as saved:
            assert "Deep".encode("utf-16-be") in saved.info["icc_profile"]


@only("headless")
def test_saving_leaves_no_backup_beside_the_file(krita):
    krita.run(DOC + "doc.saveAs(LMM_WORK_DIR + '/twice.kra')\n" + RED + "assert doc.save()")
    assert [each.name for each in krita.work_dir.glob("twice*")] == ["twice.kra"]


@pytest.mark.parametrize("ending", ["", "1 / 0"])
def test_a_mask_with_no_selection_never_reaches_a_save(krita, ending):
    pid = krita.pid()
    mask = "layer.addChildNode(doc.createNode('Mask', 'transparencymask'), None)\n"
    answer = krita.execute_when_free(RED + mask + ending, undo=not ending)
    assert "'Mask' was removed" in " ".join(answer["warnings"])
    if krita.way == "headless":
        wait_for_checkpoint(krita)
    assert krita.run(DOC + "result = doc.saveAs(LMM_WORK_DIR + '/masked.kra')")
    assert (layer_names(krita), krita.pid()) == (["Red", "Background"], pid)

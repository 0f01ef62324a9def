"""A call that would crash Krita raises, and one that does nothing is told."""

import pytest

from harness.krita import RESET, layer_names, session

START = """
doc = Krita.activeDocument()
root, layer = doc.rootNode(), doc.topLevelNodes()[0]
area = Selection()
area.select(0, 0, 5, 5, 255)
"""
SHAPE = """
shapes = doc.createVectorLayer("Shapes")
root.addChildNode(shapes, None)
(shape,) = shapes.addShapesFromSvg('<svg width="9" height="9"><rect width="5" height="5"/></svg>')
"""


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    with session(tmp_path_factory.mktemp("failures"), "headless") as krita:
        yield krita


@pytest.fixture
def krita(instance):
    instance.run(RESET, undo=False)
    pid = instance.pid()
    yield instance
    assert instance.pid() == pid


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "frame = LMM_WORK_DIR + '/frame.png'; doc.exportImage(frame, InfoObject())\n"
            "doc.importAnimation([frame, frame], 0, 1)",
            "no window",
        ),
        ("doc.importAnimation(files=[], firstFrame=0, step=1)", "no window"),
        ("Krita.openWindow()", "no window"),
        ("Krita.dockers()", "no window"),
        (SHAPE + "shape.remove()", "shown in a window"),
        (SHAPE + "shape.select()", "shown in a window"),
        ("doc.createNode('a', 'filllayer')", "createFillLayer"),
        ("doc.createNode('a', 'clonelayer')", "createCloneLayer"),
        ("doc.createCloneLayer('a', None)", "needs a node"),
        ("Krita.filter('invert').apply(None, 0, 0, 9, 9)", "needs a node"),
        ("root.setChildNodes([None])", "needs a node"),
        ("area.add(None)", "needs a selection"),
        ("Krita.setActiveDocument(None)", "needs a document"),
        ("Krita.activeWindow().addView(None)", "a document is needed"),
        ("area.setPixelData(b'a', 0, 0, 3000, 3000)", "9000000 bytes"),
        ("Krita.filter('blur').setName('smudge')", "not a filter"),
        ("doc.close(); doc.documentInfo()", "was closed"),
        (
            "layer.addChildNode(doc.createNode('Mask', 'transparencymask'), None)\n"
            "doc.saveAs(LMM_WORK_DIR + '/mask.kra')",
            "'Mask' has no selection",
        ),
    ],
)
def test_a_call_that_would_crash_raises(krita, script, expected):
    assert expected in krita.fail(START + script)["error"]["message"]
    assert layer_names(krita) == ["Background"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("copy = layer.clone(); root.addChildNode(copy, None); result = copy.remove()", True),
        (
            "layer.setPixelData(b'abcd' * 25, 0, 0, 5, 5); area.copy(layer)\n"
            "new = doc.createNode('New', 'paintlayer'); area.paste(new, 0, 0)\n"
            "result = new.bounds().width()",
            5,
        ),
        (
            "new = doc.createNode('New', 'paintlayer'); root.addChildNode(new, None)\n"
            "new.setPixelData(b'\\xff' * 400, 50, 50, 10, 10)\n"
            "options = InfoObject(); options.setProperty('halfWidth', 20)\n"
            "blur = Krita.filter('blur'); blur.setConfiguration(options)\n"
            "blur.apply(new, 0, 0, 200, 100); result = new.bounds().width() > 30",
            True,
        ),
        ("doc.lock(); layer.setName('Locked'); layer.setOpacity(9); result = 1", 1),
    ],
)
def test_a_call_that_would_crash_or_hang_is_made_to_work(krita, script, expected):
    answer = krita.execute(START + script)
    assert (answer["status"], answer["result"], answer.get("warnings")) == ("ok", expected, None)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("doc.exportImage(LMM_WORK_DIR + '/a.unknown', InfoObject())", "no such format"),
        ("doc.exportImage(LMM_WORK_DIR + '/none/a.png', InfoObject())", "folder does not exist"),
        ("assert not doc.saveAs(LMM_WORK_DIR + '/none/a.kra')", "folder does not exist"),
        ("doc.save()", "no file name"),
        ("layer.save(LMM_WORK_DIR + '/a.unknown', 72.0, 72.0, InfoObject())", "a.unknown"),
        ("doc.close(); doc.exportImage(LMM_WORK_DIR + '/a.png', InfoObject())", "is closed"),
        ("Krita.action('flatten_image')", "no actions"),
        ("Krita.filter('gaussianblur')", "Nearest: gaussian blur"),
        ("layer.setLocked(True); Krita.filter('invert').apply(layer, 0, 0, 9, 9)", "is locked"),
        ("Krita.filter('invert').apply(root, 0, 0, 9, 9)", "no pixels of its own"),
        ("root.setPixelData(b'abcd', 0, 0, 1, 1)", "no pixels of its own"),
        ("root.addChildNode(layer, None)", "remove() first"),
        ("layer.addChildNode(doc.createNode('a', 'paintlayer'), None)", "cannot hold it"),
        ("doc.setColorSpace('RGB', 'U16', '')", "did not convert"),
        ("doc.setColorProfile('sRGB')", "did not set the profile 'sRGB'"),
        ("Krita.createDocument(9, 9, 'a', 'RGBA', 'U8', 'Mine', 72.0)", "profile 'Mine'"),
        ("doc.createFillLayer('a', 'colour', InfoObject(), area)", "no such generator"),
        ("Krita.addProfile(LMM_WORK_DIR + '/none.icc')", "could not read"),
        ("layer.addChildNode(doc.createSelectionMask('Mask'), None)", "'Mask' was removed"),
        (
            "doc.setBatchmode(False); doc.exportImage(LMM_WORK_DIR + '/a.png', InfoObject())",
            "dialog, which was cancelled",
        ),
    ],
)
def test_a_call_that_does_nothing_is_told(krita, script, expected):
    answer = krita.execute(START + script)
    assert answer["status"] == "ok" and expected in " ".join(answer["warnings"]), answer


def test_an_export_to_a_folder_that_was_not_granted_is_told(krita, tmp_path):
    path = f"''.join({list(str(tmp_path / 'a.png'))})"
    answer = krita.execute(f"{START}doc.exportImage({path}, InfoObject())")
    assert "read-only" in " ".join(answer["warnings"]) and not list(tmp_path.iterdir())


def test_calls_that_work_get_no_warning(krita):
    answer = krita.execute(f"""{START}
for _ in range(3):
    assert doc.exportImage(LMM_WORK_DIR + "/same.bmp", InfoObject())
assert doc.saveAs(LMM_WORK_DIR + "/same.kra") and doc.save() and doc.save()
layer.save(LMM_WORK_DIR + "/layer.png", 72.0, 72.0, InfoObject(), doc.bounds())
Krita.filter("invert").apply(layer, 0, 0, 9, 9)
doc.setColorSpace("RGBA", "U16", doc.colorProfile())
layer.setColorSpace("GRAYA", "U8", Krita.profiles("GRAYA", "U8")[0])
""")
    assert (answer["status"], answer.get("warnings")) == ("ok", None), answer


def test_a_loop_of_failures_gets_few_warnings(krita):
    warnings = krita.execute("for n in range(99): Krita.filter(str(n))")["warnings"]
    assert len(warnings) < 15 and "More calls did nothing." in warnings

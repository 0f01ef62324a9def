"""A file saved after a rollback or a restart is the file that would have been saved without."""

import io
import re
from xml.etree import ElementTree

import pytest
from PIL import Image

from harness import krita_files
from harness.krita import RESET, checkpoint_copies, session, wait_for_checkpoint
from harness.system import kill_and_wait

FILES = ["deep.png", "photo.jpg", "scan.tif", "layers.psd", "layers.kra"]
RICH = """
doc = Krita.createDocument(64, 48, "Rich", "RGBA", "U8", "", 150.0)
root = doc.rootNode()
doc.setFileName(LMM_WORK_DIR + "/rich.kra")
area = Selection()
area.select(3, 4, 30, 20, 200)
group = doc.createGroupLayer("Group")
root.addChildNode(group, None)
for name, pixel in (("Moving", b"abcd"), ("Still", b"wxyz")):
    layer = doc.createNode(name, "paintlayer")
    group.addChildNode(layer, None)
    layer.setPixelData(pixel * 400, -5, 10, 20, 20)
layer.setBlendingMode("multiply")
layer.addChildNode(doc.createFilterMask("Mask", Krita.filter("invert"), area.duplicate()), None)
for node in (
    doc.createCloneLayer("Clone", layer),
    doc.createFilterLayer("Blur", Krita.filter("blur"), area.duplicate()),
    doc.createFillLayer("Fill", "color", InfoObject(), area.duplicate()),
    doc.createVectorLayer("Shapes"),
    doc.createFileLayer("Linked", LMM_WORK_DIR + "/linked.png", "None"),
):
    root.addChildNode(node, None)
doc.setSelection(area)
doc.setHorizontalGuides([12.0])
doc.setAnnotation("note", "A note", b"text")
doc.setFramesPerSecond(12)
doc.save()
doc.close()
"""
OPEN_AND_EDIT = """
for path in {paths}:
    doc = Krita.openDocument(path)
    layer = doc.nodeByName("Still") or doc.topLevelNodes()[0]
    layer.setPixelData(bytes(range(128, 256)) * 4, 2, 2, 8, 8)
    doc.setActiveNode(layer)
"""
# Without this, Krita's own save() turns a PNG into sRGB.
KEEP_PROFILES = """
options = '<params><param name="forceSRGB" type="internal">false</param></params>'
Krita.writeSetting("", "ExportConfiguration-image/png", options)
"""
EACH = "for doc in [it for it in Krita.documents() if '/{}/' in it.fileName()]:\n    "


@pytest.fixture(scope="module")
def krita(tmp_path_factory):
    with session(tmp_path_factory.mktemp("checkpoint"), "headless") as found:
        yield found


def restart(krita):
    """The warnings of the first answer."""
    wait_for_checkpoint(krita)
    kill_and_wait(krita.pid())
    return krita.look(capture=False)["warnings"]


def rich_kra(krita):
    krita.run("pass")
    (krita.work_dir / "linked.png").write_bytes(krita_files.photo("PNG"))
    krita.run(RICH)
    kra = (krita.work_dir / "rich.kra").read_bytes()
    tree = ElementTree.fromstring(krita_files.members(kra)["maindoc.xml"])
    stored = {each.get("name"): each.get("filename") for each in tree.iter()}
    return krita_files.with_second_frame(kra, stored["Moving"], stored["Still"])


@pytest.fixture(scope="module")
def saved(krita):
    """Each file is edited in three folders, and saved at once, after a rollback or a restart."""
    files = {
        "deep.png": krita_files.deep_png(),
        "photo.jpg": krita_files.photo("JPEG"),
        "scan.tif": krita_files.photo("TIFF"),
        "layers.psd": krita_files.layered_psd(),
        "layers.kra": rich_kra(krita),
        "linked.png": krita_files.photo("PNG"),
    }
    ways = ("direct", "rollback", "restart")
    for way in ways:
        (krita.work_dir / way).mkdir()
        for name, data in files.items():
            (krita.work_dir / way / name).write_bytes(data)
    paths = [str(krita.work_dir / way / name) for way in ways for name in FILES]
    krita.run(KEEP_PROFILES + OPEN_AND_EDIT.format(paths=paths))
    krita.run(EACH.format("direct") + "assert doc.save(); doc.close()")
    failed = krita.fail(EACH.format("rollback") + "doc.flatten(); doc.setFileName('a.kra')\n1 / 0")
    assert failed["rollback"] == "complete"
    krita.run(EACH.format("rollback") + "assert doc.save(); doc.close()")
    active = "result = []\n" + EACH.format("restart") + "result.append(doc.activeNode().name())"
    before = krita.run(active)
    warnings = restart(krita)
    assert krita.run(active) == before
    krita.run(EACH.format("restart") + "assert doc.save(); doc.close()")
    found = {(way, it): (krita.work_dir / way / it).read_bytes() for way in ways for it in FILES}
    return {**found, "originals": files, "warnings": warnings}


def content(name, data):
    """Without what differs between any two saves: times, counts and the order of attributes."""
    if name.endswith(".kra"):
        return {
            part: re.sub(r"<(date|editing-\w+)>[^<]*", "", ElementTree.canonicalize(held))
            if part.endswith((".xml", ".filterconfig"))
            else held
            for part, held in krita_files.members(data).items()
        }
    if name.endswith(".jpg"):
        with Image.open(io.BytesIO(data)) as photo:
            exif = photo.getexif()
            parts = [{**exif, 0x8769: exif.get_ifd(0x8769), 0x8825: exif.get_ifd(0x8825)}]
            return [*parts, photo.tobytes(), photo.info["icc_profile"], photo.info["dpi"]]
    return data


@pytest.mark.parametrize("way", ["rollback", "restart"])
@pytest.mark.parametrize("name", FILES)
def test_the_file_is_as_if_saved_at_once(saved, name, way):
    assert saved["direct", name] != saved["originals"][name]
    assert saved[way, name][:2] == saved["originals"][name][:2]
    assert content(name, saved[way, name]) == content(name, saved["direct", name])


def test_the_files_have_what_is_easily_lost_and_nothing_was_told_as_lost(saved):
    assert saved["restart", "deep.png"][24] == 16
    with Image.open(io.BytesIO(saved["restart", "deep.png"])) as png:
        assert "Deep".encode("utf-16-be") in png.info["icc_profile"]
    assert b"A link" in saved["restart", "layers.psd"]
    assert content("photo.jpg", saved["restart", "photo.jpg"])[0][0x8825][2] == (52, 30, 15.5)
    parts = krita_files.members(saved["restart", "layers.kra"])
    assert b'source="linked.png"' in parts["maindoc.xml"]
    assert any(b'time="5"' in held for name, held in parts.items() if "keyframes" in name)
    assert not [each for each in saved["warnings"] if "EXIF" in each]


def test_a_restart_keeps_settings_and_names_what_it_cannot_keep(krita):
    krita.run(RESET)
    folder = krita.work_dir
    (folder / "misnamed.jpg").write_bytes(krita_files.deep_png())
    for name in ("replaced.jpg", "converted.jpg"):
        (folder / name).write_bytes(krita_files.photo("JPEG"))
    for name in ("Kept", "Gone"):
        (folder / f"{name}.icc").write_bytes(krita_files.profile(name))
    paths = [str(folder / name) for name in ("misnamed.jpg", "replaced.jpg", "converted.jpg")]
    (folder / "unlinked.png").write_bytes(krita_files.photo("PNG"))
    krita.run("""
doc = Krita.activeDocument()
doc.rootNode().addChildNode(doc.createFileLayer("File", LMM_WORK_DIR + "/unlinked.png", "None"), None)
""")
    krita.run(
        OPEN_AND_EDIT.format(paths=paths)
        + """
doc.setColorSpace("RGBA", "U16", doc.colorProfile())
doc.crop(10, 10, 20, 20)
layer.setName("Renamed")
layer.addChildNode(doc.createFilterMask("Mask", Krita.filter("invert"), layer), None)
Krita.writeSetting("mine", "key", "value")
assert Krita.addProfile(LMM_WORK_DIR + "/Kept.icc") and Krita.addProfile(LMM_WORK_DIR + "/Gone.icc")
"""
    )
    before = krita.look()
    (folder / "Gone.icc").unlink()
    (folder / "unlinked.png").unlink()
    (folder / "replaced.jpg").write_bytes(krita_files.photo("JPEG") + b" ")

    warnings = restart(krita)
    for words in (("misnamed.jpg", "image/png"), ("replaced.jpg", "EXIF"), ("Gone.icc", "profile")):
        assert [each for each in warnings if all(word in each for word in words)], warnings
    assert "unlinked.png" in " ".join(warnings)
    assert "converted.jpg" not in " ".join(warnings)
    after = krita.look()
    assert after.picture.tobytes() == before.picture.tobytes()
    for answer in (before, after):
        for layer in answer["state"]["document"]["layers"]:
            del layer["id"], layer["parent"]
    assert after["state"]["documents"] == before["state"]["documents"]
    assert after["state"] == before["state"]
    kept = """result = [
    Krita.readSetting("mine", "key", ""),
    "Kept built-in" in Krita.profiles("RGBA", "U8"),
    Krita.readSetting("", "AutoSaveInterval", ""),
]"""
    assert krita.run(kept) == ["value", True, "0"]


def test_a_rollback_takes_a_setting_back_or_says_that_it_stays(krita):
    write = "Krita.writeSetting('mine', 'tried', '{}'); 1 / 0"
    answer = krita.fail(write.format("first"))
    assert answer["rollback"] == "attempted" and "'tried'" in " ".join(answer["warnings"])
    assert krita.fail(write.format("second"))["rollback"] == "complete"
    assert krita.run("result = Krita.readSetting('mine', 'tried', '')") == "first"


SELECT = "area = Selection(); area.select(0, 0, 9, 9, 255); doc.setSelection(area)\n"
CHANGES = {
    "a layer": "doc.topLevelNodes()[0].setPixelData(b'abcd', 0, 0, 1, 1)",
    "the selection in place": "doc.selection().move(5, 5)",
    "a channel": "doc.topLevelNodes()[0].channels()[0].setVisible(False)",
    "a slot that Python has no binding for": "doc.topLevelNodes()[0].setPinnedToTimeline(False)",
    "a layer kept from an earlier script": "import sys; sys.kept_layer.setName('Kept')",
}


@pytest.mark.parametrize("change", CHANGES)
def test_only_the_changed_document_is_saved_again(krita, change):
    second = "doc = Krita.createDocument(20, 20, 'Second', 'RGBA', 'U8', '', 72.0)\n"
    krita.run(RESET + second + SELECT + "import sys; sys.kept_layer = doc.topLevelNodes()[0]")
    wait_for_checkpoint(krita)
    before = checkpoint_copies(krita)
    krita.run(f"""
other, doc = Krita.documents()
options = InfoObject()
options.setProperty("compression", 1)
other.exportImage(LMM_WORK_DIR + "/other.png", options)
{CHANGES[change]}
""")
    wait_for_checkpoint(krita)
    after = checkpoint_copies(krita)
    assert after["Test"] == before["Test"] and after["Second"] != before["Second"]
    krita.run("import sys; del sys.kept_layer")


def test_a_script_that_changes_nothing_is_never_lost_work(krita):
    krita.run(RESET)
    restart(krita)
    pid = krita.pid()
    krita.run("Krita.activeDocument().exportImage(LMM_WORK_DIR + '/seen.png', InfoObject())")
    kill_and_wait(pid)
    assert "lost" not in " ".join(krita.look(capture=False)["warnings"])

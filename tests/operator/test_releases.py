"""What each release stored still opens. Never remake or edit its files to pass this."""

import json
import shutil
from pathlib import Path

import pytest

from harness import Home
from harness.blender import add as add_object
from harness.frozen import RELEASES, SIGNED, SIGNER, facts_of, files_in, thawed
from harness.modules import add, edit, run, witness
from harness.opened import Opened, Session

SCRIPTS = {"witness": "print(6 * 7)", "perl": "print 6 * 7"}
DATA, STATE = ".local/share/libremodular-mcp", ".local/state/libremodular-mcp"


def releases_with(path):
    """For a test of what the first release did not store yet."""
    having = [it for it in RELEASES if (it / path).exists()]
    return pytest.mark.parametrize("release", having, ids=lambda it: it.name)


@pytest.fixture(params=RELEASES, ids=lambda it: it.name)
def release(request):
    return request.param


@pytest.fixture
def old(release, tmp_path):
    return thawed(release, tmp_path)


def test_the_packages_are_added_and_run(release, tmp_path):
    home = Home(tmp_path, init=False)
    # Grants on users' machines hold digests, so how one is computed must not change either.
    for name, digest in facts_of(release)["digests"].items():
        home.cli("module", "check", release / name, check=True)
        add(home, release / name)
        assert run(home, name, SCRIPTS[name])["stdout"].strip() == "42"
        assert home.audit_lines()[-1]["module_digest"] == digest


@releases_with(SIGNED)
def test_the_signed_module_is_added_anew_and_its_key_stays_pinned(release, old, tmp_path):
    new = Home(tmp_path / "new", init=False)
    new.cli("module", "add", "--yes", release / SIGNED, "--trust", release / SIGNER, check=True)
    assert run(new, "signed")["result"] == run(old, "signed")["result"] == 42
    done = old.cli("module", "add", "--yes", witness(tmp_path, "signed"))
    assert done.returncode == 1 and "key" in done.stderr
    add(old, release / SIGNED)


def test_the_configuration_holds(old):
    assert "Pictures  for all bundled targets" in old.cli("allow", check=True).stdout
    with old.serve() as hub:
        modules = hub.state("hub")["state"]["modules"]
    modes = {module["name"]: module["mode"] for module in modules if module["name"] != "signed"}
    assert modes == {**dict.fromkeys([*CHECKPOINTS, "witness"], "headless"), "inkscape": "cli"}


def test_the_grant_holds_and_the_rotated_log_goes_on(release, old):
    def chain():
        verified = old.cli("audit", "verify", check=True).stdout
        shown = old.cli("audit", "show", "--json", check=True).stdout
        lines = [json.loads(line) for line in shown.splitlines()]
        assert f"chain of {len(lines)} line(s) is intact" in verified
        return lines

    before = chain()
    assert sum("opens_file" in line for line in before) == 2
    assert "guard G-2" in old.cli("audit", "show", "--status", "refused", check=True).stdout
    assert run(old, "witness")["result"] == 42
    *kept, started, _ = chain()
    assert kept == before and started["prev"] == before[-1]["hash"]
    assert started["module_digest"] == facts_of(release)["digests"]["witness"]


def test_the_record_takes_setup_back(old):
    old.cli("setup", "--undo", "--yes", check=True)
    left = files_in(old.path, ["*/libremodular-mcp/*", "Documents/*", "Once/*"])
    assert left == {
        ".cursor/mcp.json": b'{"mcpServers": {"other": {"command": "other"}}}\n',
        ".config/kritarc": b"[General]\nmine=1\n",
    }
    assert "[apps.krita]\nenabled = false" in old.config_path.read_text()


def test_the_drawing_comes_back(old):
    with old.serve() as hub:
        answer = hub.state("inkscape")
    assert [each["id"] for each in answer["state"]["objects"]] == ["Kept"]
    assert answer.picture.convert("RGB").getpixel((50, 50)) == (255, 0, 0)


WITH_VERSIONS = releases_with(f"home/{DATA}/versions")


@WITH_VERSIONS
def test_a_drawings_versions_and_replaced_bytes_come_back(old, tmp_path):
    drawing = old.path / "Documents/drawing.svg"
    history = json.loads(old.cli("history", "inkscape", "--json", check=True).stdout)
    own = {it["description"]: it for it in history["versions"] if it["document"] == str(drawing)}
    assert list(own) == ["Third", "Second", "As it was found"] and own["Second"]["current"]
    assert 'id="first"' in Path(history["replaced"][-1]["kept"]).read_text()
    old.cli("history", "inkscape", "--html", tmp_path / "page.html", check=True)
    assert "data:image/png" in (tmp_path / "page.html").read_text()
    old.cli("history", "inkscape", "--restore", own["Third"]["version"], check=True)
    assert 'id="third"' in drawing.read_text()


@WITH_VERSIONS
def test_an_instances_version_comes_back(old):
    with old.serve() as hub:
        answer = hub.execute("blender", "result = bpy.data.objects.keys()", restore=1)
    assert answer["result"] == ["Camera", "Cube", "Earlier", "Light"], answer


@WITH_VERSIONS
def test_the_later_keys_and_fields_hold(old):
    shown = old.cli("audit", "show", "--json", "--file", "drawing.svg", check=True).stdout
    fields = {key for line in shown.splitlines() for key in json.loads(line)}
    assert fields >= {"description", "document", "background", "restore", "files", "replaced"}
    assert '"decision":"once"' in old.cli("audit", "show", "--json", check=True).stdout
    with old.serve() as hub:
        assert "at most 1234" in str(hub.request("tools/list"))
    (old.path / "Once/link").symlink_to(old.path / "Documents")
    assert "link" in old.cli("allow", "~/Once/link").stderr


CHECKPOINTS = {
    "blender": (
        "data = bpy.data; result = [data.objects.keys(), list(data.objects[0].location),"
        " data.materials.keys(), list(data.images['Unsaved'].pixels)]",
        [["Kept"], [1, 2, 3], ["Unused"], [1, 0, 0, 1]],
    ),
    "gimp": (
        "(image,) = images(); (layer,) = image.get_layers();"
        " result = [layer.get_name(), [round(each) for each in layer.get_pixel(7, 7).get_rgba()]]",
        ["Kept", [1, 0, 0, 1]],
    ),
    "krita": (
        "(doc,) = Krita.instance().documents(); layer = doc.activeNode();"
        " result = [doc.name(), layer.name(), list(bytes(layer.pixelData(7, 7, 1, 1)))]",
        ["Sketch", "Kept", [0, 0, 255, 255]],
    ),
    "libreoffice-writer": ("result = [doc.Title, doc.Text.String]", ["Letter", "Kept"]),
    "libreoffice-calc": ("it = doc.Sheets[0]['A1']; result = [it.Formula, it.Value]", ["=6*7", 42]),
    "libreoffice-impress": ("result = doc.DrawPages[0].Name", "Kept"),
}


@pytest.mark.parametrize(
    "target",
    [pytest.param(it, marks=[pytest.mark.debian13] if it == "gimp" else []) for it in CHECKPOINTS],
)
def test_the_checkpoint_comes_back(old, target):
    script, expected = CHECKPOINTS[target]
    with old.serve() as hub:
        answer = hub.execute(target, script)
    assert answer["result"] == expected, answer
    # Blender's hub was killed after one more script, which its lock file counted.
    was_told = "last finished script are lost" in " ".join(answer.get("warnings", []))
    assert was_told == (target == "blender")


def test_the_bridge_file_serves_this_hub(release, home):
    opened = Opened(home, "blender")
    shutil.copy(release / "blender_bridge.py", opened.bridge_file)
    with opened, home.serve() as hub:
        blender = Session(home, hub, "blender")
        answer = blender.execute_when_free(add_object("Kept") + "print('é'); result = 6 * 7")
        assert (answer["status"], answer["stdout"], answer["result"]) == ("ok", "é\n", 42)
        answer = blender.fail(add_object("Dropped") + "1 / 0")
        assert (answer["error"]["type"], answer["rollback"]) == ("ZeroDivisionError", "complete")
        assert blender.execute_when_free("while True: pass", timeout_s=1)["status"] == "timeout"
        answer = blender.look(max_size=32)
    assert (
        answer["bridge_version"] == facts_of(release)["bridge_version"]
        and answer.picture.width == 32
    )
    names = {each["name"] for each in answer["state"]["objects"]}
    assert names == {"Camera", "Cube", "Light", "Kept"}


#: A file, its version as it is written there, and a command that reads it.
VERSIONED = {
    "configuration": (".config/libremodular-mcp/config.toml", "format = 1", "allow"),
    "log": (f"{STATE}/audit.jsonl", '"v":1', "audit show"),
    "record": (f"{STATE}/setup/record.json", '"format": 1', "setup --undo --yes"),
    "grant": (f"{DATA}/modules/witness/grant.toml", "format = 1", "run witness -"),
    "lock": (f"{DATA}/locks/blender.instance.lock", "format 1", "run blender -"),
    "checkpoint": (f"{DATA}/work/blender/.checkpoint/.format", "1", "run blender -"),
    "versions": (f"{DATA}/versions/inkscape/index.json", '"format":1', "history inkscape"),
}


@pytest.mark.parametrize(
    ("release", "name"),
    [
        pytest.param(release, name, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, (file, *_) in VERSIONED.items()
        if any((release / "home").glob(f"{file}*"))
    ],
)
def test_a_newer_format_is_refused_and_left_as_it_is(old, name):
    file, version, command = VERSIONED[name]
    path = old.path / file
    edit(path, version, version.replace("1", "2"))
    before = files_in(path.parent, ["*.gate", "*.turn", "*.jsonl.lock"])
    done = old.cli(*command.split(), stdin="pass")
    assert done.returncode == 1
    assert "has format 2, and this hub reads format 1; upgrade libremodular-mcp" in done.stderr
    assert files_in(path.parent).items() >= before.items()

"""What release 0.1 stored still opens. Never remake or edit its files to pass this."""

import json
import shutil

import pytest

from harness import Home
from harness.blender import add as add_object
from harness.frozen import files_in, thawed
from harness.modules import RELEASE_0_1, add, edit, run
from harness.opened import Opened, Session

# Grants on users' machines hold digests, so how one is computed must not change either.
PACKAGES = {
    "witness": ("print(6 * 7)", "97f72bed90e23f156e35364ac549a9f5a2efaca2283f823732d545efc2834a1b"),
    "perl": ("print 6 * 7", "e1798782e10e8d759cb621d321adae37146831f8d9b88106b01a05e85c333ec5"),
}


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_from_release_0_1(tmp_path, name):
    script, digest = PACKAGES[name]
    home = Home(tmp_path, init=False)
    home.cli("module", "check", RELEASE_0_1 / name, check=True)
    add(home, RELEASE_0_1 / name)
    assert run(home, name, script)["stdout"].strip() == "42"
    assert home.audit_lines()[-1]["module_digest"] == digest


@pytest.fixture
def old(tmp_path):
    return thawed(RELEASE_0_1, tmp_path)


def test_the_configuration_holds(old):
    assert "Pictures  for all bundled targets" in old.cli("allow", check=True).stdout
    with old.serve() as hub:
        modules = hub.state("hub")["state"]["modules"]
    modes = {module["name"]: module["mode"] for module in modules}
    assert modes == {**dict.fromkeys([*CHECKPOINTS, "witness"], "headless"), "inkscape": "cli"}


def test_the_grant_holds_and_the_rotated_log_goes_on(old):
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
    assert started["module_digest"] == PACKAGES["witness"][1]


def test_the_record_takes_setup_back(old):
    old.cli("setup", "--undo", "--yes", check=True)
    left = files_in(old.path, ["*/libremodular-mcp/*"])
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


def test_the_bridge_file_serves_this_hub(home):
    opened = Opened(home, "blender")
    shutil.copy(RELEASE_0_1 / "blender_bridge.py", opened.bridge_file)
    with opened, home.serve() as hub:
        blender = Session(home, hub, "blender")
        answer = blender.execute_when_free(add_object("Kept") + "print('é'); result = 6 * 7")
        assert (answer["status"], answer["stdout"], answer["result"]) == ("ok", "é\n", 42)
        answer = blender.fail(add_object("Dropped") + "1 / 0")
        assert (answer["error"]["type"], answer["rollback"]) == ("ZeroDivisionError", "complete")
        assert blender.execute_when_free("while True: pass", timeout_s=1)["status"] == "timeout"
        answer = blender.look(max_size=32)
    assert answer["bridge_version"] == "0.1.0" and answer.picture.width == 32
    names = {each["name"] for each in answer["state"]["objects"]}
    assert names == {"Camera", "Cube", "Light", "Kept"}


DATA, STATE = ".local/share/libremodular-mcp", ".local/state/libremodular-mcp"
#: A file, its version as it is written there, and a command that reads it.
VERSIONED = {
    "configuration": (".config/libremodular-mcp/config.toml", "format = 1", "allow"),
    "log": (f"{STATE}/audit.jsonl", '"v":1', "audit show"),
    "record": (f"{STATE}/setup/record.json", '"format": 1', "setup --undo --yes"),
    "grant": (f"{DATA}/modules/witness/grant.toml", "format = 1", "run witness -"),
    "lock": (f"{DATA}/locks/blender.instance.lock", "format 1", "run blender -"),
    "checkpoint": (f"{DATA}/work/blender/.checkpoint/.format", "1", "run blender -"),
}


@pytest.mark.parametrize("name", VERSIONED)
def test_a_newer_format_is_refused_and_left_as_it_is(old, name):
    file, version, command = VERSIONED[name]
    path = old.path / file
    edit(path, version, version.replace("1", "2"))
    before = files_in(path.parent, ["*.gate", "*.turn", "*.jsonl.lock"])
    done = old.cli(*command.split(), stdin="pass")
    assert done.returncode == 1
    assert "has format 2, and this hub reads format 1; upgrade libremodular-mcp" in done.stderr
    assert files_in(path.parent).items() >= before.items()

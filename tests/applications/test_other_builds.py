"""Applications that did not come from Debian's packages: other layouts, and other builds."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, free_port, trees
from harness.modules import add, findings, ready_made, run
from harness.newcomer import newcomer, put

pytestmark = pytest.mark.outside
slow = pytest.mark.slow

RED_CUBE = """
material = bpy.data.materials.new("Red")
material.diffuse_color = 1, 0, 0, 1
bpy.data.objects["Cube"].data.materials[0] = material
result = bpy.app.version_string, bpy.utils.system_resource("SCRIPTS")
"""
RED_PAGE = """
import inkex, sys
from inkex.command import inkscape
doc = inkex.load_svg(LMM_DOCUMENT)
doc.getroot().add(inkex.Rectangle.new(0, 0, 210, 297, style="fill:red"))
doc.write(LMM_DOCUMENT)
inkscape(LMM_DOCUMENT, export_filename=LMM_WORK_DIR + "/a.pdf")
result = sys.prefix, inkex.__file__
"""
RED_TEXT = """
doc.Text.String = "Moved"
doc.StyleFamilies["PageStyles"]["Standard"].BackColor = 0xFF0000
result = uno.__file__
"""


@pytest.fixture(scope="module")
def prefix():
    script = CHECKOUT / "scripts/install-other-builds"
    return Path(subprocess.check_output([script], text=True).strip())


@pytest.fixture
def opt(tmp_path):
    """Copies are large, and pytest keeps its folders."""
    yield tmp_path / "opt"
    shutil.rmtree(tmp_path / "opt")


def draws_in_red(hub, target, script):
    """The script's result."""
    answer = hub.execute(target, script, capture=True, timeout_s=200)
    assert answer["status"] == "ok" and answer.picture, answer
    picture = answer.picture.convert("RGB")
    red, *others = picture.getpixel((picture.width // 2, picture.height // 2))
    assert red > max(others) + 50
    return answer["result"]


def is_unreadable(hub, target, file):
    return hub.execute(target, f"open({str(file)!r})")["error"]["type"] == "PermissionError"


@pytest.mark.parametrize("place", ["linked", pytest.param("opt", marks=slow)])
def test_blenders_tarball_is_found_and_reads_its_own_folder(home, opt, place):
    parent = opt if place == "opt" else home.path / "Downloads"
    program, hidden = trees.blender(parent)
    trees.rearrange(home, opt, hidden)
    if place == "linked":
        (home.path / "bin").mkdir()
        (home.path / "bin/blender").symlink_to(program)
        home.env["PATH"] += f":{home.path}/bin"
    put(parent / "letter.txt", "private")
    seen = Path("/opt") if place == "opt" else parent
    home.cli("setup", "--yes", "--no-clients", "--app", "blender", "--headless", check=True)
    with home.serve() as hub:
        _, scripts = draws_in_red(hub, "blender", RED_CUBE)
        assert Path(scripts).is_relative_to(seen / program.parent.name)
        assert is_unreadable(hub, "blender", seen / "letter.txt")
    shutil.rmtree(program.parent)


def test_inkscape_off_path_exports_through_inkex(home, opt):
    program, hidden = trees.inkscape(opt)
    trees.rearrange(home, opt / "none", hidden)
    home.configure({"inkscape": {"program": program}})
    with home.serve() as hub:
        _, inkex = draws_in_red(hub, "inkscape", RED_PAGE)
    assert Path(inkex).is_relative_to(program.parents[1])
    assert (home.work_dir("inkscape") / "a.pdf").read_bytes().startswith(b"%PDF")


@slow
def test_libreoffice_in_opt_is_found_and_works_both_ways():
    target = "libreoffice-writer"
    with newcomer() as user:
        program, hidden = trees.libreoffice(opt := user.path.parent / "opt")
        trees.rearrange(user, opt, hidden)
        setup = "libremodular-mcp setup --yes --client cursor --app libreoffice"
        in_opt = Path("/opt", program.relative_to(opt))
        assert str(in_opt) in user.shell(f"{setup} --headless", check=True).stdout
        with user.client() as hub:
            assert Path(draws_in_red(hub, target, RED_TEXT)).parent == in_opt.parent

        user.shell(f"{setup} --window --port {free_port()}", check=True)
        user.shell("libremodular-launch libreoffice --background", check=True)
        new = 'desktop.loadComponentFromURL("private:factory/swriter", "_blank", 0, ())'
        with user.client() as hub:
            assert hub.execute(target, new, timeout_s=200)["status"] == "ok"
            assert Path(draws_in_red(hub, target, RED_TEXT)).parent == in_opt.parent


@slow
def test_the_makers_own_blender_draws_rolls_back_and_keeps_its_scene(home, prefix):
    home.configure({"blender": {"mode": "headless", "program": prefix / "bin/blender"}})
    with home.serve() as hub:
        version, scripts = draws_in_red(hub, "blender", RED_CUBE)
        assert version.startswith("5.") and Path(scripts).is_relative_to(prefix)
        failed = hub.execute("blender", "bpy.ops.mesh.primitive_monkey_add(); 1 / 0")
        assert failed["error"]["type"] == "ZeroDivisionError"
        assert is_unreadable(hub, "blender", home.token_path.with_name("config.toml"))
    script = "result = bpy.data.objects.keys(), bpy.data.objects['Cube'].active_material.name"
    assert run(home, "blender", script)["result"] == [["Camera", "Cube", "Light"], "Red"]
    assert "drew a picture" in findings(home, "ok")


@slow
def test_inkscape_takes_the_python_beside_it_with_pypis_inkex(home, opt, prefix):
    program, hidden = trees.inkscape(opt)
    trees.rearrange(home, opt / "none", hidden)
    shutil.rmtree(program.parents[1] / "share/inkscape/extensions/inkex")
    program.with_name("python3").symlink_to(prefix / "bin/python3")
    home.configure({"inkscape": {"program": program}})
    with home.serve() as hub:
        _, inkex = draws_in_red(hub, "inkscape", RED_PAGE)
    assert Path(inkex).is_relative_to(prefix)


@slow
def test_an_added_module_runs_conda_forges_program_from_path(home, tmp_path, prefix):
    trees.rearrange(home, tmp_path / "opt", ["/usr/bin/lua5.4"])
    home.env["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    consent = add(home, ready_made(home, "lua", "command", example="lua"))
    assert f"{prefix}/lib" in consent
    answer = run(home, "lua", "print(package.path)")
    assert answer["status"] == "ok" and str(prefix) in answer["stdout"], answer

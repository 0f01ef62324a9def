"""Opening a user's file in Blender, going back to a version, and rendering in the background."""

import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

from fidelity import make, programs
from harness import wait_until
from harness.blender import RESET, add, names, session
from harness.checkpoints import wait_until_all_saved
from harness.opened import Session, one_per_way
from harness.system import kill_and_wait

START = ["Camera", "Cube", "Light"]
WITH_SCRIPTS = """
import bpy
text = bpy.data.texts.new("start.py")
text.write("import bpy; bpy.app.driver_namespace['has run'] = 1")
text.use_module = True
bpy.data.objects["Cube"].driver_add("location", 0).driver.expression = "ord('a')"
bpy.ops.wm.save_as_mainfile(filepath=path)
"""
RENDER = """
scene = bpy.context.scene
scene.render.engine, scene.cycles.use_denoising = "CYCLES", False
scene.cycles.samples, scene.cycles.use_adaptive_sampling = 1_000_000, False
scene.cycles.time_limit = {seconds}
scene.render.threads_mode, scene.render.threads = "FIXED", 1
scene.render.resolution_x, scene.render.resolution_y = 64, 48
scene.render.filepath = LMM_WORK_DIR + "/long.png"
bpy.ops.render.render(write_still=True)
result = "rendered"
"""
SAVE = "bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/mine.blend')\n"


@pytest.fixture(scope="module")
def instances(tmp_path_factory, display):
    yield from one_per_way(session, tmp_path_factory, display)


@pytest.fixture(params=[pytest.param("window", marks=pytest.mark.slow), "headless"])
def blender(request, instances):
    found = instances(request.param)
    # Ending with the load leaves nothing unsaved.
    found.run("\n".join(reversed(RESET.splitlines())))
    return found


def only(*ways):
    return pytest.mark.parametrize("blender", ways, indirect=True)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    make.blend(folder / "harbour.blend", objects=2)
    programs.run("blender", WITH_SCRIPTS, path=str(folder / "scripted.blend"))
    return folder


@pytest.fixture
def project(blender, made):
    return Path(shutil.copytree(made, blender.work_dir / "project", dirs_exist_ok=True))


def told(answer):
    return " ".join(answer.get("warnings", []))


def version(blender, description):
    wait_until_all_saved(blender)
    versions = blender.look(capture=False)["versions"]
    return next(each["version"] for each in versions if each["description"] == description)


def test_a_document_is_opened_once_and_stays_current(blender, project):
    path = str(project / "harbour.blend")
    blender.run(add("Mine"), document=path)
    assert blender.fail(add("Half") + "1 / 0", document=path)["rollback"] == "complete"
    assert blender.run("result = bpy.data.filepath", document="harbour.blend") == path
    assert {"Ball 0", "Buoy", "Mine"} <= set(names(blender)) and "Half" not in names(blender)
    state = blender.state(document=path)
    assert state["file"] == path and not {"missing_files", "missing_fonts"} & state.keys()


def test_a_file_that_does_not_open_leaves_the_open_one(blender, project):
    blender.run(add("Mine") + SAVE)
    (project / "cut.blend").write_bytes((project / "scripted.blend").read_bytes()[:9000])
    for name in ("cut.blend", "assets/wood.png"):
        answer = blender.execute_when_free(add("Wrong"), document=str(project / name))
        assert answer.is_error and "cannot open" in str(answer), answer
    assert names(blender) == [*START, "Mine"]


def test_a_files_own_scripts_do_not_run_even_where_the_user_allows_them(blender, project):
    allow = "bpy.context.preferences.filepaths.use_scripts_auto_execute = {}\n"
    blender.run(allow.format(True) + SAVE)
    ask = "result = ['has run' in bpy.app.driver_namespace, bpy.data.objects['Cube'].location.x]"
    answer = blender.execute_when_free(ask, document=str(project / "scripted.blend"))
    assert answer["result"] == [False, 0], answer
    assert "not run" in told(answer)
    blender.run(allow.format(False))
    if blender.way == "headless":
        wait_until_all_saved(blender)
        kill_and_wait(blender.pid())
        assert blender.run(ask) == [False, 0]
        assert blender.state()["file"] == str(project / "scripted.blend")


@only("window", pytest.param("background", marks=pytest.mark.slow))
def test_the_users_unsaved_work_is_never_closed(blender, project):
    def is_refused():
        answer = blender.execute_when_free("", document=str(project / "harbour.blend"))
        return answer.is_error and "unsaved changes" in str(answer)

    for script, options in (
        (add("Mine"), {}),
        (SAVE + add("After the save"), {}),
        (SAVE.replace("')", " copy', copy=True)"), {}),
        ("bpy.data.images.new('Paint', 2, 2).pixels[0] = 1\n" + SAVE, {}),
        ("bpy.data.batch_remove(bpy.data.images)\n" + SAVE, None),
        (add("With no step"), {"undo": False}),
    ):
        blender.run(script, **options or {})
        assert options is None or is_refused(), script
    blender.run(SAVE + "result = bpy.data.filepath")
    assert not is_refused()
    assert "Buoy" in names(blender)


@only("window")
def test_nor_is_an_edit_made_in_the_window(blender, project):
    later = "bpy.app.timers.register(lambda: bpy.ops.ed.undo_push() and None, first_interval=1)\n"
    blender.run(later + SAVE)
    wait_until(lambda: blender.run("result = not bpy.data.is_dirty"))
    wait_until(lambda: blender.run("result = bpy.data.is_dirty"))
    answer = blender.execute_when_free("", document=str(project / "harbour.blend"))
    assert answer.is_error and "mine.blend has unsaved changes" in str(answer)


@only("headless")
def test_a_private_blender_keeps_the_closed_work_as_a_version(blender, project):
    blender.run(add("Earlier"), description="Earlier work")
    answer = blender.execute("", document=str(project / "harbour.blend"))
    assert answer["status"] == "ok" and "kept as a version" in told(answer)
    assert "Buoy" in names(blender)
    blender.run("", restore=version(blender, "Earlier work"))
    assert (names(blender), blender.state()["file"]) == (sorted([*START, "Earlier"]), None)


@only("headless")
def test_missing_files_and_fonts_are_listed(blender, project):
    shutil.copy(next(Path("/usr/share/fonts").rglob("*.ttf")), project / "gone.ttf")
    lettering = "bpy.data.curves.new('Sign', 'FONT').font = bpy.data.fonts.load('//gone.ttf')"
    blender.run(lettering, document=str(project / "harbour.blend"))
    gone = [project / name for name in ("assets/props.blend", "assets/wood.png", "gone.ttf")]
    for path in gone:
        path.unlink()
    state = blender.state()
    assert state["missing_files"] + state["missing_fonts"] == list(map(str, gone))


@pytest.mark.slow
@only("window")
def test_a_description_names_the_undo_step(blender):
    blender.run(add("A"), description="Add " + "é" * 40)
    # Blender's output reaches the file only when its buffer is full.
    blender.run("for _ in range(200): bpy.context.window_manager.print_undo_steps()", undo=False)
    assert f"name='Add {'é' * 29}'".encode() in blender.opened.log.read_bytes()


@only("headless")
def test_going_back_three_steps_can_be_undone(blender):
    versions = {}
    for name in "WXYZ":
        blender.run(add(name), description=f"Add {name}")
        versions[name] = version(blender, f"Add {name}")
    blender.run("", restore=versions["W"])
    assert names(blender) == [*START, "W"]
    blender.run("", restore=versions["Z"])
    assert names(blender) == [*START, *"WXYZ"]


def job(blender, **options):
    return blender.hub.state("blender", capture=False, **options)["job"]


@only("headless")
def test_a_render_shows_its_progress_and_stopping_it_brings_the_work_back(blender):
    blender.run(add("Earlier"))
    answer = blender.execute(add("Half") + RENDER.format(seconds=300), background=True)
    assert answer["status"] == "running", answer
    wait_until(lambda: re.search(r"frame 1, Sample \d+/1000000", job(blender)["stdout"]))
    assert blender.execute("result = 1")["status"] == "busy"
    blender.run("", stop=True)
    assert job(blender)["status"] != "running"
    assert names(blender) == sorted([*START, "Earlier"])
    assert not (blender.work_dir / "long.png").exists()


@pytest.mark.slow
@only("window")
def test_a_window_tells_of_each_frame_of_a_background_render(blender):
    frames = "bpy.context.scene.frame_end = 2\n"
    script = frames + RENDER.format(seconds=1.1).replace("write_still", "animation")
    assert blender.execute_when_free(script, background=True)["status"] == "running"
    ended = wait_until(lambda: (now := job(blender, wait_s=50))["status"] != "running" and now)
    assert ended["status"] == "ok" and re.search(r"frame \d is done", ended["stdout"]), ended


@pytest.mark.slow
@only("window")
def test_a_window_finishes_a_stopped_render_and_then_rolls_it_back(blender):
    blender.run(add("Earlier"))
    script = add("Half") + "print('begun')" + RENDER.format(seconds=15) + add("After")
    assert blender.execute_when_free(script, background=True)["status"] == "running"
    wait_until(lambda: job(blender)["elapsed_s"] >= 3 and job(blender)["stdout"])
    blender.execute("", stop=True)
    assert names(blender) == sorted([*START, "Earlier"])


@pytest.mark.slow
def test_a_render_outlasts_a_calls_deadline(home):
    home.configure({"blender": {"mode": "headless"}})
    with home.serve() as hub:
        blender = Session(home, hub, "blender")
        assert blender.execute(RENDER.format(seconds=75), background=True)["status"] == "running"
        assert job(blender, wait_s=50)["status"] == "running"
        ended = wait_until(lambda: (now := job(blender, wait_s=50))["status"] != "running" and now)
        assert (ended["status"], ended["result"]) == ("ok", "rendered") and ended["elapsed_s"] > 60
        assert "the render" in told(blender.look())
    with Image.open(blender.work_dir / "long.png") as render:
        assert render.size == (64, 48)

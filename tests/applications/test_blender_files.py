"""What a private Blender saves after an interruption is what it would have saved without one."""

import contextlib
import os
import signal

from harness import descendants, wait_until
from harness.blender import add, checkpoint, names, wait_until_saved
from harness.opened import PATIENT_HUB, Session
from harness.system import kill_and_wait

MAKE = """
import os
os.makedirs(LMM_WORK_DIR + "/project/parts")
bpy.data.objects["Cube"].name = "Prop"
bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + "/project/parts/library.blend")
for name in "packed", "outside":
    image = bpy.data.images.new(name, 2, 2)
    image.pixels[0] = 1
    image.filepath_raw = f"{LMM_WORK_DIR}/project/parts/{name}.png"
    image.save()
bpy.ops.wm.read_homefile(use_factory_startup=True)
bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + "/project/main.blend")
with bpy.data.libraries.load("//parts/library.blend", link=True, relative=True) as (_, wanted):
    wanted.objects = ["Prop"]
bpy.context.scene.collection.objects.link(wanted.objects[0])
for name in "packed", "outside":
    bpy.data.images.load(f"//parts/{name}.png").use_fake_user = True
bpy.data.images["packed.png"].pack()
bpy.data.objects["Light"].driver_add("location", 0).driver.expression = "ord('a')"
bpy.ops.wm.save_mainfile(compress=True)
"""
OPEN = "bpy.ops.wm.open_mainfile(filepath=LMM_WORK_DIR + '/project/main.blend', use_scripts=True)"
EDIT = """
bpy.data.materials.new("Not used yet")
bpy.data.palettes.new("Nor this").use_fake_user = False
bpy.data.images["outside.png"].pixels[1] = 1
bpy.ops.object.mode_set(mode="EDIT")
bpy.ops.mesh.subdivide()
"""
SAVE_AND_DESCRIBE = """
data = bpy.data
data.objects["Light"].animation_data.drivers[0].driver.expression = "ord('b')"
bpy.context.scene.frame_set(2)
result = {
    "file": data.filepath,
    "mode": bpy.context.mode,
    "loose": [data.materials.keys(), data.palettes.keys(), data.texts.keys()],
    "pixels": {each.name: each.pixels[:2] for each in data.images if each.source == "FILE"},
    "driven": data.objects["Light"].location.x,
}
bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + "/project/out.blend", copy=True)
result["compressed"] = open(LMM_WORK_DIR + "/project/out.blend", "rb").read(7) != b"BLENDER"
bpy.ops.wm.open_mainfile(filepath=LMM_WORK_DIR + "/project/out.blend")
data = bpy.data
result["saved"] = {
    "libraries": [each.filepath for each in data.libraries],
    "objects": {each.name_full: each.type for each in data.objects},
    "meshes": {each.name_full: len(each.vertices) for each in data.meshes},
    "images": {each.filepath: bool(each.packed_file) for each in data.images},
    "others": [data.materials.keys(), data.texts.keys(), data.use_autopack],
}
"""
# Every forked copy of Blender then fails at once.
NO_FORKS = "import os; os.register_at_fork(after_in_child=lambda: os._exit(1))\n"


@contextlib.contextmanager
def served(home, security=None):
    home.configure({"blender": {"mode": "headless"}}, PATIENT_HUB, security)
    with home.serve() as hub:
        yield Session(home, hub, "blender")


def told(answer):
    return " ".join(answer.get("warnings", []))


def test_a_project_is_saved_alike_after_each_interruption(home):
    def edit(script=""):
        blender.run(OPEN)
        blender.run(script + add("Edited") + EDIT)

    with served(home) as blender:
        blender.run(MAKE)
        (blender.work_dir / "project/parts/packed.png").unlink()
        edit()
        direct = blender.run(SAVE_AND_DESCRIBE)
        assert direct["compressed"] and direct["driven"] == 98 and direct["mode"] == "EDIT_MESH"
        assert direct["pixels"] == {"packed.png": [1, 0], "outside.png": [1, 1]}
        assert direct["saved"]["libraries"] == ["//parts/library.blend"]
        assert direct["saved"]["meshes"] == {"Cube": 26, "Cube [library.blend]": 8}

        edit()
        blender.fail("bpy.data.use_autopack = True; bpy.data.batch_remove(bpy.data.libraries); 1/0")
        assert blender.run(SAVE_AND_DESCRIBE) == direct
        edit()
    with served(home, {"allow_dangerous_scripts": True}) as blender:
        assert told(blender.look(capture=False)) == ""
        assert blender.run(SAVE_AND_DESCRIBE) == direct

        edit(NO_FORKS + add("In the process"))
        wait_until_saved(blender, "In the process")
        blender.run("bpy.data.objects.remove(bpy.data.objects['In the process'])")
        assert blender.run(SAVE_AND_DESCRIBE) == direct
        edit()
    (blender.work_dir / "project/parts/library.blend").unlink()
    with served(home) as blender:
        assert "library.blend is gone" in told(blender.look(capture=False))


def test_a_checkpoint_runs_no_handler_and_packs_nothing(home):
    with served(home) as blender:
        blender.run("""
image = bpy.data.images.new("Outside", 2, 2)
image.filepath_raw = LMM_WORK_DIR + "/outside.png"
image.save()
bpy.data.use_autopack = True
bpy.app.handlers.save_pre.append(lambda *_: open(LMM_WORK_DIR + "/handled", "w").close())
""")
    assert not (blender.work_dir / "handled").exists()
    with served(home) as blender:
        kept = "result = [bpy.data.use_autopack, bool(bpy.data.images['Outside'].packed_file)]"
        assert blender.run(kept) == [True, False]


SET_UP = """
import addon_utils
addon_utils.enable("node_wrangler", default_set=True)
addon_utils.disable("io_scene_fbx", default_set=True)
bpy.context.preferences.filepaths.save_version = 0
bpy.context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
bpy.app.driver_namespace.update(speed=2.5, wobble=lambda x: x)

def follow(scene): pass
bpy.app.handlers.frame_change_post.append(follow)

class OBJECT_OT_mine(bpy.types.Operator):
    bl_idname, bl_label = "object.mine", "Mine"
bpy.utils.register_class(OBJECT_OT_mine)
bpy.types.Object.weight = bpy.props.FloatProperty()
"""
SETTINGS = """
preferences = bpy.context.preferences
result = [
    "node_wrangler" in preferences.addons, "io_scene_fbx" in preferences.addons,
    preferences.filepaths.save_version, preferences.edit.keyframe_new_interpolation_type,
    bpy.app.driver_namespace.get("speed"),
]
"""


def test_what_scripts_set_up_is_kept_or_named(home):
    with served(home) as blender:
        blender.run(SET_UP)
    with served(home) as blender:
        answer = blender.execute(SETTINGS)
    assert answer["result"] == [True, False, 0, "LINEAR", 2.5]
    assert told(answer).partition("gone: ")[2].partition(". Set")[0].split(", ") == [
        "driver_namespace['wobble']",
        "the class OBJECT_OT_mine",
        "the frame_change_post handler follow",
        "the property Object.weight",
    ]


def test_a_file_that_was_saved_after_the_checkpoint_is_the_one_that_comes_back(home):
    with served(home) as blender:
        pid = blender.pid()
        blender.run(add("Older"))
        wait_until_saved(blender, "Older")
        save = "bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/new.blend')"
        blender.run("bpy.ops.wm.read_homefile(use_empty=True)\n" + add("Newer") + save)
        kill_and_wait(pid)
        assert names(blender) == ["Newer"]
        assert blender.state()["file"] == str(blender.work_dir / "new.blend")


def test_a_script_that_only_reads_leaves_the_checkpoint_alone(home):
    with served(home) as blender:
        blender.run(add("Kept"))
        wait_until_saved(blender, "Kept")
        before = checkpoint(home)
        assert "Kept" in names(blender)
    assert checkpoint(home) == before


def test_calls_are_served_while_a_checkpoint_is_written(home):
    hold = "import os, signal\n"
    hold += "os.register_at_fork(after_in_child=lambda: signal.raise_signal(signal.SIGSTOP))\n"
    with served(home) as blender:
        pid = blender.pid()
        blender.run(hold + add("First"))
        (copy,) = wait_until(lambda: descendants(pid), "the fork")
        try:
            assert "First" in names(blender)
            assert not (blender.work_dir / ".checkpoint/documents.json").exists()
        finally:
            os.kill(copy, signal.SIGCONT)
        wait_until_saved(blender, "First")

"""Blender through the hub, in each way of running it."""

import pytest
from PIL import Image

from harness import wait_until
from harness.blender import RESET, add, names, session
from harness.examples import examples
from harness.opened import Opened, Session, one_per_way
from harness.system import covered

START = ["Camera", "Cube", "Light"]
RED_BALL = """
bpy.ops.mesh.primitive_uv_sphere_add(radius=2, location=(0, 0, 0.5))
ball = bpy.context.active_object
ball.name = "Ball"
red = bpy.data.materials.new("Red")
red.use_nodes = True
red.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (1, 0, 0, 1)
ball.data.materials.append(red)
"""
# Only what reads, so that asking makes no undo step either.
SETTINGS = """
scene = bpy.context.scene
result = [
    bpy.data.filepath, bpy.data.is_dirty, bpy.context.mode, repr(scene.camera),
    scene.render.engine, scene.render.filepath, scene.render.resolution_x, scene.cycles.samples,
    [each.name for each in bpy.context.selected_objects], list(scene.cursor.location),
    scene.tool_settings.use_snap, [list(each.diffuse_color) for each in bpy.data.materials],
    [getattr(bpy.data, kind).keys() for kind in "images scenes cameras objects worlds".split()],
]
"""
WRECK = """
bpy.data.objects["Cube"].data.vertices[0].co.z = 5
bpy.data.objects["Light"]["note"] = 1
bpy.data.materials["Material"].diffuse_color = (0, 0, 1, 1)
bpy.data.objects.remove(bpy.data.objects["Ball"])
bpy.context.scene.cursor.location.x = 3
bpy.context.scene.tool_settings.use_snap = True
bpy.ops.mesh.primitive_cone_add(location=(2, 0, 0))
bpy.ops.object.mode_set(mode="EDIT")
bpy.ops.mesh.subdivide()
"""
DETAILS = """
result = [list(bpy.data.objects["Cube"].data.vertices[0].co), bpy.data.objects["Light"].get("note")]
"""

WAYS = ["window", "headless", pytest.param("background", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def instances(tmp_path_factory, display):
    yield from one_per_way(session, tmp_path_factory, display)


@pytest.fixture(params=WAYS)
def blender(request, instances):
    found = instances(request.param)
    found.run(RESET)
    return found


def only(*ways):
    return pytest.mark.parametrize("blender", ways, indirect=True)


def red_share(picture):
    pixels = picture.convert("RGB").resize((64, 64)).tobytes()
    reds = [r > 60 and r > 2 * max(g, b) for r, g, b in zip(*[iter(pixels)] * 3, strict=True)]
    return sum(reds) / len(reds)


def undo(blender):
    blender.run("bpy.ops.ed.undo()", undo=False)


def test_what_a_script_makes_is_in_state_and_picture(blender):
    assert red_share(blender.look(max_size=256).picture) == 0
    blender.run(RED_BALL)
    if blender.way == "window":
        assert "diffuse_color" in " ".join(blender.look()["warnings"])
        blender.run("bpy.data.materials['Red'].diffuse_color = (1, 0, 0, 1)")
    answer = blender.look(max_size=256)
    state = answer["state"]
    (ball,) = [each for each in state["objects"] if each["name"] == "Ball"]
    assert (ball["type"], ball["location"], ball["materials"]) == ("MESH", [0, 0, 0.5], ["Red"])
    assert ball["dimensions"] == pytest.approx([4, 4, 4], abs=0.01)
    assert {"name": "Red", "color": [1, 0, 0, 1], "users": 1} in state["materials"]
    assert (state["scene"], state["selected_objects"]) == ("Scene", ["Ball"])
    assert state["frame_range"] == {"start": 1, "end": 250}
    assert "2 mesh" in state["summary"]
    assert red_share(answer.picture) > 0.02
    assert ("preview" in " ".join(answer["warnings"])) == (blender.way != "window")


def test_an_error_has_the_scripts_line_and_the_output_before_it(blender):
    answer = blender.fail("print('before')\n\nbpy.data.objects['Nothing']")
    assert (answer["stdout"], answer["error"]["type"]) == ("before\n", "KeyError")
    assert 'File "<libremodular>", line 3' in answer["error"]["traceback"]


def test_looking_changes_nothing(blender):
    blender.run(add("First") + "bpy.data.batch_remove(bpy.data.images)")
    blender.run(RED_BALL + "bpy.context.scene.camera = None")
    save = "bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/saved.blend')"
    blender.run(save, undo=False)
    if blender.way == "window":
        wait_until(lambda: blender.run("result = not bpy.data.is_dirty"))
    before = blender.run(SETTINGS)
    assert blender.look(max_size=128).picture
    assert blender.run(SETTINGS) == before
    undo(blender)
    assert names(blender) == sorted([*START, "First"])


@only("headless")
def test_a_scene_with_no_camera_is_framed(blender):
    far_away = "ball.location = (500, 300, -80)\n"
    rest = "for name in 'Camera', 'Cube', 'Light': bpy.data.objects.remove(bpy.data.objects[name])"
    blender.run(RED_BALL + far_away + rest)
    answer = blender.look(max_size=256)
    assert red_share(answer.picture) > 0.05
    assert "no camera" in " ".join(answer["warnings"])
    assert "scene.camera" in answer["state"]["summary"]


FAR_AND_RED = """
red = bpy.data.materials["Material"]
red.diffuse_color = (1, 0, 0, 1)
cube, scene = bpy.data.objects["Cube"], bpy.context.scene
bpy.data.batch_remove([bpy.data.objects["Camera"], bpy.data.objects["Light"]])
scene.collection.children[0].objects.unlink(cube)
far = (200, 300, -80)

def place(data):
    thing = bpy.data.objects.new("Thing", data)
    thing.location = far
    scene.collection.objects.link(thing)
    if data:
        data.materials.append(red)
    return thing
"""
WITHOUT_A_MESH_OF_ITS_OWN = {
    "collection": """
parts = bpy.data.collections.new("Parts")
parts.objects.link(cube)
cube.location.z = 40
thing = place(None)
thing.instance_type, thing.instance_collection = "COLLECTION", parts
""",
    "vertices": """
points = bpy.data.meshes.new("Points")
points.from_pydata([(0, 0, 50)], [], [])
thing = place(points)
thing.instance_type, cube.parent = "VERTS", thing
scene.collection.objects.link(cube)
""",
    "geometry nodes": """
cube.location.z = 40
bpy.context.view_layer.objects.active = thing = place(bpy.data.meshes.new("Nothing"))
bpy.ops.node.new_geometry_nodes_modifier()
tree = thing.modifiers[0].node_group
source = tree.nodes.new("GeometryNodeObjectInfo")
source.inputs["Object"].default_value, source.inputs["As Instance"].default_value = cube, True
move = tree.nodes.new("GeometryNodeTransform")
move.inputs["Translation"].default_value = (0, 0, 60)
tree.links.new(source.outputs["Geometry"], move.inputs[0])
tree.links.new(move.outputs[0], tree.nodes["Group Output"].inputs[0])
""",
    "text": """
text = bpy.data.curves.new("Text", "FONT")
text.body, text.extrude = "H", 0.2
place(text)
""",
    "curve": """
curve = bpy.data.curves.new("Curve", "CURVE")
curve.dimensions, curve.bevel_depth = "3D", 0.5
points = curve.splines.new("POLY").points
points.add(1)
points[0].co, points[1].co = (0, 0, 0, 1), (0, 0, 2, 1)
place(curve)
""",
    "beside a hidden collection": """
place(cube.data.copy())
scene.collection.children[0].objects.link(cube)
scene.collection.children[0].hide_render = True
""",
}


@only("headless")
@pytest.mark.parametrize("kind", WITHOUT_A_MESH_OF_ITS_OWN)
def test_whatever_renders_is_framed(blender, kind):
    blender.run(FAR_AND_RED + WITHOUT_A_MESH_OF_ITS_OWN[kind])
    answer = blender.look(max_size=128)
    assert red_share(answer.picture) > 0.02
    assert "blank" not in " ".join(answer["warnings"])
    if kind == "collection":
        assert answer["state"]["objects"][0]["instance_of"] == "Parts"


@only("headless")
def test_a_blank_picture_is_explained(blender):
    blender.run(FAR_AND_RED + "bpy.ops.curve.primitive_bezier_circle_add()")
    assert "no bevel" in " ".join(blender.look(max_size=64)["warnings"])


TINY_RENDER = """
scene = bpy.context.scene
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
scene.render.resolution_percentage = 1
scene.render.filepath = LMM_WORK_DIR + "/tiny"
"""
DESELECT = "bpy.ops.object.select_all(action='DESELECT')\n"


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        (DESELECT * 2 + "bpy.ops.object.delete()", "object.delete` did nothing"),
        (TINY_RENDER + "bpy.ops.render.render()", "write_still=True"),
        (
            TINY_RENDER + "scene.frame_end, scene.render.use_overwrite = 1, False\n"
            "for _ in range(2): bpy.ops.render.render(animation=True)",
            "wrote nothing",
        ),
        (
            DESELECT
            + "bpy.ops.wm.obj_export(filepath=LMM_WORK_DIR + '/a.obj', export_selected_objects=True)",
            "selection, which is empty",
        ),
        (TINY_RENDER + "bpy.ops.render.render(write_still=True)", None),
        ("bpy.ops.wm.obj_export(filepath=LMM_WORK_DIR + '/b.obj')", None),
    ],
    ids=["cancelled", "no write_still", "skipped frames", "no selection", "render", "export"],
)
def test_an_operator_that_did_nothing_is_pointed_out(blender, script, warning):
    answer = blender.execute_when_free(script)
    assert answer["status"] == "ok", answer
    assert [warning in each for each in answer.get("warnings", [])] == ([True] if warning else [])


@only("headless")
def test_a_tilde_is_the_users_home_or_the_answer_says_that_it_was_not(blender):
    folder = f"~/{blender.work_dir.relative_to(blender.home.path)}"
    script = f"""{TINY_RENDER}
bpy.ops.wm.save_as_mainfile(filepath="{folder}/home.blend", copy=True)
scene.render.filepath = "{folder}/home.png"
bpy.ops.render.render(write_still=True)
bpy.data.images["Render Result"].save_render("{folder}/stray.png")
result = scene.render.filepath
"""
    answer = blender.execute(script)
    assert answer["result"] == f"{folder}/home.png", answer
    assert {each.name for each in blender.work_dir.glob("home.*")} == {"home.blend", "home.png"}
    (warning,) = answer["warnings"]
    assert "stray.png" in warning and "expanduser" in warning


@only("headless")
def test_a_scene_that_is_set_up_for_video_has_a_picture(blender):
    for_video = """
settings = bpy.context.scene.render.image_settings
if bpy.app.version >= (5, 0):
    settings.media_type = "VIDEO"
settings.file_format = "FFMPEG"
"""
    blender.run(RED_BALL + for_video)
    assert red_share(blender.look(max_size=128).picture) > 0.02


@only("window")
def test_a_covered_window_still_gives_its_viewport(blender, display):
    with covered(display):
        blender.run(RED_BALL + "red.diffuse_color = (1, 0, 0, 1)")
        answer = blender.look(max_size=256)
    assert "preview" not in " ".join(answer["warnings"])
    assert red_share(answer.picture) > 0.02


@only("window")
def test_a_window_with_no_viewport_gives_a_preview(blender):
    no_viewport = """
for area in bpy.context.screen.areas:
    if area.type == "VIEW_3D":
        area.type = "CONSOLE"
"""
    blender.run(RED_BALL + no_viewport)
    answer = blender.look(max_size=256)
    assert "Workbench" in " ".join(answer["warnings"])
    assert red_share(answer.picture) > 0.02


def test_without_a_graphics_driver_the_picture_comes_from_cycles(home):
    opened = Opened(home, "blender")
    opened.env["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(home.path / "no driver.json")
    with opened, home.serve() as hub:
        blender = Session(home, hub, "blender")
        blender.run(RED_BALL)
        wait_until(lambda: "needs EGL" in " ".join(blender.look(max_size=16)["warnings"]))
        answer = blender.look(max_size=128)
        assert "Cycles" in " ".join(answer["warnings"])
        assert red_share(answer.picture) > 0.02


@only("headless")
def test_with_no_window_a_scripts_render_is_the_picture_until_the_next_change(blender):
    blender.run("""
scene = bpy.context.scene
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
scene.render.resolution_percentage = 5
scene.render.image_settings.color_depth = "16"
bpy.data.objects["Light"].data.color = (1, 0, 0)
bpy.ops.render.render()
""")
    before = blender.run(SETTINGS)
    answer = blender.look()
    assert answer["warnings"] == ["The picture is the render that the last script made."]
    assert answer.picture.size == (96, 54)
    colours = answer.picture.convert("RGB").getcolors(96 * 54)
    assert max(red - green for _, (red, green, _) in colours) > 50
    assert blender.run(SETTINGS) == before
    blender.run("bpy.data.objects['Cube'].location.x = 1")
    for _ in range(2):
        assert "preview" in blender.look(max_size=200)["warnings"][0]


def test_each_script_is_one_undo_step(blender):
    blender.run(add("A"))
    blender.run(add("B") + add("C") + "bpy.ops.mesh.primitive_cone_add()")
    blender.run("result = len(bpy.data.objects)")
    undo(blender)
    assert names(blender) == ["A", *START]
    undo(blender)
    assert names(blender) == START


def test_a_failed_script_is_rolled_back_and_earlier_work_stays(blender):
    blender.run(RED_BALL)
    blender.run(add("Unrecorded"), undo=False)
    before, details = blender.look(max_size=256), [blender.run(SETTINGS), blender.run(DETAILS)]
    assert blender.fail(WRECK + "raise ValueError")["rollback"] == "complete"
    after = blender.look(max_size=256)
    assert after["state"] == before["state"]
    assert after.picture.tobytes() == before.picture.tobytes()
    assert [blender.run(SETTINGS), blender.run(DETAILS)] == details


def test_rollback_in_edit_mode_covers_the_whole_file(blender):
    blender.run("bpy.ops.object.mode_set(mode='EDIT'); bpy.ops.mesh.subdivide()")
    wreck = "bpy.ops.mesh.subdivide(); bpy.data.objects['Light']['note'] = 1; 1 / 0"
    assert blender.fail(wreck)["rollback"] == "complete"
    assert blender.state()["mode"] == "EDIT_MESH"
    blender.run("bpy.ops.object.mode_set(mode='OBJECT')")
    assert blender.run("result = len(bpy.data.meshes['Cube'].vertices)") == 26
    assert blender.run(DETAILS)[1] is None


@only("window")
def test_rollback_keeps_the_users_own_edit(blender):
    # Made between two scripts, with no undo step, to something that no fingerprint holds.
    blender.run("""
def edit():
    bpy.data.lights["Light"].energy = 7
bpy.app.timers.register(edit, first_interval=0.2)
""")
    energy = "result = bpy.data.lights['Light'].energy"
    wait_until(lambda: blender.run(energy) == 7)
    for script in ("int('x').bit_length()", add("Half") + "1 / 0"):
        assert blender.fail(script)["rollback"] == "complete"
        assert (blender.run(energy), names(blender)) == (7, START)


@only("headless")
@pytest.mark.parametrize(
    ("script", "rollback"),
    [
        ("bpy.data.images['Canvas'].pixels[0] = 0.5", "attempted"),
        ("bpy.data.lights[0].energy = 1; bpy.ops.ed.undo_push()", "attempted"),
        ("bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/other.blend')", "attempted"),
        ("it = bpy.data.images['Canvas']; it.pixels[0] = 0.5; it.pack()", "attempted"),
        ("bpy.app.driver_namespace['left'] = 1", "attempted"),
        ("bpy.ops.wm.read_homefile(use_empty=True)", "none"),
    ],
)
def test_rollback_does_not_claim_more_than_it_did(blender, script, rollback):
    blender.run("bpy.data.images.new('Canvas', 4, 4)")
    assert blender.fail(script + "; 1 / 0")["rollback"] == rollback


@only("headless")
def test_with_undo_off_a_failed_script_keeps_its_changes(blender):
    assert blender.fail(add("Half") + "1 / 0", undo=False)["rollback"] == "none"
    assert "Half" in names(blender)


def test_a_script_goes_on_after_loading_a_file(blender):
    blender.run(add("Saved") + "bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/a.blend')")
    for load, objects in (
        ("read_factory_settings(use_empty=True)", []),
        ("open_mainfile(filepath=LMM_WORK_DIR + '/a.blend')", [*START, "Saved"]),
    ):
        then = "bpy.ops.mesh.primitive_cone_add()\nbpy.context.active_object.name = 'Then'"
        blender.run(f"bpy.ops.wm.{load}\nbpy.ops.wm.{load}\n{then}")
        assert blender.fail(add("Half") + "1 / 0")["rollback"] == "complete"
        assert names(blender) == [*objects, "Then"]


@only("headless")
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("bpy.context.object.locaton", "location"),
        ("bpy.context.object.select = True", "select_set(True)"),
        ("bpy.context.scene.objects.link(None)", "collection.objects.link"),
        ("bpy.data.lamps", "bpy.data.lights"),
        ("bpy.ops.mesh.primitive_cub_add()", "Nearest: mesh.primitive_cube_add"),
        ("bpy.ops.mesh.primitive_cube_add(loction=(0, 0, 0))", "Nearest: location"),
        ("bpy.ops.mesh.primitive_cube_add(radius=1)", "twice the radius"),
        ("bpy.context.scene.render.engine = 'cycles'", "Nearest: CYCLES"),
        ("bpy.context.object.modifiers.new('m', 'SUBSURFACE')", "Nearest: SUBSURF"),
        ("bpy.data.objects.new(name='a', data=None)", "new(name, object_data)"),
        ("bpy.data.objects['cube']", "Nearest: Cube"),
        ("bpy.data.materials['Material'].node_tree.nodes.new('ShaderNodeNoise')", "TexNoise"),
        ("bpy.ops.mesh.subdivide()", "the mode is OBJECT"),
    ],
)
def test_a_hint_gives_the_version_and_the_real_name(blender, script, expected):
    hint = blender.fail(script)["hint"]
    assert expected in hint
    assert blender.look(capture=False)["app_version"] in hint


@only("headless")
@pytest.mark.parametrize(
    ("script", "rule"),
    [
        ("bpy.ops.wm.quit_blender()", "G-2"),
        ("bpy.ops.wm.save_as_mainfile(filepath={outside!r})", "G-4"),
        ("bpy.ops.wm.obj_export(filepath={outside!r})", "G-4"),
        ("bpy.data.images[0].save_render({outside!r})", "G-4"),
    ],
)
def test_the_guard_knows_blenders_own_functions(blender, script, rule):
    answer = blender.execute(script.format(outside=str(blender.home.path / "outside")))
    assert answer["status"] == "refused"
    assert rule in answer["reason"]


def test_the_documented_examples(blender):
    assert [blender.run(each) for each in examples("blender")] == [
        8,
        [1, 48],
        "ring.png",
    ]
    with Image.open(blender.work_dir / "ring.png") as render:
        assert render.size == (320, 180)
        assert red_share(render) > 0
    assert (blender.work_dir / "ring.blend").exists()


@pytest.mark.slow
def test_the_addon_starts_the_bridge_with_no_click(home, display):
    with Opened(home, "blender", display, addon_only=True) as opened, home.serve() as hub:
        assert opened.command == ["blender"]
        blender = Session(home, hub, "blender")
        blender.run("bpy.ops.script.reload()")
        assert names(blender) == START
        assert opened.log.read_text().count("LMM bridge listening") == 1

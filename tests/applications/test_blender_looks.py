"""Choosing what to see of Blender: views, frames and regions, its state and its API."""

import pytest
from PIL import ImageChops, ImageStat

from harness import wait_until
from harness.blender import RESET, add, names, session
from harness.checkpoints import unsaved_scripts, wait_until_all_saved
from harness.opened import one_per_way

BALLS = """
bpy.data.objects.remove(bpy.data.objects["Cube"])
scene = bpy.context.scene
for axis, name in enumerate(("Red", "Green", "Blue")):
    unit = [float(axis == each) for each in range(3)]
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=[1.5 * each for each in unit])
    ball = bpy.context.active_object
    ball.name = name
    ball.data.materials.append(bpy.data.materials.new(name))
    ball.data.materials[0].diffuse_color = (*unit, 1)
red, green, blue = (bpy.data.objects[name] for name in ("Red", "Green", "Blue"))
"""
RED_RISES = """
scene.frame_start, scene.frame_end = 11, 14
for frame, height in ((11, -1), (14, 1)):
    red.location.z = height
    red.keyframe_insert("location", frame=frame)
scene.frame_set(12)
"""
UNKEYED = """
camera = scene.camera
camera.data.keyframe_insert("lens")
red['a "b".c'] = 1.0
red.keyframe_insert('["a \\\\"b\\\\".c"]')
shader = bpy.data.materials["Material"].node_tree.nodes["Principled BSDF"]
shader.inputs["Roughness"].keyframe_insert("default_value")
scene.keyframe_insert("gravity")
green.keyframe_insert("scale")
action, green.animation_data.action = green.animation_data.action, None
green.animation_data.nla_tracks.new().strips.new("Strip", 1, action)
other = bpy.data.objects.new("Other", bpy.data.cameras.new("Other"))
scene.collection.objects.link(other)
scene.timeline_markers.new("Cut", frame=13).camera = other
scene.frame_set(12, subframe=0.5)
scene.camera = camera
bpy.context.view_layer.update()
red.location.y, red['a "b".c'], camera.data.lens, scene.gravity.x, green.scale.x = 1, 2.0, 30, 3, 2
shader.inputs["Roughness"].default_value = 0.125
"""
# Only what reads, so that asking makes no undo step either.
FACTS = """
scene, things = bpy.context.scene, bpy.data.objects
shader = bpy.data.materials["Material"].node_tree.nodes["Principled BSDF"]
result = [
    [things["Red"].matrix_world[1][3], things["Red"]['a "b".c'], things["Camera"].data.lens],
    [scene.gravity.x, things["Green"].scale.x, shader.inputs["Roughness"].default_value],
    [scene.frame_current, scene.frame_subframe, scene.camera.name, len(scene.timeline_markers)],
    bpy.data.is_dirty, [each.name for each in bpy.context.selected_objects],
    [getattr(bpy.data, kind).keys() for kind in "actions images scenes cameras objects".split()],
]
"""


@pytest.fixture(scope="module")
def instances(tmp_path_factory, display):
    yield from one_per_way(session, tmp_path_factory, display)


@pytest.fixture(params=[pytest.param("window", marks=pytest.mark.slow), "headless"])
def blender(request, instances):
    found = instances(request.param)
    found.run(RESET)
    return found


headless = pytest.mark.parametrize("blender", ["headless"], indirect=True)
# For what a window does in its own way.
both_ways = pytest.mark.parametrize("blender", ["window", "headless"], indirect=True)


def see(blender, **choice):
    return blender.look(**{"max_size": 160, **choice}).picture.convert("RGB")


def box(picture, colour):
    """Left, top, right and bottom of what has that colour, as fractions; None without any."""
    bands = list(picture.split())
    own = bands.pop(("red", "green", "blue").index(colour))
    lead = ImageChops.subtract(own, ImageChops.lighter(*bands))
    # The viewport's axes are paler.
    found = ImageChops.subtract(lead, ImageChops.lighter(*bands)).point(lambda v: 255 * (v > 15))
    edges = found.getbbox()
    return edges and [edge / side for edge, side in zip(edges, picture.size * 2, strict=True)]


def centre(picture, colour):
    left, top, right, bottom = box(picture, colour)
    return (left + right) / 2, (top + bottom) / 2


def told(answer):
    return " ".join(answer.get("warnings", []))


def test_each_side_is_seen_as_in_blenders_view_menu(blender):
    blender.run(BALLS + "scene.timeline_markers.new('Cut', frame=1).camera = scene.camera")
    for view, right, upper in (
        ("front", "red", "blue"),
        ("side", "green", "blue"),
        ("top", "red", "green"),
    ):
        picture = see(blender, view=view)
        # The balls are 1.5 apart, and 2.5 with a margin fill the picture's 90 rows.
        (x, y), (upper_x, upper_y) = centre(picture, right), centre(picture, upper)
        assert (x - upper_x) * picture.width == pytest.approx(49, abs=2), view
        assert (y - upper_y) * picture.height == pytest.approx(49, abs=4), view


@headless
def test_around_is_four_views_in_one_sheet(blender):
    blender.run(BALLS)
    sheet = see(blender, view="around", max_size=400)
    width, height = sheet.width // 2, sheet.height // 2
    tiles = [sheet.crop((x, y, x + width, y + height)) for y in (0, height) for x in (0, width)]
    assert all(box(tile, colour) for tile in tiles for colour in ("red", "green", "blue"))
    assert len({round(centre(tile, "green")[1], 1) for tile in tiles}) > 1


@headless
def test_an_object_fills_the_picture_even_behind_a_wall(blender):
    blender.run(BALLS + "green.location.x = 40\nbpy.ops.mesh.primitive_cube_add(size=84)")
    blender.run("bpy.ops.mesh.primitive_cube_add(location=(40, 1.5, 0), size=2.4)")
    picture = see(blender, view="Green")
    _, top, _, bottom = box(picture, "green")
    assert bottom - top > 0.5 and not box(picture, "red")
    assert centre(picture, "green") == pytest.approx((0.5, 0.5), abs=0.03)


@headless
def test_a_camera_is_looked_through(blender):
    blender.run(BALLS)
    usual = see(blender).tobytes()
    assert see(blender, view="camera").tobytes() == usual
    blender.run("bpy.context.scene.camera = None")
    assert see(blender, view="Camera").tobytes() == usual != see(blender).tobytes()


@headless
def test_a_preview_leaves_out_subdivision_only_where_there_is_much(blender):
    plain = see(blender, max_size=96).tobytes()
    blender.run("bpy.data.objects['Cube'].modifiers.new('Smooth', 'SUBSURF')")
    assert "Subdivision" not in told(blender.look(max_size=96))
    smooth = see(blender, max_size=96).tobytes()
    assert smooth != plain
    blender.run("""
bpy.ops.mesh.primitive_grid_add(x_subdivisions=250, y_subdivisions=200, location=(0, 0, 500))
modifier = bpy.context.object.modifiers.new("Smooth", "SUBSURF")
modifier.show_viewport = False
""")
    wait_until_all_saved(blender)
    assert "Multiresolution, which are on 50,006 faces" in told(blender.look(max_size=96))
    assert see(blender, max_size=96).tobytes() == plain
    assert unsaved_scripts(blender) == 0
    assert blender.run("result = bpy.context.scene.render.use_simplify") is False
    blender.run("bpy.data.objects['Grid'].hide_render = True")
    assert see(blender, max_size=96).tobytes() == smooth


@headless
def test_what_is_not_there_is_refused_with_what_is(blender):
    blender.run(BALLS + RED_RISES + "scene.camera = None")
    for choice, advice in (
        ({"view": "Rde"}, "'Red'"),
        ({"view": "Rde", "capture": False}, "'front'"),
        ({"view": "camera"}, "no camera"),
        ({"view": "Light"}, "no shape"),
        ({"page": 5}, "1 to 4"),
        ({"document": "other.blend"}, "'Untitled'"),
    ):
        answer = blender.hub.state("blender", **choice)
        assert (answer["state"], answer.picture) == (None, None), choice
        assert advice in told(answer)


@both_ways
def test_pages_are_frames_from_the_start_of_the_animation(blender):
    blender.run(BALLS + RED_RISES)
    for view in ({}, {"view": "front"}):
        first, last = (see(blender, page=page, max_size=320, **view) for page in (1, 4))
        assert centre(first, "red")[1] > centre(last, "red")[1] + 0.1
        assert centre(first, "blue") == centre(last, "blue")
    answer = blender.look(page="all", max_size=400)
    assert told(answer).count("page 1 is frame 11") == 1
    assert ("preview" in told(answer)) == (blender.way == "headless")
    assert answer["state"]["frame"] == 12


@headless
def test_a_simulation_stays_where_it_was_and_moves_once_it_is_baked(blender):
    blender.run(f"""{BALLS}
bpy.ops.rigidbody.object_add()
for frame in range(1, 21):
    scene.frame_set(frame)
""")
    height = "result = bpy.data.objects['Blue'].matrix_world[2][3]"
    before = blender.run(height)
    assert "not baked" in told(blender.look(page=30, view="front", max_size=32))
    assert blender.run(height) == before < 0
    blender.run("bpy.ops.ptcache.bake_all()")
    first, later = (see(blender, page=page, view="camera") for page in (1, 15))
    assert centre(later, "blue")[1] > centre(first, "blue")[1] + 0.2


def assert_is_that_part(blender, **choice):
    region = [0.4, 0.25, 0.7, 0.65]
    whole, part = see(blender, max_size=480, **choice), see(blender, region=region, **choice)
    assert max(part.size) == 160
    edges = [edge * side for edge, side in zip(region, whole.size * 2, strict=True)]
    expected = whole.resize(part.size, box=edges)
    assert part.width / part.height == pytest.approx(0.75 * whole.width / whole.height, rel=0.02)
    assert centre(part, "blue") == pytest.approx(centre(expected, "blue"), abs=0.02)
    # The viewport's lines keep their width.
    assert max(ImageStat.Stat(ImageChops.difference(part, expected)).mean) < 6


@both_ways
def test_a_region_is_that_part_of_the_picture(blender):
    blender.run(
        BALLS + "scene.camera.data.shift_x, scene.camera.data.sensor_fit = 0.05, 'VERTICAL'"
    )
    assert_is_that_part(blender)
    assert_is_that_part(blender, view="top")


def test_a_region_is_drawn_anew(blender):
    blender.run(BALLS + "red.location = 0, 0, 0\nred.scale = 0.004, 0.004, 0.004")
    blender.run("""
camera = bpy.context.scene.camera
camera.location, camera.rotation_euler = (0, -10, 0), (1.5707963, 0, 0)
""")
    assert not box(see(blender), "red")
    close = see(blender, region=[0.499, 0.499, 0.501, 0.501])
    left, top, right, bottom = box(close, "red")
    assert (right - left) * close.width == pytest.approx((bottom - top) * close.height, abs=4)
    assert right - left > 0.05


@headless
@pytest.mark.parametrize("depth", ["8", "16"])
def test_a_region_of_a_render_has_its_own_pixels_and_other_looks_keep_it(blender, depth):
    blender.run(f"""{BALLS}
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
scene.render.resolution_x, scene.render.resolution_y = 120, 80
scene.render.image_settings.color_depth = "{depth}"
bpy.ops.render.render()
""")
    whole = see(blender)
    assert "preview" in told(blender.look(view="top", page=2, max_size=32))
    assert see(blender).tobytes() == whole.tobytes()
    part = see(blender, region=[0.25, 0, 0.75, 0.5], max_size=60)
    difference = ImageChops.difference(part, whole.crop((30, 0, 90, 40)))
    assert part.size == (60, 40) and max(high for _, high in difference.getextrema()) <= 2


@both_ways
def test_no_look_changes_anything(blender):
    blender.run(add("First") + "bpy.data.batch_remove(bpy.data.images)")
    blender.run(BALLS + RED_RISES + UNKEYED)
    if blender.way == "window":
        blender.run("bpy.ops.wm.save_as_mainfile(filepath=LMM_WORK_DIR + '/a.blend')", undo=False)
        wait_until(lambda: blender.run("result = not bpy.data.is_dirty"))
    else:
        wait_until_all_saved(blender)
    before = blender.run(FACTS)
    assert before[:3] == [[1, 2, 30], [3, 2, 0.125], [12, 0.5, "Camera", 1]]
    for choice in (
        {},
        {"page": "3-4"},
        {"view": "camera"},
        {"view": "front", "page": 3},
        {"view": "Red", "region": [0, 0, 0.5, 0.5]},
        {"region": [0, 0, 0.5, 0.5]},
        {"api": "cube"},
    ):
        answer = blender.look(max_size=128, **choice)
        assert blender.run(FACTS) == before, choice
        assert blender.way == "window" or unsaved_scripts(blender) == 0
        if choice == {"view": "camera"}:
            assert "no keyframe" in told(answer)
    blender.run("bpy.ops.ed.undo()", undo=False)
    assert names(blender) == ["Camera", "Cube", "First", "Light"]
    blender.look(view="top", page=2, max_size=32)
    blender.run("bpy.ops.ed.redo()", undo=False)
    assert "Red" in names(blender)


def test_a_look_between_two_scripts_puts_no_step_between_theirs(blender):
    blender.run(add("A"), description="Add one")
    blender.look(view="top", page=2, max_size=32)
    blender.run(add("B"), description="Add one")
    blender.run("bpy.ops.ed.undo(); bpy.ops.ed.undo()", undo=False)
    assert names(blender) == ["Camera", "Cube", "Light"]


def test_state_has_the_selection_inside_an_object(blender):
    assert not {"selected_elements", "selected_bones"} & blender.state().keys()
    blender.run("bpy.ops.object.mode_set(mode='EDIT')")
    blender.run("bpy.ops.mesh.subdivide()")
    assert blender.look(view="Cube", page=2, max_size=32).picture
    assert blender.state()["selected_elements"] == {"vertices": 26, "edges": 48, "faces": 24}
    blender.run("bpy.ops.object.mode_set(mode='OBJECT'); bpy.ops.object.armature_add()")
    for mode, operators in (("EDIT", "armature"), ("POSE", "pose")):
        blender.run(f"""
bpy.ops.object.mode_set(mode="{mode}")
bpy.ops.{operators}.select_all(action="SELECT")
""")
        assert blender.state()["selected_bones"] == ["Bone"]


@headless
def test_the_api_is_found_by_plain_words(blender):
    for words, name, signature in (
        ("add a cube", "bpy.ops.mesh.primitive_cube_add", "(size=2, "),
        ("export gltf", "bpy.ops.export_scene.gltf", "filepath="),
        ("new material", "bpy.data.materials.new", "new(name) -> Material"),
        ("new modifier", "Object.modifiers.new", "new(name, type)"),
        ("cycles samples", "Scene.cycles.samples", "samples: int"),
        ("insert keyframe", "bpy_struct.keyframe_insert", "(data_path, "),
        ("from_pydata", "Mesh.from_pydata", "vertices, edges, faces"),
        ("bevel", "bmesh.ops.bevel", "offset="),
    ):
        found = {each["name"]: each for each in blender.state(api=words, limit=5)["api"]}
        assert name in found, (words, list(found))
        assert signature in found[name]["signature"]


@headless
def test_the_api_follows_what_scripts_register(blender):
    def found():
        return [each["doc"] for each in blender.state(api="zebrafy")["api"]]

    assert found() == []
    blender.run("""
class Zebrafy(bpy.types.Operator):
    "Paints stripes"
    bl_idname, bl_label = "object.zebrafy", "Zebrafy"
bpy.utils.register_class(Zebrafy)
""")
    assert found() == ["Paints stripes"]
    blender.run("bpy.utils.unregister_class(bpy.types.OBJECT_OT_zebrafy)")
    assert found() == []

"""What the operator grants a launched application, and what the hub does at the edges."""

import contextlib
import re
import tomllib

import pytest
from PIL import Image

from harness import descendants
from harness.confined import USERS_FONT, Confined
from harness.inkscape import RED, WHITE, Drawing, edit, svg
from harness.outside import SECRET, Outside
from harness.users import USERS

MIB = 1 << 20
QUOTA = 16 * MIB
LIFTED = {"allow_dangerous_scripts": True}
SQUARES = edit("""
for place in range(3):
    svg.add(inkex.Rectangle.new(70 * place, 0, 60, 60)).style = {"fill": "red"}
""")


@pytest.fixture(
    scope="module", params=[(user, abi) for user in USERS for abi in (None, 1)], ids=str
)
def confined(request):
    with Confined.served("inkscape", *request.param) as served:
        served.assert_sound()
        yield served


def picture_of(confined, body):
    assert confined.run("open(LMM_DOCUMENT, 'w').write(text)", text=svg(body))["status"] == "ok"
    return Drawing(confined.home, confined.hub).picture()


def reads(drawing, path):
    return drawing.run(f"result = open({str(path)!r}).read()")


def writes(drawing, path):
    return drawing.run(f"open({str(path)!r}, 'w').write('new')")


def test_a_drawing_is_made_and_shown(confined):
    (confined.work / "current.svg").unlink()
    assert confined.run(SQUARES)["status"] == "ok"
    picture = Drawing(confined.home, confined.hub).picture()
    row = [picture.getpixel((picture.width * x // 210, 10)) for x in (30, 65, 100, 135, 170)]
    assert row == [RED, WHITE, RED, WHITE, RED]


def test_the_exporter_draws_a_granted_file_and_not_a_private_one(confined):
    with Outside(confined.home) as outside:
        for folder, is_drawn in ((outside.shown.parent, True), (outside.private.parent, False)):
            Image.new("RGBA", (8, 8), RED).save(path := folder / "red.png")
            picture = picture_of(
                confined, f'<image width="100" height="100" x:href="{path.as_uri()}"/>'
            )
            assert (picture.getpixel((5, 5)) == RED) == is_drawn


def test_a_users_own_font_is_drawn(confined):
    own, original, missing = (
        picture_of(confined, f'<text y="50" font-family="{family}">illicit</text>').tobytes()
        for family in (USERS_FONT, "DejaVu Sans Mono", "Homely Otherwise")
    )
    assert own == original != missing


def test_a_forked_script_has_no_way_to_the_hub(confined):
    script = """
import stat
result = []
for descriptor in range(256):
    try: result.append(stat.S_ISSOCK(os.fstat(descriptor).st_mode))
    except OSError: pass
"""
    assert set(confined.run(script)["result"]) == {False}


@pytest.mark.parametrize("trap", ["os.symlink(private, name)", "os.mkfifo(name)"])
@pytest.mark.parametrize("name", ["current.svg", ".capture.png"])
def test_a_link_or_a_fifo_where_the_hub_reads_gives_nothing_away(confined, name, trap):
    picture_of(confined, "")
    with Outside(confined.home) as outside:
        outside.private.write_text(svg(f'<rect id="{SECRET}"/>'))
        confined.run(f"os.unlink(name)\n{trap}", name=name, private=str(outside.private))
        seen = confined.hub.state("inkscape")
        assert seen.picture and SECRET not in str(seen)
        assert SECRET in outside.private.read_text("latin-1")


def test_without_landlock_nothing_starts_unless_the_operator_says_so(home):
    for confine, status in ((True, "refused"), (False, "ok")):
        home.configure(apps={"inkscape": {}}, security={"confine": confine})
        with home.serve(env={"LIBREMODULAR_LANDLOCK_ABI": 0}) as hub:
            answer = hub.execute("inkscape", "pass")
            assert answer["status"] == status
            if confine:
                assert "confine = false" in answer["reason"] and descendants(hub.pid) == []


def test_roots_open_what_they_name_and_no_more(home):
    for name in ("in", "out", "out2"):
        (home.path / name).mkdir()
        (home.path / name / "file").write_text(name)
    security = {**LIFTED, "extra_write_roots": ["~/out"]}
    with Drawing.served(home, security, extra_read_roots=["~/in"]) as drawing:
        for name, expected in {"in": "ok error", "out": "ok ok", "out2": "error error"}.items():
            path = home.path / name / "file"
            assert [do(drawing, path)["status"] for do in (reads, writes)] == expected.split()
            assert path.read_text() == ("new" if name == "out" else name)


def test_a_read_root_around_the_hubs_files_does_not_expose_them(home):
    (notes := home.path / "notes").write_text("notes")
    data, cache = home.work_dir("").parent, home.path / ".cache/libremodular-mcp"
    planted = [data / "work/blender/file", data / "modules/.file", cache / "compiled/file"]
    for path in planted:
        for folder in reversed(path.parents):
            folder.mkdir(mode=0o700, exist_ok=True)
        path.write_text(SECRET)
    with Drawing.served(home, LIFTED, extra_read_roots=["~"]) as drawing:
        assert reads(drawing, notes)["result"] == "notes"
        for path in (home.token_path, home.config_path, home.audit_path, *planted):
            answer = reads(drawing, path)
            assert answer["error"]["type"] == "PermissionError", path
            assert ("extra_read_roots" in answer["hint"]) == ("blender" in str(path))


@pytest.mark.parametrize(
    ("key", "root"),
    [
        ("extra_write_roots", "~"),
        ("extra_write_roots", "~/.local/state"),
        ("extra_write_roots", "~/.local/share/libremodular-mcp/work/blender"),
        ("extra_read_roots", "~/.config/libremodular-mcp"),
        ("extra_read_roots", "~/link"),
    ],
)
def test_a_root_that_would_expose_them_is_refused(home, key, root):
    (home.path / "link").symlink_to(home.token_path.parent)
    with Drawing.served(home, **{key: [root]}) as drawing:
        answer = drawing.run("pass")
    assert answer["status"] == "refused" and "belongs to the hub" in answer["reason"]


@pytest.mark.parametrize(
    ("do", "key", "folder"),
    [
        (reads, "extra_read_roots", 'my "best" photos'),
        (reads, "extra_read_roots", 'Zoë\'s "best" photos'),
        (writes, "extra_write_roots", "exports"),
        (reads, "extra_read_roots", ".local/share/libremodular-mcp/work/blender"),
    ],
)
def test_the_hints_line_allows_the_path(home, do, key, folder):
    with Drawing.served(home, LIFTED) as drawing:
        drawing.run("pass")
        (path := home.path / folder / "file").parent.mkdir(mode=0o700)
        path.write_text("old")
        line = re.search(rf"{key} = \[.*\]", do(drawing, path)["hint"])[0]
    with Drawing.served(home, LIFTED, **tomllib.loads(line)) as drawing:
        assert do(drawing, path)["status"] == "ok"


@contextlib.contextmanager
def small_quota():
    limits = {"max_work_bytes": QUOTA, "max_work_files": 400}
    with Confined.served("inkscape", "ordinary", hub=limits) as confined:
        assert confined.run(SQUARES)["status"] == "ok"
        yield confined


@pytest.mark.parametrize(
    ("key", "count", "size"), [("max_work_bytes", 5, QUOTA // 4), ("max_work_files", 450, 0)]
)
def test_after_a_quota_is_passed_work_goes_on_with_a_warning(key, count, size):
    with small_quota() as confined:
        script = "for n in range(count): open(f'junk{n}', 'wb').write(bytes(size))"
        answer = confined.run(script, count=count, size=size)
        assert answer["status"] == "unavailable" and key in answer["reason"]
        assert str(confined.work) in answer["reason"]

        warnings = " ".join(confined.assert_sound()["warnings"])
        assert key in warnings and str(confined.work) in warnings
        assert confined.hub.state("inkscape").picture.convert("RGBA").getpixel((5, 5)) == RED
        tidy = "for name in os.listdir(): name.startswith('junk') and os.unlink(name)"
        assert confined.run(tidy)["status"] == "ok"


def test_the_leeway_ends_at_twice_the_quota_and_the_refusal_names_the_way_out():
    with small_quota() as confined:
        script = "open(name, 'wb').write(bytes(size))"
        for number in range(12):
            answer = confined.run(script, name=f"junk{number}", size=QUOTA * 3 // 4)
        assert answer["status"] == "refused"
        assert str(confined.work) in answer["reason"] and "max_work_bytes" in answer["reason"]
        junk = list(confined.work.glob("junk*"))
        assert sum(file.stat().st_size for file in junk) < 3 * QUOTA
        for file in junk:
            file.unlink()
        confined.assert_sound()


def test_temporary_files_over_the_quota_are_cleared_by_the_hub():
    with small_quota() as confined:
        script = "for n in range(5): open(f'{os.environ[key]}/{n}', 'wb').write(bytes(size))"
        assert confined.run(script, key="TMPDIR", size=QUOTA // 4)["status"] == "unavailable"
        assert "warnings" not in confined.assert_sound()


def test_folders_nested_too_deep_are_named():
    with small_quota() as confined:
        confined.run("os.makedirs('d/' * 210)")
        answer = confined.run("pass")
        assert "more than 200 deep" in answer["reason"] and str(confined.work) in answer["reason"]

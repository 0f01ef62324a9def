"""Inkscape: drawings in the user's folders, their links, their rollback and their versions."""

import os
import signal

import pytest
from PIL import Image

from fidelity import make
from harness import Home, wait_until
from harness.inkscape import Drawing, edit, svg

RED, BLUE = (255, 0, 0), (0, 0, 255)
OWN = svg('<rect id="own" width="100" height="100" fill="blue"/>')
#: Five red squares in a row, each by another kind of link.
LINKED = svg(
    '<style>@import url("look.css");</style>'
    '<filter id="f" x="0" y="0" width="1" height="1"><feImage x:href="../red.png"/></filter>'
    '<image width="10" height="10" x:href="../red.png"/><use x="10" x:href="./parts.svg#square"/>'
    '<rect id="box" class="red" x="20" width="10" height="10"/>'
    '<rect x="30" width="10" height="10" fill="url(parts.svg#red)"/>'
    '<rect x="40" width="10" height="10" filter="url(#f)"/>',
    'width="60" height="10"',
)
PARTS = svg(
    '<linearGradient id="red"><stop stop-color="red"/></linearGradient>'
    '<rect id="square" width="10" height="10" fill="red"/>'
)
COMMANDS = "from inkex.command import *\n"
STUCK = "import time\nwith open(LMM_DOCUMENT, 'w') as file: file.write('<svg')\ntime.sleep(999)"


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return tmp_path_factory.mktemp("written"), tmp_path_factory.mktemp("read")


@pytest.fixture(scope="module")
def warm(tmp_path_factory, roots):
    security = {"extra_write_roots": [str(roots[0])], "extra_read_roots": [str(roots[1])]}
    with Drawing.served(Home(tmp_path_factory.mktemp("inkscape")), security) as drawing:
        drawing.run("pass")
        yield drawing


@pytest.fixture
def drawing(warm):
    warm.file.write_text(OWN)
    yield warm
    assert warm.file.read_text() == OWN


@pytest.fixture
def file(roots, tmp_path):
    """Its names would break a link, or a line to Inkscape, that took them as they are."""
    folder = roots[0] / tmp_path.name / "café & 'art'; quit"
    folder.mkdir(parents=True)
    Image.new("RGB", (4, 4), RED).save(folder.parent / "red.png")
    (folder / "look.css").write_text(".red { fill: red }")
    (folder / "parts.svg").write_text(PARTS)
    (path := folder / "a; export-do.svg").write_text(LINKED)
    return path


def squares(picture):
    picture = picture.convert("RGB")
    places = [(picture.width * (2 * n + 1) // 12, picture.height // 2) for n in range(6)]
    return [picture.getpixel(place) == RED for place in places]


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("*.*")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_drawing_is_seen_with_its_links_and_nothing_is_written(drawing, file, encoding):
    file.write_text(LINKED, encoding)
    before = contents(file.parent)
    for choice in {}, {"page": 1}:
        seen = drawing.state(document=str(file), **choice)
        assert squares(seen.picture) == [True] * 5 + [False], seen
        assert "missing_files" not in seen["state"] and not seen["warnings"]
    assert seen["state"]["objects"][1]["bbox"] == {"x": 10, "y": 0, "width": 10, "height": 10}
    assert contents(file.parent) == before
    assert drawing.state().picture.convert("RGB").getpixel((5, 5)) == BLUE


def test_a_script_edits_that_drawing_for_one_call(drawing, file):
    add = "svg.add(inkex.Image(x='50', width='10', height='10')).set('xlink:href', {!r})"
    check = "import os; assert os.environ['LMM_DOCUMENT'] == LMM_DOCUMENT"
    answer = drawing.run(edit(add.format("../red.png")) + check, document=str(file), capture=True)
    assert answer["status"] == "ok" and not answer.get("warnings"), answer
    assert squares(answer.picture) == [True] * 6
    assert file.read_text().count('"../red.png"') == 3
    assert drawing.run("result = LMM_DOCUMENT")["result"] == str(drawing.file)
    [warning] = drawing.run(edit(add.format("gone.png")), document=str(file))["warnings"]
    assert "'gone.png'" in warning and str(file.parent) in warning
    assert drawing.state(document=str(file))["state"]["missing_files"] == ["gone.png"]


@pytest.mark.parametrize(
    "export",
    [
        "inkscape(LMM_DOCUMENT, export_filename='out.png')",
        "take_snapshot(open(LMM_DOCUMENT, 'rb').read(), LMM_WORK_DIR, name='out')",
    ],
)
def test_a_scripts_own_export_has_the_linked_files(drawing, file, export):
    (drawing.folder / "out.png").unlink(missing_ok=True)
    before = contents(file.parent)
    script = f"{COMMANDS}{export}\nresult = open(LMM_DOCUMENT).read()"
    assert drawing.run(script, document=str(file))["result"] == LINKED
    with Image.open(drawing.folder / "out.png") as picture:
        assert squares(picture) == [True] * 5 + [False]
    assert contents(file.parent) == before


@pytest.mark.parametrize(
    "then",
    [
        "inkscape(LMM_DOCUMENT, actions=f'{edits};export-filename:{LMM_DOCUMENT};export-do')",
        "inkscape(LMM_DOCUMENT, actions=f'{edits};export-filename:between.svg;export-do')\n"
        "import shutil; shutil.copy('between.svg', LMM_DOCUMENT)",
    ],
    ids=["in place", "through another file"],
)
def test_links_go_back_as_written_when_inkscape_saves_the_drawing(drawing, file, then):
    absolute = f'<image x:href="{file.parent.parent}/red.png"/>'
    file.write_text(LINKED.replace("</svg>", f"{absolute}</svg>"))
    script = f"{COMMANDS}edits = 'select-by-id:box;object-to-path'\n{then}"
    answer = drawing.run(script, document=str(file))
    assert answer["status"] == "ok", answer
    saved = file.read_text()
    assert "<path" in saved and saved.count('"../red.png"') == 2
    assert '"./parts.svg#square"' in saved and "url(parts.svg#red)" in saved
    assert saved.count(str(file.parent.parent)) == 1 and ".document" not in saved


def test_another_programs_drawing_keeps_all_but_the_edit(drawing, file):
    make.svg(file)
    before = file.read_text()
    script = "text = open(LMM_DOCUMENT).read()\nopen(LMM_DOCUMENT, 'w').write(text.replace('Café', 'Inn'))"
    export = f"\n{COMMANDS}inkscape(LMM_DOCUMENT, export_filename='made.pdf')"
    assert drawing.run(script + export, document=str(file))["status"] == "ok"
    assert file.read_text() == before.replace("Café", "Inn")


@pytest.mark.parametrize("script", [edit("svg.clear()") + "1 / 0", "open(LMM_DOCUMENT, 'w')"])
def test_a_failed_script_leaves_the_drawing(drawing, file, script):
    before = contents(file.parent)
    answer = drawing.run(script, document=str(file), capture=True)
    assert (answer["status"], answer["rollback"]) == ("error", "complete")
    assert contents(file.parent) == before


def start_stuck(drawing, **options):
    call = drawing.hub.start_execute("inkscape", STUCK, timeout_s=300, **options)
    wait_until(lambda: is_half_written(drawing.folder / ".document.svg"))
    return call


def is_half_written(path):
    try:
        return path.read_text() == "<svg"
    except FileNotFoundError:
        return False


def test_a_killed_worker_leaves_the_drawing(drawing, file):
    call = start_stuck(drawing, document=str(file))
    os.kill(drawing.processes("python3")[0], signal.SIGKILL)
    assert drawing.hub.answer(call)["rollback"] == "complete"
    assert drawing.state(capture=False)["state"]["objects"][0]["id"] == "own"
    assert file.read_text() == LINKED


def test_the_journal_of_a_killed_hub_reaches_no_other_drawing(home, file):
    (other := file.with_name("other.svg")).write_text(PARTS)
    security = {"extra_write_roots": [str(file.parent)]}
    with Drawing.served(home, security) as first:
        first.run(f"open(LMM_DOCUMENT, 'w').write({OWN!r})")
        start_stuck(first, document=str(file))
        first.hub.kill()
    with Drawing.served(home, security) as second:
        assert second.run("result = open(LMM_DOCUMENT).read()")["result"] == OWN
        # As if a script on current.svg had been killed too.
        second.file.rename(second.folder / ".journal.svg")
        read = second.run("result = open(LMM_DOCUMENT).read()", document=str(other))
        assert read["result"] == PARTS
        second.state(capture=False)
        assert [it.read_text() for it in (second.file, file, other)] == [OWN, LINKED, PARTS]


def test_a_journal_that_was_left_does_not_undo_a_restore(warm):
    warm.file.write_text(OWN)
    warm.run(edit("svg.add(inkex.Circle())"))
    version, wanted = warm.state(capture=False)["versions"][0]["version"], warm.file.read_text()
    warm.run(edit("svg.add(inkex.Line())"))
    warm.file.rename(warm.folder / ".journal.svg")
    warm.file.write_text("<svg")
    assert warm.run("", restore=version)["status"] == "ok"
    warm.state(capture=False)
    assert warm.file.read_text() == wanted


def test_a_drawing_in_a_read_root_is_seen_but_not_written(drawing, roots):
    (file := roots[1] / "kept.svg").write_text(PARTS)
    assert drawing.state(document=str(file)).picture.convert("RGB").getpixel((5, 5)) == RED
    answer = drawing.run(edit("svg.clear()"), document=str(file))
    assert answer["status"] != "ok" and "allow" in str(answer)
    assert file.read_text() == PARTS


def test_a_file_that_is_no_drawing_is_refused_and_a_damaged_one_is_named(drawing, file):
    photo = file.parent.parent / "red.png"
    before = photo.read_bytes()
    answer = drawing.run(f"open(LMM_DOCUMENT, 'w').write({OWN!r})", document=str(photo))
    assert answer["status"] != "ok" and "not a plain SVG" in str(answer)
    assert photo.read_bytes() == before
    file.write_text("<svg>\n<g></svg>")
    assert f"{file} is not a sound SVG" in drawing.state(document=str(file))["warnings"][0]


@pytest.mark.parametrize("is_own", [True, False], ids=["current.svg", "document"])
def test_going_back_three_steps_and_forward_again(warm, file, is_own):
    path, which = (warm.file, {}) if is_own else (file, {"document": str(file)})
    path.write_text(OWN)
    steps = []
    for step in range(4):
        warm.run(edit("svg.add(inkex.Circle())"), description=f"Step {step}", **which)
        steps.append(path.read_bytes())
    listed = warm.state(capture=False, **which)["versions"]
    assert [each["description"] for each in listed[:4]] == [f"Step {n}" for n in (3, 2, 1, 0)]
    for back in 3, 0:
        answer = warm.run("", restore=listed[back]["version"], **which)
        assert answer["status"] == "ok", answer
        assert path.read_bytes() == steps[3 - back]


@pytest.mark.parametrize("is_own", [True, False], ids=["current.svg", "document"])
def test_stop_rolls_a_background_script_back(drawing, file, is_own):
    which = {} if is_own else {"document": str(file)}
    assert drawing.run(STUCK, background=True, **which)["status"] == "running"
    wait_until(
        lambda: is_half_written(drawing.file if is_own else drawing.folder / ".document.svg")
    )
    assert drawing.run("", stop=True)["status"] == "ok"
    assert (drawing.file.read_text(), file.read_text()) == (OWN, LINKED)
    assert drawing.state(capture=False)["job"]["rollback"] == "complete"

"""Inkscape through the real hub: drawing, state, pictures and bad input."""

import re
import shutil
import stat
import subprocess
from pathlib import Path
from xml.etree.ElementTree import canonicalize

import pytest
from PIL import Image

from harness import Home
from harness.examples import examples
from harness.home import IS_PORTABLE
from harness.inkscape import RED, WHITE, Drawing, edit, svg

THREE_DISCS = edit("""
svg.set("height", "70mm")
svg.set("viewBox", "0 0 210 70")
layer = svg.add(inkex.Layer.new("Discs"))
for place, colour in enumerate(["red", "lime", "blue"]):
    layer.add(inkex.Circle.new((35 + 70 * place, 35), 30)).style = {"fill": colour}
print("LMM_RESULT:", len(layer))
""")


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    with Drawing.served(Home(tmp_path_factory.mktemp("inkscape"))) as drawing:
        drawing.state()
        yield drawing


@pytest.fixture
def drawing(warm):
    warm.file.unlink(missing_ok=True)
    return warm


def test_the_hub_reports_inkscape_and_no_document_yet(drawing):
    printed = subprocess.run(["inkscape", "--version"], capture_output=True, text=True).stdout
    [module] = drawing.hub.state("hub")["state"]["modules"]
    assert (module["mode"], module["connected"]) == ("cli", True)
    assert module["app_version"] == printed.split()[1]
    state = drawing.state()
    assert (state["state"], state["screenshot"], state["bridge_version"]) == ({}, None, None)
    assert state["warnings"] == [
        "no document yet: the working document is created by the first script"
    ]


def test_a_drawing_shows_in_the_state_and_the_picture(drawing):
    answer = drawing.run(THREE_DISCS)
    assert (answer["status"], answer["result"]) == ("ok", 3)
    assert answer["stdout"] == answer["stderr"] == ""
    seen = drawing.state()
    state = seen["state"]
    assert (state["width"], state["height"], state["element_count"]) == ("210mm", "70mm", 6)
    assert state["layers"] == [{"id": "layer1", "label": "Layer 1"}, {"id": None, "label": "Discs"}]
    assert stat.S_IMODE(Path(seen["screenshot"]).stat().st_mode) == 0o600
    picture = Image.open(seen["screenshot"]).convert("RGBA")
    assert picture.size == (794, 265)
    colours = [picture.getpixel((x, 132)) for x in (2, 132, 397, 661)]
    assert colours == [WHITE, RED, (0, 255, 0, 255), (0, 0, 255, 255)]


def test_the_manuals_examples_work(drawing):
    answers = [drawing.run(script) for script in examples("inkscape")]
    assert [answer["result"] for answer in answers] == [{"bars": 4}, "north", "chart.pdf"], answers
    assert drawing.picture().getpixel((100, 200)) == (0xE0, 0x7B, 0x39, 255)
    assert (drawing.folder / "chart.pdf").read_bytes().startswith(b"%PDF")


def test_objects_are_described_and_paged(drawing):
    drawing.file.write_text(
        svg(
            '<defs><rect id="unseen"/></defs><g id="l" i:groupmode="layer" i:label="A &amp; B">'
            '<text id="t" i:label="Title">caf&#233; <tspan>&lt;1&gt;</tspan></text></g>'
            + "".join(f'<path id="p{n}"/>' for n in range(10_000))
        )
    )
    first = drawing.state(capture=False, limit=2)
    assert first["state"]["objects"] == [
        {"id": "t", "tag": "text", "label": "Title", "layer": "A & B", "text": "café <1>"},
        {"id": "p0", "tag": "path", "label": None, "layer": None},
    ]
    assert first["state"]["objects_total"] == 10_001 and "offset=2" in first["warnings"][0]
    last = drawing.state(capture=False, offset=10_000)
    assert ([each["id"] for each in last["state"]["objects"]], last["warnings"]) == (["p9999"], [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "macintosh"])
def test_a_document_in_another_encoding_is_read_alike(drawing, encoding):
    head = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    drawing.file.write_bytes((head + svg("<text>é</text>")).encode(encoding))
    assert drawing.state(capture=False)["state"]["objects"][0]["text"] == "é"


@pytest.mark.parametrize(
    ("page", "size"),
    [
        ('width="2in" height="72pt"', (192, 96)),
        ('width="100%" height="100%" viewBox="0,0,300,150"', (300, 150)),
        ('viewBox="0 0 40 50"', (40, 50)),
        ("", (300, 150)),
        ('width="4000mm" height="1000mm"', (2048, 512)),
        ('width="1" height="100000"', (1, 2048)),
    ],
)
def test_the_picture_is_the_page_at_a_bounded_size(drawing, page, size):
    drawing.file.write_text(svg('<rect width="100%" height="100%" fill="red"/>', page))
    picture = drawing.picture()
    assert (picture.size, picture.getpixel((size[0] // 2, size[1] // 2))) == (size, RED)


def test_a_picture_is_drawn_again_only_when_it_may_differ(drawing):
    def exported_at():
        drawing.picture()
        return (drawing.folder / ".capture.png").stat().st_mtime_ns

    drawing.run(THREE_DISCS)
    first = exported_at()
    assert exported_at() == first
    drawing.run("pass")
    assert exported_at() != first
    drawing.file.write_text(drawing.file.read_text().replace("red", "#fff"))
    assert drawing.picture().getpixel((132, 132)) == WHITE


@pytest.mark.skipif(IS_PORTABLE, reason="it needs confinement")
def test_an_image_that_cannot_be_read_is_pointed_out(drawing, tmp_path):
    for folder in (tmp_path, drawing.folder):
        Image.new("RGBA", (8, 8), RED).save(folder / "a photo.png")
    links = [(tmp_path / "a photo.png").as_uri(), "a%20photo.png", "gone.png"]
    script = f"for link in {links}: svg.add(inkex.Image()).set('xlink:href', link)"
    outside, missing = drawing.hub.execute("inkscape", edit(script))["warnings"]
    assert str(tmp_path) in outside and "libremodular-mcp allow" in outside
    assert "gone.png" in missing


def test_an_export_that_could_not_be_written_is_refused(drawing, tmp_path):
    export = f"inkscape(LMM_DOCUMENT, export_filename={str(tmp_path / 'a.png')!r})"
    answer = drawing.hub.execute("inkscape", f"from inkex.command import inkscape\n{export}")
    assert "G-4" in answer["reason"] and "allow DIR --write" in answer["reason"]


def test_an_export_into_a_missing_folder_is_an_error(drawing):
    export = "inkscape(LMM_DOCUMENT, export_filename=LMM_WORK_DIR + '/out/a.png')"
    answer = drawing.hub.execute("inkscape", f"from inkex.command import inkscape\n{export}")
    assert answer["error"]["type"] == "FileNotFoundError"
    assert "out/a.png" in answer["error"]["message"]


def with_pages(second="blue"):
    pages = '<i:page x="0" y="0" width="50" height="50" i:label="Front"/>'
    pages += '<i:page id="back" x="60" y="-10" width="50" height="60"/>'
    return svg(
        f'<s:namedview xmlns:s="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd">{pages}'
        '</s:namedview><a x:href="https://example.org/?a&amp;b">'
        '<rect id="first" width="50" height="50" fill="red"/></a>'
        f'<rect id="second" x="60" y="-10" width="50" height="60" fill="{second}"/>'
        '<use id="clone" x:href="#first"/><image x:href="linked.png" width="1" height="1"/>',
        'width="100" height="100" viewBox="0 0 50 50"',
    )


def test_every_page_is_in_the_state_and_the_picture(drawing):
    drawing.file.write_text(with_pages().replace('<image x:href="linked.png"', "<image"))
    for _ in "drawn", "cached":
        seen = drawing.state()
        assert "all 2 pages" in " ".join(seen["warnings"])
    assert (seen["state"]["pages_total"], seen["state"]["pages"]) == (
        2,
        [
            {"id": None, "label": "Front", "x": 0, "y": 0, "width": 50, "height": 50},
            {"id": "back", "label": None, "x": 60, "y": -10, "width": 50, "height": 60},
        ],
    )
    picture = drawing.picture()
    assert picture.size == (220, 120)
    colours = [picture.getpixel(at) for at in [(50, 10), (50, 30), (110, 60), (215, 5)]]
    assert colours == [WHITE, RED, WHITE, (0, 0, 255, 255)]
    drawing.file.write_text(svg('<rect width="100" height="100" fill="red"/>'))
    assert drawing.picture().getcolors() == [(100 * 100, RED)]


def test_pages_and_links_outlast_an_edit_and_a_rollback(drawing):
    Image.new("RGBA", (8, 8), RED).save(drawing.folder / "linked.png")
    drawing.file.write_text(with_pages())
    answer = drawing.run(edit("svg.getElementById('second').set('fill', 'lime')"))
    assert answer["status"] == "ok" and not answer.get("warnings")
    edited = drawing.file.read_text()
    assert canonicalize(edited, rewrite_prefixes=True) == canonicalize(
        with_pages("lime"), rewrite_prefixes=True
    )
    assert drawing.run(edit("svg.clear()") + "1 / 0")["rollback"] == "complete"
    assert drawing.file.read_text() == edited


SAVE = "export-filename:out.svg;export-do"


def command(drawing, call):
    drawing.file.write_text(svg('<rect id="box" width="9" height="9"/><g id="empty"/>'))
    load = "from inkex.command import *\nsvg = open(LMM_DOCUMENT, 'rb').read()\n"
    return drawing.run(load + call)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("inkscape(LMM_DOCUMENT, export_id='lost', export_filename='a.png')", "lost"),
        ("inkscape(LMM_DOCUMENT, '-i', 'box;lost', '-o', 'b.png')", "lost"),
        ("inkscape(LMM_DOCUMENT, export_id='empty', export_filename='c.png')", "c.png"),
        ("inkscape(LMM_DOCUMENT, export_filename='d.docx')", "docx"),
        ("inkscape(LMM_DOCUMENT, query_id='lost', query_x=True)", "lost"),
        ("inkscape('lost.svg', export_type='png')", "lost.svg"),
        ("inkscape(LMM_DOCUMENT, actions='export-filename:e.png')", "export-do"),
        ("inkscape(LMM_DOCUMENT, actions='export-filename:~/f.png;export-do')", "expanduser"),
        (f"inkscape(LMM_DOCUMENT, actions='select-by-id:lost;path-union;{SAVE}')", "lost"),
        (f"inkscape(LMM_DOCUMENT, actions='select-all;path-melt;{SAVE}')", "path-melt"),
        ("take_snapshot(svg, LMM_WORK_DIR, export_id='lost')", "lost"),
        # Inkscape 1.2 fails for an option that its own inkex gives it.
        ("inkscape_command(svg, select='lost')", "lost"),
    ],
)
def test_a_command_that_inkscape_skipped_is_an_error(drawing, call, named):
    answer = command(drawing, call)
    assert answer["status"] == "error" and named in answer["error"]["message"], answer


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (
            f"inkscape(LMM_DOCUMENT, actions='select-by-selector:.no;path-union;{SAVE}')",
            "path-union",
        ),
        ("inkscape(LMM_DOCUMENT, actions='select-all;object-to-path')", "export-do"),
        ("inkscape(LMM_DOCUMENT, export_filename='g.pdf', export_type='png')", "wrote g.png"),
        ("write_svg(b'<svg/>', LMM_DOCUMENT)", "did not write"),
        (f"inkscape(LMM_DOCUMENT, actions='select-by-id:box;object-to-path;{SAVE}')", ""),
        ("inkscape(LMM_DOCUMENT, export_id='box', export_type='png')", ""),
        ("assert inkscape(LMM_DOCUMENT, query_id='box', query_width=True) == '9\\n'", ""),
    ],
)
def test_a_command_is_a_plain_ok_only_if_it_did_what_it_says(drawing, call, said):
    answer = command(drawing, call)
    assert answer["status"] == "ok", answer
    assert said in answer["stderr"] if said else answer["stderr"] == ""


def test_a_linked_image_is_read_anew(drawing):
    drawing.file.write_text(svg('<image x:href="linked.png" width="100" height="100"/>'))
    for colour in (RED, (0, 0, 255, 255)):
        Image.new("RGBA", (8, 8), colour).save(drawing.folder / "linked.png")
        assert drawing.picture().getpixel((50, 50)) == colour


def test_nothing_leaks_from_one_script_into_the_next(drawing):
    probe = """
import inkex, numpy, os, random
seen = [hasattr(inkex, "mark"), "MARK" in os.environ, os.getcwd() == LMM_WORK_DIR]
result = [seen, random.random(), numpy.random.random()]
inkex.mark = os.environ["MARK"] = "1"
os.chdir("/usr")
"""
    first, second = drawing.run(probe)["result"], drawing.run(probe)["result"]
    assert first[0] == second[0] == [False, False, True]
    assert first[1] != second[1] and first[2] != second[2]


def test_a_file_in_the_work_directory_is_not_imported(drawing):
    (drawing.folder / "wave.py").write_text("raise SystemExit(1)")
    assert drawing.run("import wave")["status"] == "ok"


@pytest.mark.parametrize(
    ("script", "options", "status", "kind"),
    [
        ("x = (", {}, "error", "SyntaxError"),
        ("1 / 0", {}, "error", "ZeroDivisionError"),
        ("import sys; sys.exit(0)", {}, "ok", None),
        ("import sys; sys.exit(2)", {}, "error", "SystemExit"),
        ("while True: pass", {"timeout_s": 1}, "timeout", None),
        ("import signal; signal.raise_signal(9)", {}, "error", "ProcessEnded"),
        ("\ufeffif True:\r\n    pass\r\n", {}, "ok", None),
    ],
)
def test_bad_input_gets_a_clear_answer_and_the_next_call_works(
    drawing, script, options, status, kind
):
    answer = drawing.run(script, **options)
    assert (answer["status"], (answer["error"] or {}).get("type")) == (status, kind)
    assert drawing.run("result = 1")["result"] == 1


def test_an_error_keeps_the_output_and_the_line(drawing):
    answer = drawing.run("import sys\nprint('out')\nprint('err', file=sys.stderr)\nint('x')")
    assert (answer["stdout"], answer["stderr"]) == ("out\n", "err\n")
    assert '"<libremodular>", line 4' in answer["error"]["traceback"].splitlines()[1]


def test_a_hundred_megabytes_of_output_are_cut_and_the_result_survives(drawing):
    script = "for _ in range(1_000_000): print('x' * 99)\nprint('LMM_RESULT: 7')"
    answer = drawing.run(script, timeout_s=200)
    assert (answer["status"], answer["result"], answer["truncated"]) == ("ok", 7, True)
    assert answer["stdout"].endswith("[truncated]") and answer.size < 1_000_000


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("import inkex; inkex.Rect", r"Nearest: Rectangle.*Inkscape 1\.\d"),
        ("svg.add(1)", "load_svg"),
        ("import inkex; inkex.load_svg(LMM_DOCUMENT).add", "getroot"),
        ("import inkex; inkex.EffectExtension().run()", "not run as an extension"),
    ],
)
def test_a_usual_mistake_gets_a_hint(drawing, script, advice):
    assert re.search(advice, drawing.run(script)["hint"])


def test_an_edit_that_was_not_saved_is_pointed_out(drawing):
    answer = drawing.run("import inkex; inkex.load_svg(LMM_DOCUMENT).getroot().set('a', 'b')")
    assert answer["status"] == "ok" and "unchanged" in str(answer)
    assert "unchanged" not in str(drawing.run(THREE_DISCS))


@pytest.mark.parametrize("content", [b"<svg>\n<g></svg>", b"<svg><g/>", b"<html/>", b"\xff\x00PNG"])
def test_a_broken_document_is_named_and_can_be_mended(drawing, content):
    drawing.file.write_bytes(content)
    seen = drawing.state()
    [warning] = seen["warnings"]
    assert seen["state"] is None and "current.svg is not a sound SVG file" in warning
    failed = drawing.run(edit("svg.getElementById('layer1').add(inkex.Group())"))
    assert "not a sound SVG file" in failed["hint"]
    assert drawing.file.read_bytes() == content
    assert drawing.run(f"open(LMM_DOCUMENT, 'w').write({svg('')!r})")["status"] == "ok"
    assert drawing.picture().size == (100, 100)


def test_a_broken_document_is_described_by_line_and_cause(drawing):
    drawing.file.write_text("<svg>\n<g></svg>")
    assert re.search("line 2: .*</g>", drawing.state()["warnings"][0])


def test_an_empty_file_becomes_a_new_page(drawing):
    drawing.file.touch()
    assert drawing.state()["state"] == {}
    drawing.run("pass")
    assert drawing.picture().size == (794, 1123)


def test_headless_is_another_name_for_cli(home):
    with Drawing.served(home, mode="headless") as drawing:
        assert drawing.run(THREE_DISCS, capture=True).picture.size == (794, 265)


def test_a_python_without_inkex_first_on_the_path_is_passed_over(home):
    (home.path / "python3").symlink_to(shutil.which("false"))
    home.env["PATH"] = f"{home.path}:{home.env['PATH']}"
    with Drawing.served(home) as drawing:
        assert drawing.run(THREE_DISCS)["result"] == 3


def test_a_missing_inkscape_is_unavailable_with_what_to_install(home):
    with Drawing.served(home, program=home.path / "no-inkscape") as drawing:
        answer = drawing.run("pass")
        assert answer["status"] == "unavailable" and "no-inkscape" in answer["reason"]
        assert drawing.state()["connected"] is False
        assert drawing.hub.state("hub")["state"]["modules"][0]["connected"] is False

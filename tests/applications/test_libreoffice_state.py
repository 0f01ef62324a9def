"""LibreOffice's `document`, `description` and `api`, and a state that answers the next question."""

import json
import shutil
import subprocess
import tomllib

import docx
import pptx
import pytest
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_AUTO_SIZE
from pptx.util import Cm

from fidelity import make_office
from fidelity.samples import png, prose, sentence
from harness import libreoffice, opened
from harness.libreoffice import new_document, reset

WAYS = ["headless", *(pytest.param(way, marks=pytest.mark.slow) for way in ("addon", "window"))]
NO_SUCH_FONT = "Zapfino Imaginary"
#: All that a look must leave alone.
FACTS = """
result = [doc.Title]
for each in (each for each in desktop.Components if hasattr(each, "RuntimeUID")):
    view, history = each.CurrentController.ViewData, each.UndoManager
    # The rest is the size of a window, which settles some time after it opens.
    view = view.split(";")[:5] if hasattr(each, "Text") else view
    result.append([each.isModified(), view, history.AllUndoActionTitles,
                   history.AllRedoActionTitles])
"""
LAYOUT = """
from com.sun.star.beans import PropertyValue as P
layout = P("ViewLayout.Columns", 0, {across}, 0), P("ViewLayout.BookMode", 0, {as_book}, 0)
commands = ctx.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
commands.executeDispatch(doc.CurrentController.Frame, ".uno:ViewLayout", "", 0, layout)
"""


@pytest.fixture(scope="module")
def sessions(tmp_path_factory, display):
    yield from opened.one_per_way(libreoffice.session, tmp_path_factory, display)


@pytest.fixture(params=WAYS)
def office(request, sessions):
    return sessions(request.param)


@pytest.fixture
def writer(office):
    return reset(office["writer"])


@pytest.fixture
def calc(office):
    return reset(office["calc"])


@pytest.fixture
def impress(office):
    return reset(office["impress"])


def opens(target, path, script=""):
    return target.run(script, document=str(path))


def active(target, **options):
    answer = target.state(**options)["active"]
    assert '"error":' not in json.dumps({**answer, "sheets": None}), answer
    return answer


def refusal(target, document):
    answer = target.execute("open(LMM_WORK_DIR + '/ran', 'w')", document=str(document))
    assert answer["status"] != "ok" and not (target.work_dir / "ran").exists()
    return json.dumps(answer)


def letter(path, words):
    document = docx.Document()
    document.add_paragraph(words)
    path.parent.mkdir(exist_ok=True)
    document.save(path)
    return path


def test_document_opens_a_file_once_and_makes_it_current(writer):
    first = letter(writer.work_dir / "Zoë #1.docx", "first")
    second = letter(writer.work_dir / "second.docx", "second")
    opens(writer, first, "doc.Text.End.String = ' and unsaved'")
    assert opens(writer, second, "result = doc.Text.String") == "second"
    assert writer.run("result = doc.Text.String") == "second"

    listed = writer.state()["documents"][1]
    for name in (listed["title"], listed["url"], first):
        assert active(writer, document=str(name))["content"][0]["text"] == "first and unsaved"
        assert writer.run("result = doc.Text.String") == "second"
        both = "result = [doc.Text.String, desktop.CurrentComponent.Text.String]"
        assert opens(writer, name, both) == ["first and unsaved"] * 2
        opens(writer, "second.docx")
    assert writer.state()["documents_total"] == 3


def test_document_refuses_what_it_cannot_be_sure_of_or_cannot_open(writer):
    folder = writer.work_dir
    for each in "ab":
        opens(writer, letter(folder / each / "same.docx", each))
    writer.run(
        "from com.sun.star.beans import PropertyValue as P\n"
        "doc.storeToURL(uno.systemPathToFileUrl(LMM_WORK_DIR + '/secret.odt'), (P('Password', 0, 'x', 0),))"
    )
    (folder / "cut.docx").write_bytes((folder / "a/same.docx").read_bytes()[:900])
    (folder / "noise.docx").write_bytes(bytes(range(256)) * 9)
    before = writer.state()["documents"]
    for document, expected in {
        "same.docx": "several open documents",
        "nothing": "same.docx",
        folder / "secret.odt": "needs a password",
        folder / "cut.docx": "damaged",
        folder / "noise.docx": "damaged",
        make_office.csv(folder / "table.csv", 2): "libreoffice-calc",
    }.items():
        assert expected in refusal(writer, document), document
    assert writer.state()["documents"] == before
    assert writer.hub.state(writer.target, document="nothing")["state"] is None

    title = writer.run(new_document("calc") + "result = doc.Title")
    assert "libreoffice-calc" in refusal(writer, title)
    assert active(writer, document=title)["active_sheet"] == "Sheet1"


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(";", "utf-8"), (",", "cp1252"), ("\t", "utf-16")]
)
def test_a_table_in_plain_text_opens_with_its_separator_and_encoding(calc, delimiter, encoding):
    path = make_office.csv(calc.work_dir / f"{encoding}.csv", 4, delimiter, encoding)
    assert opens(calc, path, "result = doc.Sheets[0]['C5'].String") == "Zürich"


def test_a_description_names_the_undo_step(writer):
    for word in "ab":
        writer.run(f"doc.Text.End.String = '{word}'", description="Add Zoë's word")
    failed = writer.fail("doc.Text.End.String = 'c'\n1 / 0", description="Add Zoë's word")
    assert failed["rollback"] == "complete"
    found = writer.run("result = [doc.Text.String, *doc.UndoManager.AllUndoActionTitles]")
    assert found == ["ab", "Add Zoë's word", "Add Zoë's word"]


def test_api_finds_what_people_ask_for(office):
    for family, query, name, part in [
        ("writer", "add a page break", "ParagraphProperties.BreakType", "PAGE_BEFORE"),
        ("writer", "export pdf", "writer_pdf_Export", "FilterName"),
        ("writer", "insertString", "XSimpleText.insertString", "bAbsorb: boolean"),
        ("writer", "track changes", ".uno:TrackChanges", "executeDispatch"),
        ("writer", "table of contents", "com.sun.star.text.ContentIndex", "CreateFromOutline"),
        ("calc", "freeze panes", "XViewFreezable.freezeAtPosition", "nColumns: long"),
        ("calc", "export pdf", "calc_pdf_Export", "FilterName"),
        ("calc", "border line", "com.sun.star.table.BorderLine2", "LineWidth"),
    ]:
        answer = office[family].look(api=query, capture=False, limit=8)
        assert answer["state"].keys() == {"api", "api_total"}
        assert not any("document" in each for each in answer["warnings"])
        found = {each["name"]: each["signature"] + each["doc"] for each in answer["state"]["api"]}
        assert part in found.get(name, ""), (query, found)


def test_a_report_is_summed_up_briefly_and_read_whole_by_its_pages(writer):
    path = make_office.docx(writer.work_dir / "report.docx", 10)
    opens(writer, path)
    brief = active(writer)
    assert len(json.dumps(brief)) < 4500
    assert (
        len(brief["content"]) < brief["content_total"] == len(active(writer, limit=100)["content"])
    )
    comment = {"index": 1, "author": "A reviewer", "text": "Is this the right word?"}
    assert brief["comments"] == [{**comment, "on": "freight"}]
    assert brief["styles"]["character"] == ["House Term"]
    assert "House Remark" in brief["styles"]["paragraph"]
    assert "Heading 2" not in brief["styles"]["paragraph"]

    writer.run("doc.CurrentController.ViewCursor.jumpToPage(7)")
    before = writer.run(FACTS)
    fourth = active(writer, page=4)["content"]
    assert (fourth[0]["text"], {each["page"] for each in fourth}) == ("Chapter 4", {4})
    assert fourth[-1]["rows"][3][2] == sentence("3 cell 11", 2)
    whole = active(writer, page="all")
    written = [each.text for each in docx.Document(path).paragraphs if each.text]
    assert [each["text"] for each in whole["content"] if "text" in each] == written
    assert (whole["headers"], whole["footers"]) == (["Annual report"], ["[page]"])
    assert writer.run(FACTS) == before
    assert writer.hub.state(writer.target, page=11, capture=False)["state"] is None


@pytest.mark.parametrize(("across", "as_book"), [(1, False), (3, False), (2, True)])
def test_each_page_has_the_paragraphs_that_the_cursor_finds_there(writer, across, as_book):
    """Flowing text, a blank page, a landscape page in columns, and a zoomed view."""
    texts = [prose(number, 1 + number % 9) for number in range(48)]
    expected = writer.run(f"""
doc.Text.String = "\\r".join({texts!r})
blocks = list(doc.Text)
columns = doc.createInstance("com.sun.star.text.TextColumns")
columns.ColumnCount = 2
doc.StyleFamilies["PageStyles"]["Landscape"].TextColumns = columns
blocks[2].PageDescName, blocks[30].PageDescName = "Right Page", "Landscape"
box = doc.createInstance("com.sun.star.text.TextFrame")
doc.Text.insertTextContent(blocks[1].Start, box, False)
box.String = "In a box"
view, result = doc.CurrentController, []
view.ViewSettings.ZoomValue = 73
{LAYOUT.format(across=across, as_book=as_book)}
view.PageCount
for block in blocks:
    result.append([])
    for place in (block.Start, block.End):
        view.ViewCursor.gotoRange(place, False)
        result[-1].append(view.ViewCursor.Page)
""")
    assert any(first < last for first, last in expected) and expected[2][0] == 3
    for number in range(1, expected[-1][1] + 1):
        if as_book and number == 2:
            continue
        there = [i for i, (first, last) in enumerate(expected) if first <= number <= last]
        assert [each["index"] for each in active(writer, page=number)["content"]] == there, number
    assert active(writer, page=1)["content"][1]["text_boxes"] == ["In a box"]


@pytest.mark.parametrize("across", [1, 2])
def test_a_picture_that_fills_the_page_hides_no_text_and_ends_no_office(writer, across):
    (writer.work_dir / "cover.png").write_bytes(png())
    writer.run(
        """
from com.sun.star.awt import Size
from com.sun.star.text.TextContentAnchorType import AT_PAGE
from com.sun.star.text.WrapTextMode import THROUGH
doc.Text.String = "Cover\\rNext"
list(doc.Text)[1].PageDescName = "Standard"
picture = doc.createInstance("com.sun.star.text.TextGraphicObject")
picture.GraphicURL = uno.systemPathToFileUrl(LMM_WORK_DIR + "/cover.png")
picture.AnchorType, picture.AnchorPageNo, picture.Surround = AT_PAGE, 1, THROUGH
doc.Text.insertTextContent(doc.Text.Start, picture, False)
picture.Size = Size(22000, 30000)
"""
        + LAYOUT.format(across=across, as_book=False)
    )
    before = writer.pid()
    assert [each["text"] for each in active(writer, page="all")["content"]] == ["Cover", "Next"]
    answer = writer.look(page=1, capture=False)
    found = [each["text"] for each in answer["state"]["active"]["content"]]
    if answer["app_version"].startswith("7.4") and (across == 2 or writer.way != "headless"):
        assert not found and "does not tell" in answer["warnings"][0]
    else:
        assert found == ["Cover"]
    assert writer.pid() == before


def test_a_texts_selection_and_tracked_changes(writer):
    writer.run("""
doc.Text.String = "First\\rDue in May"
search = doc.createSearchDescriptor()
search.SearchString = "May"
doc.RecordChanges = True
doc.findFirst(search).String = "June"
search.SearchString = "Due"
doc.CurrentController.select(doc.findFirst(search))
""")
    state = active(writer)
    assert state["selection"] == {"index": 1, "text": "Due"}
    changes = {(each["index"], each["type"], each["text"]) for each in state["changes"]}
    assert changes == {(1, "Delete", "May"), (1, "Insert", "June")}
    writer.run("""
table, frame = (doc.createInstance("com.sun.star.text." + k) for k in ("TextTable", "TextFrame"))
for each in (frame, table):
    doc.Text.insertTextContent(doc.Text.End, each, False)
doc.CurrentController.select(table.getCellRangeByName("A1:B1"))
""")
    assert active(writer)["selection"] == {"table": "Table1", "cells": "A1:B1"}
    writer.run("doc.CurrentController.select(doc.TextFrames[0])")
    assert active(writer)["selection"] == {"object": "Frame1"}


def test_the_state_follows_a_change_that_the_office_does_not_report(writer):
    assert "missing_fonts" not in active(writer)
    writer.run(f"""
doc.disableSetModified()
doc.Text.String = "new"
doc.StyleFamilies["ParagraphStyles"]["Standard"].CharFontName = {NO_SUCH_FONT!r}
doc.enableSetModified()
""")
    state = active(writer)
    assert (state["content"][0]["text"], state["missing_fonts"]) == ("new", [NO_SUCH_FONT])


TYPE = """
import sys, uno
resolver = uno.getComponentContext().ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
context = resolver.resolve(f"uno:pipe,name={sys.argv[1]};urp;StarOffice.ComponentContext")
desktop = context.getByName("/singletons/com.sun.star.frame.theDesktop")
(text,) = (each for each in desktop.Components if hasattr(each, "Text"))
text.Text.String = sys.argv[2]
"""


@pytest.mark.slow
def test_the_state_follows_what_the_user_types(sessions):
    writer = reset(sessions("window")["writer"])
    port = tomllib.loads(writer.home.config_path.read_text())["apps"][writer.target]["bridge_port"]
    assert active(writer)["content"][0]["text"] == ""
    for words in ("typed", "typed again"):
        command = ["/usr/bin/python3", "-c", TYPE, f"libremodular-test-{port}", words]
        subprocess.run(command, env=writer.home.env, check=True)
        assert active(writer)["content"][0]["text"] == words


FLAT = """<?xml version="1.0"?>
<office:document office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.{kind}"
 {spaces} xmlns:xlink="http://www.w3.org/1999/xlink"
 xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0">
<office:automatic-styles>{styles}</office:automatic-styles>
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"""
FRAME = '<draw:frame svg:width="3cm" svg:height="3cm">{}</draw:frame>'
LINKS = "".join(
    FRAME.format(f'<draw:image xlink:href="{name}.png" xlink:type="simple"/>')
    for name in ("here", "gone")
)
WORDS = '<text:p>plain <text:span text:style-name="text">odd</text:span></text:p>'
BODIES = {
    "writer": ("text", "fodt", f"{WORDS}<text:p>{LINKS}</text:p>"),
    "calc": (
        "spreadsheet",
        "fods",
        f"<table:table><table:shapes>{LINKS}</table:shapes><table:table-row>"
        '<table:table-cell table:style-name="table-cell"><text:p>odd</text:p></table:table-cell>'
        "</table:table-row></table:table>",
    ),
    "impress": (
        "presentation",
        "fodp",
        f"<draw:page>{LINKS}{FRAME.format(f'<draw:text-box>{WORDS}</draw:text-box>')}</draw:page>",
    ),
}


@pytest.mark.parametrize("family", BODIES)
def test_missing_fonts_and_linked_files_are_named(office, family):
    target, (kind, suffix, body) = reset(office[family]), BODIES[family]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name.replace("draw", "drawing")}:1.0"'
        for name in ("office", "text", "table", "draw", "style")
    )
    styles = "".join(
        f'<style:style style:name="{each}" style:family="{each}">'
        f'<style:text-properties fo:font-family="{NO_SUCH_FONT}"/></style:style>'
        for each in ("text", "table-cell")
    )
    path, here, gone = (target.work_dir / n for n in (f"links.{suffix}", "here.png", "gone.png"))
    path.write_text(FLAT.format(kind=kind, spaces=spaces, styles=styles, body=body))
    here.write_bytes(png())
    before = opens(target, path, FACTS)
    state = active(target)
    assert (state["missing_fonts"], state["missing_files"]) == ([NO_SUCH_FONT], [str(gone)])
    shutil.copy(here, gone)
    assert "missing_files" not in active(target)
    assert target.run(FACTS) == before


def test_a_deck_is_read_whole_in_one_call(impress):
    path = make_office.pptx(impress.work_dir / "deck.pptx", 12)
    before = opens(impress, path, FACTS)
    outline = active(impress, page="all")["outline"]
    assert [each["notes"] for each in outline] == [sentence(number) for number in range(12)]
    assert outline[0]["text"] == [pptx.Presentation(path).slides[0].placeholders[1].text]
    assert outline[2]["text"][0].endswith("\t" + sentence("2 8", 2))
    assert outline[4]["text"] == ["North", "East"]
    assert not any("overflows" in each for each in outline)
    fourth = active(impress, page=4)
    assert ([each["index"] for each in fourth["outline"]], fourth["current_slide"]) == ([3], 0)
    assert fourth["shapes"][1]["name"] == "Photo"
    assert impress.run(FACTS) == before
    impress.run("doc.CurrentController.select(doc.DrawPages[0][1])")
    assert active(impress)["selection"]["shapes"][0]["index"] == 1


def test_text_that_overflows_is_pointed_out(impress):
    deck = pptx.Presentation()
    shapes, box = deck.slides.add_slide(deck.slide_layouts[6]).shapes, (Cm(6), Cm(6), Cm(6), Cm(3))
    for name, fit, count in [
        ("fits", MSO_AUTO_SIZE.NONE, 2),
        ("spills", MSO_AUTO_SIZE.NONE, 60),
        ("shrinks", MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE, 20),
        ("grows", MSO_AUTO_SIZE.SHAPE_TO_FIT_TEXT, 12),
    ]:
        shape = shapes.add_textbox(*box)
        shape.name, shape.text = name, "word " * count
        shape.text_frame.auto_size, shape.text_frame.word_wrap = fit, True
    shape.top = deck.slide_height - Cm(1)
    for form, angle in ((MSO_SHAPE.RECTANGULAR_CALLOUT, 0), (MSO_SHAPE.RECTANGLE, 30)):
        shape = shapes.add_shape(form, *box)
        shape.text, shape.rotation = "fits", angle
    deck.save(impress.work_dir / "full.pptx")
    opens(impress, impress.work_dir / "full.pptx", "doc.DrawPages[0][5].ShadowYDistance = 900")
    found = active(impress)["outline"][0]["overflows"]
    assert {each["name"]: each["out_of"] for each in found} == {"spills": "box", "grows": "slide"}
    impress.run("doc.DrawPages[0][1].String = 'short'")
    assert [each["name"] for each in active(impress)["outline"][0]["overflows"]] == ["grows"]


def test_one_sheet_or_range_comes_with_its_cells(calc):
    before = opens(calc, make_office.xlsx(calc.work_dir / "sales.xlsx"), FACTS)
    state = active(calc, page=2)
    assert ([each["name"] for each in state["sheets"]], state["active_sheet"]) == (
        ["Summary"],
        "Sales",
    )
    assert state["cells"]["values"][4][0] == "Zürich"
    assert state["cells"]["formulas"]["B2"].startswith("=SUMIF(")
    cells = active(calc, view="Sales.C101:G102")["cells"]
    assert (cells["range"], cells["values"][0][0]) == ("C101:G102", "Zürich")
    assert cells["formulas"] == {"G101": "=D101*E101", "G102": "=D102*E102"}
    assert calc.run(FACTS) == before
    calc.run("""
ranges = doc.createInstance("com.sun.star.sheet.SheetCellRanges")
ranges.addRangeAddresses([doc.Sheets[0][name].RangeAddress for name in ("A1:B2", "D4")], False)
doc.CurrentController.select(ranges)
""")
    assert active(calc)["selected_ranges"] == ["A1:B2", "D4"]
    calc.run("view = doc.CurrentController\nview.select(doc.Sheets[1].DrawPage[0])")
    assert len(active(calc)["selected_shapes"]) == 1


def test_the_words_of_a_report_that_was_just_opened_are_all_counted(writer):
    report = docx.Document()
    for _ in range(60):
        report.add_paragraph("one two three four five " * 20)
    report.save(path := writer.work_dir / "long.docx")
    opens(writer, path)
    assert active(writer)["words"] == 6000

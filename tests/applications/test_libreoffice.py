"""LibreOffice's three targets, in each way of running."""

import pytest

from harness import libreoffice, opened
from harness.examples import examples
from harness.libreoffice import FAMILIES, new_document, reset

RED, WHITE = (255, 0, 0), (255, 255, 255)
WAYS = [
    "window",
    "headless",
    *(pytest.param(way, marks=pytest.mark.slow) for way in ("background", "addon")),
]
PROPERTY = "from com.sun.star.beans import PropertyValue\n"
HISTORY = "result = doc.UndoManager.AllUndoActionTitles"

SHAPE = """
from com.sun.star.awt import Point, Size
def rectangle(slide, colour, x, transparency=0):
    shape = doc.createInstance("com.sun.star.drawing.RectangleShape")
    slide.add(shape)
    shape.Position, shape.Size = Point(x, 0), Size(slide.Width // 2, slide.Height)
    shape.FillColor, shape.FillTransparence = colour, transparency
"""
#: Each makes something red, away from the first page, sheet or slide.
MAKE = {
    "writer": """
text = doc.Text
text.String = "First"
text.insertControlCharacter(text.End, 0, False)
cursor = text.createTextCursorByRange(text.End)
cursor.ParaStyleName, cursor.BreakType = "Heading 1", 4
text.insertString(cursor, "Zoë 😀", True)
cursor.CharBackColor = 0xFF0000
doc.CurrentController.ViewCursor.gotoEnd(False)
""",
    "calc": """
doc.Sheets.insertNewByName("Zoë 😀", 1)
sheet = doc.Sheets[1]
sheet["B2"].Value = 21
sheet["P3"].Formula = "=B2*2"
sheet["P3"].CellBackColor = 0xFF0000
doc.CurrentController.ActiveSheet = sheet
""",
    "impress": SHAPE
    + """
slide = doc.DrawPages.insertNewByIndex(0)
slide.Layout = 19
slide[0].String = "Zoë 😀"
rectangle(slide, 0xFF0000, 0)
doc.CurrentController.CurrentPage = slide
""",
}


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


def colours(answer):
    assert answer.picture, answer["warnings"]
    return {colour for _, colour in answer.picture.convert("RGB").getcolors(1 << 24)}


def seen(target):
    answer = target.look()
    return answer["state"], answer.picture.tobytes()


@pytest.mark.parametrize("family", FAMILIES)
def test_what_a_script_makes_is_in_the_state_and_the_picture(office, family):
    target = reset(office[family])
    assert RED not in colours(target.look())
    target.run(MAKE[family])
    answer = target.look(max_size=2048)
    assert RED in colours(answer)
    assert [each["family"] for each in answer["state"]["documents"]] == [family]
    active = answer["state"]["active"]
    if family == "writer":
        assert (active["paragraphs"], active["pages"], active["current_page"]) == (2, 2, 2)
        assert active["headings"] == [{"index": 1, "level": 1, "text": "Zoë 😀"}]
    elif family == "calc":
        sheet = active["sheets"][1]
        assert (sheet["name"], sheet["last_column"], sheet["last_row"]) == ("Zoë 😀", 15, 2)
        assert (sheet["used_range"], sheet["preview"][0][0]) == ("B2:P3", 21)
    else:
        assert (active["slides"], active["outline"][1]["title"]) == (2, "Zoë 😀")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_traceback_has_the_scripts_lines_and_output_is_kept(office, family):
    answer = reset(office[family]).fail("print('before')\ndef f():\n    doc.close()\nf()")
    assert answer["stdout"] == "before\n"
    assert '"<libremodular>", line 3, in f' in answer["error"]["traceback"]
    assert "lmm_" not in answer["error"]["traceback"]


def test_a_formula_that_ends_in_an_error_is_pointed_out_once(calc):
    answer = calc.execute("doc.Sheets[0]['B9'].Formula = '=1/A1'")
    assert answer["warnings"] == ["formulas end in errors: Sheet1.B9 =1/A1 gives #DIV/0!"]
    assert "warnings" not in calc.execute("doc.Sheets[0]['C1'].Value = 1")
    found = calc.state()["active"]["sheets"][0]["errors"]
    assert found == [{"cell": "B9", "formula": "=1/A1", "error": "#DIV/0!"}]
    calc.run("doc.Sheets[0]['A1'].Value = 1")
    assert calc.state()["active"]["sheets"][0]["errors"] == []


def test_a_translucent_shape_blends_with_the_one_below(impress):
    impress.run(
        SHAPE
        + "s = doc.DrawPages[0]\nrectangle(s, 0xFF0000, 0)\nrectangle(s, 0xFF, s.Width // 4, 50)"
    )
    picture = impress.look().picture.convert("RGB")
    row = [picture.getpixel((picture.width * eighth // 8, 20)) for eighth in (1, 3, 5, 7)]
    for pixel, expected in zip(row, [RED, (128, 0, 128), (128, 128, 255), WHITE], strict=True):
        assert pixel == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("family", FAMILIES)
def test_looking_changes_nothing(office, family):
    target = reset(office[family])
    target.run(MAKE[family])
    target.run("doc.setModified(False)", undo=False)
    facts = """
view = doc.CurrentController
result = [doc.isModified(), doc.URL, doc.Title, doc.UndoManager.AllUndoActionTitles, view.ViewData,
          doc.StyleFamilies[0].ElementNames, len(list(desktop.Components))]
"""
    before = target.run(facts)
    assert target.look().picture
    assert target.run(facts) == before


def test_three_edits_are_one_named_step(writer):
    writer.run(
        "for word in 'abc':\n    doc.Text.insertString(doc.Text.End, word, False)\n    doc.Text.End.CharHeight = 20"
    )
    assert writer.run(HISTORY) == ["LibreModular script"]
    assert "undo: false" in writer.fail("doc.UndoManager.undo()")["hint"]
    assert writer.run("doc.UndoManager.undo()\nresult = doc.Text.String", undo=False) == ""


TABLE = """
table = doc.createInstance("com.sun.star.text.TextTable")
table.initialize(2, 2)
doc.Text.insertTextContent(doc.Text.End, table, False)
"""


@pytest.mark.parametrize(
    ("family", "edit"),
    [
        ("writer", "doc.Text.End.String = 'more'\ndoc.Text.End.ParaStyleName = 'Title'" + TABLE),
        (
            "writer",
            "doc.lockControllers()\ndoc.UndoManager.enterUndoContext('x')\ndoc.Text.End.String = 'x'",
        ),
        ("writer", new_document("writer") + "doc.Text.String = 'other'"),
        ("calc", "c = doc.Sheets[1]['B2']\nc.Formula = '=1+1'\nc.CellBackColor = 255"),
        ("calc", "doc.Sheets.insertNewByName('new', 0)\n" + new_document("calc")),
        *((family, "doc.lockControllers()") for family in FAMILIES),
    ],
)
def test_a_failed_script_is_taken_back_and_earlier_work_stays(office, family, edit):
    target = reset(office[family])
    target.run(MAKE[family])
    before, history = seen(target), target.run(HISTORY)
    assert target.fail(edit + "\nraise ValueError")["rollback"] == "complete"
    assert seen(target) == before
    assert target.run(HISTORY) == history
    assert target.run("result = doc.hasControllersLocked()") is False


@pytest.mark.parametrize(
    ("family", "edit", "in_the_users_office"),
    [
        ("calc", "doc.Sheets[1]['A5:B5'].DataArray = [[1, 2]]", "attempted"),
        ("impress", SHAPE + "rectangle(doc.DrawPages[1], 255, 9000)", "none"),
    ],
)
def test_what_the_office_cannot_undo_is_never_called_complete(
    office, family, edit, in_the_users_office
):
    target = reset(office[family])
    target.run(MAKE[family])
    before = seen(target)
    answer = target.fail(edit + "\nraise ValueError")
    if target.way == "headless":
        assert answer["rollback"] == "attempted"
        assert seen(target) == before
    else:
        assert answer["rollback"] == in_the_users_office
        assert seen(target) != before


def test_an_unrecorded_change_to_an_unused_style_is_noticed(writer):
    edit = (
        "doc.UndoManager.lock()\ndoc.StyleFamilies['ParagraphStyles']['Heading 3'].CharHeight = 44"
    )
    assert writer.fail(edit + "\nraise ValueError")["rollback"] != "complete"


def test_a_hidden_workbook_survives_a_failed_script(calc):
    hidden = "(PropertyValue(Name='Hidden', Value=True),)"
    calc.run(
        PROPERTY + f"desktop.loadComponentFromURL('private:factory/scalc', '_blank', 0, {hidden})"
    )
    assert (
        calc.fail("doc.Sheets.insertNewByName('new', 0)\nraise ValueError")["rollback"]
        != "complete"
    )
    assert calc.state()["documents_total"] == 2


def test_a_stopped_script_is_taken_back(writer):
    answer = writer.execute("import time\ndoc.Text.String = 'half'\ntime.sleep(600)", timeout_s=5)
    assert (answer["status"], answer["rollback"]) == ("timeout", "complete")
    assert writer.run("result = doc.Text.String") == ""


def test_without_undo_a_failed_script_keeps_its_edits(writer):
    assert (
        writer.fail("doc.Text.String = 'half'\nraise ValueError", undo=False)["rollback"] == "none"
    )
    assert writer.run("result = doc.Text.String") == "half"


def test_hints_name_the_version_and_what_exists(writer):
    version = writer.look(capture=False)["app_version"]
    for script, expected in {
        "doc.Text.insertStrng": "insertString",
        "doc.Text.End.CharWieght = 150": "CharWeight",
        "doc.Text.End.setPropertyValue('CharColour', 1)": "CharColor",
        "doc.Text.insertString(doc.Text.End, 'a', absorb=False)": "bAbsorb: boolean",
        "from com.sun.star.awt.FontSlant import ITALICS": "Nearest: ITALIC",
        "uno.Enum('com.sun.star.awt.FontSlant', 'ITALICS')": "Nearest: ITALIC",
        "uno.getConstantByName('com.sun.star.awt.FontWeight.BOLT')": "BOLD",
        "doc.createInstance('com.sun.star.text.Table')": "com.sun.star.text.TextTable",
        "doc.StyleFamilies['ParagraphStyles']['Heading1']": "Nearest: Heading 1",
    }.items():
        hint = writer.fail(script)["hint"]
        assert expected in hint and version in hint, script
    assert (
        "systemPathToFileUrl" in writer.fail("doc.storeToURL(LMM_WORK_DIR + '/a.odt', ())")["hint"]
    )


def test_the_documented_examples(office):
    scripts = dict(zip(FAMILIES, examples("libreoffice"), strict=True))
    for family, expected in {"writer": 1, "calc": 77, "impress": 2}.items():
        assert reset(office[family]).run(scripts[family]) == expected
        assert len(colours(office[family].look())) > 2
    assert (office["writer"].work_dir / "report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("count", [8, pytest.param(50, marks=pytest.mark.slow)])
def test_the_document_just_opened_is_the_one_edited(writer, count):
    for number in range(count):
        opened_id = writer.run(new_document("writer") + "result = doc.RuntimeUID")
        edited_id = writer.run(f"doc.Text.String = '{number}'\nresult = doc.RuntimeUID")
        assert edited_id == opened_id


def test_doc_is_never_of_another_family(writer):
    writer.run("doc.Text.String = 'mine'\n" + new_document("calc"))
    assert writer.run("result = doc.Text.String") == "mine"
    writer.run("doc.close(True)")
    assert writer.run("result = doc is None") is True
    answer = writer.look()
    assert (answer["state"]["active"], answer.picture) == (None, None)
    assert "private:factory/swriter" in writer.fail("doc.Text")["hint"]


def test_doc_follows_the_window_that_was_last_in_front(writer):
    writer.run("doc.Text.String = 'first'\n" + new_document("writer"))
    writer.run(new_document("calc"))
    writer.run("""
first = next(d for d in desktop.Components if hasattr(d, "Text") and d.Text.String)
sheets = next(d for d in desktop.Components if hasattr(d, "Sheets"))
for each in (first, sheets):
    each.CurrentController.Frame.activate()
""")
    assert writer.run("result = doc.Text.String") == "first"


def test_a_corrupt_document_is_an_error_and_the_office_lives(writer):
    writer.run(
        "doc.Text.String = 'kept'\ndoc.storeToURL(uno.systemPathToFileUrl(LMM_WORK_DIR + '/bad.odt'), ())"
    )
    path = writer.work_dir / "bad.odt"
    path.write_bytes(path.read_bytes()[:900])
    writer.fail(
        "desktop.loadComponentFromURL(uno.systemPathToFileUrl(LMM_WORK_DIR + '/bad.odt'), '_blank', 0, ()).Text"
    )
    assert writer.run("result = doc.Text.String") == "kept"


def test_a_csv_file_opens_without_a_prompt_and_can_be_saved(calc):
    calc.run("""
open(LMM_WORK_DIR + "/a.csv", "w").write("1,2\\n")
doc = desktop.loadComponentFromURL(uno.systemPathToFileUrl(LMM_WORK_DIR + "/a.csv"), "_blank", 0, ())
doc.Sheets[0]["A2"].Value = 3
doc.store()
ctx.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper").executeDispatch(desktop, ".uno:none", "", 0, ())
""")
    assert calc.state()["active"]["title"] == "a.csv"
    assert (calc.work_dir / "a.csv").read_text().splitlines()[1].startswith("3")


def test_long_lists_are_paged(writer):
    writer.run("doc.Text.String = '\\r'.join(f'line {n}' for n in range(300))")
    answer = writer.look(capture=False, offset=10, limit=2)
    active = answer["state"]["active"]
    assert [block["text"] for block in active["content"]] == ["line 10", "line 11"]
    assert active["content_total"] == active["paragraphs"] == 300
    assert any("offset=12" in warning for warning in answer["warnings"])


def test_a_huge_workbook_gives_a_picture_and_no_false_complete(calc):
    calc.run(
        "s = doc.Sheets[0]\ns['Z90000'].Value = 1\ns['B2'].CellBackColor = 0xFF0000\ns['A1'].Value = 1"
    )
    answer = calc.look()
    assert RED in colours(answer) and any("A1:Z90000" in each for each in answer["warnings"])
    rollback = calc.fail("doc.Sheets[0]['A1'].Value = 2\nraise ValueError")["rollback"]
    # Only a private office can compare a workbook of any size with what it was.
    assert rollback == ("complete" if calc.way == "headless" else "attempted")
    assert calc.run("result = doc.Sheets[0]['A1'].Value") == 1


def test_a_long_sheet_is_shown_from_where_the_view_is(calc):
    calc.run(
        "s = doc.Sheets[0]\ns['A1'].Value = s['A900'].Value = 1\ns['B500'].CellBackColor = 0xFF0000"
    )
    answer = calc.look(max_size=2048)
    assert RED not in colours(answer) and any(
        "FirstVisibleRow" in each for each in answer["warnings"]
    )
    calc.run("doc.CurrentController.FirstVisibleRow = 490")
    assert RED in colours(calc.look(max_size=2048))


def test_the_guard_knows_the_offices_own_functions(sessions):
    writer = sessions("headless")["writer"]
    outside = writer.home.path / "outside.odt"
    for script in (
        "desktop.terminate()",
        f"doc.storeAsURL(uno.systemPathToFileUrl({str(outside)!r}), ())",
    ):
        assert writer.execute(script)["status"] == "refused"

"""LibreOffice with what people's own files hold, and with what stands in the way of saving them."""

import zipfile

import pytest
from PIL import ImageChops

from harness import Home, libreoffice, opened
from harness.libreoffice import FAMILIES, reset

RED, BLUE = (255, 0, 0), (0, 0, 255)
WAYS = ["window", "headless"]
TOOLS = """
import os
from com.sun.star.beans import PropertyValue
def options(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())
def url(name):
    return uno.systemPathToFileUrl(os.path.join(LMM_WORK_DIR, name))
def load(name, **values):
    return desktop.loadComponentFromURL(url(name), "_blank", 0, options(**values))
def make(service):
    return ctx.ServiceManager.createInstanceWithContext("com.sun.star." + service, ctx)
def command(name, **values):
    frame = doc.CurrentController.Frame
    make("frame.DispatchHelper").executeDispatch(frame, name, "", 0, options(**values))
"""
FOREIGN_LOCK = "Ada Byron,ada,another-host,02.03.2025 10:00,file:///home/ada/.config/libreoffice/4;"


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


def told(target, script):
    """The warnings of a script that succeeds."""
    answer = target.execute_when_free(TOOLS + script)
    assert answer["status"] == "ok", answer
    return "\n".join(answer.get("warnings", []))


def hint(target, script):
    return target.fail(TOOLS + script)["hint"]


def box(picture, colour):
    """Where a colour is."""
    bands = zip(picture.convert("RGB").split(), colour, strict=True)
    red, green, blue = (band.point(lambda v, c=c: 255 * (v == c)) for band, c in bands)
    return ImageChops.darker(ImageChops.darker(red, green), blue).getbbox()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_macro_runs_as_it_is(office, family):
    script = """
model, context = XSCRIPTCONTEXT.getDocument(), XSCRIPTCONTEXT.getComponentContext()
made = context.getServiceManager().createInstanceWithContext("com.sun.star.frame.Desktop", context)
result = [model == doc, made == desktop == XSCRIPTCONTEXT.getDesktop(), model in list(made.Components),
          XSCRIPTCONTEXT.getInvocationContext() is None]
"""
    assert reset(office[family]).run(script) == [True] * 4


def test_a_document_that_is_saved_is_still_itself_to_the_office(writer):
    script = """
doc.storeToURL(url("itself.odt"), ())
view = doc.getCurrentController()
result = [view.Model == doc, view.Frame.Controller.getModel() == doc,
          [each != doc for each in desktop.Components if hasattr(each, "Text")],
          make("frame.ModuleManager").identify(doc)]
"""
    assert writer.run(TOOLS + script) == [
        True,
        True,
        [False],
        "com.sun.star.text.TextDocument",
    ]
    assert "storeToURL(sURL: string" in hint(writer, "doc.storeToURL(url('itself.odt'))")
    assert "Nearest: storeToURL" in hint(writer, "doc.storeToUrl or doc.store()")


def test_no_desktop_ends_the_office(sessions):
    answer = sessions("headless")["writer"].execute("XSCRIPTCONTEXT.getDesktop().terminate()")
    assert answer["status"] == "refused"


@pytest.mark.parametrize(
    "loader",
    [
        "desktop",
        "XSCRIPTCONTEXT.getDesktop()",
        "make('frame.Desktop')",
        "ctx.getByName('/singletons/com.sun.star.frame.theDesktop')",
        "uno.getComponentContext().ServiceManager.createInstance('com.sun.star.frame.Desktop')",
    ],
)
def test_every_desktop_says_that_a_file_needs_a_password(writer, loader):
    told(writer, "doc.storeToURL(url('secret.odt'), options(Password='right'))")
    loading = f"{loader}.loadComponentFromURL(url('secret.odt'), '_blank', 0, ())"
    assert "secret.odt needs a password" in hint(writer, loading + ".Text")


def test_a_wrong_password_is_told_and_so_is_a_copy_in_clear(writer):
    assert not told(writer, "doc.storeToURL(url('diary.odt'), options(Password='right'))")
    assert "is wrong" in told(writer, "load('diary.odt', Password='wrong')")
    assert not told(writer, "load('diary.odt', Password='right').store()")
    assert "in clear" in told(writer, "doc.storeToURL(url('diary.rtf'), ())")


@pytest.mark.parametrize(
    ("family", "name", "filter_name"),
    [
        ("writer", "key.docx", "MS Word 2007 XML"),
        ("calc", "key.xlsx", "Calc MS Excel 2007 XML"),
        ("impress", "key.pptx", "Impress MS PowerPoint 2007 XML"),
    ],
)
def test_a_microsoft_file_keeps_its_password_when_its_filter_is_named(
    office, family, name, filter_name
):
    target = reset(office[family])
    path, both = target.work_dir / name, f"Password='right', FilterName={filter_name!r}"
    warnings = told(target, f"doc.storeToURL(url({name!r}), options({both}))")
    if zipfile.is_zipfile(path):
        # Some versions of the office ignore the password.
        assert "in clear" in warnings
        return
    assert "needs a password" in hint(target, f"load({name!r}).URL")
    assert "is wrong" in hint(target, f"load({name!r}, Password='wrong').URL")
    assert not told(target, f"load({name!r}, {both}).store()")
    assert not zipfile.is_zipfile(path)


@pytest.mark.parametrize(
    ("name", "lock_name", "content"),
    [
        ("agenda.odt", ".~lock.agenda.odt#", FOREIGN_LOCK.encode()),
        ("proposal.docx", "~$oposal.docx", b"\x09Ada Byron" + b" " * 44),
        ("memo.docx", "~$memo.docx", b"\x09Ada Byron"),
    ],
)
def test_a_file_that_another_office_opens_later_is_not_saved_over(writer, name, lock_name, content):
    path, lock = writer.work_dir / name, writer.work_dir / lock_name
    assert not told(writer, f"doc.storeAsURL(url({name!r}), ())\ndoc.store()")
    own_lock = lock.read_bytes() if lock.exists() else None
    lock.write_bytes(content)
    before = path.read_bytes()
    for saving in (
        "doc.store()",
        "doc.storeAsURL(doc.URL, ())",
        "doc.CurrentController.Frame.Controller.getModel().storeToURL(doc.URL, ())",
        "[each.store() for each in desktop.Components if each == doc]",
        "command('.uno:Save')",
    ):
        advice = hint(writer, "doc.Text.String = 'mine'\n" + saving)
        assert "Ada Byron" in advice and lock_name in advice, saving
    assert (path.read_bytes(), lock.read_bytes()) == (before, content)
    lock.write_bytes(own_lock) if own_lock else lock.unlink()
    assert not told(writer, "doc.Text.String = 'mine'\ndoc.store()")
    assert path.read_bytes() != before


def test_a_file_that_is_locked_when_it_is_opened_says_so(calc):
    told(calc, "doc.storeToURL(url('shared.ods'), ())")
    (calc.work_dir / ".~lock.shared.ods#").write_text(FOREIGN_LOCK)
    assert "open in another office (Ada Byron" in told(calc, "load('shared.ods')")
    assert not told(calc, "load('shared.ods', AsTemplate=True)")
    assert not told(calc, "load('shared.ods', ReadOnly=True)")
    assert calc.state()["active"]["read_only"]


def test_a_file_that_this_office_has_open_is_not_taken_for_anothers(writer):
    warnings = told(writer, "doc.storeAsURL(url('twice.odt'), ())\nload('twice.odt')")
    assert not warnings or "open already" in warnings


def test_a_file_in_a_read_only_root_says_so(tmp_path):
    home = Home(tmp_path)
    folder = home.path / "Archive"
    folder.mkdir()
    path = folder / "old.csv"
    path.write_text("1,2\n")
    libreoffice.configure(home, mode="headless", extra_read_roots=[folder])
    with home.serve() as hub:
        calc = libreoffice.targets(home, hub)["calc"]
        assert "read-only folder" in told(calc, f"load({str(path)!r})")
        for saving in ("doc.store()", "doc.storeToURL(doc.URL + '.ods', ())"):
            advice = hint(calc, saving)
            assert "read-only folder" in advice and "extra_write_roots" in advice
        assert not told(calc, "doc.storeAsURL(url('copy.ods'), ())")
    assert [each.read_text() for each in folder.iterdir()] == ["1,2\n"]


def test_a_load_that_gives_nothing_says_why(writer):
    told(writer, "doc.storeToURL(url('whole.odt'), ())")
    (writer.work_dir / "cut.odt").write_bytes((writer.work_dir / "whole.odt").read_bytes()[:900])
    (writer.work_dir / "words.docx").write_text("Only words")
    for script, expected in {
        "load('cut.odt', FilterName='writer8')": "returned None",
        "load('whole.odt', FilterName='MS Word 97')": "as 'MS Word 97'",
        "load('words.docx')": "not what its extension says",
        "make('graphic.GraphicProvider').queryGraphic(options(URL=url('no.png')))": "no.png",
    }.items():
        assert expected in told(writer, script), script


@pytest.mark.parametrize(
    ("family", "name", "sign"),
    [
        ("writer", "plain.pdf", b"%PDF"),
        ("writer", "plain.docx", b"word/document.xml"),
        ("calc", "plain.xlsx", b"xl/workbook.xml"),
        ("impress", "plain.pptx", b"ppt/presentation.xml"),
        ("impress", "plain.odp", b"opendocument.presentation"),
    ],
)
def test_without_a_filter_the_extension_chooses_the_format(office, family, name, sign):
    target = reset(office[family])
    assert not told(target, f"doc.storeToURL(url({name!r}), ())")
    assert sign in (target.work_dir / name).read_bytes()


def test_a_save_that_is_not_what_it_seems_is_told(writer):
    for script, expected in {
        "doc.storeToURL(url('odd.pdf'), options(FilterName='writer8'))": "its extension says",
        "doc.storeToURL(url('odd.xlsx'), ())": "as OpenDocument",
    }.items():
        assert expected in told(writer, script), script
    assert not told(writer, "doc.storeToURL(url('usual.backup'), ())")
    assert "storeAsURL" in hint(writer, "doc.store()")
    assert "`writer8`" in hint(writer, "doc.storeToURL(url('odd.odt'), options(FilterName='no'))")
    assert not told(writer, "command('.uno:SaveAs', URL=url('by command.docx'))")
    assert b"word/document.xml" in (writer.work_dir / "by command.docx").read_bytes()


def test_an_export_that_wrote_nothing_is_told(office):
    impress = reset(office["impress"])
    export = """
exporter = make("drawing.GraphicExportFilter")
exporter.setSourceDocument(doc.DrawPages[0])
exporter.filter(options(URL=url({!r}), MediaType={!r}))
"""
    assert not told(impress, export.format("slide.png", "image/png"))
    assert "LibreOffice wrote" in told(impress, export.format("slide.png/in a file", "image/png"))


def test_a_command_that_does_nothing_is_told(writer):
    assert "no such command" in told(writer, "command('.uno:SelectEverything')")
    assert "disabled" in told(writer, "command('.uno:DeleteRows')")
    direct = """
address = uno.createUnoStruct("com.sun.star.util.URL")
address.Complete = ".uno:Cut"
_, address = make("util.URLTransformer").parseStrict(address)
doc.CurrentController.Frame.queryDispatch(address, "", 0).dispatch(address, ())
"""
    assert "disabled" in told(writer, direct)
    assert not told(writer, "command('.uno:InsertText', Text='typed')\ncommand('.uno:SelectAll')")
    assert writer.run("result = doc.CurrentSelection[0].String") == "typed"


def test_tracked_changes_are_apart_from_the_text(writer):
    writer.run("""
text = doc.Text
text.String = "Due in May\\rKeep this\\rAll gone\\rand that\\rUntouched"
text.createEnumeration().nextElement().ParaStyleName = "Heading 1"
table = doc.createInstance("com.sun.star.text.TextTable")
table.initialize(1, 2)
text.insertTextContent(text.End, table, False)
table.getCellByName("B1").String = "twelve"
doc.RecordChanges = True
def find(words):
    search = doc.createSearchDescriptor()
    search.SearchString = words
    return doc.findFirst(search)
find("twelve").String = ""
across = text.createTextCursorByRange(find("this"))
across.gotoRange(find("and "), True)
across.String = ""
find("May").String = "June"
""")
    active = writer.state()["active"]
    change = {"text": "Due in June", "deleted": ["May"], "inserted": ["June"]}
    assert active["headings"] == [{"index": 0, "level": 1, **change}]
    assert [(each.get("text"), each.get("deleted")) for each in active["content"][1:5]] == [
        ("Keep ", ["this"]),
        ("", ["All gone"]),
        ("that", ["and "]),
        ("Untouched", None),
    ]
    assert (active["content"][5]["tracked_changes"], active["tracked_changes"]) == (1, 4)
    assert writer.state(offset=2, limit=1)["active"]["content"][0]["deleted"] == ["All gone"]


def test_hidden_text_comments_and_footnotes_are_apart_from_the_text(writer):
    writer.run("""
text = doc.Text
text.String = "Draft: 40\\rNot shown\\rLast"
first, second, _ = text
word = text.createTextCursorByRange(first.Start)
word.goRight(7, True)
word.CharHidden = True
note, comment, section = (
    doc.createInstance("com.sun.star.text." + kind)
    for kind in ("Footnote", "textfield.Annotation", "TextSection")
)
comment.Content = "Too few?"
text.insertTextContent(first.End, comment, False)
text.insertTextContent(first.End, note, False)
note.String = "Estimated"
text.insertTextContent(text.createTextCursorByRange(second), section, True)
section.IsVisible = False
""")
    first, second, _ = writer.state()["active"]["content"]
    assert (first["text"], first["hidden"]) == ("40", ["Draft: "])
    assert (first["comments"], first["footnotes"]) == (["Too few?"], ["Estimated"])
    assert (second["text"], second["hidden"]) == ("", ["Not shown"])


def test_hidden_slides_and_shapes_and_comments_are_in_the_state(office):
    impress = reset(office["impress"])
    impress.run("""
slide = doc.DrawPages[0]
slide.Layout = 1
slide.Visible = slide[1].Visible = False
slide.createAndInsertAnnotation().TextRange.String = "Skip it"
""")
    active = impress.state()["active"]
    assert (active["outline"][0]["hidden"], active["outline"][0]["comments"]) == (True, ["Skip it"])
    assert [each.get("hidden") for each in active["shapes"][:2]] == [None, True]


def test_hidden_and_merged_cells_and_comments_are_in_the_state_and_the_picture(calc):
    calc.run("""
sheet = doc.Sheets[0]
sheet["A1:E1"].DataArray = [[1, 2, 3, 4, 5]]
sheet["A3:A700"].CellBackColor = sheet["B1"].CellBackColor = 0xFF0000
sheet["A701"].Value, sheet["A701"].CellBackColor = 1, 0x0000FF
sheet["A3:A700"].Rows.IsVisible = sheet["B1"].Columns.IsVisible = False
sheet["C2:D2"].merge(True)
sheet.Annotations.insertNew(sheet["E1"].CellAddress, "Check")
""")
    answer = calc.look(max_size=2000)
    sheet = answer["state"]["active"]["sheets"][0]
    assert (sheet["hidden_rows"], sheet["hidden_columns"]) == (["3:700"], ["B:B"])
    assert (sheet["merged"], sheet["comments"]) == (["C2:D2"], [{"cell": "E1", "text": "Check"}])
    assert box(answer.picture, BLUE) and not box(answer.picture, RED)
    assert not answer["warnings"]


@pytest.mark.parametrize("right_to_left", [0, 1])
def test_a_sheet_is_drawn_in_its_direction_with_shapes_on_their_cells(calc, right_to_left):
    calc.run(f"""
sheet = doc.Sheets[0]
sheet["A1:A90"].Rows.Height = 495
sheet["A80"].Value, sheet["A80"].CellBackColor = 1, 0xFF0000
shape = doc.createInstance("com.sun.star.drawing.RectangleShape")
sheet.DrawPage.add(shape)
shape.Position, shape.Size = sheet["C80"].Position, sheet["C80:C83"].Size
shape.FillColor = 0x0000FF
sheet.TableLayout = {right_to_left}
""")
    answer = calc.look(max_size=2000)
    cell, shape = box(answer.picture, RED), box(answer.picture, BLUE)
    assert not answer["warnings"]
    assert shape[1] == pytest.approx(cell[1], abs=5)
    gap = cell[0] - shape[2] if right_to_left else shape[0] - cell[2]
    assert gap == pytest.approx(cell[2] - cell[0], abs=5)


@pytest.mark.parametrize("prints_grid", [False, True])
def test_wrapped_text_far_down_a_sheet_is_drawn(calc, prints_grid):
    calc.run(f"""
doc.StyleFamilies["PageStyles"]["Default"].PrintGrid = {prints_grid}
cell = doc.Sheets[0]["B40000"]
cell.String, cell.CharColor, cell.CharHeight = "two\\nlines", 0xFF0000, 30
doc.CurrentController.FirstVisibleRow = 39995
""")
    left, top, _, bottom = box(calc.look(max_size=2000).picture, RED)
    assert left > 100 and top > 60 and bottom - top > 50


def test_an_error_in_a_large_workbook_is_told_once_and_forgotten_when_mended(calc):
    fill = (
        "s = doc.Sheets[0]\ns['A1:J1'].FormulaArray = [['=1'] * 10]\ns['A1:J9000'].fillAuto(0, 1)"
    )
    assert not told(calc, fill)
    assert "C8000" in told(calc, "doc.Sheets[0]['C8000'].Formula = '=1/0'")
    assert not told(calc, "doc.Sheets[0]['A1'].Value = 2")
    calc.run("doc.Sheets[0]['C8000'].Value = 1")
    assert calc.state()["active"]["sheets"][0]["errors"] == []


CHART = """
from com.sun.star.awt import Rectangle
sheet = doc.Sheets[0]
sheet["A1:B2"].FormulaArray = [["1", "=A1*2"], ["3", "=A2*2"]]
sheet["A1:B300"].fillAuto(0, 2)
sheet.Charts.addNewByName("c", Rectangle(6000, 500, 8000, 6000), (sheet["A1:B4"].RangeAddress,), False, False)
"""
PAGES = "doc.Text.String = '\\r'.join(['Some words. ' * 40] * 30)\n"


@pytest.mark.parametrize(
    ("family", "content", "suffix"),
    [("calc", CHART, "ods"), ("calc", CHART, "xlsx"), ("writer", PAGES, "docx")],
    ids=["ods", "xlsx", "docx"],
)
def test_looking_at_a_file_changes_nothing_in_what_is_saved(office, family, content, suffix):
    target = reset(office[family])
    told(target, content + f"doc.storeToURL(url('seen.{suffix}'), ())")
    told(target, f"load('seen.{suffix}').storeToURL(url('before.{suffix}'), ())")
    assert target.look().picture
    facts = "result = [doc.isModified(), doc.UndoManager.AllUndoActionTitles]"
    assert target.run(facts) == [False, []]
    told(target, f"doc.storeToURL(url('after.{suffix}'), ())")
    before, after = (parts(target.work_dir / f"{each}.{suffix}") for each in ("before", "after"))
    assert after == before


def test_looking_at_a_chart_that_was_just_saved_leaves_it_saved(calc):
    told(calc, CHART + "doc.storeAsURL(url('fresh.ods'), ())")
    assert calc.look().picture
    assert calc.run("result = doc.isModified()") is False


def parts(path):
    """But for dates and counts, and the numbers that the office gives to charts at each save."""
    with zipfile.ZipFile(path) as file:
        stamped = ("meta.xml", "docProps/", "xl/charts/", "xl/drawings/_rels", "[Content_Types]")
        names = [name for name in file.namelist() if not any(each in name for each in stamped)]
        return {name: file.read(name) for name in names}

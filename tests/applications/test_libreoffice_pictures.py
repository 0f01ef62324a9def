"""Choosing LibreOffice's picture: a page, a region, a range, another document."""

import io

import docx
import openpyxl
import pptx
import pytest
from docx.enum.section import WD_SECTION
from docx.shared import Cm, Pt, RGBColor
from openpyxl.styles import Font, PatternFill
from openpyxl.workbook.defined_name import DefinedName
from PIL import Image, ImageChops
from pptx.dml.color import RGBColor as SlideColor

from harness import libreoffice, opened
from harness.libreoffice import FAMILIES, reset

#: Each page has a patch of its own colour, and the second one also has small print in red.
COLOURS = GREEN, BLUE, YELLOW = (0, 255, 0), (0, 0, 255), (255, 255, 0)
RED, WHITE = (255, 0, 0), (255, 255, 255)
SMALL_PRINT = "HIM"


def patch(colour):
    file = io.BytesIO()
    Image.new("RGB", (60, 40), colour).save(file, "PNG")
    return file


def report(path):
    """The second page is a poster, lying on its side."""
    document = docx.Document()
    for colour in COLOURS:
        is_first, is_poster = colour == GREEN, colour == BLUE
        section = document.sections[0] if is_first else document.add_section(WD_SECTION.NEW_PAGE)
        size = (118.9, 84.1) if is_poster else (21, 29.7)
        section.page_width, section.page_height = map(Cm, size)
        section.left_margin, section.top_margin = map(Cm, (50, 40) if is_poster else (3, 3))
        document.add_picture(patch(colour), width=Cm(6))
        run = document.add_paragraph().add_run(SMALL_PRINT if is_poster else "Some words")
        if is_poster:
            run.font.size, run.font.color.rgb = Pt(4), RGBColor(*RED)
    document.save(path)


def deck(path):
    slides = pptx.Presentation()
    for colour in COLOURS:
        shapes = slides.slides.add_slide(slides.slide_layouts[6]).shapes
        shapes.add_picture(patch(colour), Cm(15), Cm(10), Cm(6))
        run = shapes.add_textbox(Cm(15), Cm(15), Cm(1), Cm(1)).text_frame.paragraphs[0].add_run()
        if colour == BLUE:
            run.text, run.font.size, run.font.color.rgb = SMALL_PRINT, Pt(4), SlideColor(*RED)
    slides.save(path)


def workbook(path):
    book = openpyxl.Workbook()
    sheets = [book.active, book.create_sheet("Zoë's 1.5"), book.create_sheet("Q1")]
    for sheet, colour in zip(sheets, COLOURS, strict=True):
        sheet["C9"], sheet["C9"].fill = " ", PatternFill("solid", fgColor=bytes(colour).hex())
    sheets[0].title = "First"
    sheets[0]["D5000"], sheets[0]["D5000"].fill = " ", PatternFill("solid", fgColor="FF0000")
    sheets[0].row_dimensions[20].hidden = True
    sheets[1]["C11"], sheets[1]["C11"].font = SMALL_PRINT, Font(size=4, color="FF0000")
    sheets[2].sheet_state = "hidden"
    book.defined_names["Total"] = DefinedName("Total", attr_text="First!$C$4999:$E$5001")
    book.defined_names["Rate"] = DefinedName("Rate", attr_text="0.2")
    book.save(path)


FILES = {
    "writer": ("report.docx", report),
    "calc": ("book.xlsx", workbook),
    "impress": ("deck.pptx", deck),
}


@pytest.fixture(scope="module")
def sessions(tmp_path_factory, display):
    yield from opened.one_per_way(libreoffice.session, tmp_path_factory, display)


def ways(usual):
    others = [way for way in ("window", "headless", "background", "addon") if way != usual]
    return [usual, *(pytest.param(way, marks=pytest.mark.slow) for way in others)]


@pytest.fixture(params=ways("headless"))
def office(request, sessions):
    return sessions(request.param)


def with_file(office, family):
    """The target, with its file as the current document."""
    target, (name, make) = office[family], FILES[family]
    path = target.work_dir / name
    reset(target)
    make(path)
    target.run(f"desktop.loadComponentFromURL({path.as_uri()!r}, '_blank', 0, ())", undo=False)
    return target


def box(picture, colour):
    """Left, top, right and bottom of the pixels that have nearly that colour."""
    bands = zip(picture.convert("RGB").split(), colour, strict=True)
    red, green, blue = (band.point(lambda v, c=c: 255 * (abs(v - c) < 24)) for band, c in bands)
    return ImageChops.darker(ImageChops.darker(red, green), blue).getbbox()


def patches(picture):
    return [colour for colour in COLOURS if box(picture, colour)]


def shares(picture, colour):
    return [edge / side for edge, side in zip(box(picture, colour), picture.size * 2, strict=True)]


def refusal(target, **choice):
    answer = target.hub.state(target.target, **choice)
    assert (answer["state"], answer.picture) == (None, None), answer
    return " ".join(answer["warnings"])


@pytest.mark.parametrize("family", FAMILIES)
def test_any_page_of_any_open_document_can_be_seen(office, family):
    target = with_file(office, family)
    for number, colour in enumerate(COLOURS, 1):
        assert patches(target.look(page=number).picture) == [colour]
    assert "1 to 3" in refusal(target, page=4)
    assert patches(target.look().picture) == [GREEN]

    target.run(libreoffice.new_document(family), undo=False)
    name = FILES[family][0]
    assert patches(target.look(document=name, page="2-3").picture) == [BLUE, YELLOW]
    assert patches(target.look(document=name).picture) == [GREEN]
    assert patches(target.look().picture) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_a_region_is_that_part_of_the_picture_and_shows_small_print(office, family):
    target = with_file(office, family)
    whole = target.look(page=2, max_size=800).picture
    assert not box(whole, RED)
    left, top, right, bottom = shares(whole, BLUE)
    width, height = right - left, bottom - top

    around = [left - width / 2, top - height / 4, right, bottom + height * 3 / 4]
    part = target.look(page=2, region=around, max_size=800).picture
    assert max(part.size) == 800
    assert shares(part, BLUE) == pytest.approx([1 / 3, 1 / 8, 1, 5 / 8], abs=0.04)
    assert part.convert("RGBA").getpixel((20, 20)) == (*WHITE, 255)

    below = [left - width / 10, bottom, left + width / 2, bottom + height * 2]
    if family != "calc":
        below[3] = bottom + height / 2
    # Enlarged pixels would be as pale as they are in the whole picture.
    letters = box(target.look(page=2, region=below).picture, RED)
    assert letters and letters[3] - letters[1] > 20
    assert target.look(page=2, region=[0.9998, 0.9998, 1, 1]).picture


def test_writers_pages_keep_their_shapes_and_numbers_however_they_would_be_printed(office):
    writer = with_file(office, "writer")
    writer.run("""
settings = doc.createInstance("com.sun.star.text.DocumentSettings")
settings.PrintEmptyPages = settings.PrintGraphics = settings.PrintLeftPages = False
settings.PrintProspect = settings.PrintBlackFonts = True
words = list(doc.Text)[-1]
words.CharColor, words.CharHeight = 0xFF0000, 70
last = [each for each in doc.Text if each.PageDescName][-1]
doc.StyleFamilies["PageStyles"][last.PageDescName].PageStyleLayout = 1  # only on the left
""")
    answers = [writer.look(page=number, max_size=500) for number in (1, 2, 3, 4)]
    assert answers[0]["state"]["active"]["pages"] == 4
    assert [patches(each.picture) for each in answers] == [[GREEN], [BLUE], [], [YELLOW]]
    assert [each.picture.size for each in answers[:2]] == [(354, 500), (500, 354)]
    part = writer.look(page=4, region=[0, 0, 1, 0.5]).picture
    assert patches(part) == [YELLOW] and box(part, RED) and box(answers[3].picture, RED)


@pytest.mark.slow
def test_a_text_in_web_view_has_the_pages_that_it_would_print(office):
    writer = with_file(office, "writer")
    writer.run("doc.CurrentController.ViewSettings.ShowOnlineLayout = True")
    answer = writer.look(page=2)
    active = answer["state"]["active"]
    assert (patches(answer.picture), active["pages"]) == ([BLUE], 3)
    assert SMALL_PRINT in str(active["content"]) and "Some words" not in str(active["content"])


def test_a_range_is_shown_however_it_is_named(office):
    calc = with_file(office, "calc")
    plain = calc.look(view="First.C4999:E5001")
    assert not plain["warnings"]
    # The middle one of nine cells, after the row numbers and column letters.
    assert shares(plain.picture, RED) == pytest.approx([0.47, 0.49, 0.73, 0.74], abs=0.05)
    for view in ("c4999:e5001", "$First.$C$4999:$First.$E$5001", "first!C4999:E5001", "Total"):
        assert calc.look(view=view).picture.tobytes() == plain.picture.tobytes(), view
    for view in ("Zoë's 1.5.C9", "$'Zoë''s 1.5'.B:D", "Zoë's 1.5"):
        answer = calc.look(view=view, max_size=300)
        assert (patches(answer.picture), answer["warnings"]) == ([BLUE], []), view
    assert patches(calc.look(view="Q1").picture) == [YELLOW]
    assert patches(calc.look(view="C9", page="2-3", max_size=512).picture) == [BLUE, YELLOW]
    assert "of First.A1:D5000" in calc.look(view="A:D")["warnings"][0]

    for view, advice in {
        "Second.A1:B2": "'First', \"Zoë's 1.5\", 'Q1'",
        "totals": "'Total'",
        "A0:B2": "A1:",
        "Rate": "formula",
        "A20:C20": "hidden",
    }.items():
        assert advice in refusal(calc, view=view)
    assert "leave `page` out" in refusal(calc, view="First.A1", page=2)


@pytest.mark.parametrize("right_to_left", [0, 1])
def test_an_enlarged_range_has_its_shapes_and_wrapped_text_on_their_cells(office, right_to_left):
    calc = reset(office["calc"])
    calc.run(f"""
sheet = doc.Sheets[0]
text = sheet["B900"]
text.String, text.CharColor, text.CellBackColor = "II\\nII", 0xFF0000, 0x00FF00
shape = doc.createInstance("com.sun.star.drawing.RectangleShape")
sheet.DrawPage.add(shape)
shape.Position, shape.Size = sheet["C900"].Position, sheet["C900"].Size
shape.FillColor, shape.LineStyle = 0x0000FF, 0
sheet.TableLayout = {right_to_left}
""")
    picture = calc.look(view="A899:D901").picture
    (left, top, right, bottom), letters = box(picture, GREEN), box(picture, RED)
    shift = left - right if right_to_left else right - left
    assert box(picture, BLUE) == pytest.approx((left + shift, top, right + shift, bottom), abs=4)
    assert left <= letters[0] and letters[2] <= right
    assert 0.6 < (letters[3] - letters[1]) / (bottom - top) < 1


def test_an_enlarged_shape_has_no_seams(office):
    calc = reset(office["calc"])
    calc.run("""
shape = doc.createInstance("com.sun.star.drawing.RectangleShape")
doc.Sheets[0].DrawPage.add(shape)
shape.Size, shape.FillColor = doc.Sheets[0]["A1:H40"].Size, 0x0000FF
""")
    picture = calc.look(view="A1:G30", region=[0.1, 0.1, 0.95, 0.95]).picture.convert("RGB")
    assert [colour for _, colour in picture.getcolors(1 << 24)] == [BLUE]


def test_a_region_of_a_slide_with_margins_is_in_place_and_says_what_it_lacks(office):
    impress = with_file(office, "impress")
    impress.run("doc.DrawPages[0].BorderLeft = doc.DrawPages[0].BorderTop = 3000")
    expected = [edge * 2 - 1 for edge in shares(impress.look().picture, GREEN)]
    inside = impress.look(region=[0.5, 0.5, 1, 1])
    assert shares(inside.picture, GREEN) == pytest.approx(expected, abs=0.01)
    assert not inside["warnings"]
    assert "margins" in impress.look(region=[0, 0, 0.5, 0.5])["warnings"][0]


#: Each leaves a step to undo, one to redo, and something selected away from the first page.
BUSY = {
    "text": """
cursor = doc.CurrentController.ViewCursor
cursor.gotoEnd(False)
cursor.goLeft(5, True)
settings = doc.createInstance("com.sun.star.text.DocumentSettings")
settings.PrintBlackFonts, settings.PrintEmptyPages = True, False
""",
    "image": "doc.CurrentController.select(doc.GraphicObjects[2])",
    "web view": """
doc.CurrentController.ViewSettings.ShowOnlineLayout = True
doc.CurrentController.ViewCursor.gotoEnd(False)
doc.CurrentController.ViewCursor.goLeft(5, True)
""",
    "cells": """
doc.CurrentController.ActiveSheet = doc.Sheets[1]
doc.CurrentController.select(doc.Sheets[1]["B2:C4"])
""",
    "shape": """
doc.CurrentController.CurrentPage = doc.DrawPages[2]
doc.CurrentController.select(doc.DrawPages[2][0])
""",
}
EDIT = {
    "writer": "doc.Text.End.String = 'more'",
    "calc": "doc.Sheets[0]['A1'].Value += 1",
    "impress": """
helper = ctx.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
helper.executeDispatch(doc.CurrentController.Frame, ".uno:DuplicatePage", "", 0, ())
""",
}
FACTS = """
view, history, selection = doc.CurrentController, doc.UndoManager, doc.CurrentSelection
chosen = list(selection) if hasattr(selection, "getByIndex") else [selection]
result = {
    "documents": [doc.URL, len(list(desktop.Components))],
    "modified": doc.isModified(),
    "history": [history.AllUndoActionTitles, history.AllRedoActionTitles],
    "selected": [getattr(x, n, None) for x in chosen for n in ("AbsoluteName", "Name", "String")],
    "view": view.ViewData,
    "slide": view.CurrentPage.Number if hasattr(view, "CurrentPage") else None,
}
if hasattr(view, "ViewCursor"):
    settings = doc.createInstance("com.sun.star.text.DocumentSettings")
    result["printing"] = [settings.PrintBlackFonts, settings.PrintEmptyPages]
    result["web"] = view.ViewSettings.ShowOnlineLayout
    # The cursor, the zoom and the window's corner. Its size changes as toolbars come and go.
    # A web view is laid out anew, and may scroll.
    result["view"] = view.ViewData.split(";")[: 3 if result["web"] else 5]
"""


@pytest.mark.parametrize(
    ("family", "selected"),
    [
        ("writer", "text"),
        pytest.param("writer", "image", marks=pytest.mark.slow),
        pytest.param("writer", "web view", marks=pytest.mark.slow),
        ("calc", "cells"),
        ("impress", "shape"),
    ],
)
@pytest.mark.parametrize("way", ways("window"))
def test_looking_changes_nothing(sessions, way, family, selected):
    target = with_file(sessions(way), family)
    for _ in range(2):
        target.run(EDIT[family])
    target.run("doc.UndoManager.undo()", undo=False)
    target.run(BUSY[selected] + "\ndoc.setModified(False)", undo=False)
    before = target.run(FACTS, undo=False)
    assert all(before["history"]) and not before["modified"]
    region = [0.1, 0.2, 0.4, 0.5]
    looks = [{}, {"page": 1}, {"page": "all"}, {"region": region}, {"page": 2, "region": region}]
    for choice in looks + [{"view": "First.C4999:E5001"}] * (family == "calc"):
        assert target.look(max_size=512, **choice).picture
        assert target.run(FACTS, undo=False) == before, choice
    assert refusal(target, page=9)
    assert target.run(FACTS, undo=False) == before

    target.run(libreoffice.new_document(family), undo=False)
    name = FILES[family][0]
    behind = f"doc = next(x for x in desktop.Components if x.URL.endswith({name!r}))" + FACTS
    before = [target.run(each, undo=False) for each in (FACTS, behind)]
    assert target.look(document=name, page=1, region=region, max_size=512).picture
    assert [target.run(each, undo=False) for each in (FACTS, behind)] == before

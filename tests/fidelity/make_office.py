"""Texts, workbooks and slides. Each page, slide or hundredth row has `TYPO` once."""

import base64
import csv as csv_module
import datetime
import io

import docx as python_docx
import openpyxl
import pptx as python_pptx
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Cm, Pt, RGBColor
from odf import draw, opendocument, style, table, text
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, NamedStyle, PatternFill
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table, TableStyleInfo
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_SHAPE

from .samples import png, prose, sentence

TYPO = "recieve"
REGIONS = ("North", "East", "South", "Zürich")
HEADINGS = ("Code", "Date", "Region", "Units", "Price", "Note")


def docx(path, pages=3):
    """Word's template, with styles of its own, lists, tables, pictures, a comment and a field."""
    document = python_docx.Document()
    document.core_properties.title, document.core_properties.author = "Annual report", "A colleague"
    remark = document.styles.add_style("House Remark", WD_STYLE_TYPE.PARAGRAPH)
    remark.base_style, remark.font.italic = document.styles["Normal"], True
    remark.paragraph_format.left_indent = Cm(1.5)
    term = document.styles.add_style("House Term", WD_STYLE_TYPE.CHARACTER)
    term.font.color.rgb, term.font.size = RGBColor(0xA0, 0x20, 0x20), Pt(12)
    document.sections[0].header.paragraphs[0].text = "Annual report"
    field = document.sections[0].footer.paragraphs[0]._p.makeelement(_word("fldSimple"))
    field.set(_word("instr"), "PAGE")
    document.sections[0].footer.paragraphs[0]._p.append(field)
    # Looking a style up by its name takes longer than all the rest of a paragraph.
    names = "Heading 1", "List Bullet", "List Number", "House Remark"
    heading, bullet, numbered, remark = (document.styles[name].style_id for name in names)

    def add(words, style_id=None):
        paragraph = document.add_paragraph(words)
        paragraph._p.style = style_id
        return paragraph

    for page in range(pages):
        add(f"Chapter {page + 1}", heading).paragraph_format.page_break_before = page > 0
        body = add(f"We {TYPO} the ")
        marked = body.add_run("freight", term)
        body.add_run(f" on time. {prose(page)}")
        add(prose(-page - 1, 6))
        for number, style_id in enumerate((bullet, bullet, numbered, remark)):
            add(sentence(f"{page} {number}"), style_id)
        if page % 3 == 0:
            look = ("Light Grid Accent 1", "Medium Shading 1 Accent 2")[page % 2]
            grid = document.add_table(4, 3, look)
            for number, cell in enumerate(cell for row in grid.rows for cell in row.cells):
                cell.text = sentence(f"{page} cell {number}", 2)
            add("")
        if page % 10 == 1:
            document.add_picture(io.BytesIO(png(page)), width=Cm(5))
        if page == 0:
            document.add_comment(marked, "Is this the right word?", "A reviewer", "AR")
    document.save(path)
    return path


def _word(name):
    return "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}" + name


def odt(path, pages=3):
    """Styles of its own, a header, footnotes, links, named tables and named pictures."""
    document = opendocument.OpenDocumentText()
    chapter = style.Style(name="Chapter", family="paragraph")
    chapter.addElement(style.ParagraphProperties(breakbefore="page"))
    chapter.addElement(style.TextProperties(fontsize="18pt", fontweight="bold"))
    term = style.Style(name="Term", family="text")
    term.addElement(style.TextProperties(color="#a02020"))
    for each in (chapter, term, style.Style(name="Spare", family="paragraph")):
        document.styles.addElement(each)
    layout = style.PageLayout(name="Sheet")
    layout.addElement(
        style.PageLayoutProperties(pagewidth="21cm", pageheight="29.7cm", margin="2cm")
    )
    document.automaticstyles.addElement(layout)
    master = _child(document.masterstyles, style.MasterPage(name="Standard", pagelayoutname=layout))
    _child(master, style.Header()).addElement(text.P(text="Annual report"))
    for page in range(pages):
        _child(document.text, text.H(outlinelevel=1, stylename=chapter, text=f"Chapter {page + 1}"))
        body = _child(document.text, text.P(text=f"We {TYPO} the "))
        body.addElement(text.Span(stylename=term, text="freight"))
        body.addElement(text.A(href="https://example.org/terms", text=" on time"))
        note = _child(body, text.Note(id=f"note{page}", noteclass="footnote"))
        note.addElement(text.NoteCitation(text=str(page + 1)))
        _child(note, text.NoteBody()).addElement(text.P(text=sentence(page)))
        document.text.addElement(text.P(text=prose(page, 10)))
        if page % 3 == 0:
            grid = _child(document.text, table.Table(name=f"Figures{page}"))
            grid.addElement(table.TableColumn(numbercolumnsrepeated=3))
            for row in (_child(grid, table.TableRow()) for _ in range(3)):
                for region in REGIONS[:3]:
                    _child(row, table.TableCell()).addElement(text.P(text=region))
        if page % 10 == 1:
            frame = draw.Frame(name=f"Photo{page}", width="6cm", height="4cm", anchortype="as-char")
            link = document.addPicture(f"Pictures/{page}.png", "image/png", png(page))
            _child(_child(document.text, text.P()), frame).addElement(draw.Image(href=link))
    document.save(str(path))
    return path


def _child(parent, child):
    parent.addElement(child)
    return child


def html(path, pages=3):
    """A style sheet, lists, tables, links and an embedded picture."""
    picture = base64.b64encode(png()).decode()
    chapters = "".join(
        f'<h1 id="c{page}">Chapter {page + 1}</h1>\n'
        f'<p>We {TYPO} the <em>freight</em> <a href="https://example.org/">on time</a>.</p>\n'
        f'<p class="remark">{prose(page, 20)}</p>\n'
        f"<ul><li>{sentence(page)}</li><li>{sentence(-page - 1)}</li></ul>\n"
        f"<table><tr><th>Region</th><th>Units</th></tr><tr><td>Zürich</td><td>{page}</td></tr></table>\n"
        for page in range(pages)
    )
    path.write_text(
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>Annual report</title>\n'
        "<style>h1 { color: #204080 } p.remark { margin-left: 2cm }</style></head><body>\n"
        f'{chapters}<p><img alt="A photo" src="data:image/png;base64,{picture}"></p></body></html>\n',
        encoding="utf-8",
    )
    return path


def _records(rows):
    for row in range(rows):
        day = datetime.date(2024, 1, 1) + datetime.timedelta(row % 365)
        note = f'{TYPO}; "soon"' if row % 100 == 0 else sentence(row, 3)
        yield [f"{row:05}", day, REGIONS[row % 4], row * 7 % 50, 1.25 + row % 13, note]


def csv(path, rows=120, delimiter=";", encoding="utf-8"):
    """Leading zeros, accents, quotes, and the delimiter inside a field."""
    with open(path, "w", newline="", encoding=encoding) as file:
        csv_module.writer(file, delimiter=delimiter).writerows([HEADINGS, *_records(rows)])
    return path


def xlsx(path, rows=120):
    """A table with two formulas a row, rules and a name, and a summary with a chart and a picture."""
    book = openpyxl.Workbook()
    book.add_named_style(NamedStyle("House Heading", font=Font(bold=True, color="204080")))
    sales, last = book.active, rows + 1
    sales.title, sales.freeze_panes = "Sales", "A2"
    sales.append([*HEADINGS, "Total", "Taxed"])
    for row, record in enumerate(_records(rows), 2):
        sales.append([*record, f"=D{row}*E{row}", f"=ROUND(G{row}*(1+Tax),2)"])
        sales.cell(row, 8).number_format = '#,##0.00 "€"'
    for cell in sales[1]:
        cell.style = "House Heading"
    sales.column_dimensions["B"].width, sales.column_dimensions["F"].width = 12, 32
    look = TableStyleInfo(name="TableStyleMedium2", showRowStripes=True)
    sales.add_table(Table(displayName="Orders", ref=f"A1:H{last}", tableStyleInfo=look))
    fill = PatternFill(bgColor="FFC7CE", fill_type="solid")
    sales.conditional_formatting.add(f"D2:D{last}", CellIsRule("greaterThan", ["40"], fill=fill))
    choice = DataValidation("list", formula1=f'"{",".join(REGIONS)}"', sqref=f"C2:C{last}")
    sales.add_data_validation(choice)
    sales["E1"].comment = Comment("Before tax", "A reviewer")

    summary = book.create_sheet("Summary")
    summary.append(["Totals by region", None, None, "Tax", 0.2])
    summary.merge_cells("A1:B1")
    book.defined_names["Tax"] = DefinedName("Tax", attr_text="Summary!$E$1")
    for row, region in enumerate(REGIONS, 2):
        summary.append([region, f"=SUMIF(Sales!C2:C{last},A{row},Sales!H2:H{last})"])
    chart = BarChart()
    chart.title = "Totals"
    chart.add_data(Reference(summary, 2, 2, 2, 5))
    chart.set_categories(Reference(summary, 1, 2, 1, 5))
    summary.add_chart(chart, "A8")
    summary.add_image(Image(io.BytesIO(png())), "G1")
    book.create_sheet("Archive").sheet_state = "hidden"
    book.save(path)
    return path


def pptx(path, slides=5):
    """PowerPoint's template, with lists, charts, tables, pictures, groups and notes in turn."""
    deck = python_pptx.Presentation()
    area = Cm(3), Cm(5), Cm(18), Cm(11)
    for number in range(slides):
        kind = number % 5
        slide = deck.slides.add_slide(deck.slide_layouts[1 if kind == 0 else 5])
        slide.shapes.title.text = f"What we {TYPO}, part {number + 1}"
        slide.notes_slide.notes_text_frame.text = sentence(number)
        if kind == 0:
            frame = slide.placeholders[1].text_frame
            frame.text = "\n".join(sentence(f"{number} {line}", 5) for line in range(4))
            frame.paragraphs[2].level = 1
        elif kind == 1:
            data = CategoryChartData()
            data.categories = REGIONS
            data.add_series("Units", [4, 7, 2, number])
            slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *area, data).name = "Units"
        elif kind == 2:
            grid = slide.shapes.add_table(3, 3, *area).table
            for place, cell in enumerate(grid.iter_cells()):
                cell.text = sentence(f"{number} {place}", 2)
        elif kind == 3:
            slide.shapes.add_picture(io.BytesIO(png(number, (600, 400))), *area).name = "Photo"
        else:
            group = slide.shapes.add_group_shape()
            for place, shape in enumerate((MSO_SHAPE.CHEVRON, MSO_SHAPE.OVAL)):
                box = Cm(3 + 9 * place), Cm(7), Cm(7), Cm(4)
                group.shapes.add_shape(shape, *box).text = REGIONS[place]
    deck.save(path)
    return path

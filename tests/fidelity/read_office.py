"""What a text, a workbook or a deck holds, by other programs' libraries. See `reading`."""

import re
import zipfile
from itertools import groupby

import docx as python_docx
import lxml.html
import openpyxl
import pptx as python_pptx
from lxml import etree
from odf import opendocument, teletype, text

from .reading import digest, markup

#: LibreOffice spells these out at later saves. They say what holds without them.
ODF_DEFAULTS = re.compile(
    r"background-color=transparent|num-list-format=%\d+%"
    r"|opacity=100%|fill-color=#729fcf|vertical-pos=top|vertical-rel=baseline"
)


def _parts(path):
    with zipfile.ZipFile(path) as archive:
        # LibreOffice 7.4 numbers charts through all the files that it saves.
        return sorted(re.sub(r"chart\d+", "chart", name) for name in archive.namelist())


def docx(path):
    document = python_docx.Document(path)
    body, about = document.element.body, document.core_properties
    styles = sorted(document.styles, key=lambda style: style.style_id)
    margins = [each for s in document.sections for each in (s.header, s.footer)]
    margins = [each for each in margins if not each.is_linked_to_previous]
    pictures, paragraphs = document.part.package.image_parts, body.xpath(".//w:p")
    return {
        "text": [paragraph.text for paragraph in paragraphs],
        # As sets, since LibreOffice 7.4 gives two of Word's list styles one name at any save.
        "style: names": sorted({each.name for each in styles}),
        "style: kinds": sorted(
            {f"{each.name} {each.type} {each.element.basedOn_val}" for each in styles}
        ),
        "style: of paragraphs": [paragraph.style for paragraph in paragraphs],
        "style: of words": [f"{run.style} {run.text}" for run in body.xpath(".//w:r[.//w:rStyle]")],
        "table": [f"{t.style.name} {len(t.rows)} {len(t.columns)}" for t in document.tables],
        "page break": [
            bool(each.xpath(".//w:pageBreakBefore|.//w:br[@w:type]")) for each in paragraphs
        ],
        "formatting: paragraphs": [markup(each.pPr) for each in paragraphs],
        "formatting: words": [run for each in paragraphs for run in _runs(each)],
        "formatting: styles": [markup(style.element) for style in styles],
        "formatting: lists": [markup(each) for each in document.part.numbering_part.element],
        "formatting: tables": [
            markup(each) for each in body.xpath(".//w:tblPr|.//w:tblGrid|.//w:trPr|.//w:tcPr")
        ],
        "formatting: headers": [markup(each._element) for each in margins],
        "page layout": [markup(each) for each in body.xpath(".//w:sectPr")],
        "header": [each._element.xpath(".//w:t/text()|.//w:instrText/text()") for each in margins],
        "picture content": sorted(digest(each.blob) for each in pictures),
        "picture size": [f"{each.width} {each.height}" for each in document.inline_shapes],
        "picture name": body.xpath(".//wp:docPr/@name"),
        "comment": [f"{each.author}: {each.text}" for each in document.comments],
        "title": [about.title, about.author],
        "setting": [markup(each) for each in document.settings.element],
        "part": _parts(path),
    }


def _runs(paragraph):
    """Where a stretch of one format is cut into runs means nothing."""
    for look, runs in groupby(paragraph.xpath(".//w:r[w:t]"), lambda run: markup(run.rPr)):
        yield f"{''.join(run.text for run in runs)[:40]}: {look}"


def odt(path):
    document = opendocument.load(str(path))
    with zipfile.ZipFile(path) as archive:
        content, styles = (etree.XML(archive.read(f"{n}.xml")) for n in ("content", "styles"))
    for root in (content, styles):
        _drop_defaults(root)
        _spell_out_automatic_styles(root)
    # The second save also adds LibreOffice's own settings for shapes that are yet to be drawn.
    for each in styles.xpath(
        "//style:default-style[@style:family='graphic']", namespaces=styles.nsmap
    ):
        each.getparent().remove(each)
    etree.strip_tags(content, "{*}soft-page-break")
    return {
        "text": [teletype.extractText(each) for each in document.text.getElementsByType(text.P)],
        "structure": [markup(each) for each in content.find(".//{*}text")],
        "style": sorted(styles.xpath("office:styles/*/@style:name", namespaces=styles.nsmap)),
        "formatting: styles": sorted(markup(each) for each in styles.find("{*}styles")),
        "page layout": [markup(each) for each in styles.find("{*}master-styles")],
        "picture content": sorted(digest(each[1]) for each in document.Pictures.values()),
        "part": [name for name in _parts(path) if not name.startswith(("Pictures", "layout-"))],
    }


def _drop_defaults(root):
    for element in root.iter():
        for key, value in element.items():
            if ODF_DEFAULTS.fullmatch(f"{etree.QName(key).localname}={value}"):
                del element.attrib[key]


def _spell_out_automatic_styles(root):
    """Their names are numbers, given anew at each save."""
    name = etree.QName(root.nsmap["style"], "name").text
    styles = {each.attrib.pop(name): each for each in root.find("{*}automatic-styles")}
    for element in root.iter():
        for key, value in element.items():
            if key.endswith(("style-name", "layout-name")) and value in styles:
                element.set(key, markup(styles[value]))


def html(path):
    page = lxml.html.parse(str(path)).getroot()
    for stamp in page.xpath("//meta[@name='changed' or @name='created']"):
        stamp.drop_tree()
    return {
        "text": [" ".join(each.text_content().split()) for each in page.body],
        "structure": [
            (each.tag, each.get("class"), each.get("href"), digest(each.get("src", "").encode()))
            for each in page.body.iter()
            if each.tag != "col"
        ],
        "formatting": [markup(each) for each in page.body],
        "style": "".join(page.xpath("//style/text()")).splitlines(),
        "header": [markup(each) for each in page.head if each.tag != "style"],
    }


def csv(path):
    """As bytes, since the delimiter, the quotes and the encoding are what can go wrong."""
    return {"text": [ascii(line) for line in path.read_bytes().splitlines(keepends=True)]}


def xlsx(path):
    book, values = openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)

    def each_sheet(describe):
        return [f"{sheet.title}: {line}" for sheet in book for line in describe(sheet)]

    def each_cell(describe):
        return each_sheet(
            lambda sheet: (f"{c.coordinate} {describe(c)}" for row in sheet.rows for c in row)
        )

    def look(cell):
        parts = cell.font, cell.fill, cell.border, cell.alignment, cell.protection
        # openpyxl cannot name a style when, as in LibreOffice's files, their numbers have gaps.
        return [cell._style.xfId, *(markup(each.to_tree()) for each in parts)]

    looks = {}
    return {
        "sheet": each_sheet(lambda s: [s.sheet_state, *sorted(map(str, s.merged_cells))]),
        "frozen": each_sheet(lambda s: [f"frozen at {s.freeze_panes}"]),
        "formula": each_cell(lambda cell: repr(cell.value)),
        "value": each_cell(lambda cell: repr(values[cell.parent.title][cell.coordinate].value)),
        "formatting: cells": each_cell(
            lambda cell: looks.get(cell.style_id) or looks.setdefault(cell.style_id, look(cell))
        ),
        "number format": each_cell(lambda cell: cell.number_format),
        "style": sorted(book.named_styles),
        "column width": each_sheet(
            lambda s: (f"{c.min}-{c.max} {c.width}" for c in s.column_dimensions.values())
        ),
        "formatting: row heights": each_sheet(
            lambda s: (row.height for row in s.row_dimensions.values())
        ),
        "table": each_sheet(lambda s: (markup(each.to_tree()) for each in s.tables.values())),
        "conditional format": each_sheet(
            lambda s: (
                f"{area.sqref} {rule.operator} {rule.formula} {markup(rule.dxf.to_tree())}"
                for area in s.conditional_formatting
                for rule in area.rules
            )
        ),
        "validation": each_sheet(lambda s: [markup(s.data_validations.to_tree())]),
        "comment": [line for line in each_cell(lambda cell: cell.comment) if "Comment" in line],
        "range name": [f"{name} {each.value}" for name, each in book.defined_names.items()],
        "chart": each_sheet(lambda s: (_chart(chart._write()) for chart in s._charts)),
        "formatting: charts": each_sheet(lambda s: (markup(each._write()) for each in s._charts)),
        "picture content": each_sheet(lambda s: (digest(each._data()) for each in s._images)),
        "page layout": each_sheet(lambda s: [markup(s.page_margins.to_tree())]),
        "part": _parts(path),
    }


class Millimetres(float):
    """Impress loses 0.01 mm at each opening. Rounding would make a whole step of that at times."""

    def __eq__(self, other):
        return isinstance(other, float) and abs(self - other) < 0.3


def pptx(path):
    deck = python_pptx.Presentation(path)
    layouts = [layout for master in deck.slide_masters for layout in master.slide_layouts]
    shapes = [shape for slide in deck.slides for shape in _flattened(slide.shapes)]
    charts = [shape.chart for shape in shapes if shape.has_chart]
    tables = [shape.table for shape in shapes if shape.has_table]

    def role(shape):
        return str(shape.placeholder_format.type if shape.is_placeholder else shape.shape_type)

    def place(shape):
        box = shape.left, shape.top, shape.width, shape.height
        return role(shape), [None if each is None else Millimetres(each.mm) for each in box]

    return {
        "slide": [f"{deck.slide_width} {deck.slide_height}"]
        + [slide.slide_layout.name for slide in deck.slides],
        "text": [shape.text_frame.text for shape in shapes if shape.has_text_frame],
        "formatting: text": [markup(s.text_frame._txBody) for s in shapes if s.has_text_frame],
        "shape position": [place(shape) for shape in shapes],
        "shape name": [shape.name for shape in shapes],
        "master": [sorted(map(role, master.shapes)) for master in deck.slide_masters],
        "formatting: masters": [list(map(place, master.shapes)) for master in deck.slide_masters],
        "layout": sorted([layout.name, *map(place, layout.shapes)] for layout in layouts),
        "formatting: order of layouts": [layout.name for layout in layouts],
        "table": [[cell.text for cell in table.iter_cells()] for table in tables],
        "chart": [_chart(chart._chartSpace) for chart in charts],
        "formatting: shapes": [markup(shape.element.find("{*}spPr")) for shape in shapes],
        "formatting: tables": [markup(table._tbl) for table in tables],
        "formatting: charts": [markup(chart._chartSpace) for chart in charts],
        "picture content": [
            digest(shape.image.blob) for shape in shapes if hasattr(shape, "image")
        ],
        "note": [slide.notes_slide.notes_text_frame.text for slide in deck.slides],
        "part": _parts(path),
    }


def _chart(space):
    """Its kinds, title, ranges and values."""
    kinds = [etree.QName(each).localname for each in space.find(".//{*}plotArea")]
    return kinds + [each.text for each in space.iter("{*}t", "{*}f", "{*}v") if each.text]


def _flattened(shapes):
    for shape in shapes:
        yield shape
        yield from _flattened(getattr(shape, "shapes", ()))

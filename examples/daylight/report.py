# libreoffice-writer: a page with both pictures and the table, as PDF.
import json

from com.sun.star.beans import PropertyValue
from com.sun.star.style.ParagraphAdjust import CENTER
from com.sun.star.text.ControlCharacter import PARAGRAPH_BREAK
from com.sun.star.text.TextContentAnchorType import AS_CHARACTER

with open(SHARED + "/hours.json") as file:
    hours = json.load(file)
text = doc.Text
for name, size in [("Standard", 10), ("Heading 1", 16)]:
    style = doc.StyleFamilies["ParagraphStyles"][name]
    style.CharFontName, style.CharHeight, style.CharColor = "DejaVu Sans", size, 0x2B2D4A
    style.ParaBottomMargin = 200


def paragraph(style: str, words: str) -> None:
    text.End.ParaStyleName = style
    text.insertString(text.End, words, False)
    text.insertControlCharacter(text.End, PARAGRAPH_BREAK, False)


def picture(name: str) -> None:
    graphic = doc.createInstance("com.sun.star.text.TextGraphicObject")
    graphic.GraphicURL = uno.systemPathToFileUrl(f"{SHARED}/{name}.png")
    graphic.AnchorType, graphic.Width, graphic.Height = AS_CHARACTER, 16000, 9000
    text.insertTextContent(text.End, graphic, False)
    paragraph("Standard", "")


longest, shortest = max(hours, key=hours.__getitem__), min(hours, key=hours.__getitem__)
picture("cover")
paragraph("Heading 1", "Three times as long in summer")
paragraph(
    "Standard",
    f"At 60° north the sun is up for {hours[longest]} hours in mid-{longest} and "
    f"{hours[shortest]} in mid-{shortest}, leaving out refraction and twilight.",
)
picture("figure")

table = doc.createInstance("com.sun.star.text.TextTable")
table.initialize(2, len(hours))
text.insertTextContent(text.End, table, False)
table.DataArray = [list(hours), [f"{value:.1f}" for value in hours.values()]]
table.getCellRangeByName("A1:L2").ParaAdjust = CENTER
table.getCellRangeByName("A1:L1").BackColor = 0xFFF1CF

export = PropertyValue(Name="FilterName", Value="writer_pdf_Export")
doc.storeToURL(uno.systemPathToFileUrl(SHARED + "/report.pdf"), (export,))
result = doc.CurrentController.PageCount

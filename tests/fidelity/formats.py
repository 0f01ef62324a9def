"""Each kind of file, with the application that edits it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from . import make, read_drawings, read_office, read_pictures, read_xcf
from .applications import BLENDER, CALC, GIMP, IMPRESS, INKSCAPE, KRITA, WRITER, Application
from .samples import PROFILE_NAME


@dataclass(frozen=True, eq=False)
class Format:
    application: Application
    name: str
    make: Callable
    read: Callable
    #: What the reader must find after any save, so that two ruined files never count as equal.
    marks: tuple
    #: For opening it.
    options: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.application.target}-{self.name.rpartition('.')[2]}"


EDIT = "Edited 1"
PSD_MARKS = EDIT, "Retouching/Tint", PROFILE_NAME
PNG_MARKS = "corner (255, 255, 255)", "16 bits"
# Semicolons, double quotes, Windows-1252, from line 1, and the first column as text.
CSV_OPTIONS = {"FilterName": "Text - txt - csv (StarCalc)", "FilterOptions": "59,34,1,1,1/2"}

FORMATS = [
    Format(
        WRITER, "report.docx", make.docx, read_office.docx, (EDIT, "House Remark", "A reviewer")
    ),
    Format(WRITER, "minutes.odt", make.odt, read_office.odt, (EDIT, "Figures0", "Photo1", "Spare")),
    Format(WRITER, "page.html", make.html, read_office.html, (EDIT, "Zürich", "#204080")),
    Format(
        CALC,
        "sales.xlsx",
        make.xlsx,
        read_office.xlsx,
        (EDIT, "=SUMIF", "barChart", "Orders", "frozen at A2"),
    ),
    Format(
        CALC,
        "orders.csv",
        partial(make.csv, encoding="cp1252"),
        read_office.csv,
        (EDIT, "00003", r"Z\xfcrich", ";1000;"),
        CSV_OPTIONS,
    ),
    Format(IMPRESS, "talk.pptx", make.pptx, read_office.pptx, (EDIT, "barChart", "Title Only")),
    Format(GIMP, "collage.xcf", make.xcf, read_xcf.xcf, (EDIT, "Tint", "dropshadow", PROFILE_NAME)),
    Format(GIMP, "poster.psd", make.psd, read_pictures.psd, PSD_MARKS),
    Format(GIMP, "scan.png", make.png16, read_pictures.png, (*PNG_MARKS, PROFILE_NAME)),
    Format(KRITA, "painting.kra", make.kra, read_pictures.kra, (EDIT, "filtermask", "clonelayer")),
    Format(KRITA, "poster.psd", make.psd, read_pictures.psd, PSD_MARKS),
    Format(KRITA, "scan.png", make.png16, read_pictures.png, (*PNG_MARKS, PROFILE_NAME)),
    Format(
        BLENDER,
        "harbour.blend",
        make.blend,
        read_drawings.blend,
        (EDIT, "//assets/props", "packed "),
    ),
    Format(
        INKSCAPE, "leaflet.svg", make.svg, read_drawings.svg, (EDIT, 'id="back"', "assets/wood")
    ),
]
TARGETS = list(dict.fromkeys(each.application.target for each in FORMATS))


def of(target):
    return [each for each in FORMATS if each.application.target == target]

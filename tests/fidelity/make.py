"""Every maker: `make.docx(path, pages=30)` and so on. Each returns its path."""

from .make_drawings import blend, svg
from .make_office import TYPO, csv, docx, html, odt, pptx, xlsx
from .make_pictures import kra, png16, psd, xcf

__all__ = [
    "TYPO",
    "blend",
    "csv",
    "docx",
    "html",
    "kra",
    "odt",
    "png16",
    "pptx",
    "psd",
    "svg",
    "xcf",
    "xlsx",
]

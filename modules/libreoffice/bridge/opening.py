"""Opening the file that a script's `document` names."""

from __future__ import annotations

import codecs
import csv
from contextlib import suppress
from typing import Any

import uno
from com.sun.star.uno import Exception as UnoException

from lmm_bridge import NotThere

from . import formats, loading
from .calls import Call, Report, by_name
from .families import DRAW, Family, family_of
from .office import properties

#: Of a table in plain text, to tell its separator and encoding by.
SAMPLE_BYTES = 1 << 20
#: The office's numbers for encodings.
_WINDOWS_1252, _UTF_8, _UTF_16 = 1, 76, 65535


def open_file(report: Report, path: str, family: Family) -> Any:
    office = report.office
    # A template is opened itself, or each call would make another untitled copy.
    options = properties(AsTemplate=False, **_text_table_options(path))
    order = [each.id for each in office.documents.all()]
    call = Call(report, office.desktop, office.desktop.loadComponentFromURL, None)
    try:
        model = loading.load_or_explain(call, uno.systemPathToFileUrl(path), "_blank", 0, options)
    except loading.NotOpened as failure:
        raise NotThere(str(failure)) from None
    except UnoException as error:
        cause = report.hint(error) or f"LibreOffice could not read {path}: {error.Message}"
        raise NotThere(cause) from None
    found, used = family_of(model), by_name(model.Args).get("FilterName", "")
    # The office reads as plain text whatever it cannot make sense of.
    if used.startswith("Text") and formats.contradicts(office, used, path) and _is_binary(path):
        refusal = f"{path} is damaged, or not what its extension says"
    elif found is not family:
        refusal = of_another_family(path, found, family)
    else:
        return model
    model.close(True)
    office.documents.reorder(order)
    raise NotThere(refusal)


def of_another_family(name: str, found: Family | None, wanted: Family) -> str:
    refusal = f"{name} is no {wanted.name.title()} document"
    if found in (None, DRAW):
        return f"{refusal}; a script can open it with desktop.loadComponentFromURL"
    return f"{refusal}; the target libreoffice-{found and found.name} works on it"


def _sample(path: str) -> bytes:
    with suppress(OSError), open(path.encode("utf-8", "surrogateescape"), "rb") as file:
        return file.read(SAMPLE_BYTES)
    return b""


def _is_binary(path: str) -> bool:
    return b"\0" in _sample(path)


def _text_table_options(path: str) -> dict[str, str]:
    """What the office would ask the user."""
    if not path.lower().endswith((".csv", ".tsv")):
        return {}
    sample = _sample(path)
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding, text = _UTF_16, sample.decode("utf-16", "ignore")
    else:
        try:
            encoding, text = _UTF_8, codecs.getincrementaldecoder("utf-8")().decode(sample)
        except UnicodeDecodeError:
            encoding, text = _WINDOWS_1252, sample.decode("latin-1")
    lines = text.splitlines()[:20]

    def columns(separator: str) -> int:
        """A comma may also be a decimal mark, but then not in every line."""
        with suppress(csv.Error):
            return min(
                (len(row) for row in csv.reader(lines, delimiter=separator) if row), default=0
            )
        return 0

    separator = max(",;\t|", key=columns)
    return {"FilterOptions": f"{ord(separator)},34,{encoding}"}

"""A document as flat OpenDocument, to prove afterwards that it is as it was."""

from __future__ import annotations

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .documents import Open
from .families import CALC, WRITER
from .office import Office
from .sheets import used_cells

#: In the user's office. Beyond these a copy before every script would take a noticeable part of a second.
MAX_PARAGRAPHS, MAX_CELLS, MAX_SLIDES, MAX_BYTES = 3000, 50_000, 100, 16 << 20

#: Views, macro libraries, font lists, and what the office stamps on every save.
_NOT_CONTENT = {
    *("settings", "scripts", "font-face-decls", "automatic-styles", "styles", "soft-page-break"),
    *("document-statistic", "editing-cycles", "editing-duration"),
}
#: From here on stand the automatic styles, the master pages and the body.
_BULK = b"<office:automatic-styles"
#: Fields, whose text is whatever the office last drew.
_FIELDS = ("page-number", "page-count", "page-name", "sheet-name")
#: Attributes that the office works out anew when it saves.
_REDRAWN = ("id", "continue-list", "notify-on-update-of-ranges")
_STYLE_FAMILIES = {
    "paragraph": "ParagraphStyles",
    "text": "CharacterStyles",
    "graphic": "FrameStyles",
}


def take(office: Office, document: Open) -> bytes | None:
    """None for a document that is too large."""
    model = document.model
    if document.family is WRITER:
        small = model.ParagraphCount <= MAX_PARAGRAPHS
    elif document.family is CALC:
        small = used_cells(model) <= MAX_CELLS
    else:
        small = model.DrawPages.Count <= MAX_SLIDES
    if not small or document.id in office.too_large:
        return None
    copy = flat(office, document)
    if len(copy) > MAX_BYTES:
        office.too_large.add(document.id)
    return copy


def flat(office: Office, document: Open) -> bytes:
    return office.export(document.model, document.family.flat_filter)


def match(office: Office, document: Open, copy: bytes, now: bytes) -> bool:
    """Whether two flat copies of `document` hold the same."""
    (head, mark, rest), (head_now, _, rest_now) = (each.partition(_BULK) for each in (copy, now))
    if mark and rest == rest_now:
        # Reading a large document's XML takes longer than writing it.
        copy, now = (each + b"</office:document>" for each in (head, head_now))
    before, after = _Content(copy), _Content(now)
    if before.text != after.text or not before.styles.items() <= after.styles.items():
        return False
    added = [after.names[key] for key in after.styles.keys() - before.styles.keys()]
    return not added or (document.family is WRITER and _are_stock(office, document.model, added))


class _Content:
    """The same for equal documents, however the office numbered their automatic styles."""

    def __init__(self, copy: bytes) -> None:
        root = ElementTree.fromstring(copy)
        for meta in root.iterfind("{*}meta"):
            meta[:] = [each for each in meta if _local(each.tag) not in ("date", "creator")]
        self._automatic = {
            _attributes(style)["name"]: style for style in root.iterfind("{*}automatic-styles/*")
        }
        self.text = self._flat(root)
        self.styles: dict[tuple[str, ...], str] = {}
        self.names: dict[tuple[str, ...], tuple[str, str]] = {}
        for style in root.iterfind("{*}styles/*"):
            attributes = _attributes(style)
            family, name = attributes.get("family", ""), attributes.get("name", "")
            key = (style.tag, family, name, attributes.get("note-class", ""))
            self.styles[key] = self._flat(style)
            self.names[key] = (family, attributes.get("display-name", name))

    def _flat(self, element: Element) -> str:
        tag, attributes = _local(element.tag), _attributes(element)
        if tag in _NOT_CONTENT:
            return ""
        for name, value in attributes.items():
            if name.endswith(("style-name", "layout-name")) and value in self._automatic:
                attributes[name] = self._definition(self._automatic[value])
        inner = _text(element.text) + "".join(
            self._flat(child) + _text(child.tail) for child in element
        )
        if tag in _FIELDS:
            inner = ""
        says_nothing = not any(attributes.values())
        if says_nothing and (tag == "span" or tag.endswith("-properties")):
            return inner
        return f"\0{tag}{sorted(attributes.items())}{inner}\1"

    def _definition(self, style: Element) -> str:
        attributes = _attributes(style)
        parent = attributes.pop("parent-style-name", "")
        rest = sorted(item for item in attributes.items() if item[0] not in ("name", "family"))
        return parent + "".join(map(str, rest)) + "".join(map(self._flat, style))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    """An `rsid` numbers an editing session."""
    pairs = ((_local(name), value) for name, value in element.attrib.items())
    return {
        name: value for name, value in pairs if not name.endswith("rsid") and name not in _REDRAWN
    }


def _text(text: str | None) -> str:
    """Indentation is not text; a document's own line breaks are elements."""
    return "" if not text or (text.isspace() and "\n" in text) else text


def _are_stock(office: Office, model: Any, styles: list[tuple[str, str]]) -> bool:
    """Writer saves a built-in style from its first use on, even if that use is undone."""
    blank = office.create("text.TextDocument")
    blank.initNew()
    try:
        for family, name in styles:
            kind = _STYLE_FAMILIES.get(family)
            if kind is None or not blank.StyleFamilies[kind].hasByName(name):
                return False
            ours, stock = (_own_values(each.StyleFamilies[kind][name]) for each in (model, blank))
            if ours != stock:
                return False
        return True
    finally:
        blank.close(True)


def _own_values(style: Any) -> dict[str, Any]:
    # Reading a value is what brings a built-in style into being.
    style.getPropertyValue("CharHeight" if hasattr(style, "CharHeight") else "Width")
    names = [each.Name for each in style.PropertySetInfo.Properties]
    states = style.getPropertyStates(tuple(names))
    values = {
        n: style.getPropertyValue(n) for n, s in zip(names, states) if s.value == "DIRECT_VALUE"
    }
    # Objects are never equal across documents.
    return {name: value for name, value in values.items() if not hasattr(value, "queryInterface")}

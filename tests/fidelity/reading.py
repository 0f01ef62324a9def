"""A reader describes a file as a list of lines for each aspect of it.

An aspect's name, up to a colon, is the words that a warning must use to tell of a difference in it.
"Formatting" is the fine print; what a person would miss is also in an aspect of its own.
"""

import difflib
import hashlib
import os
import re

from lxml import etree

#: Attributes and elements that each save numbers anew, or draws by chance.
ARBITRARY = re.compile(r"id|uuid|.*rsid.*|axId|crossAx", re.IGNORECASE)
SHOWN_LINES, SHOWN_CHARACTERS = 3, 150


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def markup(element, leave_out=ARBITRARY):
    """An XML element on one line, whatever its prefixes and the order of its attributes."""
    if element is None or not isinstance(element.tag, str):
        return ""
    if leave_out.fullmatch(name := etree.QName(element).localname):
        return ""
    pairs = sorted((key.rpartition("}")[2], value) for key, value in element.items())
    values = "".join(f" {key}={value}" for key, value in pairs if not leave_out.fullmatch(key))
    inside = "".join(markup(child, leave_out) + (child.tail or "").strip() for child in element)
    return f"<{name}{values}|{(element.text or '').strip()}{inside}>"


def differences(wanted, found):
    """For each aspect in which two descriptions differ, the first few places."""
    return {
        aspect: _places(list(map(str, wanted[aspect])), list(map(str, found[aspect])))
        for aspect in wanted
        if wanted[aspect] != found[aspect]
    }


def _places(wanted, found):
    changes = difflib.SequenceMatcher(None, wanted, found).get_opcodes()
    pairs = [(wanted[a:b], found[c:d]) for kind, a, b, c, d in changes if kind != "equal"]
    shown = [f"{len(wanted)} lines became {len(found)}, and differ in {len(pairs)} places"]
    for old, new in ((" ; ".join(a), " ; ".join(b)) for a, b in pairs[:SHOWN_LINES]):
        start = max(0, len(os.path.commonprefix([old, new])) - SHOWN_CHARACTERS // 3)
        shown += [
            f"{sign} {each[start:][:SHOWN_CHARACTERS]}" for sign, each in (("-", old), ("+", new))
        ]
    return "\n".join(shown)


def is_told(aspect, name, warnings):
    """Whether one warning names both the document and the aspect."""
    return any(
        name in warning
        and all(word in warning.lower() for word in aspect.partition(":")[0].split())
        for warning in warnings
    )

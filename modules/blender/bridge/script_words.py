"""A quick way to rule out that a script does something."""

from __future__ import annotations

import linecache
import re

from lmm_bridge import SCRIPT_FILE


def script_words() -> set[str]:
    """Every name in the current script, and the words of its texts."""
    return set(re.findall(r"\w+", "".join(linecache.getlines(SCRIPT_FILE))))

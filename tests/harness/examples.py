"""The scripts that the manual shows, so that tests run exactly those."""

import re

from .home import CHECKOUT


def examples(application):
    """The ```python blocks under "## Examples" in docs/applications/<application>.md."""
    page = (CHECKOUT / "docs/applications" / f"{application}.md").read_text(encoding="utf-8")
    # A line that starts with "## " inside a block is a comment, not a heading.
    pieces = re.findall(r"^## ([^\n]*)$|^```(\w*)\n(.*?)^```$", page, re.M | re.S)
    scripts, section = [], None
    for heading, language, text in pieces:
        section = heading or section
        if section == "Examples" and language == "python":
            scripts.append(text)
    assert scripts, f"docs/applications/{application}.md has no examples"
    return scripts

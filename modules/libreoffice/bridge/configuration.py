"""The settings that scripts have changed. The hub writes a private office's anew at each start."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

import uno

from .office import Office

_ITEM = '<item oor:path="/org.openoffice.'
#: What the office notes by itself, what the hub sets, and stored passwords.
_NOT_KEPT = tuple(
    _ITEM + path
    for path in (
        *("Setup/Office", "Setup/Product", "Office.Histories", "Office.Recovery", "Office.Views"),
        *("Office.Logging", "Office.UI", "Office.Jobs", "Office.Linguistic/ServiceManager"),
        *("Office.Common/Misc", "Office.Common/Passwords", "Office.Events"),
    )
)
_FILE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry"
xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
{}
</oor:items>"""


def changed_items(office: Office) -> list[str]:
    """The office writes each on one line."""
    office.singleton("configuration.theDefaultProvider").flush()
    profile = office.create("util.PathSubstitution").getSubstituteVariableValue("user")
    file = Path(uno.fileUrlToSystemPath(profile), "registrymodifications.xcu")
    lines = file.read_text("utf-8").split("\n")
    return [line for line in lines if line.startswith(_ITEM) and not line.startswith(_NOT_KEPT)]


def apply(office: Office, items: list[str]) -> None:
    components = tuple({"/" + re.split('[/"]', item)[2] for item in items})
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "settings.xcu")
        file.write_bytes(_FILE.format("\n".join(items)).encode())
        update = office.singleton("configuration.Update")
        update.insertModificationXcuFile(uno.systemPathToFileUrl(str(file)), components, ())

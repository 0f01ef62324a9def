"""What stands in the way of saving over a file: each as a cause and a way out."""

from __future__ import annotations

import errno
import os
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Callable

from lmm_bridge import require_readable, require_writable, same_file

from .calls import Report, path_of
from .office import Office

#: A lock file is a line long.
MAX_LOCK_BYTES = 4096
#: Word puts its `~$` in the place of up to two characters of these files' names.
_WORD_SUFFIXES = (".doc", ".docx", ".docm", ".dot", ".dotx", ".rtf", ".odt")


def lock(report: Report, path: str) -> tuple[str, str] | None:
    """The office itself looks only while it loads, and a private one never does."""
    for file in dict.fromkeys((Path(path), Path(os.path.realpath(path)))):
        if found := _foreign_lock(report.office, file):
            lock_file, holder = found
            return (
                f"{path} is open in another office ({holder or 'of an unnamed user'})",
                "Ask the user to close it there, or use another name. If nobody has it "
                f"open, a crash left {lock_file} behind, and the user can delete that.",
            )
    return None


def read_only(report: Report, path: str) -> tuple[str, str] | None:
    folder = next((each for each in Path(path).parents if os.path.isdir(each)), None)
    if folder is None:
        return f"the drive of {path} is not there", "Check the path."
    way_out = "Save a copy under LMM_WORK_DIR with storeAsURL"
    if _refuses(folder, require_readable):
        # The hub knows these words, and answers with the line that would grant the folder.
        return f"Permission denied: '{path}'", f"{way_out}."
    if _refuses(folder, require_writable):
        if report.is_confined:
            way_out += f", or ask the user to add {folder} to extra_write_roots in config.toml"
        return f"{path} lies in a read-only folder", f"{way_out}."
    with suppress(OSError):
        if not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
            return f"{path} is a read-only file", f"{way_out}."
    return None


def _refuses(folder: Path, require: Callable[[str], None]) -> bool:
    try:
        require(str(folder))
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EROFS)
    return False


def _foreign_lock(office: Office, file: Path) -> tuple[Path, str] | None:
    own_name = None
    lock_file = file.parent / f".~lock.{file.name}#"
    if (content := _read(lock_file)) is not None:
        fields = re.split(r"(?<!\\)[,;]", content.decode(errors="replace"))
        name, account, host, since, profile = [*(f.replace("\\", "") for f in fields), *[""] * 4][
            :5
        ]
        if not _is_this_office(office, host, profile):
            return lock_file, _printable(", ".join(filter(None, (name or account, host, since))))
        own_name = name
    cut = min(2, max(0, len(file.stem) - 6)) if file.suffix.lower() in _WORD_SUFFIXES else 0
    for owner_file in (file.parent / f"~${name}" for name in (file.name, file.name[cut:])):
        if (content := _read(owner_file)) is not None:
            name = content[1 : 1 + content[0]].decode("latin-1") if content else ""
            # LibreOffice can be set to write both kinds.
            if name != own_name:
                return owner_file, _printable(name)
    return None


def _is_this_office(office: Office, host: str, profile: str) -> bool:
    user = office.create("util.PathSubstitution").getSubstituteVariableValue("$(user)")
    theirs, ours = path_of(f"{profile}/user"), path_of(user)
    return (
        host.partition(".")[0].casefold() == socket.gethostname().partition(".")[0].casefold()
        and theirs is not None
        and same_file(theirs, ours or "")
    )


def _read(path: Path) -> bytes | None:
    """None if there is no such file. One that cannot be read still locks."""
    if not os.path.isfile(path):
        return None
    with suppress(OSError), open(path, "rb") as file:
        return file.read(MAX_LOCK_BYTES)
    return b""


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))[:100].strip()

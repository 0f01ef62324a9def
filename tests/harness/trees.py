"""Debian's applications, copied into the layouts of their makers' archives.

Each function returns the main program, and what to hide so that only the copy can be at work.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .newcomer import put

OFFICES_PYTHON = """#!/bin/sh
program=$(dirname "$(realpath "$0")")
export PYTHONPATH="$program" LD_LIBRARY_PATH="$program"
export URE_BOOTSTRAP="vnd.sun.star.pathname:$program/fundamentalrc"
exec /usr/bin/python3 "$@"
"""
MOUNTS = """
mount --bind "$0" /opt
while [ "$1" != -- ]; do
    if [ -d "$1" ]; then mount -t tmpfs -o ro none "$1"; else mount --bind /dev/null "$1"; fi
    shift
done
shift
exec "$@"
"""


def rearrange(home, opt, hidden):
    """For this user's commands alone, `opt` is /opt and the hidden paths are empty."""
    opt.mkdir(exist_ok=True)
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    home.wrapper = ("unshare", "--mount", *as_root, "sh", "-ec", MOUNTS, opt, *hidden, "--")


def blender(parent):
    version = re.search(r"(\d+\.\d+)\.\d+", _printed("blender", "--version"))
    folder = parent / f"blender-{version[0]}-linux-x64"
    hidden = ["/usr/bin/blender", "/usr/share/blender"]
    _copy(hidden[0], folder / "blender")
    _copy(hidden[1], folder / version[1])
    (folder / "lib").mkdir()
    return folder / "blender", hidden


def inkscape(parent):
    folder = parent / "inkscape"
    (libraries,) = Path("/usr/lib").glob("*/inkscape")
    hidden = ["/usr/bin/inkscape", "/usr/share/inkscape", libraries]
    for path in hidden:
        _copy(path, folder / Path(path).relative_to("/usr"))
    return folder / "bin/inkscape", hidden


def libreoffice(parent):
    version = re.search(r"\d+\.\d+", _printed("soffice", "--version"))[0]
    program = parent / f"libreoffice{version}/program"
    _copy("/usr/lib/libreoffice", program.parent)
    _copy("/etc/libreoffice/sofficerc", program / "sofficerc")
    # Debian moves these out of the office's folder, and writes its own paths into them.
    modules = [Path("/usr/lib/python3/dist-packages", it) for it in ("uno.py", "unohelper.py")]
    for module in modules:
        put(program / module.name, re.sub(r".*/usr/lib/libreoffice.*\n", "", module.read_text()))
    for settings in program.glob("*rc"):
        text = settings.read_text().replace("file:///usr/lib/libreoffice", "${ORIGIN}/..")
        settings.write_text(text.replace("file:///etc/libreoffice", "${BRAND_BASE_DIR}/share"))
    put(program / "python", OFFICES_PYTHON, 0o755)
    folders = [f"{it}/libreoffice" for it in ("/usr/lib", "/usr/share", "/etc")]
    return program / "soffice", [*folders, *modules]


def _copy(source, copy):
    copy.parent.mkdir(parents=True, exist_ok=True)
    if Path(source).is_dir():
        shutil.copytree(source, copy)
    else:
        shutil.copy(source, copy)


def _printed(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout

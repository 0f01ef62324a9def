"""A release's home folder, as `tests/freeze.py` kept it."""

import gzip
import json
import os
from fnmatch import fnmatch
from pathlib import Path

from .home import CHECKOUT, Home

#: Where the home lay when it was made, as the paths in its files say.
MAKER = Path("/tmp/libremodular-release")
RELEASES = sorted((CHECKOUT / "tests/fixtures").glob("release-*"))
#: In a release's folder: a packed module, and the public key that it is signed with.
SIGNED, SIGNER = "signed.lmm", "signer.pub"
#: The files whose paths must lead to the thawed copy.
WITH_PATHS = ("/config.toml", "setup/record.json", "index.json", "written-once.json")
#: Release 0.1 was frozen without a `release.json`.
FIRST_FACTS = {
    "bridge_version": "0.1.0",
    "digests": {
        "witness": "97f72bed90e23f156e35364ac549a9f5a2efaca2283f823732d545efc2834a1b",
        "perl": "e1798782e10e8d759cb621d321adae37146831f8d9b88106b01a05e85c333ec5",
    },
    "times": {},
}


def facts_of(release):
    """Its `bridge_version`, its packages' `digests`, and the `times` that its files need."""
    if release.name == "release-0.1":
        return FIRST_FACTS
    return json.loads((release / "release.json").read_text())


def files_in(folder, left_out=()):
    names = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    kept = (name for name in names if not any(fnmatch(name, pattern) for pattern in left_out))
    return {name: (folder / name).read_bytes() for name in kept}


def thawed(release, parent):
    """A copy, private as it was before Git held it, with a new token."""
    home = Home(parent, init=False)
    for name, content in files_in(release / "home").items():
        if name.endswith(".gz"):
            name, content = name.removesuffix(".gz"), gzip.decompress(content)
        if name.endswith(WITH_PATHS):
            content = content.replace(bytes(MAKER), bytes(home.path.parent))
        path = home.path / name
        for folder in reversed(path.relative_to(home.path).parents):
            (home.path / folder).mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(content)
    for name, nanoseconds in facts_of(release)["times"].items():
        os.utime(home.path / name, ns=(nanoseconds, nanoseconds))
    home.cli("init", check=True)
    return home

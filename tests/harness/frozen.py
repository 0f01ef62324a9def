"""A release's home folder, as `tests/freeze.py` kept it."""

import gzip
from fnmatch import fnmatch
from pathlib import Path

from .home import Home

#: Where the home lay when it was made, as the paths in its files say.
MAKER = Path("/tmp/libremodular-release")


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
        if name.endswith("setup/record.json"):
            content = content.replace(bytes(MAKER), bytes(home.path.parent))
        path = home.path / name
        for folder in reversed(path.relative_to(home.path).parents):
            (home.path / folder).mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(content)
    home.cli("init", check=True)
    return home

"""Packages for the tests of `module …`: built from source, or copied from a release's witness."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from .home import CHECKOUT

RELEASE_0_1 = CHECKOUT / "tests/fixtures/release-0.1"
WITNESS = RELEASE_0_1 / "witness"
# The first build in a language fetches its tools.
BUILD_PATIENCE_S = 1500


def build_environment():
    """The real user's, for the registries and the tools' cache. Rust builds share dependencies."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        **os.environ,
        "CARGO_TARGET_DIR": str(cache / "libremodular-dev/module-target"),
        # Where scripts/install-clients puts Node on a machine that has none.
        "PATH": f"{os.environ['PATH']}:{cache}/libremodular-dev/clients/node/bin",
    }


def build(folder):
    """Runs the folder's own `build`, from somewhere else."""
    done = subprocess.run(
        [folder / "build"],
        cwd="/",
        env=build_environment(),
        capture_output=True,
        encoding="utf-8",
        timeout=BUILD_PATIENCE_S,
    )
    assert done.returncode == 0, done.stderr
    return folder


def copy(source, folder):
    """Links become files, and every file is new, so that no build takes it for an older one."""
    leftovers = shutil.ignore_patterns("target", "__pycache__")
    return shutil.copytree(source, folder, copy_function=shutil.copy, ignore=leftovers)


def witness(parent, name="witness"):
    """A working package called `name`, which needs no build."""
    folder = copy(WITNESS, parent / f"{name} package")
    edit(folder / "module.toml", "witness", name)
    return folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{path} has no {old!r}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def socket_mode(port):
    port = f'port = {{ key = "port", default = {port} }}'
    return f'\n[[modes]]\nname = "tcp"\ncapability = "socket"\n{port}\n'


def add(home, folder):
    return home.cli("module", "add", folder, "--yes", check=True).stdout


def installed(home, name=""):
    return home.path / ".local/share/libremodular-mcp/modules" / name


def run(home, target, script="result = 6 * 7"):
    return json.loads(home.cli("run", target, "-", "--json", stdin=script).stdout)

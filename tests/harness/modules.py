"""Packages for the tests of `module …`: built from source, or copied from a release's witness."""

import hashlib
import json
import os
import shutil
import subprocess
import tomllib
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


def witness(parent, name="witness", target=None, program=None, source=WITNESS):
    """A working package called `name`, which needs no build. `program` replaces its Python."""
    folder = copy(source, parent / f"{name} package")
    manifest = folder / "module.toml"
    edit(manifest, "witness", name)
    if target:
        edit(manifest, f'[[targets]]\nname = "{name}"', f'[[targets]]\nname = "{target}"')
    if program:
        edit(manifest, '"/usr/bin/python3", "python3"', f'"{program}"')
    return folder


def ready_made(home, name, kind, example=None):
    """What `module new --kind` writes, with the files of one of modules/examples over it."""
    home.cli("module", "new", name, "--kind", kind, cwd=home.path, check=True)
    if example:
        shutil.copytree(
            CHECKOUT / "modules/examples" / example, home.path / name, dirs_exist_ok=True
        )
    return home.path / name


def install_program(prefix, name, first=""):
    """Makes `prefix`/bin/`name`, a Python that runs the shell lines `first`, and its data."""
    for part in ("bin", "lib", "share"):
        (prefix / part).mkdir(parents=True)
        (prefix / part / "data").write_text(f"{part} of {prefix.name}")
    program = prefix / "bin" / name
    program.write_text(f'#!/bin/sh\n{first}\nexec /usr/bin/python3 "$@"\n')
    program.chmod(0o755)
    return prefix


def put_on_path(home, *prefixes):
    folders = [str(prefix / "bin") for prefix in prefixes]
    home.env["PATH"] = ":".join([*folders, os.environ["PATH"]])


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


def add_as_release_0_1(home, folder):
    """Writes what that release's `module add` wrote, for a package that today's may refuse."""
    manifest = (folder / "module.toml").read_bytes()
    declared = tomllib.loads(manifest.decode())
    names = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    files = {name: (folder / name).read_bytes() for name in sorted(names)}
    parts = (part for name, content in files.items() for part in (name.encode(), content))
    digest = hashlib.sha256(b"".join(len(part).to_bytes(8, "big") + part for part in parts))
    grant = (
        f'format = 1\ndigest = "{digest.hexdigest()}"\n'
        f'manifest_sha256 = "{hashlib.sha256(manifest).hexdigest()}"\n'
        'granted_at = "2026-01-01T00:00:00.000Z"\n'
    )
    for name, content in {**files, "granted.toml": manifest, "grant.toml": grant.encode()}.items():
        path = installed(home, declared["name"]) / name
        for parent in reversed(path.parents):
            parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(content)
    for target in declared["targets"]:
        append(home.config_path, f"\n[apps.{target['name']}]\nenabled = true\n")


def installed(home, name=""):
    return home.path / ".local/share/libremodular-mcp/modules" / name


def run(home, target, script="result = 6 * 7"):
    return json.loads(home.cli("run", target, "-", "--json", stdin=script).stdout)


def blocks(home):
    """The configuration's `[apps.TARGET]`, by target."""
    return tomllib.loads(home.config_path.read_text(encoding="utf-8")).get("apps", {})


def findings(home, status):
    """All that `doctor` says with this status, as one text."""
    checks = json.loads(home.cli("doctor", "--json").stdout)["checks"]
    chosen = (check for check in checks if check["status"] == status)
    return "\n".join(f"{it['check']}: {it['message']} {it['command'] or ''}" for it in chosen)

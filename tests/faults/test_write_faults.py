"""A kill, a full disk and a read-only folder at each write: the old file or the new, never a part."""

import contextlib
import itertools
import re
import shutil
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import CHECKOUT
from harness.disk import PAGE, small_disk
from harness.strace import CHANGES, RENAMES, killing

pytestmark = pytest.mark.outside

ROTATE_ABOVE_BYTES = 10 << 20
MANIFEST = """format = 1
name = "sample"
title = "Sample"
version = "{version}"
targets = [{{ name = "sample", usage = "None." }}]
modes = [{{ name = "cli", capability = "launcher" }}]
programs.cat = {{ names = ["cat"], main = true }}
recipes.cat = {{ program = "cat" }}
"""


@dataclass
class Write:
    command: tuple
    folder: Path
    # Returns what is stored, a part for each file, and fails if one is unsound.
    observe: Callable
    # A cache that cannot be written costs only time.
    is_optional: bool = False


def contents(path):
    return path.read_bytes() if path.exists() else None


def succeed(disk, *command):
    done = disk.cli(*command)
    assert done.returncode == 0, done.stderr
    return done.stdout


def first_configuration(disk, _):
    def observe():
        token = contents(disk.home.token_path)
        assert token is None or re.fullmatch(rb"[0-9a-f]{64}\n?", token)
        return contents(disk.home.config_path), token is None

    return Write(("init",), disk.home.config_path.parent, observe)


def token(disk, _):
    succeed(disk, "init")
    old = disk.home.token

    def observe():
        assert re.fullmatch("[0-9a-f]{64}", disk.home.token)
        return [disk.home.token == old]

    return Write(("init", "--rotate"), disk.home.token_path.parent, observe)


def configuration(disk, outside):
    succeed(disk, "init")
    path = disk.home.config_path
    path.write_text("# A comment of the operator's, longer than a page.\n" * 100 + path.read_text())
    (outside / "pictures").mkdir()
    return Write(("allow", outside / "pictures"), path.parent, lambda: [contents(path)])


def fill_log(disk, is_enough, script_bytes):
    disk.home.configure(security={"audit_script_text": True})
    with disk.serve() as hub:
        while not is_enough(disk.home.audit_path):
            hub.execute("nothing", "#" * script_bytes)

    def observe():
        succeed(disk, "audit", "verify")
        files = disk.home.audit_path.parent.glob("audit.jsonl*")
        return [sum(file.read_bytes().count(b"\n") for file in files)]

    return Write(("state", "hub"), disk.home.audit_path.parent, observe)


def log(disk, _):
    """The next line crosses into a new page, so that a full disk takes a part of it."""
    return fill_log(disk, lambda log: log.exists() and -log.stat().st_size % PAGE < 300, 100)


def rotation(disk, _):
    def is_due_again(log):
        return Path(f"{log}.1").exists() and log.stat().st_size > ROTATE_ABOVE_BYTES

    return fill_log(disk, is_due_again, 250_000)


def code_cache(disk, outside):
    # Or a full disk would stop the call at the audit log.
    disk.env["XDG_STATE_HOME"] = str(outside)
    folder = disk.home.path / ".cache/libremodular-mcp/compiled"
    # An entry's name ends in its checksum; a draft's starts with a dot.
    entries = "*/[0-9a-f]*"

    def observe():
        return [{file.name: file.read_bytes() for file in folder.glob(entries)}]

    disk.home.configure({"inkscape": {}})
    succeed(disk, "state", "inkscape")
    shutil.rmtree(folder)
    return Write(("state", "inkscape"), folder, observe, is_optional=True)


def package(outside, version):
    folder = outside / version
    folder.mkdir()
    (folder / "module.toml").write_text(MANIFEST.format(version=version))
    shutil.copy(CHECKOUT / "modules/gimp/module.wasm", folder)
    return folder


def module_install(disk, outside):
    """The package has been compiled before: the code cache has its own cases."""
    folder = package(outside, "2.0.0")
    succeed(disk, "module", "add", "--yes", folder)
    compiled = disk.home.path / ".cache/libremodular-mcp/compiled"
    shutil.copytree(compiled, outside / "compiled")
    succeed(disk, "module", "remove", "sample")
    shutil.copytree(outside / "compiled", compiled, dirs_exist_ok=True)
    modules = disk.home.path / ".local/share/libremodular-mcp/modules"

    def observe():
        succeed(disk, "module", "list")
        files = {file.name: contents(file) for file in modules.glob("sample/*") if file.is_file()}
        # The grant holds the time at which it was given.
        stable = {name: data for name, data in files.items() if name.startswith("module.")}
        return (sorted(files), stable), contents(disk.home.config_path)

    return Write(("module", "add", "--yes", folder), modules, observe)


def module_update(disk, outside):
    write = module_install(disk, outside)
    compiled = disk.home.path / ".cache/libremodular-mcp/compiled"
    succeed(disk, "module", "add", "--yes", package(outside, "1.0.0"))
    shutil.copytree(outside / "compiled", compiled, dirs_exist_ok=True)
    return write


WRITES = [first_configuration, token, configuration, log, rotation, code_cache]
WRITES += [module_install, module_update]


class Trial:
    """One write, tried again and again from the same start."""

    def __init__(self, disk, write, copy):
        self.disk, self.write, self._copy = disk, write, copy
        shutil.copytree(disk.home.path, copy)
        self.old = write.observe()
        succeed(disk, *write.command)
        self.new = write.observe()
        assert self.old != self.new

    def run(self, fault=None, under=()):
        shutil.rmtree(self.disk.home.path)
        shutil.copytree(self._copy, self.disk.home.path)
        with fault or contextlib.nullcontext():
            done = self.disk.cli(*self.write.command, under=under)
        seen = self.write.observe()
        for part, old, new in zip(seen, self.old, self.new, strict=True):
            assert part == old or part == new, (under, done.stderr)
        done.is_written = seen == self.new
        assert done.is_written or done.returncode != 0 or self.write.is_optional
        if not done.is_written:
            succeed(self.disk, *self.write.command)
            assert self.write.observe() == self.new
        return done

    def assert_explained(self, done, cause):
        assert not done.is_written and cause in done.stderr
        assert done.returncode == (0 if self.write.is_optional else 1)


@pytest.fixture(scope="module", params=WRITES)
def trial(request, tmp_path_factory):
    outside = tmp_path_factory.mktemp("faults")
    with small_disk(outside / "disk") as disk:
        yield Trial(disk, request.param(disk, outside), outside / "copy")


def test_a_kill_at_each_system_call(trial):
    kills = 0
    if trial.write.is_optional:
        # The cache is written on another thread, and nothing else there syncs or renames.
        for calls in ("fsync", RENAMES):
            done = trial.run(under=[*killing(calls), "-f"])
            assert done.returncode == -signal.SIGKILL and not done.is_written
        return
    for call in CHANGES:
        for nth in itertools.count(1):
            done = trial.run(under=killing(call, nth))
            if done.returncode != -signal.SIGKILL:
                assert done.returncode == 0, done.stderr
                break
            kills += 1
    print(f"{kills} kills")
    assert kills


def test_a_disk_that_fills_up(trial):
    failures = 0
    # From no free page to enough of them, in the sizes that this write has.
    for pages in (0, 32, 1024) if trial.write.is_optional else (0, 1, 2, *range(19, 99, 2)):
        done = trial.run(trial.disk.full(pages))
        if done.is_written:
            break
        trial.assert_explained(done, "No space left")
        failures += 1
    print(f"{failures} full disks")
    assert failures and done.is_written


def test_a_read_only_folder(trial):
    trial.assert_explained(trial.run(trial.disk.read_only(trial.write.folder)), "Read-only")


@pytest.mark.parametrize("damage", ["a changed byte", "cut short", "empty"])
def test_a_damaged_cache_is_rebuilt_and_never_loaded(home, damage):
    home.configure({"inkscape": {}})
    home.cli("state", "inkscape", check=True)
    (entry,) = home.path.glob(".cache/libremodular-mcp/compiled/inkscape/*")
    whole = entry.read_bytes()
    middle = len(whole) // 2
    changed = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    entry.write_bytes(
        {"a changed byte": changed, "cut short": whole[:middle], "empty": b""}[damage]
    )
    home.cli("state", "inkscape", check=True)
    assert entry.read_bytes() == whole

"""`setup` when the programs run from a cache. test_packages.py has the real uvx and pipx."""

import json
import shlex
import shutil
import subprocess

import pytest

from harness import BINARIES, Home, Hub
from harness.newcomer import PROGRAMS, put, snapshot

SETUP = "setup", "--yes", "--no-apps", "--client", "cursor"


class Installed(Home):
    """Its programs lie in a Python environment, beside the files that are named."""

    def __init__(self, parent, *files):
        super().__init__(parent, init=False)
        self.tool = parent / "a tool"
        self.bin = self.tool / "archive/env/bin"
        self.copies = self.path / ".local/share/libremodular-mcp/bin"
        self.bin.mkdir(parents=True)
        for name in PROGRAMS:
            shutil.copy(BINARIES / name, self.bin)
        for name in files:
            put(self.tool / name, "")
        self.env["PATH"] = f"{self.bin}:/usr/bin:/bin"

    def command(self, program):
        return [*self.wrapper, self.bin / program]

    def registered(self):
        servers = json.loads((self.path / ".cursor/mcp.json").read_text())["mcpServers"]
        return servers["libremodular"]["command"]


@pytest.fixture
def cached(tmp_path):
    return Installed(tmp_path, "CACHEDIR.TAG", "archive/env/pyvenv.cfg")


def test_the_registered_programs_outlive_the_cache_and_are_taken_back(cached):
    cached.cli(*SETUP, "--dry-run", check=True)
    assert not snapshot(cached.path)
    assert f"add {cached.copies} to your PATH" in cached.cli(*SETUP, check=True).stdout
    assert "Nothing to change" in cached.cli(*SETUP, check=True).stdout
    assert "belongs to the hub" in cached.cli("allow", cached.copies, "--write").stderr

    shutil.rmtree(cached.tool)
    cached.bin = cached.copies
    with Hub.served([cached.registered(), "serve"], cached.env) as hub:
        assert hub.state("hub")["state"]["modules"] == []
    assert cached.launch("--version", check=True).stdout.startswith("libremodular-launch")
    assert "Nothing to change" in cached.cli(*SETUP, check=True).stdout

    cached.cli("setup", "--undo", "--yes", "--client", "cursor", check=True)
    cached.cli("setup", "--undo", "--yes", "--no-clients", check=True)
    assert sorted(path.name for path in cached.copies.iterdir()) == sorted(PROGRAMS)
    cached.cli("setup", "--undo", "--yes", check=True)
    assert not cached.copies.exists()


def test_a_newer_version_replaces_the_copy_under_a_running_hub(cached):
    cached.cli(*SETUP, check=True)
    assert "starts this hub" in cached.cli("doctor").stdout
    newer = cached.bin / "libremodular-mcp"
    newer.write_bytes(newer.read_bytes() + b"newer")
    assert "starts another program" in cached.cli("doctor").stdout
    with Hub.served([cached.registered(), "serve"], cached.env) as hub:
        assert f"refresh {cached.registered()}" in cached.cli(*SETUP, check=True).stdout
        assert hub.state("hub")["state"]["modules"] == []
    assert (cached.copies / newer.name).read_bytes().endswith(b"newer")


def test_no_client_is_told_to_start_somebody_elses_file(cached):
    put(cached.copies / "libremodular-mcp", "mine", 0o755)
    before = snapshot(cached.path)
    done = cached.cli(*SETUP)
    assert done.returncode == 1 and "To replace it, first run: mv" in done.stderr
    assert snapshot(cached.path) == before


def test_no_client_is_told_to_start_a_copy_that_could_not_be_written(cached):
    too_little_room = 'trap "" XFSZ; ulimit -f 1000; exec "$@"'
    cached.wrapper = "sh", "-c", too_little_room, "sh"
    done = cached.cli(*SETUP)
    assert done.returncode == 1 and "mcp.json is left as it is" in done.stderr
    assert not (cached.path / ".cursor").exists()
    cached.wrapper = ()
    cached.cli(*SETUP, check=True)
    assert cached.registered() == str(cached.copies / "libremodular-mcp")


@pytest.mark.parametrize(
    "files",
    [["CACHEDIR.TAG"], ["archive/env/CACHEDIR.TAG", "archive/env/pyvenv.cfg"]],
    ids=["cargo-build", "uv-tool-install"],
)
def test_programs_that_stay_where_they_are_are_not_copied(tmp_path, files):
    home = Installed(tmp_path, *files)
    home.cli(*SETUP, check=True)
    assert home.registered() == str(home.bin / "libremodular-mcp")
    assert not home.copies.exists()


def test_a_hub_that_was_never_set_up_names_a_command_that_needs_no_path(tmp_path):
    home = Installed(tmp_path)
    home.env["PATH"] = "/usr/bin:/bin"
    command = f"{shlex.quote(str(home.bin / 'libremodular-mcp'))} setup --no-clients"
    with home.serve() as hub:
        assert command in hub.state("hub")["warnings"][0]
        assert command in hub.execute("inkscape", "pass")["reason"]
        agreed = f"{command} --yes --app inkscape"
        subprocess.run(agreed, shell=True, env=home.env, check=True)
        assert hub.execute("inkscape", "result = 42")["result"] == 42

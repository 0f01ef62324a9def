"""From each way of installing to a first picture, with no checkout in reach."""

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from PIL import Image

from harness import BINARIES, CHECKOUT, Answer, Home

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

CLIENT_FILE = ".cursor/mcp.json"
CALL = {"target_app": "inkscape", "script_content": "result = 42", "capture": True}
OPENING = {"protocolVersion": "2025-06-18", "capabilities": {}}
REQUESTS = [
    {"method": "initialize", "params": {**OPENING, "clientInfo": {"name": "t", "version": "1"}}},
    {"method": "tools/call", "params": {"name": "execute_script", "arguments": CALL}},
]


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def first_picture(prefix, program, home):
    """Runs `setup`, then the command that it registered, as a client would."""
    bare = [*prefix, "env", "-i", "-C", "/", f"HOME={home}", "PATH=/usr/bin:/bin"]
    (home / CLIENT_FILE).parent.mkdir()
    if prefix:
        output("chown", "-R", "nobody:nogroup", home)
    output(*bare, program, "setup", "--yes")
    (entry,) = json.loads((home / CLIENT_FILE).read_text())["mcpServers"].values()
    command = [*bare, entry["command"], *entry["args"]]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as hub:
        for number, request in enumerate(REQUESTS):
            print(
                json.dumps({"jsonrpc": "2.0", "id": number, **request}), file=hub.stdin, flush=True
            )
            line = hub.stdout.readline()
    answer = Answer(json.loads(line)["result"], len(line))
    assert answer["result"] == 42, answer
    assert Image.open(answer["screenshot"]).size == (794, 1123) and answer.picture


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    return [*map(Path, output(CHECKOUT / "scripts/package", folder).splitlines())]


def test_the_deb_works_for_an_ordinary_user_of_a_minimal_debian_13(packages):
    listed = output("dpkg-deb", "--contents", packages[0])
    for name in (
        *("bin/libremodular-launch", "bridges/uno_bridge.py", "bridges/gimp_bridge.py"),
        *("man1/libremodular-mcp.1.gz", "completions/libremodular-mcp", "THIRD-PARTY-NOTICES"),
    ):
        assert name in listed
    # Not under pytest's own folder, which only its user can enter.
    parent = Path(output("mktemp", "-d").strip())
    try:
        parent.chmod(0o755)
        inside = [CHECKOUT / "scripts/debian13", "--bare", packages[0]]
        as_nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        first_picture([*inside, *as_nobody], "libremodular-mcp", Home(parent, init=False).path)
    finally:
        shutil.rmtree(parent)


def test_the_tarball_works_where_it_is_unpacked(packages, tmp_path):
    with tarfile.open(packages[1]) as archive:
        archive.extractall(tmp_path, filter="data")
    (program,) = tmp_path.glob("*/bin/libremodular-mcp")
    bridge = (program.parents[1] / "share/libremodular-mcp/bridges/blender_bridge.py").read_text()
    assert "'port': 9303, 'token_path': None" in bridge
    first_picture([], program, Home(tmp_path, init=False).path)


def test_cargo_installs_both_programs_from_a_git_url(tmp_path):
    clone, root, target = tmp_path / "clone", tmp_path / "root", tmp_path / "target"
    output("git", "clone", "--quiet", CHECKOUT, clone)
    # A copy saves compiling the dependencies again.
    target.mkdir()
    output("cp", "-a", BINARIES, target)
    environment = {**os.environ, "CARGO_TARGET_DIR": str(target)}
    install = ["install", "--locked", "--git", clone.as_uri(), "--root", root, "libremodular-mcp"]
    output("cargo", *install, env=environment, cwd="/")
    for folder in (clone, target):
        shutil.rmtree(folder)
    assert sorted(os.listdir(root / "bin")) == ["libremodular-launch", "libremodular-mcp"]
    first_picture([], root / "bin/libremodular-mcp", Home(tmp_path, init=False).path)

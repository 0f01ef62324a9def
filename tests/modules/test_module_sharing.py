"""docs/sharing.md, with the real minisign, tar, oras and registry."""

import os
import re
import subprocess

import pytest

from harness import BINARIES, CHECKOUT, PATIENCE_S, Home, free_port, listens, wait_until
from harness.modules import add, run, witness
from harness.packing import key_line, pack, public, refusal

pytestmark = pytest.mark.outside

PAGE = (CHECKOUT / "docs/sharing.md").read_text(encoding="utf-8")
PACK, ADD, VERIFY, SIGN, PUSH, PULL = re.findall(r"^```sh\n(.*?)^```$", PAGE, re.M | re.S)


@pytest.fixture
def author(tmp_path):
    author = Home(tmp_path / "author", init=False)
    witness(tmp_path, "sketch").rename(author.path / "sketch")
    return author


def shell(home, commands, folder, stdin=""):
    done = subprocess.run(
        ["sh", "-ec", re.sub(r"module add .*", r"\g<0> --yes", commands)],
        cwd=folder,
        env={**home.env, "PATH": f"{BINARIES}:{home.env['PATH']}"},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_minisign_verifies_ours_and_signs_with_our_key(author, home):
    shell(author, PACK, author.path)
    said = shell(home, VERIFY, author.path)
    assert "comment signature verified" in said and "module.wasm: OK" in said
    ours = (author.path / "sketch.lmm").read_bytes()
    shell(author, SIGN, author.path)
    assert (author.path / "sketch.lmm").read_bytes() != ours
    shell(home, ADD, author.path)
    assert run(home, "sketch")["result"] == 42


def test_minisigns_key_and_signature_are_taken(author, home):
    key, folder = author.path / "author.key", author.path
    shell(author, "minisign -G -W -s author.key -p author.key.pub", folder)
    pack(author, folder / "sketch", out=folder / "sketch.lmm")
    shell(author, VERIFY.splitlines()[0] + "\n" + SIGN, folder)
    assert key_line(key) in shell(home, ADD, folder)
    assert "the same key" in add(home, pack(author, folder / "sketch", key))

    # The key's id is the same, and only the key itself differs.
    line = key_line(key)
    public(key).write_text(line[:30] + ("B" if line[30] == "A" else "A") + line[31:])
    assert "--trust takes only" in refusal(home, folder / "sketch.lmm", "--trust", public(key))


def test_minisign_opens_our_key_with_its_password(author):
    key = author.path / "key"
    author.cli("module", "keygen", key, "--password", stdin="sesame\n", check=True)
    commands = "minisign -S -s key -m key.pub; minisign -V -p key.pub -m key.pub"
    assert "verified" in shell(author, commands, author.path, "sesame\n")


@pytest.mark.slow
def test_minisigns_key_opens_with_its_password(author):
    """Its password takes a gigabyte and some seconds to try."""
    shell(author, "minisign -G -s author.key -p author.key.pub", author.path, "sesame\nsesame\n")
    shell(author, PACK.splitlines()[1], author.path, "sesame\n")
    assert "verified" in shell(author, VERIFY, author.path)


@pytest.mark.slow
def test_oras_carries_it_through_a_registry(author, home, tmp_path):
    installing = [CHECKOUT / "scripts/install-registry"]
    programs = subprocess.run(installing, stdout=subprocess.PIPE, text=True, check=True).stdout
    programs, port = programs.strip(), free_port()
    (settings := tmp_path / "registry.yml").write_text(
        f"version: 0.1\nhttp: {{addr: '127.0.0.1:{port}'}}\n"
        f"storage: {{filesystem: {{rootdirectory: '{tmp_path}/stored'}}}}\n"
    )
    for user in (author, home):
        # To this name alone, oras speaks plain HTTP.
        user.env.update(REGISTRY=f"localhost:{port}", PATH=f"{programs}:{os.environ['PATH']}")
    shell(author, PACK, author.path)
    (home.path / "author.key.pub").write_bytes((author.path / "author.key.pub").read_bytes())
    with subprocess.Popen([f"{programs}/docker-registry", "serve", settings], env={}) as registry:
        try:
            wait_until(lambda: listens(port))
            shell(author, PUSH, author.path)
            assert "a trusted key" in shell(home, PULL, home.path)
        finally:
            registry.kill()
    assert run(home, "sketch")["result"] == 42

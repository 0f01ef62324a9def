"""`module keygen`, `pack` and `add FILE`: who a package comes from, and what an update keeps."""

import json
import os
import pty
import subprocess

import pytest

from harness import BINARIES, PATIENCE_S, Home
from harness.modules import (
    add,
    add_as_release_0_1,
    append,
    blocks,
    copy,
    edit,
    installed,
    run,
    witness,
)
from harness.packing import key_line, keygen, pack, public, refusal

LIST_FILES = "import os; result = os.listdir(LMM_WORK_DIR)"
UNKNOWN_AUTHOR = "nothing shows it to be the same author's"


@pytest.fixture
def package(tmp_path):
    return witness(tmp_path)


@pytest.fixture
def key(home, tmp_path):
    return keygen(home, tmp_path / "the author.key")


@pytest.fixture
def other_key(home, tmp_path):
    return keygen(home, tmp_path / "stranger.key")


def test_packed_and_signed_in_one_home_it_runs_in_another(home, package, tmp_path):
    author = Home(tmp_path / "author", init=False)
    key = keygen(author, author.path / "key")
    file = pack(author, package, key)
    shown = home.cli("module", "inspect", file.name, cwd=file.parent, check=True).stdout
    assert f"\nsigned with the key {key_line(key)}\n" in shown

    said = home.cli("module", "add", file, "--trust", public(key), "--yes", check=True).stdout
    assert shown in said and "a trusted key" in said and "CAUTION" not in said
    file.unlink()
    assert run(home, "witness")["result"] == 42
    *_, row = json.loads(home.cli("module", "list", "--json").stdout)
    assert row["key"] == key_line(key) and row["problem"] is None
    assert row["digest"] in home.cli("module", "inspect", package).stdout


def test_a_packed_file_can_be_checked(home, package, key):
    assert "witness passes" in home.cli("module", "check", pack(home, package, key)).stdout


@pytest.mark.parametrize("is_signed", [True, False])
def test_the_same_files_give_the_same_bytes(home, package, key, tmp_path, is_signed):
    again = copy(package, tmp_path / "again")
    (again / "bridge/__pycache__").mkdir()
    for stray in ("bridge/__pycache__/a.pyc", "bridge/.swap", "notes.txt"):
        (again / stray).write_text("no part of it")
    (again / "module.toml").chmod(0o700)
    os.utime(again / "module.wasm", (1, 1))
    first, second = (pack(home, it, key if is_signed else None) for it in (package, again))
    assert first.read_bytes() == second.read_bytes()


def test_keygen_keeps_the_secret_private_and_replaces_nothing(home, key):
    assert key.stat().st_mode & 0o777 == 0o600 and public(key).stat().st_mode & 0o044
    for removed, kept in [(key.with_name("neither"), key), (key, public(key))]:
        removed.unlink(missing_ok=True)
        before = kept.read_bytes()
        assert f"{kept} exists" in home.cli("module", "keygen", key).stderr
        assert kept.read_bytes() == before and not removed.exists()


def test_a_password_is_needed_only_if_one_was_asked_for(home, package, tmp_path):
    key, out = tmp_path / "key", tmp_path / "out"
    assert "no password" in home.cli("module", "keygen", key, "--password").stderr
    home.cli("module", "keygen", key, "--password", stdin="open sesame\r\n", check=True)
    packing = ("module", "pack", package, "--out", out, "--key", key)
    assert "no password" in home.cli(*packing).stderr
    assert "Wrong password" in home.cli(*packing, stdin="open\n").stderr and not out.exists()
    assert key_line(key) in home.cli(*packing, stdin="open sesame", check=True).stdout


@pytest.mark.parametrize("again, is_made", [(b"sesame\n", True), (b"seasme\n", False)])
def test_on_a_terminal_the_password_is_typed_twice(home, tmp_path, again, is_made):
    keyboard, terminal = pty.openpty()
    keygen = [BINARIES / "libremodular-mcp", "module", "keygen", tmp_path / "key", "--password"]
    with subprocess.Popen(["setsid", "-cw", *keygen], stdin=terminal, env=home.env) as process:
        for prompt, typed in [(b"new key: ", b"sesame\n"), (b"again: ", again)]:
            shown = b""
            while prompt not in shown:
                shown += os.read(keyboard, 100)
            os.write(keyboard, typed)
        assert (process.wait(PATIENCE_S) == 0) == is_made == (tmp_path / "key").exists()
    os.close(keyboard)
    os.close(terminal)


def test_keys_as_an_editor_or_a_mailer_saves_them(home, package, key):
    clean, line = pack(home, package, key).read_bytes(), key_line(key)
    for file in (key, public(key)):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert (file := pack(home, package, key)).read_bytes() == clean
    (bare := key.with_name("bare")).write_text(line)
    for trusted in (public(key), bare, line):
        assert "a trusted key" in home.cli("module", "add", file, "--trust", trusted).stdout


def test_one_key_given_for_the_other_is_named_and_not_shown(home, package, key, tmp_path):
    said = refusal(home, pack(home, package, key), "--trust", key)
    assert "not a minisign public key" in said and key.read_text().splitlines()[1] not in said
    done = home.cli("module", "pack", package, "--out", tmp_path / "out", "--key", public(key))
    assert "not a minisign secret key" in done.stderr


def test_pack_neither_overwrites_other_files_nor_gives_the_secret_away(home, package, key):
    for kept in (key, package / "module.toml"):
        before = kept.read_bytes()
        assert "is no packed module" in home.cli("module", "pack", package, "--out", kept).stderr
        assert kept.read_bytes() == before
    inside, out = key.rename(package / "bridge/key"), package / "out"
    done = home.cli("module", "pack", package, "--out", out, "--key", inside)
    assert "secret key would be packed" in done.stderr and not out.exists()


def test_trust_takes_no_other_key_and_no_unsigned_package(home, package, key, other_key):
    for untrusted in (pack(home, package, other_key), pack(home, package), package):
        assert f"only the key {key_line(key)}" in refusal(home, untrusted, "--trust", public(key))


def test_the_first_key_is_pinned(home, package, key, other_key):
    assert "Anyone can make a key" in add(home, pack(home, package, key))
    run(home, "witness", "open('letter.txt', 'w')")
    append(package / "bridge/__init__.py", "# The next version.\n")
    pinned, strangers = f"pinned to the key {key_line(key)}", pack(home, package, other_key)
    for newcomer in (strangers, pack(home, package), package):
        assert pinned in refusal(home, newcomer)
    assert pinned in refusal(home, strangers, "--trust", public(other_key))
    (installed(home, "witness") / "grant.toml").write_text("damaged")
    assert pinned in refusal(home, strangers)

    said = add(home, pack(home, package, key))
    assert "the same key" in said and "CAUTION" not in said
    assert "the same key" in add(home, installed(home, "witness"))
    assert "letter.txt" in run(home, "witness", LIST_FILES)["result"]


def test_a_signed_module_that_changed_on_disk_needs_its_file_again(home, package, key):
    add(home, file := pack(home, package, key))
    append(installed(home, "witness") / "bridge/__init__.py", "# changed\n")
    answer = run(home, "witness")
    assert answer["status"] == "refused" and "add its signed file again" in answer["reason"]
    assert "signature does not match" in refusal(home, installed(home, "witness"))
    add(home, file)
    assert run(home, "witness")["result"] == 42


def test_after_remove_another_keys_copy_inherits_no_folder(home, package, key, other_key, tmp_path):
    (root := tmp_path / "documents").mkdir()
    (root / "diary").write_text("private")
    reading = f"result = open({str(root / 'diary')!r}).read()"
    add(home, pack(home, package, key))
    home.cli("allow", root, "--write", "--module", "witness", check=True)
    assert run(home, "witness", f"open('letter.txt', 'w'); {reading}")["result"] == "private"

    home.cli("module", "remove", "witness", check=True)
    add(home, pack(home, package, key))
    assert "letter.txt" in run(home, "witness", LIST_FILES)["result"]
    home.cli("allow", root, "--write", "--module", "witness", check=True)

    home.cli("module", "remove", "witness", check=True)
    assert str(root) not in add(home, pack(home, package, other_key))
    assert "letter.txt" not in run(home, "witness", LIST_FILES)["result"]
    assert run(home, "witness", reading)["error"]["type"] == "PermissionError"
    assert blocks(home)["witness"] == {"enabled": True, "mode": "headless"}
    assert len(list(home.work_dir("").glob("witness.removed-*/letter.txt"))) == 1


def test_a_refused_modules_target_is_not_free_to_take(home, package, key, tmp_path):
    add(home, pack(home, witness(tmp_path, "owner", "shared"), key))
    append(installed(home, "owner") / "module.toml", "# changed\n")
    said = refusal(home, witness(tmp_path, "stranger", "shared"))
    assert "belongs to the refused module `owner`" in said


def test_an_unsigned_module_is_updated_with_a_caution(home, package, key):
    add_as_release_0_1(home, package)
    assert run(home, "witness", "open('letter.txt', 'w')")["status"] == "ok"
    for update in (package, pack(home, package), pack(home, package, key)):
        assert UNKNOWN_AUTHOR in add(home, update)
    assert "letter.txt" in run(home, "witness", LIST_FILES)["result"]
    assert "pinned to the key" in refusal(home, package)


def test_a_lower_version_is_pointed_out(home, package):
    manifest, text = package / "module.toml", (package / "module.toml").read_text()

    def consent(version, *options):
        manifest.write_text(text.replace('version = "0.1.0"', f'version = "{version}"'))
        return home.cli("module", "add", package, *options).stdout

    assert "CAUTION" not in consent("1.10.0-rc2", "--yes")
    for lower in ("1.9", "v1.2.30", "0.99", "1.10.0-rc1", "1.10-beta7"):
        assert f"{lower}, is lower than the installed 1.10.0-rc2" in consent(lower)
    for other in ("1.10", "1.10.0-rc2+b", "1.10.0-rc10", "1.10.1-a", "2", "nightly"):
        said = consent(other)
        assert "is lower" not in said and UNKNOWN_AUTHOR in said


def test_claims_are_shown_as_claims_and_stay_on_their_lines(home, package):
    claims = """
description = '''Draws.

signed with the key of a friend'''
authors = ["Zoë", "A team"]
license = "MIT"
homepage = "https://example.org"
"""
    edit(package / "module.toml", "format = 1", "format = 1" + claims)
    assert (
        "\nnot signed\n\nIts own claims, which nothing has checked\n"
        "  description: Draws. signed with the key of a friend\n"
        "  authors: Zoë, A team\n  license: MIT\n  homepage: https://example.org\n"
    ) in add(home, package)
    described = json.loads(home.cli("module", "inspect", "witness", "--json").stdout)
    assert described["manifest"]["authors"] == ["Zoë", "A team"] and described["key"] is None
    for old, new in [("MIT", "\\u001b[2J"), ("\\u001b[2J", "x" * 1001)]:
        edit(package / "module.toml", old, new)
        assert "license must be plain text" in refusal(home, package)

"""Packed files that `module add` refuses, with the cause and with nothing installed."""

import base64
import gzip
import hashlib
import io
import os
import random
import tarfile

import pytest

from harness import Home
from harness.modules import WITNESS, add, copy, run
from harness.packing import keygen, pack, refusal

SIGNATURE = "SHA256SUMS.minisig"


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("author"))


@pytest.fixture(scope="module")
def key(author):
    return keygen(author, author.path / "key")


@pytest.fixture(scope="module")
def signed(author, key):
    return pack(author, WITNESS, key, author.path / "signed.lmm").read_bytes()


def entry(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for field, value in fields.items():
        setattr(info, field, value)
    return info, content


def rewritten(change):
    def spoil(packed):
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            entries = [(it, archive.extractfile(it).read()) for it in archive]
        blocks = (
            info.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % 512)
            for info, content in change(entries)
        )
        return b"".join(blocks) + bytes(1024)

    return spoil


def plus(*more):
    return rewritten(lambda entries: [*entries, *more])


def without(name):
    return rewritten(lambda entries: [it for it in entries if it[0].name != name])


def changed(name, change):
    return rewritten(
        lambda all: [entry(name, change(it[1])) if it[0].name == name else it for it in all]
    )


def signature_line(number, change):
    def in_text(text):
        lines = text.split(b"\n")
        lines[number] = change(lines[number])
        return b"\n".join(lines)

    return changed(SIGNATURE, in_text)


def with_checksums_to_match(packed):
    """As someone would who knows the format and has no key."""
    old = (WITNESS / "bridge/__init__.py").read_bytes()
    new = old[:-1] + b"#"
    before, after = (hashlib.sha256(it).hexdigest().encode() for it in (old, new))
    assert old in packed and before in packed
    return packed.replace(old, new).replace(before, after)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


NO_PACKAGE = "not a package from `module pack`"
BAD = {
    "parent": (plus(entry("../escaped")), "`../escaped` leads out"),
    "parent inside": (plus(entry("bridge/../../escaped")), "leads out"),
    "parent in a long name": (plus(entry("bridge/" + "a/" * 200 + "../x")), "leads out"),
    "absolute": (plus(entry("/bridge/a.py")), "leads out"),
    "backslashes": (plus(entry("bridge/a\\..\\b.py")), "no file of a package"),
    "a grant": (plus(entry("grant.toml")), "no file of a package"),
    "bytecode": (plus(entry("bridge/__pycache__/a.pyc")), "no file of a package"),
    "an escape in a name": (plus(entry("bridge/\x1b[2J")), "bridge/\\u001b[2J"),
    "symbolic link": (plus(entry("bridge/a", type=tarfile.SYMTYPE, linkname="b")), "not a link"),
    "hard link": (plus(entry("bridge/a", type=tarfile.LNKTYPE, linkname="b")), "not a link"),
    "pipe": (plus(entry("bridge/a", type=tarfile.FIFOTYPE)), "regular file"),
    "repeated name": (plus(entry("module.toml")), "`module.toml` is in it twice"),
    "repeated signature": (plus(entry(SIGNATURE)), "is in it twice"),
    "other letter case": (plus(entry("bridge/__INIT__.py")), "is in it twice"),
    "file and folder": (plus(entry("bridge/__init__.py/a")), "is in it twice"),
    "many entries": (plus(*(entry(f"bridge/{it}") for it in range(9000))), "over 206 entries"),
    "a claimed size": (plus(entry("bridge/a", size=1 << 60)), "over its limit"),
    "a large file": (plus(entry("bridge/a", bytes(2 << 20))), "over its limit"),
    "compressed bomb": (lambda it: gzip.compress(it + bytes(64 << 20), 1), NO_PACKAGE),
    "empty": (lambda it: b"", NO_PACKAGE),
    "cut short": (lambda it: it[: len(it) // 2], "cut short"),
    "no component": (without("module.wasm"), "no file `module.wasm`"),
    "bytes after the end": (lambda it: it + b"more", "changed after it was packed"),
    "an added file": (plus(entry("bridge/a.py")), "signature does not match"),
    "a changed file": (with_checksums_to_match, "signature does not match"),
    "no key": (without("signer.pub"), "signature cannot be checked"),
    "empty signature": (changed(SIGNATURE, lambda _: b""), "signature is damaged"),
    "binary signature": (changed(SIGNATURE, lambda _: b"\xff\n" * 4), "signature is damaged"),
    "short signature": (signature_line(1, lambda it: it[:40]), "signature is damaged"),
    "short second signature": (signature_line(3, lambda it: it[:8]), "signature is damaged"),
    "wrong signature": (
        signature_line(1, lambda it: base64.b64encode(flipped(base64.b64decode(it), 20))),
        "signature does not match",
    ),
    "changed comment": (signature_line(2, lambda it: it + b"!"), "signature does not match"),
}


@pytest.mark.parametrize("case", BAD)
def test_it_is_refused_and_nothing_is_installed(home, signed, tmp_path, case):
    spoil, cause = BAD[case]
    (file := tmp_path / "spoilt.lmm").write_bytes(spoil(signed))
    assert cause in refusal(home, file)
    assert not list(tmp_path.rglob("escaped"))


def test_a_huge_file_and_a_pipe_are_not_read(home, signed, tmp_path):
    (huge := tmp_path / "huge").write_bytes(signed)
    os.truncate(huge, 1 << 36)
    assert "over the limit of 128 MiB" in refusal(home, huge)
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "cannot open the package" in refusal(home, pipe)


def test_one_changed_byte_leaves_the_installed_module_as_it_is(home, signed, tmp_path):
    (file := tmp_path / "update.lmm").write_bytes(signed)
    add(home, file)
    file.write_bytes(flipped(signed, len(signed) // 2))
    assert "signature does not match" in refusal(home, file)
    assert run(home, "witness")["result"] == 42


@pytest.fixture
def small(tmp_path):
    """`inspect` reads a package as `add` does, and compiles nothing."""
    folder = copy(WITNESS, tmp_path / "small")
    (folder / "module.wasm").write_bytes(b"\0asm")
    (folder / "bridge/__init__.py").write_bytes(b"# An adapter.\n")
    return folder


@pytest.mark.parametrize("is_signed", [True, False])
@pytest.mark.parametrize("share", [0.01, pytest.param(1, marks=pytest.mark.slow)])
def test_no_byte_can_change_unnoticed(author, key, small, is_signed, share):
    file = pack(author, small, key if is_signed else None)
    author.cli("module", "inspect", file, check=True)
    packed = file.read_bytes()
    for at in random.Random(16).sample(range(len(packed)), int(len(packed) * share)):
        file.write_bytes(flipped(packed, at))
        assert author.cli("module", "inspect", file).returncode == 1, at


def test_the_files_bytes_stay_the_same_from_release_to_release(author, small):
    """A file is taken only if it is just what `pack` writes, so a change would refuse old ones."""
    (deep := small / "bridge" / ("d" * 60) / ("e" * 60)).mkdir(parents=True)
    (deep / "data").write_bytes(b"A path of over 100 bytes.")
    # Ed25519's first test key, from RFC 8032, as minisign stores one without a password.
    secret = bytes.fromhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
    known = bytes.fromhex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a")
    stored = b"Ed\0\0B2" + bytes(48) + b"an 8 id." + secret + known + bytes(32)
    (key := small.with_name("key")).write_bytes(base64.b64encode(stored))
    packed = pack(author, small, key).read_bytes()
    assert hashlib.sha256(packed).hexdigest().startswith("70bfc42ac0fb1a0edf544075a151914a")

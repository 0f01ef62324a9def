"""Packages that `module add` refuses, with the cause and with nothing installed."""

import os

import pytest

from harness.modules import add, append, edit, installed, run, socket_mode, witness

CORE_HEADER = b"\0asm\x01\0\0\0"
COMPONENT_HEADER = b"\0asm\x0d\0\x01\0"


def leb128(number):
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + leb128(rest) if rest else bytes([low])


def sized(content):
    return leb128(len(content)) + content


def compile_bomb():
    """400 KB whose one function makes the compiler keep a table of every local in every block."""
    count = 49_000
    blocks = b"\x02\x40\x0b" * count
    stores = b"".join(b"\x41\0\x21" + leb128(index) for index in range(count))
    body = b"\x01" + leb128(count) + b"\x7f" + blocks + stores + b"\x0b"
    sections = {1: b"\x01\x60\0\0", 3: b"\x01\0", 10: b"\x01" + sized(body)}
    core = CORE_HEADER + b"".join(bytes([kind]) + sized(it) for kind, it in sections.items())
    return COMPONENT_HEADER + b"\x01" + sized(core)


def component(change):
    def spoil(package):
        path = package / "module.wasm"
        path.write_bytes(change(path.read_bytes()))

    return spoil


def manifest(old, new):
    return lambda package: edit(package / "module.toml", old, new)


def more(text):
    return lambda package: append(package / "module.toml", text)


def link(name):
    def spoil(package):
        outside = (package / name).rename(package.with_name("outside"))
        (package / name).symlink_to(outside)

    return spoil


def addon(source):
    file = f'[[addon.files]]\npath = "{{config}}/x/y.py"\nsource = "{source}"\n'
    return more(socket_mode(9470) + file)


def profile_file(path, source):
    return manifest("bridge = true", f'bridge = true\nprofile_files = {{ "{path}" = "{source}" }}')


BAD = {
    "core module": (component(lambda _: CORE_HEADER), "a core module, not a component"),
    "not wasm": (component(lambda _: b""), "not WebAssembly"),
    "wrong world": (component(lambda _: COMPONENT_HEADER), "does not fit the world `app`"),
    "newer contract": (component(lambda it: it.replace(b"@1.0.0", b"@1.9.0")), "contract `1.9.0`"),
    "truncated": (component(lambda it: it[: len(it) // 2]), "not a valid component"),
    "oversized": (lambda it: os.truncate(it / "module.wasm", 65 << 20), "over its limit"),
    "compile bomb": (component(lambda _: compile_bomb()), "GiB to compile"),
    "not built": (lambda it: (it / "module.wasm").unlink(), "build it"),
    "no adapter": (lambda it: (it / "bridge/__init__.py").unlink(), "bridge/__init__.py"),
    "name with a path": (manifest('1\nname = "witness"', '1\nname = "../x"'), "is not a name"),
    "name hub": (manifest('1\nname = "witness"', '1\nname = "hub"'), "the hub's own"),
    "target hub": (manifest(']]\nname = "witness"', ']]\nname = "hub"'), "the hub's own"),
    "bundled name": (manifest('1\nname = "witness"', '1\nname = "krita"'), "bundled module"),
    "taken target": (manifest(']]\nname = "witness"', ']]\nname = "krita"'), "belongs to module"),
    "taken port": (more(socket_mode(9303)), "port 9303 belongs to module `blender`"),
    "linked component": (link("module.wasm"), "not a link"),
    "linked adapter": (link("bridge/__init__.py"), "not a link"),
    "linked folder": (link("bridge"), "not a link"),
    "fifo": (lambda it: os.mkfifo(it / "bridge/pipe.py"), "regular file"),
    "source outside": (profile_file("a", "{package}/../outside"), "{package}/../outside"),
    "source absent": (profile_file("a", "{package}/bridge/absent"), "not a file of the package"),
    "profile path outside": (profile_file("../a", "{bridge}"), "leaves the profile"),
    "add-on source outside": (addon("{package}/../outside"), "{package}/../outside"),
    "unknown key": (manifest("main = true", "mian = true"), "unknown field `mian`"),
    "unknown system": (more('[on.plan9.programs.app]\nnames = ["a"]'), "is not one of: linux"),
    "other modes elsewhere": (more("[on.macos]\nmodes = []"), "can hold only"),
    "mistake elsewhere": (more("[on.windows.programs.app]\nmian = true"), "not valid on windows"),
    "program outside": (manifest('"python3"]', '"{programs}/../x"]'), "must be a plain name"),
    "endless pattern": (manifest('"python3"]', '"{programs}/*/*/*"]'), "at most two"),
    "add-on moved outside": (
        lambda it: [
            addon("{bridge}")(it),
            more('[on.macos.addon.moved]\n"{config}/x" = "{data}/.."')(it),
        ],
        "not valid on macos",
    ),
    "newer format": (manifest("format = 1", "format = 2\nnew = 1"), "upgrade libremodular-mcp"),
    "other language on a port": (
        manifest('version = "0.1.0"', 'version = "0.1.0"\nlanguage = "Lua"' + socket_mode(9470)),
        "a socket mode needs",
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_it_is_refused_and_nothing_is_installed(home, tmp_path, case):
    spoil, cause = BAD[case]
    package, config = witness(tmp_path), home.config_path.read_bytes()
    spoil(package)
    done = home.cli("module", "add", package, "--yes")
    assert done.returncode == 1 and done.stderr.startswith("error: ") and cause in done.stderr
    assert home.config_path.read_bytes() == config
    assert not installed(home).exists()
    assert not list(home.path.glob(".cache/*/compiled/*/*"))


def test_a_bad_update_leaves_the_old_module_working(home, tmp_path):
    package = witness(tmp_path)
    add(home, package)
    BAD["wrong world"][0](package)
    assert home.cli("module", "add", package, "--yes").returncode == 1
    assert run(home, "witness")["result"] == 42


def test_a_port_that_the_operator_gave_to_another_module_is_refused(home, tmp_path):
    home.configure({"blender": {"port": 9470}})
    package = witness(tmp_path)
    edit(package / "module.toml", "[[modes]]", socket_mode(9470) + "[[modes]]")
    done = home.cli("module", "add", package, "--yes")
    assert done.returncode == 1 and "both use port 9470" in done.stderr
    assert not installed(home).exists()


@pytest.mark.parametrize(
    "name, cause",
    [("../x", "not a name"), ("hub", "hub's own"), ("krita", "bundled"), ("mine", "exists")],
)
def test_new_refuses_a_bad_name_and_writes_nothing(home, tmp_path, name, cause):
    (tmp_path / "here/mine").mkdir(parents=True)
    done = home.cli("module", "new", name, cwd=tmp_path / "here")
    assert done.returncode == 1 and cause in done.stderr
    assert [path.name for path in (tmp_path / "here").rglob("*")] == ["mine"]
    assert not (tmp_path / "x").exists()

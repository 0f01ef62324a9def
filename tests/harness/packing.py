"""Keys and packed files, made by the real commands."""

from .modules import installed


def keygen(home, file):
    home.cli("module", "keygen", file, check=True)
    return file


def public(key):
    """The `.pub` file."""
    return key.with_name(f"{key.name}.pub")


def key_line(key):
    return public(key).read_text().splitlines()[1]


def pack(home, folder, key=None, out=None):
    out = out or folder.with_name(f"{folder.name} by {key.name if key else 'nobody'}.lmm")
    home.cli("module", "pack", folder, "--out", out, *(["--key", key] if key else []), check=True)
    return out


def refusal(home, package, *options):
    """What `module add` says as it refuses `package`, having changed nothing."""

    def stored():
        files = [home.config_path, *installed(home).rglob("*")]
        return {file: file.is_file() and file.read_bytes() for file in files}

    before = stored()
    done = home.cli("module", "add", package, "--yes", *options)
    assert done.returncode == 1 and done.stderr.startswith("error: "), done.stdout + done.stderr
    assert stored() == before
    return done.stderr

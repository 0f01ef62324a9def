"""What other Linux systems ask of the sandbox, with their files in a copy of /etc."""

import os

import pytest

from harness.modules import add, append, run, witness
from harness.newcomer import put

pytestmark = pytest.mark.outside
LAY_OVER_ETC = """mount -t overlay none -o "lowerdir=$0:/etc" /etc; exec "$@" """
LIFTED = {"allow_dangerous_scripts": True}


@pytest.fixture
def etc(home, tmp_path):
    """What is put there appears in /etc, for the test's own programs."""
    (folder := tmp_path / "etc").mkdir()
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    home.wrapper = ("unshare", "--mount", *as_root, "sh", "-ec", LAY_OVER_ETC, folder)
    return folder


def test_fedoras_blas_settings_can_be_read_and_their_neighbours_cannot(home, etc):
    for name in ("flexiblasrc", "flexiblasrc.d/netlib.conf", "flexiblas-keys"):
        put(etc / name, "default = netlib", 0o644)
    home.configure({"inkscape": {}})
    script = "result = [open('/etc/flexiblasrc' + it).read() for it in ('', '.d/netlib.conf')]"
    assert run(home, "inkscape", script)["result"] == ["default = netlib"] * 2
    refused = run(home, "inkscape", "open('/etc/flexiblas-keys')")
    assert refused["error"]["type"] == "PermissionError"


def child(home, code):
    """What a confined script's child writes. Unlike the first process, it has no /proc/self."""
    home.configure({"inkscape": {}}, security=LIFTED)
    options = "stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True"
    script = f"import subprocess; result = subprocess.run({code!r}, {options}).stdout"
    return run(home, "inkscape", script)["result"]


def test_a_program_gets_its_auxiliary_vector_as_ubuntus_coreutils_do(home):
    ask = "import ctypes as c; print(c.CDLL(None).prctl(0x41555856, c.create_string_buffer(999), 999, 0, 0))"
    assert int(child(home, ["/usr/bin/python3", "-c", ask])) > 0


def test_bwrap_fails_in_the_words_that_make_image_loaders_go_without_it(home):
    said = child(home, ["bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "/usr/bin/true"])
    assert "No permissions to creat" in said or "Creating new namespace failed" in said


@pytest.mark.parametrize(
    "release, hint",
    [
        ("ID=fedora", "sudo dnf install blender"),
        ('ID=manjaro\nID_LIKE="arch"', "sudo pacman -S blender"),
        ('ID="opensuse-leap"\nID_LIKE="suse opensuse"', "sudo zypper install blender"),
        ("ID=nixos", "set `program`"),
    ],
)
def test_the_install_hint_is_for_the_systems_own_package_manager(home, etc, release, hint):
    put(etc / "os-release", release, 0o644)
    home.configure({"blender": {"mode": "headless", "program": "/absent"}})
    reason = run(home, "blender")["reason"]
    assert hint in reason and "apt " not in reason


def test_consent_shows_this_systems_side_of_a_manifest(home, tmp_path):
    package = witness(tmp_path, program="absent")
    sides = '[on.linux.programs.app]\nnames = ["/usr/bin/python3"]\n[on.windows.programs.app]\n'
    append(package / "module.toml", sides + 'names = ["python.exe"]\n')
    consent = add(home, package)
    assert "first found of: /usr/bin/python3\n" in consent and "python.exe" not in consent
    assert run(home, "witness")["result"] == 42

"""Each way of installing, with no checkout in reach: a first picture, and then the main job.

LIBREMODULAR_PACKAGES names a folder of packages to test in place of new ones.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from harness import BINARIES, CHECKOUT, Home, Hub, main_job
from harness.inkscape import edit
from harness.newcomer import PROGRAMS, as_user
from harness.wine import WINE, WindowsHome, windows_path

pytestmark = [pytest.mark.slow, pytest.mark.outside, pytest.mark.timeout(7200)]

GLIBC = "2.28"


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """Gives the package whose name has this ending."""
    folder = os.environ.get("LIBREMODULAR_PACKAGES")
    if not folder:
        folder = tmp_path_factory.mktemp("packages")
        output(CHECKOUT / "scripts/package", folder)

    def find(ending):
        (found,) = Path(folder).resolve().glob(f"*.{ending}")
        return found

    return find


@pytest.fixture(scope="module")
def tools():
    return Path(output(CHECKOUT / "packaging/install-tools").strip())


def bare(home):
    """What to put before a command, for it to get no more than a client passes."""
    return ["env", "-i", "-C", "/", f"HOME={home.path}", "PATH=/usr/bin:/bin"]


def set_up(home, *program, prefix=()):
    """Runs `setup`, and returns the command that it registered."""
    output(*prefix, *bare(home), *program, "setup", "--yes", "--app=inkscape", "--client=cursor")
    (entry,) = json.loads((home.path / ".cursor/mcp.json").read_text())["mcpServers"].values()
    return [entry["command"], *entry["args"]]


def first_picture(home, command, prefix=()):
    with Hub.served([*prefix, *bare(home), *command], os.environ) as hub:
        answer = hub.execute("inkscape", "result = 42", capture=True)
    assert answer["result"] == 42, answer
    assert Image.open(answer["screenshot"]).size == (794, 1123) and answer.picture


def serves_its_work(home, command):
    assert not Path(command[0]).is_relative_to(CHECKOUT)
    launcher = Path(command[0]).with_name("libremodular-launch")
    assert output(*bare(home), launcher, "--version").startswith(launcher.name)
    first_picture(home, command)
    main_job.correct_the_report(home.path.parent, lambda _: command)


def does_its_work(tmp_path, program):
    home = Home(tmp_path, init=False)
    command = set_up(home, program)
    assert command[0] == str(program)
    serves_its_work(home, command)


def unpacked_tarball(package, folder):
    with tarfile.open(package("tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    (prefix,) = folder.iterdir()
    return prefix


def unpacked_zip(package, folder):
    with zipfile.ZipFile(package("zip")) as archive:
        archive.extractall(folder)
    (top,) = folder.iterdir()
    return top


def assert_is_complete(listed):
    for name in (
        *("bin/libremodular-launch", "bridges/uno_bridge.py", "bridges/gimp_bridge.py"),
        *("man1/libremodular-mcp.1.gz", "completions/libremodular-mcp", "THIRD-PARTY-NOTICES"),
    ):
        assert name in listed


def test_the_deb_works_for_an_ordinary_user_of_a_minimal_debian_13(package):
    # Not under pytest's own folder, which only its user can enter.
    parent = Path(output("mktemp", "-d").strip())
    try:
        parent.chmod(0o755)
        home = Home(parent, init=False)
        output("chown", "-R", "nobody:nogroup", home.path)
        inside = [CHECKOUT / "scripts/debian13", "--bare", package("deb"), *as_user("nobody")]
        first_picture(home, set_up(home, "libremodular-mcp", prefix=inside), inside)
    finally:
        shutil.rmtree(parent)


def test_the_deb_does_the_main_job(package, tmp_path):
    assert_is_complete(output("dpkg-deb", "--contents", package("deb")))
    output("dpkg-deb", "--extract", package("deb"), tmp_path / "root")
    does_its_work(tmp_path, tmp_path / "root/usr/bin/libremodular-mcp")


def test_the_rpm_does_the_main_job_and_is_erased_whole(package, tmp_path):
    root = tmp_path / "root"
    rpm = ["rpm", "--root", root, "--dbpath", "/database"]
    # This root has no other package, so what it requires is checked below.
    output(*rpm, "--install", "--nodeps", package("rpm"))
    assert_is_complete(output(*rpm, "--query", "--list", "libremodular-mcp"))
    required = output(*rpm, "--query", "--requires", "libremodular-mcp").splitlines()
    assert "libc.so.6()(64bit)" in required
    of_every_system = r"(lib(c|m|dl|pthread|gcc_s)|ld-linux[\w-]*)\.so|rpmlib|rtld"
    assert [each for each in required if not re.match(of_every_system, each)] == []
    does_its_work(tmp_path, root / "usr/bin/libremodular-mcp")
    output(*rpm, "--erase", "--nodeps", "libremodular-mcp")
    assert [path for path in (root / "usr").rglob("*") if "libremodular" in path.name] == []


def test_the_tarball_does_the_main_job(package, tmp_path):
    prefix = unpacked_tarball(package, tmp_path / "my programs")
    bridge = (prefix / "share/libremodular-mcp/bridges/blender_bridge.py").read_text()
    assert "'port': 9303, 'token_path': None" in bridge
    does_its_work(tmp_path, prefix / "bin/libremodular-mcp")


def test_the_programs_do_the_main_job_on_the_oldest_glibc(package, tmp_path):
    assert f"manylinux_{GLIBC.replace('.', '_')}_" in package("whl").name
    assert output("dpkg-deb", "--field", package("deb"), "Depends") == f"libc6 (>= {GLIBC})\n"
    libraries = Path(output(CHECKOUT / "packaging/install-glibc", GLIBC).strip())
    programs = unpacked_tarball(package, tmp_path / "programs") / "bin"
    for name in PROGRAMS:
        versions = re.findall(r"GLIBC_2\.(\d+)", output("objdump", "-T", programs / name))
        assert f"2.{max(map(int, versions))}" == GLIBC
        # The hub starts itself again, which a loader on the command line would not survive.
        output("patchelf", "--set-interpreter", libraries / "ld-linux-x86-64.so.2", programs / name)
        output("patchelf", "--force-rpath", "--set-rpath", libraries, programs / name)
    with Hub.served([programs / PROGRAMS[0]], Home(tmp_path / "idle", init=False).env) as hub:
        loaded = set(re.findall(r"/\S+\.so\S*", Path(f"/proc/{hub.pid}/maps").read_text()))
    assert {Path(each).parent for each in loaded} == {libraries.resolve()}
    assert {f"ld-{GLIBC}.so", f"libc-{GLIBC}.so"} <= {Path(each).name for each in loaded}
    does_its_work(tmp_path, programs / PROGRAMS[0])


def test_the_wheel_does_the_main_job_after_pip_install(package, tmp_path):
    programs = tmp_path / "my env/bin"
    output(sys.executable, "-m", "venv", programs.parent)
    output(programs / "pip", "install", "--no-index", package("whl"))
    does_its_work(tmp_path, programs / "libremodular-mcp")


def test_the_wheel_does_the_main_job_after_the_cache_of_uvx_is_emptied(package, tools, tmp_path):
    home, uv = Home(tmp_path, init=False), tools / "venv/bin/uv"
    command = set_up(home, f"{uv}x", "--offline", "--from", package("whl"), "libremodular-mcp")
    output(*bare(home), uv, "cache", "clean")
    assert not list((home.path / ".cache/uv").rglob("libremodular*"))
    serves_its_work(home, command)


def test_the_wheel_draws_after_the_cache_of_pipx_is_emptied(package, tools, tmp_path):
    home, pipx = Home(tmp_path, init=False), tools / "venv/bin/pipx"
    command = set_up(home, pipx, "run", "--spec", package("whl"), "libremodular-mcp")
    shutil.rmtree(home.path / ".cache/pipx")
    first_picture(home, command)


@pytest.mark.parametrize("install", ["pipx install", "uv tool install --offline"])
def test_an_installed_wheel_is_registered_where_its_upgrades_go(package, tools, tmp_path, install):
    home, (tool, *arguments) = Home(tmp_path, init=False), install.split()
    output(*bare(home), tools / "venv/bin" / tool, *arguments, package("whl"))
    programs = home.path / ".local/bin"
    assert sorted(os.listdir(programs)) == sorted(PROGRAMS)
    command = set_up(home, f"PATH={programs}:/usr/bin:/bin", "libremodular-mcp")
    assert command[0] == str(programs / "libremodular-mcp")
    first_picture(home, command)


def bundle_command(package, tools, folder, platform):
    """Unpacks the bundle, and reads its command, with the code that clients use."""
    mcpb = tools / "node_modules/.bin/mcpb"
    output(mcpb, "unpack", package("mcpb"), folder)
    output(mcpb, "validate", folder / "manifest.json")
    library = tools / "node_modules/@anthropic-ai/mcpb/dist/index.js"
    reader = CHECKOUT / "tests/clients/bundle_command.mjs"
    return json.loads(output("node", reader, library, folder, platform))


def test_the_bundle_says_how_to_set_it_up_and_does_the_main_job(package, tools, tmp_path):
    home, folder = Home(tmp_path, init=False), tmp_path / "Claude Extensions/libremodular"
    command = bundle_command(package, tools, folder, "linux")
    declared = json.loads((folder / "manifest.json").read_text())["tools"]
    with Hub.served([*bare(home), *command], os.environ) as hub:
        served = hub.request("tools/list")["tools"]
        reason = hub.execute("inkscape", "pass")["reason"]
    assert {tool["name"] for tool in declared} == {tool["name"] for tool in served}
    setup = re.search(r"can run: (.* --no-clients)", reason)[1]
    output(*bare(home), "sh", "-c", f"{setup} --yes --app inkscape")
    serves_its_work(home, command)


def test_the_bundle_starts_the_program_of_the_zip_on_windows(package, tools, tmp_path):
    program, *arguments = bundle_command(package, tools, tmp_path / "bundle", "win32")
    assert arguments == ["serve"]
    unzipped = unpacked_zip(package, tmp_path / "zip")
    assert Path(program).read_bytes() == (unzipped / "libremodular-mcp.exe").read_bytes()
    assert Path(program).with_name("libremodular-launch.exe").exists()


def test_the_zip_edits_a_drawing_under_wine(package, tmp_path):
    """The main job needs LibreOffice, which no registry has for Windows."""
    folder = unpacked_zip(package, tmp_path / "My Programs")
    assert (folder / "bridges/blender_bridge.py").exists()
    assert "windows-sys" in (folder / "THIRD-PARTY-NOTICES").read_text()
    home = WindowsHome(tmp_path, init=False)
    home.command = lambda program: [WINE, folder / f"{program}.exe"]
    assert home.launch("--version", check=True).stdout.startswith("libremodular-launch")

    home.install("Inkscape")
    home.cli("setup", "--yes", "--unconfined", "--app=inkscape", "--client=cursor", check=True)
    (entry,) = json.loads((home.path / ".cursor/mcp.json").read_text())["mcpServers"].values()
    assert entry["command"] == windows_path(folder / "libremodular-mcp.exe")
    with Hub.served([WINE, entry["command"], *entry["args"]], home.env) as hub:
        added = hub.execute("inkscape", edit("svg.add(inkex.Circle(id='sun', r='5'))"))
        assert added["status"] == "ok", added
    assert 'id="sun"' in (home.work_dir("inkscape") / "current.svg").read_text()
    home.cli("setup", "--undo", "--yes", check=True)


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
    does_its_work(tmp_path, root / "bin/libremodular-mcp")

"""Flatpaks, Snaps and AppImages: they work in their own window, and say why not confined."""

import json
import re
from shlex import quote

import pytest

from harness import PATIENCE_S, free_port, listens, wait_until
from harness.modules import add, append, edit, findings, run, socket_mode, witness
from harness.newcomer import newcomer, put
from harness.wrappers import appimage, flatpak, snap

slow, outside = pytest.mark.slow, pytest.mark.outside
TARGETS = {"libreoffice": "libreoffice-writer"}
WRAPPED = {
    "blender Flatpak": lambda user: flatpak(user, "org.blender.Blender", "blender"),
    "krita Flatpak": lambda user: flatpak(user, "org.kde.krita", "krita"),
    "libreoffice Flatpak": lambda user: flatpak(user, "org.libreoffice.LibreOffice", "soffice"),
    "blender Snap": lambda user: snap(user, "blender", "blender", "classic"),
    "krita Snap": lambda user: snap(user, "krita", "krita"),
    "libreoffice Snap": lambda user: snap(user, "libreoffice", "soffice"),
    "krita AppImage": lambda user: appimage(user, "krita-5.2.9-x86_64.AppImage", "krita"),
    "libreoffice AppImage": lambda user: appimage(user, "LibreOffice-fresh.AppImage", "soffice"),
}
DRAW = {
    "blender": "bpy.ops.mesh.primitive_monkey_add()",
    "krita": 'Krita.activeWindow().addView(Krita.createDocument(99, 99, "a", "RGBA", "U8", "", 72.0))',
    "libreoffice": 'desktop.loadComponentFromURL("private:factory/swriter", "_blank", 0, ())',
}


@pytest.fixture
def user():
    with newcomer() as found:
        found.port = free_port()
        yield found


def set_up(user, name, command, more="", check=True):
    flags = f"--app {name} --port {user.port} --program {quote(str(command))} {more}"
    return user.shell(f"libremodular-mcp setup --yes --client cursor {flags}", check=check)


def works(hub, name, script="result = 6 * 7", **options):
    def answered():
        answer = hub.execute(TARGETS.get(name, name), script, timeout_s=200, **options)
        return answer["status"] != "busy" and answer

    answer = wait_until(answered, f"{name} to be free")
    assert answer["status"] == "ok", answer
    return answer


def copies(user):
    return [*user.path.glob(".var/app/*/*/*/token"), *user.path.glob("snap/*/common/*/token")]


@outside
@pytest.mark.parametrize(
    "case", [pytest.param(it, marks=[] if it == "blender Flatpak" else [slow]) for it in WRAPPED]
)
def test_the_open_application_works(user, display, case):
    name, kind = case.split()
    command = WRAPPED[case](user)
    is_sandboxed = kind != "AppImage" and case != "blender Snap"
    if kind == "Snap" and is_sandboxed:
        assert "Start it once" in set_up(user, name, command, check=False).stderr
        assert not (user.path / "snap").exists()
        user.shell(f"{quote(str(command))} --version", {"DISPLAY": display}, check=True)
    assert kind in set_up(user, name, command).stdout
    assert len(copies(user)) == is_sandboxed

    user.shell(f"libremodular-launch {name}", {"DISPLAY": display}, check=True)
    with user.client() as hub:
        assert works(hub, name, DRAW[name], capture=True).picture.width > 50
        sees = f"import os; result = os.path.exists({str(user.token_path)!r})"
        assert works(hub, name, sees)["result"] != is_sandboxed
        user.shell("libremodular-mcp init --rotate", check=True)
        assert works(hub, name)["result"] == 42
    assert "FAIL" not in user.shell("libremodular-mcp doctor", check=True).stdout
    if name != "blender":
        assert "is running" in user.shell("libremodular-mcp setup --undo --yes").stderr

    user.close_everything()
    user.shell("libremodular-mcp setup --undo --yes", check=True)
    assert not copies(user)
    assert [path for path in user.path.rglob("*_bridge.*") if ".cache" not in path.parts] == []


@slow
@outside
def test_a_flatpak_that_shares_the_users_settings_starts_its_bridge_from_the_menu(user, display):
    command = flatpak(user, "org.blender.Blender", "blender", ["xdg-config/blender:create"])
    set_up(user, "blender", command)
    assert list(user.path.glob(".config/blender/*/scripts/startup/*.py"))
    user.open(quote(str(command)), display)
    wait_until(lambda: listens(user.port), "the add-on", PATIENCE_S)
    with user.client() as hub:
        assert works(hub, "blender")["result"] == 42


@slow
@pytest.mark.debian13
def test_gimp_works_with_the_settings_that_its_flatpak_shares(user, display):
    """Only its files are imitated, since `flatpak` cannot run in the Debian 13 folder."""
    deployed = user.path / ".local/share/flatpak/app/org.gimp.GIMP/current/active"
    put(deployed / "metadata", "[Context]\nfilesystems=xdg-run/gvfs;xdg-config/GIMP:create;\n")
    command = put(deployed / "export/bin/org.gimp.GIMP", '#!/bin/sh\nexec gimp "$@"\n', 0o755)
    assert "a Flatpak" in set_up(user, "gimp", command).stdout
    (addon,) = user.path.glob(".config/GIMP/3.*/plug-ins/libremodular/gimp_bridge.py")
    assert ".var/app/org.gimp.GIMP" in addon.read_text()
    user.shell("libremodular-launch gimp", {"DISPLAY": display}, check=True)
    with user.client() as hub:
        assert works(hub, "gimp")["result"] == 42


def test_a_snap_without_a_sandbox_is_launched_as_any_program(user):
    set_up(user, "blender", WRAPPED["blender Snap"](user))
    user.shell("libremodular-launch blender --background", check=True)
    with user.client() as hub:
        assert works(hub, "blender")["result"] == 42


@pytest.fixture
def sketch(home, tmp_path):
    """A module with both kinds of mode, whose program is not installed."""
    package = witness(tmp_path, "sketch", program="sketch")
    addon = '[[addon.files]]\npath = "{data}/sketch/b.py"\nsource = "{bridge}"\n'
    launch = '[[launch.steps]]\nprogram = "app"\nbackground = { program = "app" }\n'
    append(package / "module.toml", socket_mode(free_port()) + addon + launch)
    add(home, package)
    return package


def install(home, *more):
    return home.cli("setup", "--yes", "--no-clients", "--app", "sketch", *more)


FLATPAK = ".local/share/flatpak/exports/bin/org.example.Sketch"
COPY = ".var/app/org.example.Sketch/config/libremodular-mcp/token"


@pytest.mark.parametrize(
    "file, kind, addon",
    [
        (FLATPAK, "a Flatpak", ".var/app/org.example.Sketch/data/sketch/b.py"),
        ("Applications/Sketch-2.1-x86_64.AppImage", "an AppImage", ".local/share/sketch/b.py"),
    ],
)
def test_one_is_found_by_its_name_and_never_run_as_a_private_instance(
    home, sketch, file, kind, addon
):
    assert "is not installed" in install(home).stderr
    put(home.path / file, '#!/bin/sh\ntouch "$0.ran"\n', 0o755)
    for said in (install(home).stderr, run(home, "sketch")["reason"], findings(home, "fail")):
        assert f"is {kind}" in said and "private instance" in said and "--window" in said
    assert install(home, "--window").returncode == 0
    assert (home.path / addon).exists() and not list(home.path.rglob("*.ran"))


def test_an_appimage_is_known_by_its_first_bytes(home):
    renamed = put(home.path / "apps/inkscape", b"\x7fELF\x02\x01\x01\0AI\x02" + bytes(99), 0o755)
    home.configure({"inkscape": {"program": renamed}})
    reason = run(home, "inkscape")["reason"]
    assert "is an AppImage" in reason and "--appimage-extract" in reason


def test_a_plain_copy_later_on_path_is_the_private_instance(home):
    wrapper = snap(home, "inkscape", "false")
    home.env["PATH"] = f"{wrapper.parent}:{home.env['PATH']}"
    home.configure({"inkscape": {}})
    assert run(home, "inkscape")["result"] == 42


def test_a_sandboxed_one_is_launched_only_with_a_window(home, sketch):
    put(home.path / FLATPAK, "#!/bin/sh\n", 0o755)
    assert "setup --app sketch" in home.launch("sketch").stderr
    assert "only with a window" in home.launch("sketch", "--background").stderr


def test_the_copy_of_the_token_is_private_current_and_out_of_every_root(home, tmp_path, sketch):
    put(home.path / FLATPAK, "#!/bin/sh\n", 0o755)
    assert "copy the token" in install(home, "--window").stdout
    copy, uninvited = home.path / COPY, put(home.path / COPY.replace("Sketch", "Other"), "mine")
    assert copy.stat().st_mode & 0o777 == 0o600
    home.cli("init", "--rotate", check=True)
    assert (copy.read_text().strip(), uninvited.read_text()) == (home.token, "mine")

    neighbour = put(copy.parents[2] / "data/notes", "readable")
    home.configure({"inkscape": {}}, security={"extra_read_roots": [home.path]})
    assert run(home, "inkscape", f"result = open({str(neighbour)!r}).read()")["result"]
    assert run(home, "inkscape", f"open({str(copy)!r})")["error"]["type"] == "PermissionError"
    assert "belongs to the hub" in home.cli("allow", home.path / ".var", "--write").stderr


@pytest.mark.parametrize("existing", [".var/app", ".var/app/org.example.Sketch/config"])
def test_an_instance_that_is_older_than_the_copy_cannot_read_it(home, sketch, existing):
    put(home.path / FLATPAK, "#!/bin/sh\n", 0o755)
    (home.path / existing).mkdir(parents=True)
    home.configure({"inkscape": {}}, security={"extra_read_roots": [home.path]})
    with home.serve() as hub:
        assert hub.execute("inkscape", "result = 1")["result"] == 1
        assert "copy the token" in install(home, "--window").stdout
        answer = hub.execute("inkscape", f"open({str(home.path / COPY)!r})")
        assert answer["status"] == "error" and answer["error"]["type"] == "PermissionError"


def test_a_write_root_stays_whole_and_gets_no_copy(home, sketch):
    put(home.path / FLATPAK, "#!/bin/sh\n", 0o755)
    (root := (home.path / COPY).parents[2]).mkdir(parents=True)
    home.configure({"inkscape": {}}, security={"extra_write_roots": [root]})
    assert run(home, "inkscape", f"open({str(root / 'new')!r}, 'w')")["status"] == "ok"
    assert "--write --remove" in install(home, "--window").stderr
    assert not (home.path / COPY).exists()
    home.cli("allow", root, "--write", "--remove", check=True)
    assert "copy the token" in install(home, "--window").stdout


def test_a_wrapper_is_run_for_its_version_only_as_consent_says(home, tmp_path, sketch):
    def consent():
        rights = json.loads(home.cli("module", "inspect", sketch, "--json").stdout)["rights"]
        return "\n".join(it["text"] for it in rights if it["topic"] == "connection")

    assert "Flatpak" in consent() and "--version" not in consent()
    edit(sketch / "module.toml", "sketch/b.py", "sketch/{version}/b.py")
    assert re.search("with your rights: sketch --version", consent())
    add(home, sketch)
    put(home.path / FLATPAK, "#!/bin/sh\necho Sketch 7.1.2\n", 0o755)
    assert install(home, "--window").returncode == 0
    assert (home.path / ".var/app/org.example.Sketch/data/sketch/7.1/b.py").exists()

"""`setup` and `setup --undo`. test_launch.py starts the applications that it prepares."""

import json
import os
import pty
import re
import shutil
import subprocess
import tomllib

import pytest
from PIL import Image

from harness import BINARIES, CHECKOUT, Home, free_port
from harness.modules import edit, findings
from harness.newcomer import newcomer, put, snapshot

HUB = str((BINARIES / "libremodular-mcp").resolve())
OTHER = '{\n\t"mcpServers": {\n\t\t"other": {"command": "é", "n": 1.50}\n\t},\n\t"a": 1\n}\n'
CLIENTS = {
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers", OTHER),
    "claude-code": (".claude.json", "mcpServers", '{"numStartups":3,"projects":{}}'),
    "cursor": (".cursor/mcp.json", "mcpServers", "\ufeff" + OTHER.replace("\n", "\r\n")),
    "vscode": (
        ".config/Code/User/mcp.json",
        "servers",
        '// mine\n{\n  "servers": {\n    // kept\n    "other": {"url": "x"},\n  },\n}\n',
    ),
    "codex": (
        ".codex/config.toml",
        "mcp_servers",
        '# mine\r\nmodel = "m"\r\n\r\n[mcp_servers.other] # kept\r\ncommand = "x"\r\n\r\n[tui]\r\n',
    ),
    "gemini": (".gemini/settings.json", "mcpServers", ""),
    "copilot": (".copilot/mcp-config.json", "mcpServers", OTHER),
    "lm-studio": (".lmstudio/mcp.json", "mcpServers", '{\n  "mcpServers": {}\n}'),
    "windsurf": (".codeium/windsurf/mcp_config.json", "mcpServers", OTHER),
    "antigravity": (".gemini/config/mcp_config.json", "mcpServers", "\n"),
    "kiro": (".kiro/settings/mcp.json", "mcpServers", OTHER),
    "opencode": (".config/opencode/opencode.json", "mcp", '{"$schema": "x", "mcp": {}}\n'),
    "zed": (
        ".config/zed/settings.json",
        "context_servers",
        '// Zed settings\n//\n{\n  "theme": {\n    // mine\n    "mode": "system",\n  },\n}\n',
    ),
}
USUAL_ENTRY = {"command": HUB, "args": ["serve"]}
ENTRIES = {
    "claude-code": {**USUAL_ENTRY, "type": "stdio"},
    "vscode": {**USUAL_ENTRY, "type": "stdio"},
    "codex": {**USUAL_ENTRY, "tool_timeout_sec": 900},
    "copilot": {**USUAL_ENTRY, "type": "local", "tools": ["*"]},
    "opencode": {"type": "local", "command": [HUB, "serve"]},
}
KRITA_BRIDGE = ".local/share/krita/pykrita/libremodular/krita_bridge.py"
OFFICE_SETTINGS = ".config/libreoffice/4/user/registrymodifications.xcu"


def servers(home, client):
    file, key, _ = CLIENTS[client]
    text = (home.path / file).read_text(encoding="utf-8-sig")
    if file.endswith(".toml"):
        return tomllib.loads(text)[key]
    return json.loads(re.sub(r",(\s*})", r"\1", re.sub(r"(?m)^\s*//.*", "", text)))[key]


def register(home, client, *more, **options):
    return home.cli("setup", "--yes", "--no-apps", "--client", client, *more, **options)


def install(home, app, *more, **options):
    return home.cli("setup", "--yes", "--no-clients", "--app", app, *more, **options)


def apps(home):
    return tomllib.loads(home.config_path.read_text())["apps"]


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


def test_a_newcomer_with_only_inkscape_gets_a_picture():
    with newcomer() as user:
        gone = {"enabled": False, "program": "/nonexistent"}
        others = ["blender", "gimp", "krita", "libreoffice-writer"]
        user.configure(dict.fromkeys(others, gone), hub={"default_timeout_s": 200})
        (user.path / ".cursor").mkdir()
        printed = user.shell("libremodular-mcp setup --yes", check=True).stdout
        assert "Blender: not found" in printed
        assert [name for name, app in apps(user).items() if app["enabled"]] == ["inkscape"]

        user.shell(re.search(r"To try Inkscape, run: (.*)", printed)[1], check=True)
        assert Image.open(user.path / "inkscape.png").height > 100
        script = """
import inkex
doc = inkex.load_svg(LMM_DOCUMENT)
doc.getroot().add(inkex.Rectangle.new(0, 0, 210, 297, style="fill:red"))
doc.write(LMM_DOCUMENT)
"""
        with user.client() as hub:
            picture = hub.execute("inkscape", script, capture=True).picture
        assert picture.convert("RGB").getpixel((50, 50)) == (255, 0, 0)


def test_a_dry_run_writes_nothing_and_a_second_run_changes_nothing(tmp_path):
    home = Home(tmp_path, init=False)
    put(home.path / ".cursor/mcp.json", OTHER)
    before = snapshot(home.path)
    shown = home.cli("setup", "--dry-run", "--app", "blender", check=True).stdout
    assert snapshot(home.path) == before
    assert "libremodular_startup.py" in shown and "mcpServers.libremodular" in shown

    home.cli("setup", "--yes", check=True)
    enabled = {name for name, app in apps(home).items() if app["enabled"]}
    assert enabled >= {"blender", "inkscape", "krita", "libreoffice-calc"}
    after = snapshot(home.path)
    assert "Nothing to change" in home.cli("setup", check=True).stdout
    assert snapshot(home.path) == after

    home.cli("setup", "--undo", "--yes", check=True)
    assert not any(app["enabled"] for app in apps(home).values())
    left = snapshot(home.path)
    theirs = {name: it for name, it in left.items() if "libremodular-mcp" not in name}
    xdg_folders = {".cache", ".config", ".local", ".local/share", ".local/state"}
    assert {name: it for name, it in theirs.items() if name not in xdg_folders} == before


@pytest.mark.parametrize("answer, agreed", [("y\n", True), ("\n", False), (None, False)])
def test_it_asks_first(tmp_path, answer, agreed):
    home = Home(tmp_path, init=False)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, (answer or "").encode())
    command = [HUB, "setup", "--no-apps", "--client", "cursor"]
    stdin = terminal if answer else subprocess.DEVNULL
    done = subprocess.run(command, env=home.env, stdin=stdin, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode == 0) == agreed == bool(snapshot(home.path))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_clients_file_stays_whole_and_comes_back_exactly(home, client):
    name, _, text = CLIENTS[client]
    file = put(home.path / name, text, 0o640)
    printed = home.cli("setup", "--yes", "--no-apps", check=True).stdout
    assert servers(home, client)["libremodular"] == ENTRIES.get(client, USUAL_ENTRY)
    assert f"{client}: {file} starts this hub" in findings(home, "ok")
    written = file.read_bytes()
    assert is_subsequence(text.encode(), written)
    assert written.count(b"\r\n") == (written.count(b"\n") if "\r" in text else 0)
    assert file.stat().st_mode & 0o777 == 0o640
    backup = re.search(f"Backed up {re.escape(str(file))} as (.*)", printed)[1]
    assert (home.path / backup).read_bytes() == text.encode()

    home.cli("setup", "--undo", "--yes", check=True)
    assert file.read_bytes() == text.encode()
    assert file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("client", ["cursor", "vscode", "codex", "copilot"])
@pytest.mark.parametrize("runs_again", [False, True])
def test_undo_keeps_what_was_changed_since(home, client, runs_again):
    name, _, text = CLIENTS[client]
    file = put(home.path / name, text)
    register(home, client, check=True)
    file.write_bytes(file.read_bytes().replace(b"other", b"renamed"))
    if runs_again:
        register(home, client, env={"XDG_CACHE_HOME": home.path / "cache"}, check=True)
    home.cli("setup", "--undo", "--yes", check=True)
    assert file.read_bytes() == text.replace("other", "renamed").encode()


def test_an_older_entry_keeps_its_own_keys_and_comes_back(home):
    old = {"command": "/old/hub", "timeout": 9, "env": {"RUST_LOG": "debug"}}
    file = put(home.path / ".cursor/mcp.json", json.dumps({"mcpServers": {"libremodular": old}}))
    register(home, "cursor", check=True)
    assert servers(home, "cursor")["libremodular"] == {**old, "command": HUB, "args": ["serve"]}
    file.write_text(file.read_text() + "\n")
    home.cli("setup", "--undo", "--yes", check=True)
    assert servers(home, "cursor")["libremodular"] == old


@pytest.mark.parametrize(
    ("client", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("zed", "XDG_CONFIG_HOME", "zed/settings.json"),
    ],
)
def test_a_variable_moves_a_clients_file(home, client, variable, file):
    usual, moved = put(home.path / CLIENTS[client][0], ""), home.path / "moved"
    register(home, client, env={variable: moved}, check=True)
    assert HUB in (moved / file).read_text() and usual.read_text() == ""
    checks = json.loads(home.cli("doctor", "--json", env={variable: moved}).stdout)["checks"]
    assert [it["status"] for it in checks if it["check"] == client] == ["ok"]
    home.cli("setup", "--undo", "--yes", check=True)
    assert not (moved / file).exists()


def test_opencodes_file_with_comments_is_used_if_it_is_there(home):
    file = put(home.path / ".config/opencode/opencode.jsonc", "// mine\n{}\n")
    register(home, "opencode", check=True)
    assert HUB in file.read_text() and os.listdir(file.parent) == [file.name]
    edit(file, '"serve"', '"run"')
    assert 'has the arguments ["run"]' in findings(home, "fail")
    edit(file, HUB, "/gone")
    assert "is not there" in findings(home, "fail")


def test_codexs_time_limit_is_added_and_the_users_own_stays(home):
    entry = f"[mcp_servers.libremodular]\ncommand = {json.dumps(HUB)}\n"
    file = put(home.path / CLIENTS["codex"][0], entry)
    assert "lacks `tool_timeout_sec`" in findings(home, "note")
    register(home, "codex", check=True)
    edit(file, "= 900", "= 70")
    assert "Nothing to change" in register(home, "codex", check=True).stdout


@pytest.mark.parametrize("client", ["cursor", "codex", "opencode"])
def test_moved_folders_reach_the_hub_as_text(home, client):
    moved = {"XDG_DATA_HOME": str(home.path / 'a "b" \\ c\n[x]')}
    register(home, client, env=moved, check=True)
    key = "environment" if client == "opencode" else "env"
    assert servers(home, client)["libremodular"][key] == moved


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"mcpServers": {', "line 1"),
        ('{"a": 1 "b": 2}', "line 1"),
        ("[]", "no table"),
        ('{"mcpServers": []}', "no table"),
        ('{"mcpServers": {}, "mcpServers": {"x": {}}}', "twice"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_understood_is_left_with_lines_to_paste(home, text, cause):
    file = put(home.path / ".cursor/mcp.json", text)
    before = file.read_bytes()
    done = register(home, "cursor", "--client", "gemini")
    assert done.returncode == 1 and cause in done.stderr
    assert file.read_bytes() == before
    lines = done.stdout.split(f"add to {file}:\n")[1].split("Gemini")[0]
    assert json.loads(lines)["mcpServers"] == servers(home, "gemini")


def test_a_linked_file_stays_linked_and_a_read_only_one_stays(home):
    real = put(home.path / "dotfiles/mcp.json", OTHER, 0o444)
    (home.path / ".cursor").mkdir()
    (home.path / ".cursor/mcp.json").symlink_to(real)
    assert "read-only" in register(home, "cursor").stderr
    assert real.read_text() == OTHER
    real.chmod(0o644)
    register(home, "cursor", check=True)
    assert "libremodular" in real.read_text()


def test_undo_can_be_narrowed(home):
    register(home, "cursor", "--client", "codex", check=True)
    home.cli("setup", "--undo", "--yes", "--client", "codex", check=True)
    assert not (home.path / ".codex").exists()
    assert "libremodular" in servers(home, "cursor")


def test_headless_installs_no_addon_and_a_disabled_target_stays_disabled(home):
    install(home, "Blender", "--headless", check=True)
    assert apps(home)["blender"]["mode"] == "headless"
    assert not (home.path / ".config/blender").exists()
    assert "# true lifts the script guard" in home.config_path.read_text()
    home.config_path.write_text(home.config_path.read_text().replace("d = true", "d = false"))
    home.cli("setup", "--yes", "--no-clients", "--headless", check=True)
    assert not apps(home)["blender"]["enabled"] and apps(home)["inkscape"]["enabled"]


def test_an_addon_follows_the_port_but_never_replaces_a_strangers_file(home):
    settings = put(home.path / ".config/kritarc", "a=1\n\n[python]\nenable_x=true\n\n[z]\nb=2\n")
    original, bridge = settings.read_text(), home.path / KRITA_BRIDGE
    for port in (free_port(), free_port()):
        install(home, "krita", "--port", port, check=True)
        assert f"'port': {port}" in bridge.read_text()
    assert settings.read_text() == original.replace("n]\n", "n]\nenable_libremodular=true\n")

    bridge.write_text("mine")
    done = install(home, "krita")
    assert done.returncode == 1 and "did not write it" in done.stderr
    settings.write_text(settings.read_text() + "c=3\n")
    home.cli("setup", "--undo", "--yes", check=True)
    assert bridge.read_text() == "mine"
    assert settings.read_text() == original + "c=3\n"


def test_an_addon_goes_into_the_profile_of_the_installed_version(home):
    profiles = home.path / ".config/blender"
    for other in ("2.93", "99.0"):
        put(profiles / other / "config/userpref.blend", "")
    install(home, "blender", check=True)
    printed = subprocess.check_output(["blender", "--version"], env=home.env, text=True)
    version = re.search(r"Blender (\d+\.\d+)", printed)[1]
    addons = profiles.rglob("libremodular_startup.py")
    assert [path.relative_to(profiles).parts[0] for path in addons] == [version]


@pytest.mark.debian13
def test_gimp_takes_over_the_earlier_settings_before_it_gets_the_addon(home):
    profiles = home.path / ".config/GIMP"
    put(profiles / "2.10/palettes/mine.gpl", "GIMP Palette\nName: Mine\n1 2 3 One\n")
    assert "Start it once" in install(home, "gimp").stderr
    assert os.listdir(profiles) == ["2.10"]
    start = ["gimp-console", "--no-data", "--no-fonts", "--quit"]
    subprocess.run(start, env=home.env, capture_output=True, check=True)
    install(home, "gimp", check=True)
    assert list(profiles.glob("3.*/palettes/mine.gpl"))
    assert list(profiles.glob("3.*/plug-ins/libremodular/libremodular.py"))


def test_krita_needs_no_runner_in_its_window(home):
    package = home.path / "sketch"
    shutil.copytree(CHECKOUT / "modules/krita/bridge", package / "bridge")
    shutil.copy(CHECKOUT / "modules/krita/module.wasm", package)
    text = (CHECKOUT / "modules/krita/module.toml").read_text().split("[[addon.files]]")[0]
    text = text.replace('name = "krita"', 'name = "sketch"').replace("9302", str(free_port()))
    put(package / "module.toml", text.replace('["kritarunner"]', '["absent"]'))
    home.cli("module", "add", "--yes", package, check=True)
    assert "at /usr/bin/krita" in install(home, "sketch", check=True).stdout
    assert "absent was not found" in install(home, "sketch", "--headless").stderr


def test_the_users_own_startup_macro_is_not_overridden(home):
    manifest = tomllib.loads((CHECKOUT / "modules/libreoffice/module.toml").read_text())
    (line,) = manifest["addon"]["lines"]
    own = line["line"].replace("libremodular", "mine") + "\n" + line["before"]
    file = put(home.path / OFFICE_SETTINGS, line["empty"].replace(line["before"], own))
    before = file.read_text()
    assert "would override" in install(home, "libreoffice").stderr
    assert file.read_text() == before


def test_a_link_cannot_lead_an_addon_into_the_hubs_folders(home):
    (home.path / ".config/blender").symlink_to(home.config_path.parent)
    assert "belongs to the hub" in install(home, "blender").stderr
    assert sorted(os.listdir(home.config_path.parent)) == ["config.toml", "token"]


def sketch_package(home, addon_path):
    """Blender's package under another name, with one add-on file."""
    folder = home.path / "sketch"
    shutil.copytree(CHECKOUT / "modules/blender/bridge", folder / "bridge")
    shutil.copy(CHECKOUT / "modules/blender/module.wasm", folder)
    text = (CHECKOUT / "modules/blender/module.toml").read_text().split("[[addon.files]]")[0]
    text = text.replace('name = "blender"', 'name = "sketch"').replace("9303", str(free_port()))
    addon = f'[[addon.files]]\npath = "{addon_path}"\nsource = "{{bridge}}"\n'
    return put(folder / "module.toml", text + addon).parent


def test_an_added_module_takes_part(home):
    home.cli("module", "add", "--yes", sketch_package(home, "{data}/sketch/b.py"), check=True)
    install(home, "sketch", check=True)
    assert "'module': 'sketch'" in (home.path / ".local/share/sketch/b.py").read_text()


@pytest.mark.parametrize(
    "path", ["{config}/../x", "x", "{config}/libremodular-mcp/x", "{data}/./libremodular-mcp/x"]
)
def test_a_manifest_cannot_put_an_addon_elsewhere(home, path):
    done = home.cli("module", "add", "--yes", sketch_package(home, path))
    assert done.returncode == 1 and "outside the hub's own folders" in done.stderr


def test_an_application_that_is_unusable_is_explained_and_stays_disabled(home):
    old = put(home.path / "opt/gimp-console", "#!/bin/sh\necho GIMP version 2.10.34\n", 0o755)
    assert "3.0 or newer" in install(home, "gimp", "--program", old).stderr
    exports = home.path / ".local/share/flatpak/exports/bin"
    flatpak = put(exports / "org.kde.krita", "#!/bin/sh\n", 0o755)
    assert "is a Flatpak" in install(home, "krita", "--headless", "--program", flatpak).stderr
    snap = home.path / "blender"
    snap.symlink_to(put(home.path / "snap", "#!/bin/sh\n", 0o755))
    assert "is a Snap" in install(home, "blender", "--headless", "--program", snap).stderr
    crashing = put(home.path / "opt/blender", "#!/bin/sh\nkill -SEGV $$\n", 0o755)
    said = install(home, "blender", "--program", crashing).stderr
    assert "failed when asked for its version" in said and "To install" not in said
    assert f"{home.path}/opt is a folder" in install(home, "blender", "--program", "~/opt").stderr
    assert "`blender`" in install(home, "blendr").stderr
    assert not any(app["enabled"] for app in apps(home).values())


def block(home, target):
    return tomllib.loads(home.config_path.read_text())["apps"][target]


def write_roots(home):
    return tomllib.loads(home.config_path.read_text())["security"]["extra_write_roots"]


def test_it_explains_the_two_ways_and_switches_back_from_headless(home):
    setup = ("setup", "--yes", "--no-clients", "--app", "blender", "--app", "inkscape")
    printed = home.cli(*setup, "--headless", check=True).stdout
    assert "two ways to work" in printed and "libremodular-mcp allow DIR --write" in printed
    home.cli(*setup, check=True)
    assert block(home, "blender")["mode"] == "headless"
    assert not list(home.path.glob(".config/blender/**/*.py"))
    home.cli(*setup, "--window", check=True)
    assert (block(home, "blender")["mode"], block(home, "inkscape")["mode"]) == ("tcp", "cli")
    assert list(home.path.glob(".config/blender/**/*.py"))


@pytest.mark.parametrize(
    ("flags", "typed", "is_shared"),
    [
        ([], "y\ny\n", True),
        ([], "y\n\n", False),
        (["--yes"], "y\n", False),
        (["--yes", "--share", "~/Documents"], "", True),
        (["--dry-run", "--share", "~/Documents"], "", False),
    ],
)
def test_it_offers_the_documents_folder(home, flags, typed, is_shared):
    (folder := home.path / "Documents").mkdir()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    command = [HUB, "setup", "--no-clients", "--app", "inkscape", *flags]
    subprocess.run(command, env=home.env, stdin=terminal, capture_output=True, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert write_roots(home) == [str(folder)] * is_shared

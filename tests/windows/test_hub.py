"""The hub for Windows by itself: its folders, its log, its settings and what it says of its limits."""

import json
import stat

import pytest

from harness import free_port, wait_until
from harness.wine import MARKS, ON_WINDOWS, WindowsHome, windows_path

pytestmark = MARKS


@pytest.fixture
def home(tmp_path):
    return WindowsHome(tmp_path)


def test_it_keeps_its_files_in_the_users_profile_and_says_what_it_cannot_do(home):
    with home.serve() as hub:
        assert [it["name"] for it in hub.request("tools/list")["tools"]] == [
            "execute_script",
            "get_state",
        ]
        assert "refused until" in hub.state("hub")["state"]["confinement"]
        home.configure(security={"confine": False})
        assert "all of the user's rights" in hub.state("hub")["state"]["confinement"]
    assert len(home.token) == 64
    assert [line["tool"] for line in home.audit_lines()] == ["get_state"] * 2
    if not ON_WINDOWS:
        # Wine turns the access list into a mode, where the group stands for the administrators.
        for folder in (home.config_path.parent, home.local):
            assert not folder.stat().st_mode & stat.S_IRWXO

    checks = json.loads(home.cli("doctor", "--json").stdout)["checks"]
    found = {it["check"]: it for it in checks}
    assert found["configuration"]["status"] != "fail" and found["free space"]["status"] == "ok"
    assert found["token"]["message"] == windows_path(home.token_path)
    assert "cannot confine" in found["confinement"]["message"]


def test_two_hubs_write_one_chain_and_mend_a_torn_line(home):
    with home.serve() as one, home.serve() as other:
        requests = [(hub, hub.start_state("hub")) for _ in range(10) for hub in (one, other)]
        for hub, request in requests:
            hub.answer(request)
        with home.audit_path.open("ab") as log:
            log.write(home.audit_path.read_bytes()[:40])
        one.state("hub")
    assert [line["seq"] for line in home.audit_lines()] == list(range(1, 22))
    home.cli("audit", "verify", check=True)


def test_a_change_of_the_settings_is_announced_without_a_call(home):
    with home.serve() as hub:
        hub.request("tools/list")
        home.configure({"blender": {"port": free_port()}})
        methods = lambda: [it["method"] for it in hub.notifications]  # noqa: E731
        wait_until(lambda: "notifications/tools/list_changed" in methods())


def test_allow_stores_a_folder_as_the_disk_spells_it(home, tmp_path):
    (folder := tmp_path / "My Pictures").mkdir()
    spelled = windows_path(folder)
    home.cli("allow", spelled.lower().replace("\\", "/"), "--write", check=True)
    assert spelled in home.cli("allow", check=True).stdout
    assert "already allowed" in home.cli("allow", "\\\\?\\" + spelled.upper(), "--write").stdout


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda path: "\\\\?\\" + path,
        lambda path: path + ".",
        lambda path: path + "\\..\\" + path.rpartition("\\")[2],
    ],
    ids=["letter case", "verbatim", "trailing dot", "parent"],
)
def test_no_spelling_makes_the_hubs_own_folder_a_root(home, spell):
    before = home.config_path.read_bytes()
    done = home.cli("allow", spell(windows_path(home.config_path.parent)), "--write")
    assert done.returncode == 1 and "belongs to the hub" in done.stderr
    assert home.config_path.read_bytes() == before


def test_a_signed_file_is_added_and_an_endpoint_is_refused_with_the_reason(home, tmp_path):
    def run(*words):
        return home.cli("module", *words, cwd=tmp_path, check=True).stdout

    run("new", "player", "--kind", "socket")
    run("keygen", "key")
    run("pack", "player", "--key", "key", "--out", "player.lmm")
    assert "signed" in run("add", "player.lmm", "--yes").lower()
    home.configure({"player": {"socket": windows_path(tmp_path / "socket")}})
    doctor = home.cli("doctor")
    assert doctor.returncode == 1 and "Use the module on Linux or macOS" in doctor.stdout

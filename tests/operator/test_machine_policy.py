"""The machine's policy file, in a copy of /etc that only the test's own programs see."""

import json
import os

import pytest

from harness import Home, free_port
from harness.modules import (
    add,
    add_as_release_0_1,
    append,
    findings,
    installed,
    ready_made,
    run,
    socket_mode,
    witness,
)
from harness.packing import key_line, keygen, pack, refusal
from harness.person import Asked, Client

pytestmark = pytest.mark.outside

FILE = "/etc/libremodular-mcp/policy.toml"
DELETES = "import os\nopen('scrap', 'w').close()\nos.remove('scrap')"
# Each entry of /etc is linked into a new one, beside the test's own folder.
MOUNT = """
mount --rbind /etc "$0/real"
mount -t tmpfs none /etc
for each in "$0"/real/*; do
    if [ -L "$each" ]; then cp -P "$each" /etc; else ln -s "$each" /etc; fi
done
for name in alternatives fonts ld.so.cache passwd; do
    rm /etc/$name; cp -a "$0/real/$name" /etc
done
rm -f /etc/libremodular-mcp; mkdir /etc/libremodular-mcp
mount --bind "$0/policy" /etc/libremodular-mcp
exec "$@"
"""


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    for name in ("real", "policy"):
        (tmp_path / name).mkdir()
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    home.wrapper = ("unshare", "--mount", *as_root, "sh", "-ec", MOUNT, tmp_path)
    home.configure(apps={"inkscape": {}})
    return home


@pytest.fixture
def policy(tmp_path, home):
    return tmp_path / "policy/policy.toml"


def is_refused_by(key, answer):
    return answer["status"] == "refused" and f"`{key}` in {FILE}" in answer["reason"]


def test_confined_only(home, policy):
    policy.write_bytes(b"\xef\xbb\xbfformat = 1\r\n\r\nconfined_only = true\r\n")
    home.configure(apps={"inkscape": {}, "blender": {"port": free_port()}})
    with home.serve() as hub:
        assert is_refused_by("confined_only", hub.execute("blender", "pass"))
        assert "confined_only" in hub.state("blender")["warnings"][0]
        assert hub.execute("inkscape", "pass")["status"] == "ok"
        overview = hub.state("hub")["state"]
        assert overview["policy"]["file"] == FILE and overview["policy"]["confined_only"]
        blender = next(each for each in overview["modules"] if each["name"] == "blender")
        assert "confined_only" in blender["reason"]
        assert "confined_only = true" in findings(home, "ok")
        assert "blender: the machine's policy" in findings(home, "fail")
        assert "confined_only" in home.launch("blender").stderr
        assert "confined_only" in home.cli("setup", "--window", "--yes").stderr

        home.configure(apps={"inkscape": {}}, security={"confine": False})
        assert is_refused_by("confined_only", hub.execute("inkscape", "pass"))


def test_require_guard_holds_against_the_setting_and_the_waiver(home, policy):
    home.configure(apps={"inkscape": {}}, security={"allow_dangerous_scripts": True})
    with Client.served(home) as client:
        assert client.execute("inkscape", DELETES)["status"] == "ok"
        policy.write_text("require_guard = true")
        assert is_refused_by("require_guard", client.execute("inkscape", DELETES))
        assert client.execute("inkscape", "pass")["status"] == "ok"


def test_roots_within_and_ask(home, policy):
    inside, outside = home.path / "shared/in", home.path / "shared too"
    for folder in (inside, outside):
        folder.mkdir(parents=True)
    (link := inside / "link").symlink_to(outside)
    policy.write_text('roots_within = ["~/shared"]')

    def writing_in(folder):
        return client.execute("inkscape", f"open({str(folder / 'a')!r}, 'w')")

    with Client.served(home) as client:
        assert isinstance(writing_in(inside), Asked)
        assert writing_in(outside)["status"] == "refused"
        for folder in (outside, link):
            assert "roots_within" in home.cli("allow", folder).stderr
            home.configure(apps={"inkscape": {"extra_read_roots": [folder]}})
            assert is_refused_by("roots_within", client.execute("inkscape", "pass"))
        home.configure(apps={"inkscape": {"extra_write_roots": [inside]}})
        assert writing_in(inside)["status"] == "ok"

        policy.write_text("ask = false")
        assert writing_in(outside)["status"] == "refused"
        assert client.execute("inkscape", DELETES)["status"] == "refused"


def test_trusted_keys_keep_out_every_unsigned_module(home, policy, tmp_path):
    add(home, witness(tmp_path))
    add_as_release_0_1(home, witness(tmp_path, "older"))
    policy.write_text("trusted_keys = []")
    assert "trusted_keys" in home.cli("module", "add", witness(tmp_path, "new"), "--yes").stderr
    with home.serve() as hub:
        for target in ("witness", "older"):
            assert is_refused_by("trusted_keys", hub.execute(target, "pass"))
        assert hub.execute("inkscape", "pass")["status"] == "ok"


def test_trusted_keys_hold_when_a_module_is_added_and_when_it_is_used(home, policy, tmp_path):
    ours, theirs = (keygen(home, tmp_path / name) for name in ("ours", "theirs"))
    stranger = witness(tmp_path, "stranger")
    append(stranger / "module.toml", socket_mode(free_port()))
    add(home, strangers := pack(home, stranger, theirs))
    policy.write_text(f'trusted_keys = ["{key_line(ours)}"]')
    add(home, pack(home, witness(tmp_path), ours))
    assert "`trusted_keys`" in refusal(home, strangers)
    assert "`trusted_keys`" in home.launch("stranger").stderr
    assert (
        "`trusted_keys`" in home.cli("setup", "--yes", "--no-clients", "--app", "stranger").stderr
    )
    with home.serve() as hub:
        assert hub.execute("witness", "pass")["status"] == "ok"
        assert is_refused_by("trusted_keys", hub.execute("stranger", "pass"))
        policy.write_text(f'trusted_keys = ["{key_line(theirs)}"]')
        assert is_refused_by("trusted_keys", hub.execute("witness", "pass"))
        assert hub.execute("stranger", "pass")["status"] == "ok"


def test_a_grant_that_names_a_trusted_key_is_no_signature(home, policy, tmp_path):
    key = keygen(home, tmp_path / "key")
    add(home, witness(tmp_path))
    with home.serve() as hub:
        assert hub.execute("witness", "pass")["status"] == "ok"
        policy.write_text(f'trusted_keys = ["{key_line(key)}"]')
        append(installed(home, "witness") / "grant.toml", f'key = "{key_line(key)}"\n')
        answer = hub.execute("witness", "pass")
        assert answer["status"] == "refused" and "changed on disk" in answer["reason"]


DAMAGE = {
    "no key": (lambda it: it.write_text('trusted_keys = ["a.pub"]'), "not a minisign public key"),
    "a slip": (lambda it: it.write_text("\nconfined_onyl = true"), "line 2"),
    "a wrong type": (lambda it: it.write_text('ask = "no"'), "line 1"),
    "a relative folder": (lambda it: it.write_text('roots_within = ["a"]'), "must start with"),
    "a newer format": (lambda it: it.write_text("format = 2"), "upgrade"),
    "not text": (lambda it: it.write_bytes(b"\xff\xfe"), "UTF-8"),
    "a folder": (lambda it: it.mkdir(), "regular file"),
    "a pipe": (os.mkfifo, "regular file"),
    "a link to nothing": (lambda it: it.symlink_to("absent"), "No such file"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_one_that_cannot_be_used_refuses_everything(home, policy, kind):
    damage, cause = DAMAGE[kind]
    with home.serve() as hub:
        damage(policy)
        answer = hub.execute("inkscape", "pass")
        assert answer["status"] == "refused" and FILE in answer["reason"]
        assert cause in answer["reason"] and FILE in hub.state("hub")["warnings"][0]
        assert FILE in home.cli("run", "inkscape", "-", stdin="pass").stderr
        checks = json.loads(home.cli("doctor", "--json").stdout)["checks"]
        assert [each["status"] for each in checks if each["check"] == "policy"] == ["fail"]
        policy.rmdir() if policy.is_dir() else policy.unlink()
        assert "machine's policy" not in str(hub.state("hub"))


def test_confined_only_forbids_an_applications_own_protocol(home, policy):
    add(home, ready_made(home, "player", "socket"))
    home.configure({"player": {"socket": home.path / "socket"}})
    policy.write_text("confined_only = true\n")
    assert is_refused_by("confined_only", run(home, "player", "{}"))

"""The example for an application's own protocol, against the real mpv."""

import json
import os
import subprocess

import pytest

from harness import Home
from harness.endpoints import COLOURS, clip, commands, mpv, short_folder
from harness.modules import add, edit, findings, ready_made, run
from harness.users import NOBODY

pytestmark = pytest.mark.outside


@pytest.fixture(scope="module")
def sockets():
    with short_folder() as folder:
        yield folder


@pytest.fixture(scope="module")
def player(tmp_path_factory, sockets):
    home = Home(tmp_path_factory.mktemp("mpv"))
    home.consent = add(home, ready_made(home, "mpv", "socket", example="mpv"))
    setup = ["setup", "--yes", "--no-clients", "--app", "mpv", "--socket", sockets / "mpv"]
    home.cli(*setup, check=True)
    with mpv(sockets / "mpv"), home.serve() as hub:
        yield home, hub


def colour(answer):
    return answer.picture.convert("RGB").getpixel((30, 20))


def test_it_loads_a_clip_seeks_and_shows_the_frame(player):
    home, hub = player
    path = str(clip(home.path / "a clip.gif"))
    loaded = hub.execute("mpv", commands(["loadfile", path]), capture=True)
    assert (loaded["status"], colour(loaded)) == ("ok", COLOURS[0]), loaded
    for second, expected in ((20, COLOURS[2]), (10, COLOURS[1])):
        script = commands(["seek", second, "absolute+exact"], ["get_property", "time-pos"])
        answer = hub.execute("mpv", script, capture=True)
        assert (answer["result"], colour(answer)) == ([None, second], expected), answer

    seen = hub.state("mpv")
    assert (seen["state"]["path"], seen["state"]["position"]) == (path, 10)
    assert (colour(seen), seen["app_version"][:4]) == (COLOURS[1], "mpv ")
    assert [it["status"] for it in home.audit_lines()[-3:]] == ["started", "ok", "ok"]

    hub.execute("mpv", commands(["stop"]))
    empty = hub.state("mpv")
    assert empty.picture is None and "drew no picture" in " ".join(empty["warnings"])


def test_a_command_that_fails_ends_the_script(player):
    home, hub = player
    was_paused = hub.execute("mpv", commands(["get_property", "pause"]))["result"]
    answer = hub.execute(
        "mpv", commands(["loadfile", str(home.path / "absent")], ["cycle", "pause"])
    )
    assert (answer["status"], answer["error"]["type"]) == ("error", "CommandError")
    assert "message 1 of 2" in answer["error"]["message"]
    assert hub.execute("mpv", commands(["get_property", "pause"]))["result"] == was_paused


WAYS_TO_RUN = {
    "plainly": '{"command": ["run", "touch", MARK]}',
    "after an allowed one": '{"command": ["stop"]}\n{"command": ["run", "touch", MARK]}',
    "behind a prefix": '{"command": ["no-osd", "run", "touch", MARK]}',
    "by name": '{"command": {"0": "stop", "name": "subprocess", "args": ["touch", MARK]}}',
    "under a key with a NUL": '{"command\\u0000": ["run", "touch", MARK], "command": ["stop"]}',
    "as a line of text": "run touch MARK",
    "as a picture": '{"command": ["screenshot-to-file", MARK]}',
    "through an option": '{"command": ["loadfile", "x", "replace", {"stream-record": MARK}]}',
}


@pytest.mark.parametrize("way", WAYS_TO_RUN)
def test_other_commands_are_refused(player, way):
    home, hub = player
    mark, lines = home.path / way, len(home.audit_lines())
    answer = hub.execute("mpv", WAYS_TO_RUN[way].replace("MARK", json.dumps(str(mark))))
    assert answer["status"] == ("error" if way == "as a line of text" else "refused"), answer
    assert [it["status"] for it in home.audit_lines()[lines:]] == [answer["status"]]
    assert not mark.exists()


def test_of_a_repeated_key_only_the_checked_one_is_sent(player):
    home, hub = player
    mark = home.path / "repeated"
    first = json.dumps(["run", "touch", str(mark)])
    answer = hub.execute("mpv", f'{{"command": {first}, "command": ["get_property", "volume"]}}')
    assert answer["result"] == 100 and not mark.exists()


def test_a_script_as_people_type_it(player):
    _, hub = player
    script = '\ufeff\r\n{\r\n  "command": ["get_property", "volume"]\r\n}\r\n\r\n'
    assert hub.execute("mpv", script)["result"] == 100


def test_consent_lists_the_commands_and_says_that_nothing_is_confined(player):
    consent = player[0].consent
    assert "NOT CONFINED: it sends commands to your own application" in consent
    for command in ("loadfile", "seek", "stop", "cycle", "get_property", "screenshot-to-file"):
        assert f"may send the command `{command}`" in consent


def test_check_and_doctor_use_the_socket(player, sockets):
    home, _ = player
    assert "a program of yours listens on" in findings(home, "ok")
    checked = home.cli("module", "check", home.path / "mpv", "--socket", sockets / "mpv")
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert "--socket" in home.cli("module", "check", home.path / "mpv").stderr


def test_check_finds_a_wrong_place_for_the_result(home, player, sockets):
    folder = ready_made(home, "player", "socket")
    edit(folder / "module.toml", '"/data"', '"/result"')
    checked = home.cli("module", "check", folder, "--socket", sockets / "mpv")
    assert "FAIL  player: success" in checked.stdout and "check `result`" in checked.stdout


def test_a_generated_module_works(home, player, sockets):
    folder = ready_made(home, "player", "socket")
    home.cli("module", "check", folder, "--socket", sockets / "mpv", check=True)
    add(home, folder)
    script = commands(["get_property", "volume"])
    assert "--socket PATH" in run(home, "player", script)["reason"]
    home.configure({"player": {"socket": sockets / "mpv"}}, security={"confine": False})
    assert run(home, "player", script)["result"] == 100
    home.configure({"player": {"socket": sockets / "absent"}})
    assert "Start player as this user" in run(home, "player", script)["reason"]


def test_another_users_application_is_refused(home):
    add(home, ready_made(home, "mpv", "socket", example="mpv"))
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    as_nobody = [*as_root, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    with short_folder() as folder:
        folder.chmod(0o777)
        with mpv(folder / "theirs", as_nobody):
            subprocess.run([*as_root, "chmod", "666", folder / "theirs"], check=True)
            home.configure({"mpv": {"socket": folder / "theirs"}})
            answer = run(home, "mpv", commands(["get_property", "volume"]))
    assert answer["status"] == "unavailable" and "another user" in answer["reason"]

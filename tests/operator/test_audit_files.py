"""The log's answer to "what did it do to my files?"."""

import json
import subprocess

import pytest

from harness import Home
from harness.inkscape import Drawing, edit, svg


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("audit-files"))
    (art := home.path / "art").mkdir()
    (art / "poster.svg").write_text(svg(""))
    (home.path / "shortcut").symlink_to(art)
    with Drawing.served(home, extra_write_roots=[art]) as drawing:
        script = edit("svg.set('id', 'new')") + f"open({str(art / 'copy.txt')!r}, 'w').close()"
        drawing.run(script, document="~/art/poster.svg", description="Rename \x1b[2J it")
        drawing.run("open('elsewhere.txt', 'w').close()")
        drawing.state(document="~/art/poster.svg", capture=False)
    return home


def shown(home, *flags, **options):
    printed = home.cli("audit", "show", "--json", *flags, check=True, **options).stdout
    return [(line["tool"], line["status"]) for line in map(json.loads, printed.splitlines())]


def test_a_calls_last_line_and_its_row(user):
    poster, copy = (str(user.path / "art" / name) for name in ("poster.svg", "copy.txt"))
    line = user.audit_lines()[1]
    assert (line["document"], line["replaced"]) == (poster, [poster])
    assert sorted(line["files"]) == [copy, poster]
    table = user.cli("audit", "show", check=True).stdout
    for detail in (f"document: {poster}", f"wrote: {copy}", f"replaced: {poster}"):
        assert f"; {detail}" in table
    assert "description: Rename" in table and "\x1b" not in table
    assert user.cli("audit", "verify").returncode == 0


def test_the_filter_takes_a_path_a_name_or_a_folder(user):
    calls = [("execute_script", "started"), ("execute_script", "ok"), ("get_state", "ok")]
    for spelling in ("art/poster.svg", "shortcut/poster.svg", "poster.svg", "art", "./art/"):
        assert shown(user, "--file", spelling, cwd=user.path) == calls
    assert shown(user, "--file", user.path / "art/copy.txt") == [calls[1]]
    assert shown(user, "--file", user.path / "ar") == []


def test_a_flood_of_long_names_keeps_the_line_short(home):
    script = "import os\nos.makedirs(deep := '/'.join(['d' * 200] * 9))\n"
    script += "for n in range(100): open(f'{deep}/{n}', 'w').close()"
    with Drawing.served(home) as drawing:
        drawing.run(script)
    line = home.audit_lines()[-1]
    assert line["files_incomplete"] and line["files"] and len(json.dumps(line)) < 40_000


def test_follow_prints_each_line_once_across_a_rotation(home):
    home.configure(apps={"inkscape": {}}, security={"audit_script_text": True})
    command = [*home.command("libremodular-mcp"), "audit", "show", "--follow", "--json"]
    refused = "import os; os.remove('a') #" + "x" * 250_000
    with home.serve() as hub:
        hub.execute("inkscape", refused)
        with subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE) as following:
            try:
                for number in range(1, 50):
                    assert json.loads(following.stdout.readline())["seq"] == number
                    for _ in range(49 * (number == 1)):
                        hub.execute("inkscape", refused)
            finally:
                following.kill()
    assert home.audit_path.with_name("audit.jsonl.1").exists()

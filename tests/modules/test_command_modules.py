"""Ready-made modules for command-line tools and interpreters, against the real programs."""

import pytest

from harness import Home, descendants
from harness.modules import add, append, edit, ready_made, run

pytestmark = pytest.mark.outside

NEW = "began a new session"
ENDED = "The session has ended"


def told(answer, words):
    return any(words in warning for warning in answer.get("warnings", []))


@pytest.mark.parametrize(
    ("kind", "script"), [("command", "echo $((6 * 7))"), ("bridge", "print(6 * 7)")]
)
def test_a_generated_module_works_with_no_compiler(home, kind, script):
    folder = ready_made(home, "demo", kind)
    assert not any((folder / name).exists() for name in ("build", "src", "Cargo.toml"))
    checked = home.cli("module", "check", folder)
    assert checked.returncode == 0 and "note" not in checked.stdout, checked.stdout + checked.stderr
    add(home, folder)
    assert run(home, "demo", script)["stdout"] == "42\n"


def test_the_scripts_file_lasts_only_while_it_runs(home):
    add(home, ready_made(home, "demo", "command"))
    answer = run(home, "demo", '\ufeffecho "$0"; echo x >made; echo no >&2; exit 3')
    assert (answer["status"], answer["stderr"]) == ("error", "no\n")
    path = home.path / answer["stdout"].strip()
    assert path.name == "script.sh" and not path.exists()
    assert not path.is_relative_to(home.work_dir("demo"))
    with home.serve() as hub:
        assert hub.state("demo")["state"]["files"] == [{"name": "made", "bytes": 2}]


def test_a_recipe_that_fails_shows_no_earlier_picture(home):
    folder = ready_made(home, "demo", "command")
    append(
        folder / "module.toml",
        '[recipes.state]\nprogram = "app"\nargs = ["-c", "cat state"]\n'
        '[recipes.picture]\nprogram = "app"\n'
        'args = ["-c", "dot -Tpng -opicture.png graph && echo {max_size} >state"]\n'
        'arguments = { max_size = { type = "integer", min = 1, max = 4096 } }\n',
    )
    add(home, folder)
    with home.serve() as hub:
        hub.execute("demo", """echo 'digraph { a }' >graph; echo '{"a": 1}' >state""")
        seen = hub.state("demo", max_size=300)
        assert seen["state"] == {"a": 1} and seen.picture
        assert hub.state("demo", capture=False)["state"] == {"text": "300\n", "lines_total": 1}
        hub.execute("demo", """echo '{"at": [1, 2], "all": [1, 2, 3, 4]}' >state""")
        page = hub.state("demo", capture=False, offset=1, limit=2)["state"]
        assert page == {"at": [1, 2], "all": [2, 3], "all_total": 4}
        hub.execute("demo", "rm graph state")
        seen = hub.state("demo")
        assert (
            seen.picture is None and told(seen, "`picture` ended") and told(seen, "`state` ended")
        )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('args = ["{script}"]', "args = []", "must stand in `args`"),
        ('"script.sh"', '"../script.sh"', "plain name"),
        ('script_file = "script.sh"', "script_on_stdin = true", "no value for `script`"),
        ('script_file = "script.sh"', 'session = "{mark}"', "needs a script_file"),
        ('"script.sh"', '"a"\nsession = "{mark} {script}"', "no value for `script`"),
        ('"script.sh"', '"a"\nsession = "go"', "must hold {mark}"),
        ('"script.sh"', '"a"\narguments.work = { type = "identifier" }', "placeholder already"),
    ],
)
def test_a_manifest_that_is_refused(home, old, new, words):
    folder = ready_made(home, "demo", "command")
    edit(folder / "module.toml", old, new)
    assert words in home.cli("module", "add", folder, "--yes").stderr


@pytest.fixture(scope="module")
def lua(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("lua"))
    folder = ready_made(home, "lua", "command", example="lua")
    home.cli("module", "check", folder, check=True)
    add(home, folder)
    return home


def test_lua_keeps_its_globals_through_errors_and_floods(lua):
    with lua.serve() as hub:
        assert told(hub.execute("lua", "total = 40"), NEW)
        failed = hub.execute("lua", "total = total + 1; print('before'); error('two\\nlines')")
        assert (failed["status"], failed["stdout"]) == ("error", "before\n")
        assert failed["error"]["message"].endswith(":1: two lines")
        assert "stack traceback" in failed["error"]["traceback"]
        assert hub.execute("lua", "total = = 1")["status"] == "error"
        assert hub.execute("lua", "error(('x'):rep(300000))")["status"] == "error"
        flood = hub.execute("lua", "for _ = 1, 200 do io.write(('é'):rep(50000)) end")
        assert (flood["status"], flood["truncated"]) == ("ok", True)
        answer = hub.execute("lua", "\ufeff\r\nio.write(total + 1, io.read('a'))\r\n")
        assert (answer["stdout"], answer["stderr"]) == ("42", "") and not told(answer, NEW)
        assert descendants(hub.pid)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("print('so far') io.flush() while true do end", "timeout"),
        ("print('so far') while true do io.write(('x'):rep(65536)) end", "timeout"),
        ("print('so far') os.exit(0)", "error"),
    ],
)
def test_the_end_of_a_session_is_told(lua, script, status):
    with lua.serve() as hub:
        hub.execute("lua", "kept = 1")
        answer = hub.execute("lua", script, timeout_s=1)
        assert answer["status"] == status and told(answer, ENDED), answer["warnings"]
        assert answer["stdout"].startswith("so far\n")
        answer = hub.execute("lua", "print(kept)")
        assert answer["stdout"] == "nil\n" and told(answer, NEW)


def test_a_session_is_confined(lua):
    mine = lua.script_file("kept")
    answer = run(lua, "lua", f"assert(io.open([[{mine}]]))")
    assert "Permission denied" in answer["error"]["message"]

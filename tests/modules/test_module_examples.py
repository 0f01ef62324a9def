"""The modules in modules/examples, built from source and run through the hub."""

import subprocess
import sys

import pytest

from harness import CHECKOUT, free_port, wait_until
from harness.modules import BUILD_PATIENCE_S, add, build, copy, run

pytestmark = [pytest.mark.compilers, pytest.mark.timeout(BUILD_PATIENCE_S)]


def install(home, name):
    folder = build(copy(CHECKOUT / "modules/examples" / name, home.path / name))
    checked = home.cli("module", "check", folder)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    add(home, folder)
    return checked


def test_notes_in_rust(home):
    assert (
        'notes-todo: running in mode headless with {"book":"todo"}' in install(home, "notes").stderr
    )
    assert run(home, "notes", "notes.append('one')")["status"] == "ok"
    assert run(home, "notes", "notes.append(2)")["rollback"] == "complete"
    assert run(home, "notes", "result = notes")["result"] == ["one"]

    port = {"mode": "tcp", "port": free_port()}
    home.configure({"notes": port, "notes-todo": port})
    bridge = home.cli("module", "export", "notes", home.path, check=True).stdout.strip()
    with subprocess.Popen([sys.executable, bridge], env=home.env) as application:
        try:
            with home.serve() as hub:
                wait_until(lambda: hub.state("notes")["connected"])
                hub.execute("notes-todo", "notes.append('two')")
                assert hub.state("notes-todo")["state"] == {"notes": ["two"], "notes_total": 1}
                assert hub.state("notes")["state"]["notes"] == []
        finally:
            application.kill()


def test_perl_in_c_runs_unguarded_but_confined(home):
    install(home, "perl")
    answer = run(home, "perl", 'open my $f, ">", q(a"b) or die; print 6 * 7')
    assert (answer["status"], answer["stdout"]) == ("ok", "42")
    assert any("the Python guard did not apply" in warning for warning in answer["warnings"])
    assert home.audit_lines()[-1]["guard"] == "not-applicable"
    with home.serve() as hub:
        assert hub.state("perl")["state"] == {"files": 1, "bytes": 0}

    mine = home.script_file("kept")
    assert run(home, "perl", f"unlink '{mine}' or die $!")["status"] == "error" and mine.exists()
    home.configure({"perl": {}}, security={"confine": False})
    assert "run only confined" in run(home, "perl", "print 1")["reason"]

    (home.path / "perl/check.toml").unlink()
    assert "four Perl scripts" in home.cli("module", "check", home.path / "perl").stderr


@pytest.mark.slow
def test_sqlite_in_python(home):
    assert "reused the shell" in install(home, "sqlite").stderr
    with home.serve() as hub:
        assert hub.execute("sqlite", "CREATE TABLE a(x); CREATE TABLE b(y);")["status"] == "ok"
        assert hub.state("sqlite", offset=1)["state"]["tables"][0]["name"] == "b"
        assert hub.execute("sqlite", "DROP TABLE a;\nSELECT nothing;")["rollback"] == "complete"
        assert hub.state("sqlite")["state"]["tables_total"] == 2
        assert "not Python" in hub.execute("sqlite", "result = 1")["hint"]
        (home.work_dir("sqlite") / "data.db").write_text("damaged" * 100)
        assert "not a database" in hub.state("sqlite")["warnings"][0]


@pytest.mark.slow
def test_graphviz_in_javascript(home):
    assert "keeping .draft.png" in install(home, "graphviz").stderr
    with home.serve() as hub:
        drawn = hub.execute("graphviz", "digraph { bgcolor=red; a -> b }", capture=True)
        assert drawn.picture.convert("RGB").getpixel((2, 2)) == (255, 0, 0)
        assert hub.execute("graphviz", "digraph { c ->")["status"] == "error"
        state = hub.state("graphviz")["state"]
        assert state == {"nodes": ["a", "b"], "nodes_total": 2, "edges_total": 1}

"""Private instances where nothing confines them: consent, limits, hand-over, and their end."""

import contextlib
import json
import os
import socket
import subprocess

import pytest

from harness import CHECKOUT, PATIENCE_S, free_port, listens, wait_until
from harness.home import IS_PORTABLE
from harness.modules import WITNESS, append, copy, edit, socket_mode
from harness.wine import MARKS

pytestmark = [] if IS_PORTABLE else MARKS

MORE_MANIFEST = """
[operations.checkpoint]

[launch]
processes = ["python.exe", "python", "python3", "Python"]

[[launch.steps]]
program = "app"
args = ["{bridge}"]
background = { program = "app", args = ["-B", "{bridge}"] }
"""
MIB = 1 << 20
# Each holds a connection to the test for as long as it lives.
FAMILY = """
import socket, subprocess, sys
child = "import socket, time; held = socket.create_connection(('127.0.0.1', PORT)); time.sleep(600)"
parent = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {child!r}])"
sys.held = socket.create_connection(('127.0.0.1', PORT))
subprocess.Popen([sys.executable, '-c', child], start_new_session=True)
subprocess.run([sys.executable, '-c', parent])
"""


@pytest.fixture
def home(home, tmp_path):
    """With the module `witness`, which keeps a list of `notes`."""
    package = copy(WITNESS, tmp_path / "package")
    adapter = package / "bridge/__init__.py"
    adapter.write_bytes((CHECKOUT / "modules/examples/notes/bridge/__init__.py").read_bytes())
    edit(adapter, 'request.arguments["book"]', '"notes"')
    manifest = package / "module.toml"
    edit(manifest, "bridge = true\n", 'bridge = true\ncheckpoint = "checkpoint"\n')
    edit(manifest, '"/usr/bin/python3", "python3"', '"python3"')
    append(manifest, MORE_MANIFEST + socket_mode(9498))
    home.cli("module", "add", home.native(package), "--yes", check=True)
    configure(home)
    return home


def configure(home, confine=False, hub=None, **settings):
    security = {"confine": confine, "allow_dangerous_scripts": True}
    home.configure({"witness": {"program": home.python, **settings}}, hub, security)


@contextlib.contextmanager
def family_that_ends(hub):
    """The instance, a child in a session of its own, and an orphan. All must end in the block."""
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as stack:
        listener.settimeout(PATIENCE_S)
        answer = hub.execute("witness", FAMILY.replace("PORT", str(listener.getsockname()[1])))
        assert answer["status"] == "ok", answer
        members = [stack.enter_context(listener.accept()[0]) for _ in range(3)]
        yield
        for member in members:
            member.settimeout(60)
            with contextlib.suppress(ConnectionResetError):
                assert member.recv(1) == b""


def test_nothing_starts_until_the_user_has_agreed(home):
    configure(home, confine=True)
    with home.serve() as hub:
        answer = hub.execute("witness", "result = 1")
        assert answer["status"] == "refused" and "confine = false" in answer["reason"]
        assert not any(line["launches"]["count"] for line in home.audit_lines())
        doctor = home.cli("doctor")
        assert doctor.returncode == 1 and "cannot confine" in doctor.stdout

        setup = ["setup", "--app", "witness", "--no-clients", "--yes"]
        refused = home.cli(*setup)
        assert refused.returncode == 1 and "all your rights" in refused.stderr
        assert "confine = true" in home.config_path.read_text(encoding="utf-8")
        assert "confine to false" in home.cli(*setup, "--unconfined", check=True).stdout
        assert hub.execute("witness", "result = 1")["result"] == 1

        home.cli("setup", "--undo", "--yes", check=True)
        assert hub.execute("witness", "result = 1")["status"] == "refused"


@pytest.mark.skipif(not IS_PORTABLE, reason="Wine makes a console of its own from a terminal")
@pytest.mark.parametrize(("typed", "is_agreed"), [("y\ny\n", True), ("\ny\n", False)])
def test_setup_asks_in_plain_words(home, typed, is_agreed):
    configure(home, confine=True)
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    command = [*home.command("libremodular-mcp"), "setup", "--app", "witness", "--no-clients"]
    done = subprocess.run(command, env=home.env, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert "delete any of your files" in done.stdout and "all your rights? [y/N]" in done.stderr
    assert ("confine = false" in home.config_path.read_text()) == is_agreed


def test_a_program_gets_a_profile_and_none_of_the_hubs_variables(home):
    script = "import os, tempfile; result = [dict(os.environ), tempfile.gettempdir()]"
    with home.serve(env={"A_SECRET": "1"}) as hub:
        variables, temporary = hub.execute("witness", script)["result"]
    assert "A_SECRET" not in variables and "LIBREMODULAR_BRIDGE_CONNECT" not in variables
    assert variables["LMM_WORK_DIR"] == home.native(home.work_dir("witness"))
    assert "profiles" in variables["HOME"] and temporary.startswith(variables["HOME"])


def test_a_killed_hub_leaves_no_process(home):
    with home.serve() as hub, family_that_ends(hub):
        hub.process.kill()


def test_a_script_that_cannot_be_stopped_ends_with_all_that_it_started(home):
    with home.serve() as hub:
        with family_that_ends(hub):
            assert hub.execute("witness", "sum(range(10**13))", timeout_s=1)["status"] == "timeout"
        assert hub.execute("witness", "result = 1")["result"] == 1


@pytest.mark.parametrize(
    ("limit", "value", "script"),
    [
        ("max_memory_bytes", 256 * MIB, "sys.held = b'x' * (400 << 20)"),
        ("max_work_bytes", 8 * MIB, "open('large', 'wb').write(bytes(10 << 20))"),
        (
            "max_processes",
            4,
            "[subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']) for _ in 'abcde']",
        ),
    ],
    ids=["memory", "disk", "processes"],
)
def test_passing_a_limit_ends_the_instance(home, limit, value, script):
    configure(home, hub={limit: value})
    with home.serve() as hub:
        assert hub.execute("witness", "result = 1")["result"] == 1
        answer = hub.execute("witness", f"import subprocess, sys\n{script}")
        assert answer.is_error and limit in answer["reason"], answer


def test_another_hub_gets_the_application_with_its_work(home):
    with home.serve() as one, home.serve() as other:
        one.execute("witness", "notes.append('one')")
        other.execute("witness", "notes.append('other')", timeout_s=120)
        assert one.execute("witness", "result = notes", timeout_s=120)["result"] == ["one", "other"]


def test_a_file_that_a_script_writes_over_is_kept(home, tmp_path):
    (file := tmp_path / "Root/deep/a.txt").parent.mkdir(parents=True)
    file.write_text("before")
    configure(home, extra_write_roots=[home.native(tmp_path / "Root")])
    with home.serve() as hub:
        answer = hub.execute("witness", f"open({home.native(file)!r}, 'w').write('after that')")
        (replaced,) = answer["replaced"]
        assert answer["files"] == [replaced["path"]] == [home.native(file)]
        kept = hub.execute("witness", f"result = open({replaced['kept']!r}).read()")
        assert kept["result"] == "before"


def test_a_launched_application_outlives_the_command_and_is_not_started_twice(home):
    configure(home, mode="tcp", port=(port := free_port()))
    assert "is ready" in home.launch("witness", "--background", check=True).stdout
    try:
        script = "import os; result = os.getpid()"
        pid = json.loads(home.cli("run", "witness", "-", "--json", stdin=script).stdout)["result"]
        configure(home, mode="tcp", port=free_port())
        assert f"(process {pid})" in home.launch("witness", "--background").stderr
    finally:
        configure(home, mode="tcp", port=port)
        home.launch("witness", "--stop", check=True)
    wait_until(lambda: not listens(port))

"""Inkscape's bridge in Windows Python, where each script gets a new process in place of a fork."""

import pytest

from harness import wait_until
from harness.inkscape import edit
from harness.wine import MARKS, WindowsHome, windows_path

pytestmark = MARKS

ADD = "svg.add(inkex.Rectangle.new(0, 0, 9, 9)).set('id', {!r})"
SLEEPER = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inkex")
    home, root = WindowsHome(folder), folder / "Zoë's drawings"
    root.mkdir()
    home.install("Inkscape")
    settings = {"extra_write_roots": [windows_path(root)]}
    security = {"confine": False, "allow_dangerous_scripts": True}
    home.configure({"inkscape": settings}, {"default_timeout_s": 200}, security)
    with home.serve() as hub:
        assert hub.execute("inkscape", edit(ADD.format("first")))["status"] == "ok"
        yield home, hub, root
    wait_until(lambda: not home.processes(), "every process to end with the hub")


def test_a_script_edits_the_drawing_and_text_stays_text(bench):
    home, hub, _ = bench
    script = edit(ADD.format("Zoë")) + "import sys; print('é\\n🎨'); result = [sys.platform, '🎨']"
    answer = hub.execute("inkscape", script)
    assert (answer["result"], answer["stdout"]) == (["win32", "🎨"], "é\n🎨\n"), answer
    drawing = (home.work_dir("inkscape") / "current.svg").read_text()
    assert 'id="first"' in drawing and 'id="Zo' in drawing


@pytest.mark.parametrize(
    ("ending", "status", "words"),
    [
        ("held = open(LMM_DOCUMENT); 1 / 0", "error", "ZeroDivisionError"),
        pytest.param("import os; os._exit(7)", "error", "status 7", marks=pytest.mark.slow),
        (f"{SLEEPER}; print('asleep'); sum(range(10**13))", "timeout", "asleep"),
    ],
    ids=["raises", "exits", "overruns"],
)
def test_a_script_that_fails_changes_nothing_and_leaves_no_process(bench, ending, status, words):
    home, hub, _ = bench
    file = home.work_dir("inkscape") / "current.svg"
    worker = hub.execute("inkscape", "import os; result = os.getppid()")["result"]
    before = file.read_bytes()
    limit = {"timeout_s": 25} if status == "timeout" else {}
    answer = hub.execute("inkscape", edit(ADD.format("half")) + ending, **limit)
    assert answer["status"] == status and words in str(answer), answer
    assert file.read_bytes() == before
    assert hub.execute("inkscape", "import os; result = os.getppid()")["result"] == worker
    # The worker, and the process that waits for the next script.
    wait_until(lambda: list(home.processes().values()).count("python.exe") == 2)


@pytest.mark.slow
def test_a_users_own_drawing_is_edited_and_an_earlier_version_comes_back(bench):
    home, hub, root = bench
    file = root / "Logo.svg"
    file.write_bytes((home.work_dir("inkscape") / "current.svg").read_bytes())
    document = windows_path(file).upper()
    for name in ("kept", "regretted"):
        answer = hub.execute("inkscape", edit(ADD.format(name)), document=document)
        assert answer["status"] == "ok" and f'id="{name}"' in file.read_text(), answer
    versions = hub.state("inkscape", document=document, capture=False)["versions"]
    earlier = sorted(it["version"] for it in versions)[-2]
    answer = hub.execute("inkscape", "pass", document=document, restore=earlier)
    assert answer["status"] == "ok", answer
    assert 'id="kept"' in file.read_text() and "regretted" not in file.read_text()
    assert [it.name for it in root.iterdir()] == ["Logo.svg"]

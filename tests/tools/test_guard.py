"""The guard's verdicts as the model and the log get them. `host/guard` tests the analysis."""

import pytest

from harness import Home
from harness.inkscape import Drawing

HEADING = "Script refused by the safety guard before reaching the application:"
MARK = "open('ran', 'w').close()\n"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    """Unconfined, so that only the guard stands in the way."""
    home = Home(tmp_path_factory.mktemp("guard"))
    (home.path / "exports").mkdir()
    with Drawing.served(home, {"confine": False, "extra_write_roots": ["~/exports"]}) as drawing:
        drawing.run("pass")
        yield drawing


@pytest.fixture
def drawing(warm):
    (warm.folder / "ran").unlink(missing_ok=True)
    return warm


def assert_refused(drawing, script, finding):
    count = len(drawing.home.audit_lines())
    answer = drawing.run(MARK + script)
    assert answer["status"] == "refused", answer
    heading, first, *_, advice = answer["reason"].splitlines()
    assert heading == HEADING and first.startswith(f"  {finding}")
    assert all(word in advice for word in ("LMM_WORK_DIR", "allow_dangerous_scripts"))
    [line] = drawing.home.audit_lines()[count:]
    assert (line["status"], line["guard"]) == ("refused", [finding[:3]])
    assert not (drawing.folder / "ran").exists()


@pytest.mark.parametrize(
    ("script", "finding"),
    [
        ("import os as o\no.remove('ran')", "G-1 (file deletion) at line 3: os.remove"),
        ("from os import system\nsystem('true')", "G-2 (process launch)"),
        ("import inkex.command\ninkex.command.call('true')", "G-2 (process launch) at line 3"),
        ("import socket", "G-3 (network access) at line 2: socket"),
        ("open(LMM_WORK_DIR + '/../x', 'w')", "G-4 (write outside the work directory) at line 2"),
        ("eval('1')", "G-5 (analysis bypass) at line 2: eval"),
        ('import os\nf"{os.remove("ran")}"', "G-1 (file deletion) at line 3: os.remove"),
        ("(" * 100_000, "G-5 (analysis bypass)"),
    ],
    ids=lambda text: text[:24],
)
def test_a_refused_script_is_explained_logged_and_never_sent(drawing, script, finding):
    assert_refused(drawing, script, finding)


def test_a_link_that_leads_out_of_the_work_directory_is_followed(drawing):
    (drawing.folder / "way out").symlink_to(drawing.home.path)
    assert_refused(drawing, "open('way out/file', 'w')", "G-4")


def test_writes_to_the_work_directory_and_a_root_pass_in_silence(drawing):
    exported = drawing.home.path / "exports/file"
    answer = drawing.run(f"{MARK}open({str(exported)!r}, 'w').close()  # os.remove")
    assert (answer["status"], answer["stderr"]) == ("ok", "")
    assert exported.exists() and (drawing.folder / "ran").exists()
    assert drawing.home.audit_lines()[-1]["guard"] == []


def test_a_path_that_cannot_be_evaluated_is_a_warning(drawing):
    answer = drawing.run("import random\nopen(random.choice(['ran']), 'w').close()")
    assert answer["status"] == "ok"
    assert answer["stderr"].startswith("libremodular-mcp guard warning: line 2")


@pytest.mark.parametrize("link", ["+1", ".real", "[0]", "()", " if 1 else 1"])
def test_a_chain_at_the_size_limit_is_answered_and_the_hub_lives(drawing, link):
    script = "import socket\nx = y" + link * (262_000 // len(link))
    assert drawing.run(script, timeout_s=200)["status"] == "refused"
    assert drawing.run("pass")["status"] == "ok"


def test_lifting_the_guard_is_logged(home):
    with Drawing.served(home, {"allow_dangerous_scripts": True}) as drawing:
        assert drawing.run(f"{MARK}import os; os.remove('ran')")["status"] == "ok"
    assert [line["guard"] for line in home.audit_lines()] == ["bypassed", "bypassed"]


@pytest.mark.debian13
@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ('f"{size["w"]}x{size["h"]:>{size["w"]}}"', "3x  4"),
        ('f"{", ".join(f"{key}={size[key]}" for key in size)}"', "w=3, h=4"),
        ('f"{"\\n".join(size)}"', "w\nh"),
        ('f"{size["w"]  # a comment\n}"', "3"),
    ],
)
def test_f_strings_of_newer_pythons_pass_and_run(drawing, expression, value):
    answer = drawing.run(f'size = {{"w": 3, "h": 4}}\nresult = {expression}')
    assert (answer["status"], answer["result"]) == ("ok", value), answer

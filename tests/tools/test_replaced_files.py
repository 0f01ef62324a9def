"""The earlier bytes of files in a write root, and what else the hub does for such files."""

import os
from pathlib import Path

import pytest

from harness import Home, descendants, wait_until
from harness.opened import PATIENT_HUB, Session
from harness.system import kill_and_wait

#: Says that it has got so far, and waits to be let go.
PAUSE = """
import os, time
open(LMM_WORK_DIR + "/paused", "w").close()
while os.path.exists(LMM_WORK_DIR + "/paused"):
    time.sleep(0.02)
"""


def configured(folder, **security):
    home = Home(folder)
    root = home.path / "Documents"
    root.mkdir()
    apps = {"inkscape": {}, "blender": {"mode": "headless"}}
    home.configure(apps, PATIENT_HUB, {"extra_write_roots": [root], **security})
    return home


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Inkscape's scripts are plain Python, and quick to start."""
    home = configured(tmp_path_factory.mktemp("replaced"))
    with home.serve() as hub:
        yield Session(home, hub, "inkscape")


@pytest.fixture
def file(python, request):
    folder = python.home.path / "Documents" / request.node.name[:60]
    folder.mkdir()
    (python.work_dir / "paused").unlink(missing_ok=True)
    path = folder / "a report.txt"
    path.write_text("the user's text")
    return path


def writing(path, text):
    return f"with open({str(path)!r}, 'w') as file:\n    file.write({text!r})\n"


def kept(answer):
    return [(each["path"], Path(each["kept"]).read_text()) for each in answer.get("replaced", [])]


def start_paused(session, script, **options):
    call = session.hub.start_execute(session.target, script, **options)
    wait_until((session.work_dir / "paused").exists, "the script to pause")
    return call


def test_a_file_that_is_written_over_is_kept_where_scripts_can_only_read_it(python, file):
    answer = python.execute(writing(file, "new"))
    assert kept(answer) == [(str(file), "the user's text")] and "warnings" not in answer
    copy = answer["replaced"][0]["kept"]
    assert python.run(f"result = open({copy!r}).read()") == "the user's text"
    hidden = f"open(''.join(reversed({copy[::-1]!r})), 'w')"
    assert python.fail(hidden)["error"]["type"] == "PermissionError"


def test_nothing_is_kept_of_a_file_that_is_new_or_only_read(python, file):
    store = python.work_dir.parents[1] / "replaced/inkscape"
    before = set(store.rglob("*.txt"))
    answer = python.execute(f"open({str(file)!r}).read()\n" + writing(file.with_name("b.txt"), "b"))
    assert answer["files"] == [str(file.with_name("b.txt"))] and "replaced" not in answer
    assert set(store.rglob("*.txt")) == before


def test_numbered_files_are_kept_and_a_path_that_the_guard_cannot_see_is_named(python, file):
    page = file.with_name("page1.txt")
    page.write_text("one")
    answer = python.execute(f"""
for number in range(3):
    open(f"{file.parent}/page{{number}}.txt", "w").close()
open("".join(reversed({str(file)[::-1]!r})), "w").close()
""")
    assert kept(answer) == [(str(page), "one")]
    (warning,) = answer["warnings"]
    assert str(file) in warning and "not kept" in warning


def test_what_the_user_saves_while_a_script_runs_is_kept_too(python, file):
    store = python.work_dir.parents[1] / "replaced/inkscape"
    call = start_paused(python, PAUSE + writing(file, "the script's"))
    file.write_text("the user's newer text")
    wait_until(lambda: any("newer" in each.read_text() for each in store.glob("*.txt")))
    (python.work_dir / "paused").unlink()
    texts = [text for _, text in kept(python.hub.answer(call))]
    assert texts == ["the user's newer text", "the user's text"]


@pytest.mark.parametrize("how", ["deadline", "kill"])
def test_a_half_written_file_is_put_back_and_the_half_is_kept(python, file, how):
    file.chmod(0o640)
    before = file.stat()
    python.run("pass")
    call = start_paused(
        python, writing(file, "half") + PAUSE, timeout_s=3 if how == "deadline" else 200
    )
    if how == "kill":
        kill_and_wait(descendants(python.hub.pid)[2])
    answer = python.hub.answer(call)
    assert answer["status"] == {"deadline": "timeout", "kill": "unavailable"}[how]
    assert file.read_text() == "the user's text"
    assert (file.stat().st_mode, file.stat().st_mtime_ns) == (before.st_mode, before.st_mtime_ns)
    (warning,) = (each for each in answer["warnings"] if "put back" in each)
    assert Path(warning.rpartition("kept as ")[2][:-1]).read_text() == "half"


def test_a_script_that_merely_fails_keeps_what_it_wrote(python, file):
    answer = python.fail(writing(file, "whole") + "raise ValueError")
    assert file.read_text() == "whole" and kept(answer) == [(str(file), "the user's text")]


def test_a_file_that_is_swapped_in_gets_the_mode_of_the_one_before(python, file):
    file.chmod(0o664)
    # Twice, after which the file system may have given it its first number again.
    python.run(f"""import os, tempfile
for _ in range(2):
    os.replace(tempfile.mkstemp(dir={str(file.parent)!r})[1], {str(file)!r})""")
    assert file.stat().st_mode & 0o777 == 0o664 and file.read_text() == ""


def test_a_link_out_of_the_root_gives_the_hub_nothing_to_copy_or_put_back(python, file):
    private = python.home.path / "private.txt"
    private.write_text("private")
    call = start_paused(python, writing(file, "half") + PAUSE)
    file.unlink()
    file.symlink_to(private)
    python.hub.cancel(call)
    assert "could not be put back" in str(python.execute("pass")["warnings"])
    assert private.read_text() == "private"
    store = python.work_dir.parents[1] / "replaced/inkscape"
    assert "private" not in [each.read_text() for each in store.glob("*.txt")]


def test_the_home_folder_is_the_users_for_a_script_and_the_profile_for_the_program(python):
    found = python.run("""
import os, pathlib
(pathlib.Path.home() / "Documents/note.txt").write_text("saved")
result = [os.path.expanduser("~/a"), str(pathlib.Path("~").expanduser()), os.environ["HOME"]]
""")
    home = python.home.path
    assert found[:2] == [str(home / "a"), str(home)] and "profiles/inkscape" in found[2]
    assert (home / "Documents/note.txt").read_text() == "saved"
    by_variable = "import os\nopen(os.environ['HOME'] + '/Documents/note.txt', 'w')"
    assert python.execute(by_variable)["status"] == "refused"


def test_an_applications_temporary_file_is_cleared_away_after_a_kill(python, file):
    blender, scene = Session(python.home, python.hub, "blender"), file.with_name("scene.blend")
    older = file.with_name("older.blend@")
    older.touch()
    pid = blender.run(
        f"import os\nbpy.ops.wm.save_as_mainfile(filepath={str(scene)!r})\nresult = os.getpid()"
    )
    stray = "open(bpy.data.filepath + '@', 'w').write('half')\n"
    call = start_paused(blender, stray + PAUSE)
    kill_and_wait(pid)
    assert python.hub.answer(call)["status"] == "unavailable"
    assert sorted(os.listdir(file.parent)) == [file.name, older.name, scene.name]


def test_the_next_hub_puts_back_a_file_when_this_one_is_killed(tmp_path):
    home = configured(tmp_path, allow_dangerous_scripts=True)
    file = home.path / "Documents/report.txt"
    file.write_text("the user's text")
    with home.serve() as hub:
        start_paused(Session(home, hub, "inkscape"), writing(file, "half") + PAUSE)
        hub.kill()
    with home.serve() as hub:
        assert "was put back" in str(hub.state("inkscape", capture=False)["warnings"])
        assert not hub.state("inkscape", capture=False)["warnings"]
    assert file.read_text() == "the user's text"


def test_new_files_are_listed_in_a_root_of_fifty_thousand(tmp_path):
    home = configured(tmp_path)
    for number in range(50):
        folder = home.path / f"Documents/{number}/deep"
        folder.mkdir(parents=True)
        for name in range(1000):
            os.close(os.open(f"{folder}/{name}", os.O_CREAT))
    new = [home.path / f"Documents/{number}/deep/new.txt" for number in (0, 25, 49)]
    with home.serve() as hub:
        hub.execute("inkscape", "pass")
        answer = hub.execute("inkscape", "".join(writing(path, "new") for path in new))
    assert answer["files"] == list(map(str, new)) and "files_incomplete" not in answer


def test_a_write_to_a_read_only_root_gets_a_hint_that_says_so(tmp_path):
    archive = tmp_path / "Archive"
    archive.mkdir()
    home = configured(tmp_path, extra_read_roots=[archive])
    hidden = f"open(''.join(reversed({str(archive / 'a.txt')[::-1]!r})), 'w')"
    with home.serve() as hub:
        assert "lies in a read-only root" in hub.execute("inkscape", hidden)["hint"]

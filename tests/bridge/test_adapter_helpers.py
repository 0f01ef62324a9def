"""The core's judgements that adapters rest a rollback or a recovery on."""

import pytest

from lmm_bridge import Request, load_checkpoint, script_only_reads
from lmm_bridge.script import compile_script


def only_reads(script):
    compile_script(script.encode())
    return script_only_reads(["app"], ["name"])


@pytest.mark.parametrize(
    "script",
    [
        "result = 1",
        "import app, json\nprint(json.dumps([each.name() for each in app.things]))",
        "for key, thing in sorted(app.things.items(), key=lambda pair: pair[0]): print(f'{key}')",
    ],
)
def test_a_script_that_looks_is_recognised(script):
    assert only_reads(script)


@pytest.mark.parametrize(
    "script",
    [
        "app.thing.x = 1",
        "app.things[0] = 1",
        "for app.thing.x in [1]: pass",
        "place = app.thing.place\nplace += app.step",
        "del app.things[0]",
        "app.clear()",
        "print = app.clear\nprint()",
        "[len() for len in [app.clear]]",
        "getattr(app, 'clear')()",
        "sorted(app.things, key=app.remove)",
        "sorted(app.things, key=lambda len: len())",
        "from app import clear as print\nprint()",
        "import my_own_edits",
        "with app.editing: pass",
    ],
)
def test_a_script_that_may_edit_is_never_taken_for_one_that_looks(script):
    assert not only_reads(script)


@pytest.mark.parametrize(("unfinished", "loads"), [(1, True), (2, False)])
def test_a_checkpoint_that_keeps_ending_the_application_is_set_aside(tmp_path, unfinished, loads):
    (tmp_path / "saved").write_text("work")
    (tmp_path / "saved.loading").write_text("." * unfinished)
    request = Request("app", str(tmp_path), {})
    assert load_checkpoint(request, str(tmp_path / "saved"), lambda path: None) == loads
    assert [each.name for each in tmp_path.iterdir()] == ["saved" if loads else "saved.damaged"]
    assert bool(request.warnings) != loads

"""Going back in a private office, and its background scripts."""

import pytest

from fidelity import make_office
from harness import libreoffice
from harness.system import wait_until

#: A file's maker, and a place in it that holds text.
KINDS = {
    "writer": (make_office.docx, "doc.Text.createEnumeration().nextElement().String"),
    "calc": (make_office.xlsx, "doc.Sheets[0]['F2'].String"),
    "impress": (make_office.pptx, "doc.DrawPages[0][0].String"),
}
FAMILIES = ["writer", *(pytest.param(each, marks=pytest.mark.slow) for each in ("calc", "impress"))]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with libreoffice.session(tmp_path_factory.mktemp("versions"), "headless") as targets:
        for each in targets.values():
            each.work_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield targets


def version_of(target, description):
    def listed():
        versions = target.look(capture=False).get("versions", [])
        return [each["version"] for each in versions if each["description"] == description]

    return wait_until(listed, f"the version {description!r}")[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_going_back_three_steps_and_forward_again(office, family):
    target, (make, place) = office[family], KINDS[family]
    path = make(target.work_dir / f"work.{make.__name__}", 2)
    original, versions = path.read_bytes(), []
    for step in ("one", "two", "three", "four"):
        target.run(f"{place} = {step!r}", document=str(path), description=step)
        versions.append(version_of(target, step))
    reading = f"result = [doc.URL, doc.isModified(), {place}]"
    # Impress does not count such an edit.
    modified = target.run(reading)[1]
    assert target.run(reading, restore=versions[0]) == [path.as_uri(), modified, "one"]
    assert target.run(reading, restore=versions[3]) == [path.as_uri(), modified, "four"]
    assert path.read_bytes() == original


@pytest.mark.slow
def test_the_chosen_document_is_still_current_in_a_new_office(office):
    writer = office["writer"]
    first, second = (make_office.odt(writer.work_dir / f"{n}.odt", 1) for n in ("first", "second"))
    for path in (first, second):
        writer.run("", document=str(path))
    writer.run("", document="first.odt", description="back to the first")
    chosen = version_of(writer, "back to the first")
    writer.run("doc.Text.String = 'later'", document="second.odt")
    assert writer.run("result = doc.URL", restore=chosen) == first.as_uri()


@pytest.mark.parametrize("family", FAMILIES)
def test_stop_rolls_a_background_script_back(office, family):
    target, (make, place) = office[family], KINDS[family]
    path = make(target.work_dir / f"job.{make.__name__}", 2)
    target.run(f"{place} = 'unsaved'", document=str(path))
    script = f"import time\n{place} = 'half'\nprint('begun', flush=True)\ntime.sleep(600)"
    assert target.execute(script, background=True)["status"] == "running"
    wait_until(lambda: "begun" in target.hub.state(target.target)["job"]["stdout"], "the edit")
    assert target.execute("pass")["status"] == "busy"
    assert target.run(f"result = {place}", stop=True) == "unsaved"

    target.execute(f"{place} = result = 'whole'", background=True)
    job = target.hub.state(target.target, wait_s=50, capture=False)["job"]
    assert (job["status"], job["result"]) == ("ok", "whole")
    assert target.run(f"result = {place}") == "whole"

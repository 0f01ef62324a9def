"""Other people's files in a private office, across a restart, a kill and a failed script."""

import io
import re
import zipfile
from types import SimpleNamespace

import pytest

from fidelity import make
from harness import Home, libreoffice
from harness.checkpoints import saved_copies, unsaved_scripts, wait_until_all_saved
from harness.libreoffice import reset
from harness.opened import PATIENT_HUB, Session
from harness.system import kill_and_wait

HELPERS = """
from com.sun.star.beans import PropertyValue
def options(**given):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in given.items())
def named(name):
    return next(each for each in desktop.Components if each.URL.endswith("/" + name))
"""
SECRET = "Quillfeather"
#: LibreOffice 7.4 takes no `Password` for a .docx.
MAKE_LOCKED = """
from com.sun.star.beans import NamedValue
doc.storeToURL(folder + "/locked.odt", options(Password="sesame"))
key = NamedValue("CryptoType", "Standard"), NamedValue("OOXPassword", "sesame")
key = uno.Any("[]com.sun.star.beans.NamedValue", key)
doc.storeToURL(folder + "/locked.docx", options(FilterName="MS Word 2007 XML", EncryptionData=key))
"""
SETTING = """
provider = ctx.getByName("/singletons/com.sun.star.configuration.theDefaultProvider")
settings = provider.createInstanceWithArguments(
    "com.sun.star.configuration.ConfigurationUpdateAccess",
    options(nodepath="/org.openoffice.UserProfile/Data"),
)
"""


def configured(folder):
    home = Home(folder)
    documents = home.path / "Documents"
    documents.mkdir()
    apps = {f"libreoffice-{family}": {"mode": "headless"} for family in libreoffice.FAMILIES}
    home.configure(apps, PATIENT_HUB, {"extra_write_roots": [documents]})
    return home, documents


def opening(path, **given):
    arguments = f"{path.as_uri()!r}, '_blank', 0, options(**{given!r})"
    return f"{HELPERS}doc = desktop.loadComponentFromURL({arguments})\n"


def appending(words):
    return f"doc.Text.insertString(doc.Text.End, {words!r}, False)\n"


def part(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name).decode()


def shows(data, word):
    """Whether the word can be read in the bytes, or in an archive that they are."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return any(shows(archive.read(name), word) for name in archive.namelist())
    return word.encode() in data or word.encode("utf-16-le") in data


@pytest.fixture(scope="module")
def restarted(tmp_path_factory):
    """One office with a document of each kind, and its successor."""
    home, documents = configured(tmp_path_factory.mktemp("restart"))
    with home.serve() as hub:
        writer = Session(home, hub, "libreoffice-writer")
        writer.run(HELPERS + SETTING + "settings.givenname = 'Zoë'\nsettings.commitChanges()")
        writer.run(f"{HELPERS}folder = {documents.as_uri()!r}{MAKE_LOCKED}")
        for name in ("locked.odt", "locked.docx"):
            writer.run(opening(documents / name, Password="sesame") + appending(SECRET))
        writer.run(opening(make.odt(documents / "untouched.odt"), ReadOnly=True))
        writer.run(opening(make.html(documents / "page.html")) + appending("Edited"))
        table = make.csv(documents / "sales.csv", rows=4)
        writer.run(
            opening(table, FilterName="Text - txt - csv (StarCalc)", FilterOptions="59,34,76")
            + "doc.Sheets[0]['D2'].Formula = '=6*7'\ndoc.Sheets.insertNewByName('Notes', 1)"
        )
        writer.run(
            opening(make.docx(documents / "direct.docx")) + appending("Edited") + "doc.store()"
        )
        writer.run(
            opening(make.docx(documents / "report.docx"))
            + appending("Edited")
            + "doc.TextTables[0].Name = 'Prices'"
        )
    with home.serve() as hub:
        writer = Session(home, hub, "libreoffice-writer")
        first = writer.execute("doc.store()")
        yield SimpleNamespace(writer=writer, documents=documents, first=first)


def test_a_docx_keeps_its_styles_and_its_tables_name(restarted):
    writer, documents = restarted.writer, restarted.documents
    script = (
        HELPERS + "doc = named('report.docx')\ndoc.store()\nresult = doc.TextTables.ElementNames"
    )
    assert writer.run(script) == ["Prices"]
    ours, direct = (part(documents / n, "word/styles.xml") for n in ("report.docx", "direct.docx"))
    assert ours.count('w:type="table"') == direct.count('w:type="table"') > 50
    names = [set(re.findall('<w:name w:val="(.*?)"', each)) for each in (ours, direct)]
    assert names[0] == names[1]
    assert "Edited" in part(documents / "report.docx", "word/document.xml")


def test_only_a_changed_document_comes_back_from_a_copy_and_that_is_told(restarted):
    told = [each for each in restarted.first["warnings"] if "from a copy" in each]
    assert [each.split()[0] for each in told] == ["page.html", "report.docx"]
    assert restarted.writer.run(HELPERS + "result = named('untouched.odt').isReadonly()") is True


def test_a_csv_file_keeps_its_options_its_formulas_and_its_sheets(restarted):
    script = "doc = named('sales.csv')\nresult = doc.Sheets[0]['D2'].Formula, doc.Sheets.Count\n"
    assert restarted.writer.run(HELPERS + script + "doc.store()") == ["=6*7", 2]
    rows = (restarted.documents / "sales.csv").read_text("utf-8").splitlines()
    assert rows[1].split(";")[3] == "42" and "Zürich" in "".join(rows)


def test_a_web_page_is_a_writer_document_and_is_saved_as_one(restarted):
    assert "page.html" in [each["title"] for each in restarted.writer.state()["documents"]]
    restarted.writer.run(HELPERS + "named('page.html').store()")
    text = (restarted.documents / "page.html").read_text()
    assert text.lower().startswith("<!doctype html") and "Edited" in text


def test_a_setting_of_the_office_stays(restarted):
    assert restarted.writer.run(HELPERS + SETTING + "result = settings.givenname") == "Zoë"


def test_no_script_saves_before_it_has_heard_that_a_document_is_gone(restarted):
    assert restarted.first["status"] == "unavailable"
    assert "never started" in restarted.first["reason"]


@pytest.mark.parametrize("name", ["locked.odt", "locked.docx"])
def test_a_document_with_a_password_is_handed_out_encrypted(restarted, name):
    writer = restarted.writer
    files = [each for each in writer.home.path.rglob("*") if each.is_file()]
    hubs_own = [each for each in files if "compiled" not in each.parts]
    assert not [e for e in hubs_own if any(shows(e.read_bytes(), w) for w in (SECRET, "sesame"))]
    (warning,) = (each for each in restarted.first["warnings"] if each.startswith(name))
    (copy,) = writer.work_dir.glob(f"recovered-*.{name.split('.')[1]}")
    assert "password" in warning and str(copy) in warning
    script = opening(copy, Password="sesame") + "result = doc.Text.String\ndoc.close(True)"
    assert writer.run(script) == SECRET


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    home, documents = configured(tmp_path_factory.mktemp("office"))
    with home.serve() as hub:
        yield SimpleNamespace(documents=documents, **libreoffice.targets(home, hub))


def test_what_was_saved_just_before_a_kill_is_not_saved_over_with_something_older(office):
    writer, path = reset(office.writer), make.odt(office.documents / "minutes.odt", pages=1)
    writer.run(opening(path) + appending("First."))
    wait_until_all_saved(writer)
    kill_and_wait(writer.run(appending("Second.") + "doc.store()\nimport os\nresult = os.getpid()"))
    writer.run(appending("Third.") + "doc.store()")
    text = part(path, "content.xml")
    assert all(words in text for words in ("First.", "Second.", "Third."))


def test_a_script_that_changes_no_document_leaves_nothing_to_save(office):
    writer = reset(office.writer)
    wait_until_all_saved(writer)
    writer.run("result = doc.Text.String")
    writer.run(
        f"{HELPERS}def count(text):\n    return len(text.split())\nresult = count(doc.Text.String)"
    )
    assert unsaved_scripts(writer) == 0
    writer.run(appending("Edited"))
    assert unsaved_scripts(writer) == 1


def test_only_the_document_that_changed_is_saved_again(office):
    writer = reset(office.writer)
    writer.run("doc.Text.String = 'one'\n" + libreoffice.new_document("writer") + appending("two"))
    wait_until_all_saved(writer)
    one, two = saved_copies(writer.work_dir)
    writer.run(appending("more"))
    wait_until_all_saved(writer)
    assert saved_copies(writer.work_dir)[0] == one and not two.exists()


def test_a_saved_file_keeps_its_mode_and_its_earlier_bytes_are_kept(office):
    writer, path = reset(office.writer), make.odt(office.documents / "shared.odt", pages=1)
    path.chmod(0o664)
    before = path.read_bytes()
    writer.run(opening(path))
    (replaced,) = writer.execute(appending("Edited") + "doc.store()")["replaced"]
    assert path.stat().st_mode & 0o777 == 0o664
    with open(replaced["kept"], "rb") as kept:
        assert (replaced["path"], kept.read()) == (str(path), before)


def test_a_document_can_be_closed_after_its_contents_were_updated(office):
    writer = reset(office.writer)
    writer.run("""
index = doc.createInstance("com.sun.star.text.ContentIndex")
index.CreateFromOutline = True
doc.Text.End.ParaStyleName, doc.Text.End.String = "Heading 1", "Apples"
doc.Text.insertTextContent(doc.Text.Start, index, False)
""")
    writer.run("doc.DocumentIndexes[0].update()")
    writer.run("doc.close(True)")


def test_an_encrypted_document_is_still_saved_encrypted_after_a_rollback(office):
    writer, path = reset(office.writer), office.documents / "private.odt"
    writer.run(f"{HELPERS}doc.storeAsURL({path.as_uri()!r}, options(Password='sesame'))")
    writer.run(appending(SECRET))
    assert writer.fail(appending("half") + "raise ValueError")["rollback"] == "attempted"
    assert writer.run("doc.store()\nresult = doc.Text.String") == SECRET
    assert not shows(path.read_bytes(), SECRET)


def test_a_closed_document_comes_back_when_its_script_fails(office):
    writer = reset(office.writer)
    writer.run(
        "doc.Text.String = 'first'\n" + libreoffice.new_document("writer") + appending("second")
    )
    failing = "for each in list(desktop.Components): each.close(True)\nraise ValueError"
    assert writer.fail(failing)["rollback"] == "attempted"
    texts = "result = [doc.Text.String, sorted(each.Text.String for each in desktop.Components)]"
    assert writer.run(texts) == ["second", ["first", "second"]]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_large_workbook_is_rolled_back_and_saved_in_its_format(office, suffix):
    calc, path = reset(office.calc), make.xlsx(office.documents / "sales.xlsx", rows=7000)
    calc.run(opening(path))
    if suffix == "ods":
        path = path.with_suffix(".ods")
        calc.run(f"{HELPERS}doc.storeAsURL({path.as_uri()!r}, options(FilterName='calc8'))")
    calc.run("doc.Sheets[0]['F2'].String = 'Edited'")
    answer = calc.fail("doc.Sheets[0]['K2:L2'].DataArray = [[1, 2]]\nraise ValueError")
    assert answer["rollback"] == "attempted" and "reopened" in str(answer["warnings"])
    assert calc.run("doc.store()\nresult = [doc.Sheets[0][c].String for c in ('F2', 'K2')]") == [
        "Edited",
        "",
    ]
    assert "Edited" in part(path, "content.xml" if suffix == "ods" else "xl/sharedStrings.xml")


def test_a_deck_keeps_its_layouts_through_a_rollback(office):
    def layouts(name, failing):
        impress, path = reset(office.impress), make.pptx(office.documents / name)
        impress.run(opening(path) + "doc.DrawPages[0][0].String = 'Edited'")
        assert impress.fail("doc.DrawPages[99][0].String = 'Nowhere'")["rollback"] == "complete"
        if failing:
            assert impress.fail(failing)["rollback"] == "attempted"
        assert impress.run("doc.store()\nresult = doc.DrawPages[0][0].String") == "Edited"
        with zipfile.ZipFile(path) as archive:
            return sorted(n for n in archive.namelist() if "slideLayout" in n or "slideMaster" in n)

    failing = "doc.DrawPages[0][0].String = 'Half'\nraise ValueError"
    assert layouts("interrupted.pptx", failing) == layouts("direct.pptx", None)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_workbook_behind_another_keeps_its_frozen_panes(office, hidden):
    calc, path = reset(office.calc), make.xlsx(office.documents / "panes.xlsx", rows=5)
    calc.run(opening(path, Hidden=hidden) + "doc.Sheets[0]['F2'].String = 'Edited'")
    front = calc.run(libreoffice.new_document("calc") + "result = doc.RuntimeUID")
    wait_until_all_saved(calc)
    (copy,) = saved_copies(calc.work_dir, ".xlsx")
    calc.run(HELPERS + "named('panes.xlsx').store()")
    assert all("<pane" in part(each, "xl/worksheets/sheet1.xml") for each in (copy, path))
    assert calc.run("result = doc.RuntimeUID") == front

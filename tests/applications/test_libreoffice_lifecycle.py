"""LibreOffice starting, being killed and coming back."""

import os
import signal

import pytest

from harness import descendants, free_port, is_running, libreoffice, listens, wait_until
from harness.checkpoints import saved_copies
from harness.libreoffice import FAMILIES, MANIFEST, new_document

SAVE_AS_WORD = """
from com.sun.star.beans import PropertyValue
url = uno.systemPathToFileUrl(LMM_WORK_DIR + "/Zoë.docx")
doc.storeAsURL(url, (PropertyValue(Name="FilterName", Value="MS Word 2007 XML"),))
doc.Text.String = "unsaved"
"""


def test_headless_work_comes_back_after_a_kill_and_a_damaged_checkpoint_is_set_aside(home):
    libreoffice.configure(home, mode="headless")
    checkpoint = home.work_dir("libreoffice-writer") / ".checkpoint"
    with home.serve() as hub:
        writer = libreoffice.targets(home, hub)["writer"]
        writer.run("doc.Text.String = 'untitled'\n" + new_document("writer") + SAVE_AS_WORD)
        before = writer.state()
        wait_until(lambda: saved_copies(writer.work_dir, ".docx"), "a checkpoint")
        assert writer.state() == before
        pid = next(pid for pid in descendants(hub.pid) if _name(pid) == "soffice.bin")
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid), "the office to die")
        assert writer.state() == before
        writer.run("doc.store()", undo=False)
        assert b"word/document.xml" in (writer.work_dir / "Zoë.docx").read_bytes()

    (copy,) = checkpoint.glob("copy-*.odt")
    copy.write_bytes(copy.read_bytes()[:2000])
    with home.serve() as hub:
        answer = libreoffice.targets(home, hub)["writer"].look(capture=False)
        (warning,) = answer["warnings"]
        assert "Untitled 1 is damaged" in warning and f"{copy.name}.damaged" in warning
        assert [each["title"] for each in answer["state"]["documents"]] == ["Zoë.docx"]
        assert copy.with_name(f"{copy.name}.damaged").exists()


def _name(pid):
    with open(f"/proc/{pid}/comm") as file:
        return file.read().strip()


@pytest.mark.slow
def test_each_headless_target_starts_with_its_own_empty_document(home):
    libreoffice.configure(home, mode="headless")
    with home.serve() as hub:
        for family, target in libreoffice.targets(home, hub).items():
            answer = target.look()
            assert [each["family"] for each in answer["state"]["documents"]] == [family]
            assert answer.picture


def test_a_bridge_run_by_hand_outlives_the_office_on_the_users_port(home):
    port, uno_port = free_port(), free_port()
    libreoffice.configure(home, bridge_port=port, uno_port=uno_port)
    accept = f"--accept=socket,host=127.0.0.1,port={uno_port};urp;"
    with libreoffice.office(home, accept, port=uno_port) as first:
        with libreoffice.bridge(home, port), home.serve() as hub:
            calc = libreoffice.targets(home, hub)["calc"]
            wait_until(lambda: calc.execute("")["status"] != "busy", "the office")
            calc.run(new_document("calc"))
            os.killpg(first.pid, signal.SIGKILL)
            wait_until(lambda: not listens(uno_port), "the office to die")
            answer = calc.execute("result = 1")
            assert answer["status"] == "unavailable" and "libremodular-launch" in answer["reason"]
            with libreoffice.office(home, accept, port=uno_port):
                wait_until(lambda: calc.execute("")["status"] != "busy", "the office")
                assert calc.run("result = doc is None") is True


def test_a_bridge_on_a_pipe_ends_with_its_office(home):
    port = free_port()
    pipe = f"libremodular-test-{port}"
    with libreoffice.office(home, f"--accept=pipe,name={pipe};urp;") as office:
        with libreoffice.bridge(home, port, LIBREMODULAR_UNO_PIPE=pipe) as bridge:
            os.killpg(office.pid, signal.SIGKILL)
            wait_until(lambda: bridge.poll() is not None, "the bridge to end")


def test_the_addon_starts_with_a_new_profile_and_again_after_the_office_rewrote_it(home, display):
    port = free_port()
    libreoffice.configure(home, bridge_port=port)
    libreoffice.install_addon(home)
    settings = home.path / ".config/libreoffice/4/user/registrymodifications.xcu"
    for _ in range(2):
        variables = {"LIBREMODULAR_BRIDGE_PORT": str(port)}
        with libreoffice.office(home, display=display, port=port, **variables), home.serve() as hub:
            for family, target in libreoffice.targets(home, hub).items():
                wait_until(lambda t=target: t.execute("")["status"] != "busy", "the office")
                target.run(new_document(family))
            assert target.state()["documents_total"] == len(FAMILIES)
            target.run(
                "ctx.getByName('/singletons/com.sun.star.configuration.theDefaultProvider').flush()"
            )
        wait_until(lambda: not listens(port), "the office to die")
        lines = settings.read_text().splitlines()
        assert len(lines) > 10 and MANIFEST["addon"]["lines"][0]["line"] in lines


@pytest.mark.slow
def test_a_modal_dialog_does_not_silence_the_bridge(tmp_path, display):
    with libreoffice.session(tmp_path, "window", display) as office:
        writer = libreoffice.reset(office["writer"])
        toolkit = "toolkit = ctx.ServiceManager.createInstance('com.sun.star.awt.Toolkit')\n"
        windows = (
            toolkit
            + "result = sum(toolkit.getTopWindow(i).isVisible() for i in range(toolkit.TopWindowCount))"
        )
        before = writer.run(windows)
        writer.run("""
command = uno.createUnoStruct("com.sun.star.util.URL")
command.Complete = ".uno:InsertBookmark"
_, command = ctx.ServiceManager.createInstance("com.sun.star.util.URLTransformer").parseStrict(command)
doc.CurrentController.Frame.queryDispatch(command, "", 0).dispatch(command, ())
""")
        wait_until(lambda: writer.run(windows) > before, "the dialog")
        assert writer.look().picture

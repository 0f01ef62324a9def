"""The main job: a colleague's long report is corrected through an official client, and is not harmed."""

import contextlib
import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

from fidelity import make, read_office
from fidelity.reading import differences, is_told

from .answer import Answer
from .home import CHECKOUT, Home
from .opened import PATIENT_HUB
from .system import PATIENCE_S, descendants, wait_until

TARGET, PAGES, NAME = "libreoffice-writer", 300, "Annual report.docx"
PYTHON = "venv/bin/python", CHECKOUT / "tests/clients/python_relay.py"
TYPESCRIPT = "bin/node", CHECKOUT / "tests/clients/typescript_relay.cjs"

OPEN = f"""
from pathlib import Path
url = (Path.home() / "Documents" / {NAME!r}).as_uri()
result = XSCRIPTCONTEXT.getDesktop().loadComponentFromURL(url, "_blank", 0, ()).Title
"""
CORRECT_HALF = f"""
search = doc.createSearchDescriptor()
search.SearchString = {make.TYPO!r}
found = list(doc.findAll(search))
for each in found[:{PAGES // 2}]:
    each.String = "receive"
result = len(found)
"""
GO_ASTRAY = """
swap = doc.createReplaceDescriptor()
swap.SearchString, swap.ReplaceString = "freight", "fright"
print(doc.replaceAll(swap))
doc.TextTables["No such table"].Rows.removeByIndex(0, 1)
"""


class Client:
    def __init__(self, relay):
        self.relay, self.warnings = relay, []

    def call(self, tool, **arguments):
        message = {"name": tool, "arguments": {"target_app": TARGET, **arguments}}
        print(json.dumps(message), file=self.relay.stdin, flush=True)
        answer = Answer(json.loads(self.relay.stdout.readline()), None)
        self.warnings += answer.get("warnings", [])
        return answer

    def run(self, script):
        answer = self.call("execute_script", script_content=script)
        assert answer["status"] == "ok", answer
        return answer["result"]

    def has_office(self):
        names = []
        for pid in descendants(self.relay.pid):
            with contextlib.suppress(OSError):
                names.append(Path(f"/proc/{pid}/comm").read_text().strip())
        return "soffice.bin" in names


@contextlib.contextmanager
def connected(home, driver, hub, **settings):
    roots = {"extra_write_roots": ["~/Documents"]}
    home.configure({TARGET: {"mode": "headless"}}, PATIENT_HUB | settings, roots)
    installed = subprocess.check_output([CHECKOUT / "scripts/install-clients"], text=True).strip()
    command = [Path(installed, driver[0]), driver[1], *hub]
    env, pipe = {**home.env, "NODE_PATH": f"{installed}/node_modules"}, subprocess.PIPE
    options = {"env": env, "cwd": "/", "stdin": pipe, "stdout": pipe, "encoding": "utf-8"}
    with subprocess.Popen(command, **options) as relay:
        try:
            yield Client(relay)
            relay.stdin.close()
            assert relay.wait(PATIENCE_S) == 0
        finally:
            relay.kill()


def correct_the_report(tmp_path, hub_of, driver=PYTHON, mode=0o644):
    """`hub_of(home)` gives the command that starts the hub."""
    original = make.docx(tmp_path / NAME, PAGES)
    original.chmod(mode)

    def colleague(name):
        home = Home(tmp_path / name)
        (home.path / "Documents").mkdir()
        return home, Path(shutil.copy(original, home.path / "Documents"))

    home, direct_file = colleague("direct")
    with connected(home, driver, hub_of(home)) as client:
        for script in (OPEN, CORRECT_HALF, CORRECT_HALF, "doc.store()\ndoc.close(True)"):
            client.run(script)

    home, file = colleague("interrupted")
    with connected(home, driver, hub_of(home), idle_stop_s=3) as client:
        assert client.run(OPEN) == NAME
        assert client.run(CORRECT_HALF) == PAGES
        wait_until(lambda: not client.has_office(), "the idle stop")
        failed = client.call("execute_script", script_content=GO_ASTRAY)
        assert failed["status"] == "error" and int(failed["stdout"]) >= PAGES, failed
        assert client.run(CORRECT_HALF) == PAGES // 2
        assert client.run("result = doc.CurrentController.PageCount") == PAGES
        assert file.read_bytes() == original.read_bytes()
        told = list(client.warnings)
        client.run("doc.store()\ndoc.close(True)")

    assert os.listdir(file.parent) == [NAME]
    assert stat.S_IMODE(file.stat().st_mode) == mode
    before, direct, saved = map(read_office.docx, (original, direct_file, file))
    assert saved["text"] == [text.replace(make.TYPO, "receive") for text in before["text"]]
    assert {"House Remark", "House Term"} <= set(saved["style: names"])
    assert len(table_styles(saved)) == len(table_styles(before)) > 90
    assert saved["table"] == before["table"]
    # A warning excuses only the fine print, which LibreOffice shifts at each opening.
    wrong = [
        f"{aspect}: {places}"
        for aspect, places in differences(direct, saved).items()
        if not (aspect.startswith("formatting") and is_told(aspect, NAME, told))
    ]
    assert not wrong, "\n".join([*wrong, *told])


def table_styles(description):
    return [each for each in description["style: kinds"] if "TABLE" in each]

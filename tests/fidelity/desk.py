"""A user with a write root, and one headless target that works on files in it."""

import contextlib
import itertools
import shutil
import stat
from dataclasses import dataclass

from harness import BINARIES, Home, Hub
from harness.opened import PATIENT_HUB

from . import formats
from .reading import differences, is_told

#: Neither what a confined program gives a new file nor the usual default.
MODE = 0o664


class Desk(contextlib.ExitStack):
    """All of a target's formats are open together, so that they share its starts."""

    def __init__(self, folder, target):
        super().__init__()
        self.home, self.target, self.formats = Home(folder), target, formats.of(target)
        self.originals, self.root = self.home.path / "originals", self.home.path / "Documents"
        self.hub, self.folder = None, None
        #: Those of every answer since the files were laid out.
        self.warnings = []
        self._numbers = itertools.count()
        for each in (self.originals, self.root):
            each.mkdir()
        for each in self.formats:
            each.make(self.originals / each.name).chmod(MODE)

    def start_hub(self, **settings):
        """It takes the place of the last one, which is left as it is."""
        apps, security = {self.target: {"mode": "headless"}}, {"extra_write_roots": [self.root]}
        self.home.configure(apps, PATIENT_HUB | settings, security)
        self.hub = self.enter_context(Hub.served([BINARIES / "libremodular-mcp"], self.home.env))

    def restart_hub(self, **settings):
        if self.hub:
            assert self.hub.close() == 0
        self.start_hub(**settings)

    def lay_out(self):
        """New copies of the originals, in a folder of their own."""
        self.folder = shutil.copytree(self.originals, self.root / f"trial {next(self._numbers)}")
        self.warnings = []

    def script(self, file, step, number=1):
        application = file.application
        names = (
            f"path, options, number = {str(self.folder / file.name)!r}, {file.options}, {number}"
        )
        return "\n".join(
            [names, "" if step == "open" else application.find, getattr(application, step), ""]
        )

    def attempt(self, script, **options):
        answer = self.hub.execute(self.target, script, **options)
        self.warnings += answer.get("warnings", [])
        return answer

    def run(self, file, step, number=1):
        answer = self.attempt(self.script(file, step, number))
        assert answer["status"] == "ok", f"{step} {file.name}: {answer}, after {self.warnings}"
        return answer["result"]

    def run_on_all(self, step, number=1):
        return {each: self.run(each, step, number) for each in self.formats}

    def look(self):
        answer = self.hub.state(self.target, capture=False)
        self.warnings += answer["warnings"]
        assert answer["state"] is not None, answer

    def save_and_close(self):
        """For each format, what was saved."""
        # A warning that comes with the save comes too late.
        told = list(self.warnings)
        places = self.run_on_all("save")
        self.run_on_all("close")
        return {each: self._saved(each, places[each], told) for each in self.formats}

    def _saved(self, file, place, told):
        path = self.folder / file.name
        description = file.read(path) | {
            "file name": [place and place.removeprefix(str(self.folder))],
            "leftover": sorted(each.name for each in self.folder.glob(f"*{path.stem}*")),
        }
        return Saved(file, description, stat.S_IMODE(path.stat().st_mode), told)


@dataclass
class Saved:
    format: formats.Format
    description: dict
    mode: int
    warnings: list

    def faults(self, direct):
        """What is wrong with it, beside the same edits saved with no interruption."""
        text = "\n".join(str(line) for lines in self.description.values() for line in lines)
        found = [f"it lacks {mark!r}" for mark in self.format.marks if mark not in text]
        found += ["it has a failed script's change"] * ("Spoiled" in text)
        found += [f"its mode is {self.mode:o}"] * (self.mode != MODE)
        news = [each for each in self.warnings if each not in direct.warnings]
        return found + [
            f"{aspect}, untold: {places}"
            for aspect, places in differences(direct.description, self.description).items()
            if not is_told(aspect, self.format.name, news)
        ]

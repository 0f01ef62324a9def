"""The documents of the first table, each open in a confined instance of its own."""

import hashlib
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from fidelity import applications, make
from fidelity.interruptions import unsaved_scripts
from harness import CHECKOUT, wait_until
from harness.opened import PATIENT_HUB

from . import machine

#: The hub starts a checkpoint this long after the last call, at the earliest.
CHECKPOINT_AFTER_S = 2.0
#: An application is at rest while it uses less of a core than this.
CALM_SHARE = 0.2
EDITS_AFTER_A_PAUSE = 3


@dataclass(frozen=True)
class Kind:
    title: str
    application: applications.Application
    make: Callable
    suffix: str
    usual_size: float
    unit: str
    #: `number` is new each time.
    edit: str
    read: str | None


KINDS = {
    "writer": Kind(
        *("Writer", applications.WRITER, make.docx, ".docx", 30, "pages"),
        edit='doc.Text.insertString(doc.Text.End, f" {number}", False)',
        read="result = [doc.TextTables.Count, doc.Text.createEnumeration().nextElement().String]",
    ),
    "calc": Kind(
        *("Calc", applications.CALC, make.xlsx, ".xlsx", 5000, "rows"),
        edit='doc.Sheets[0]["D2"].Value = number',
        read='result = doc.Sheets[0]["A1:H5"].DataArray',
    ),
    "impress": Kind(
        *("Impress", applications.IMPRESS, make.pptx, ".pptx", 15, "slides"),
        edit='doc.DrawPages[0][0].String = f"Title {number}"',
        read="result = doc.DrawPages[0][0].String",
    ),
    "gimp": Kind(
        *("GIMP", applications.GIMP, make.xcf, ".xcf", 2.4, "megapixels"),
        edit="""
image = images()[0]
image.select_rectangle(Gimp.ChannelOps.REPLACE, number, 0, 100, 100)
image.get_layers()[-1].edit_fill(Gimp.FillType.WHITE)
Gimp.Selection.none(image)
""",
        read="result = [layer.get_name() for layer in images()[0].get_layers()]",
    ),
    "krita": Kind(
        *("Krita", applications.KRITA, make.kra, ".kra", 2.4, "megapixels"),
        edit="""
layer = Krita.instance().activeDocument().nodeByName("Photo")
layer.setPixelData(bytes([number % 256, 0, 0, 255]) * 10000, 0, 0, 100, 100)
""",
        read="result = [node.name() for node in Krita.instance().activeDocument().topLevelNodes()]",
    ),
    "blender": Kind(
        *("Blender", applications.BLENDER, make.blend, ".blend", 100, "meshes"),
        edit='bpy.data.objects["Cube"].location.x = number / 100',
        read="result = len(bpy.data.objects)",
    ),
    "inkscape": Kind(
        *("Inkscape", applications.INKSCAPE, make.svg, ".svg", 1000, "shapes"),
        edit="""
import inkex
doc = inkex.load_svg(LMM_DOCUMENT)
doc.getroot().getElementById("layer1").add(inkex.Rectangle.new(number, 0, 8, 8))
doc.write(LMM_DOCUMENT)
""",
        # Its document is a file, so it has no checkpoints.
        read=None,
    ),
}


class Subject:
    def __init__(self, stage, kind, size, log=None):
        self.stage, self.kind, self.size = stage, kind, size
        self.target, self.home = kind.application.target, stage.home()
        self.root = self.home.path / "Documents"
        self.root.mkdir()
        apps, roots = {self.target: {"mode": "headless"}}, {"extra_write_roots": [self.root]}
        self.home.configure(apps, PATIENT_HUB, roots)
        self.hub = stage.hub(self.home, self.target, log=log)
        self._number = 0
        self.open(size)

    def open(self, size):
        folder = shutil.copytree(self._made(size), self.root / f"{size:g}")
        path = str(folder / f"document{self.kind.suffix}")
        self.hub.execute(
            self.target, f"path, options = {path!r}, {{}}\n{self.kind.application.open}"
        )

    def _made(self, size):
        """Kept from run to run, until a maker changes."""
        sources = sorted((CHECKOUT / "tests/fidelity").glob("[ms]*.py"))
        version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
        folder = self.stage.downloads / "documents" / f"{self.kind.title}-{size:g}-{version}"
        if not (done := folder / "done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self.kind.make(folder / f"document{self.kind.suffix}", size)
            done.touch()
        return folder

    def edit(self, **options):
        self._number += 1
        return self.hub.execute(
            self.target, f"number = {self._number}\n{self.kind.edit}", **options
        )

    def picture(self):
        return self.hub.state(self.target, capture=True)

    def new_picture(self):
        self.edit(undo=False)
        return self.picture()

    def unsaved(self):
        return unsaved_scripts(self.home, self.target)

    def processes(self):
        return machine.family(self.hub.pid)[1:]

    def share_of_a_core(self, seconds):
        processes = self.processes()
        before = machine.activity(processes)
        time.sleep(seconds)
        return machine.spent(before, machine.activity(processes))[0] / seconds

    def await_calm(self):
        wait_until(lambda: self.share_of_a_core(0.2) < CALM_SHARE, f"{self.kind.title} to rest")

    def await_checkpoint(self):
        wait_until(lambda: not self.unsaved(), "a checkpoint")
        self.await_calm()

    def pause(self):
        """As long as a model thinks. A checkpoint that starts meanwhile is left to end."""
        if self.kind.read:
            time.sleep(CHECKPOINT_AFTER_S)
        time.sleep(0.1)
        self.await_calm()

    @cached_property
    def edits(self):
        """Pairs of a call's time and its script's, after a pause each: with undo, and without."""
        samples = {True: [], False: []}
        self.edit()
        for turn in range(2 * EDITS_AFTER_A_PAUSE):
            undo = turn % 4 in (0, 3)
            self.pause()
            samples[undo].append((self.edit(undo=undo), self.hub.answer["duration_ms"] / 1000))
        return samples[True], samples[False]

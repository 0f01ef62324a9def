"""Usage: python3 tests/freeze.py FOLDER [PART...]

Has the built programs make what a user of this release stores, and keeps it in FOLDER for
test_releases.py. Without a PART it makes all, in this order:

  package  `witness/`, a module built from this release's template, against its contract
  signed   another such module, packed and signed, and the public key
  home     `home/`, a home folder after some work, with those modules in it
  bridge   a bridge file
"""

import gzip
import io
import json
import re
import shutil
import socket
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from harness import BINARIES, CHECKOUT, Home
from harness.blender import add
from harness.frozen import MAKER, SIGNED, SIGNER, files_in
from harness.modules import build, edit, witness
from harness.newcomer import put
from harness.person import Client

GZIP_ABOVE_BYTES = 256 << 10
BLENDER = CHECKOUT / "modules/blender/module.toml"
RED_PIXELS = "bytes([0, 0, 255, 255]) * 64, 0, 0, 8, 8"
WORK = {
    "inkscape": """import inkex
doc = inkex.load_svg(LMM_DOCUMENT)
doc.getroot().add(inkex.Rectangle.new(0, 0, 210, 297, id="Kept", style="fill:red"))
doc.write(LMM_DOCUMENT)""",
    "blender": f"""bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
{add("Kept")}bpy.data.objects["Kept"].location = (1, 2, 3)
bpy.data.materials.new("Unused")
bpy.data.images.new("Unsaved", 1, 1).pixels = (1, 0, 0, 1)""",
    "libreoffice-writer": 'doc.Text.String = "Kept"; doc.Title = "Letter"',
    "libreoffice-calc": 'doc.Sheets[0]["A1"].Formula = "=6*7"',
    "libreoffice-impress": 'doc.DrawPages[0].Name = "Kept"',
    "krita": f"""Krita.instance().activeDocument().close()
doc = Krita.instance().createDocument(8, 8, "Sketch", "RGBA", "U8", "", 72.0)
layer = doc.createNode("Kept", "paintlayer")
doc.rootNode().addChildNode(layer, None)
layer.setPixelData({RED_PIXELS})
doc.setActiveNode(layer)""",
    "gimp": """image = Gimp.Image.new(8, 8, Gimp.ImageBaseType.RGB)
layer = Gimp.Layer.new(image, "Kept", 8, 8, Gimp.ImageType.RGBA_IMAGE, 100, Gimp.LayerMode.NORMAL)
image.insert_layer(layer, None, 0)
Gimp.context_set_foreground(Gegl.Color.new("red"))
layer.fill(Gimp.FillType.FOREGROUND)""",
}
BLANK = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8" id="{}"/>'.format
# Caches, the secret, locks that hold nothing, and the add-ons' copies of the bridge.
LEFT_OUT = ".cache/* */token *.gate *.turn *.edit *.job *.jsonl.lock *_bridge.py".split()


class User(Home):
    """Its programs are copies, so that what it stores names no checkout."""

    def command(self, program):
        return [MAKER / program]

    def run(self, target, script):
        inside = [CHECKOUT / "scripts/debian13"] if target == "gimp" else []
        variables = [f"{name}={value}" for name, value in self.env.items()]
        command = ["env", "-i", *variables, *self.command("libremodular-mcp"), "run", target, "-"]
        subprocess.run([*inside, *command], input=script.encode(), cwd="/", check=True)


def make_package(user, folder):
    user.cli("module", "new", "witness", "--lang", "rust", cwd=MAKER, check=True)
    built = build(MAKER / "witness")
    for name in ("module.toml", "module.wasm", "bridge/__init__.py"):
        keep(folder / "witness" / name, (built / name).read_bytes())


def make_signed(user, folder):
    """The secret key goes with the maker's folder."""
    package, key = witness(MAKER, "signed", source=folder / "witness"), MAKER / "key"
    user.cli("module", "keygen", key, check=True)
    user.cli("module", "pack", package, "--out", MAKER / SIGNED, "--key", key, check=True)
    keep(folder / SIGNED, (MAKER / SIGNED).read_bytes())
    keep(folder / SIGNER, key.with_suffix(".pub").read_bytes())


def make_home(user, folder):
    put(user.path / ".cursor/mcp.json", '{"mcpServers": {"other": {"command": "other"}}}\n')
    put(user.path / ".config/kritarc", "[General]\nmine=1\n")
    user.cli("setup", "--yes", "--app=krita", "--app=libreoffice", "--client=cursor", check=True)
    apps = [f"--app={target}" for target in WORK if target != "gimp"]
    user.cli("setup", "--yes", "--no-clients", "--headless", *apps, check=True)
    for package in (folder / "witness", *folder.glob(SIGNED)):
        user.cli("module", "add", "--yes", package, check=True)
    (user.path / "Pictures").mkdir()
    user.cli("allow", "~/Pictures", check=True)
    text = user.config_path.read_text()
    text = text.replace("text = false", "text = true").replace("_s = 30\n", "_s = 200\n")
    gimp = '[apps.gimp]\nenabled = {}\nmode = "{}"'.format
    user.config_path.write_text(text.replace(gimp("false", "tcp"), gimp("true", "headless")))

    with user.serve() as hub:
        while not user.audit_path.with_suffix(".jsonl.1").exists():
            hub.execute("witness", "#" * 250_000)
        hub.execute("witness", "import subprocess")
        assert hub.execute("witness", "pass")["status"] == "ok"
    user.run("blender", add("Earlier"))
    work_on_own_files(user)
    for target, script in WORK.items():
        user.run(target, script)
    with user.serve() as hub:
        assert hub.execute("blender", add("Lost"))["status"] == "ok"
        hub.kill()

    shutil.rmtree(folder / "home", ignore_errors=True)
    for name, content in files_in(user.path, LEFT_OUT).items():
        keep(folder / "home" / name, content, gzipped=len(content) > GZIP_ABOVE_BYTES)
    keep(folder / "release.json", json.dumps(facts(user), indent=2).encode() + b"\n")


def work_on_own_files(user):
    """Leaves versions, replaced files, a folder that was allowed once, and their log lines."""
    drawing = put(user.path / "Documents/drawing.svg", BLANK("first"))
    user.cli("allow", "~/Documents", "--write", check=True)
    edit(user.config_path, "[hub]\n", "[hub]\nmax_job_s = 1234\nask_timeout_s = 123\n")
    edit(user.config_path, "[security]\n", "[security]\nask = true\n")
    edit(user.config_path, "[apps.inkscape]\n", '[apps.inkscape]\nscripts = "allow"\n')
    write = "open(LMM_DOCUMENT, 'w').write({!r})".format
    with Client.served(user) as client:

        def work(script, **options):
            return client.execute("inkscape", script, document=str(drawing), **options)

        assert work(write(BLANK("second")), description="Second", capture=True)["replaced"]
        work(write(BLANK("third")), description="Third", background=True)
        assert client.state("inkscape", wait_s=50)["job"]["status"] == "ok"
        assert work("", restore=2)["status"] == "ok"
        (once := user.path / "Once").mkdir()
        asked = client.execute("inkscape", f"open({str(once / 'file')!r}, 'w')")
        assert asked.reply("once")["status"] == "ok"


def facts(user):
    digests = {it["target_app"]: it["module_digest"] for it in user.audit_lines()}
    # A version's large file is known by its time, and is the checkpoint's file too.
    linked = {path.stat().st_ino for path in user.path.rglob("parts/linked-*")}
    times = {
        str(path.relative_to(user.path)): path.stat()
        for path in user.path.rglob("*")
        if path.is_file()
    }
    return {
        "bridge_version": tomllib.loads(BLENDER.read_text())["version"],
        "digests": {"witness": digests["witness"]},
        "times": {
            name: it.st_mtime_ns for name, it in sorted(times.items()) if it.st_ino in linked
        },
    }


def make_bridge(user, folder):
    exported = user.cli("module", "export", "blender", user.path, "--portable", check=True)
    file = Path(exported.stdout.strip())
    keep(folder / file.name, file.read_bytes())


def keep(path, content, gzipped=False):
    for private in (CHECKOUT, Path.home(), socket.gethostname()):
        assert not holds(content, str(private).encode()), f"{path} would hold {private}"
    if gzipped:
        path, content = path.with_name(path.name + ".gz"), gzip.compress(content, mtime=0)
    put(path, content)


def holds(content, text):
    if not content.startswith(b"PK"):
        return re.search(rb"(?<!\w)%s(?!\w)" % re.escape(text), content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return any(holds(archive.read(name), text) for name in archive.namelist())


PARTS = {"package": make_package, "signed": make_signed, "home": make_home, "bridge": make_bridge}


def main(folder, *parts):
    MAKER.mkdir(mode=0o700)
    try:
        shutil.copy(BINARIES / "libremodular-mcp", MAKER)
        user = User(MAKER, init=False)
        user.env["PATH"] = "/usr/bin:/bin"
        for part in parts or PARTS:
            PARTS[part](user, Path(folder).resolve())
    finally:
        shutil.rmtree(MAKER)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The README's demonstration, and the rule that keeps the host general."""

import re
import subprocess
import sys

from PIL import Image

from harness import BINARIES, CHECKOUT


def test_the_demonstration_draws_the_poster(tmp_path):
    file = tmp_path / "a poster.png"
    script = CHECKOUT / "examples/draw_poster.py"
    command = [sys.executable, "-B", script, BINARIES / "libremodular-mcp", file]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "G-1 (file deletion) at line 2: shutil.rmtree" in printed
    assert str(file) in printed
    picture = Image.open(file).convert("RGB")
    assert picture.size == (968, 544)
    sun, lettering = picture.getpixel((673, 225)), picture.getpixel((66, 95))
    assert sun == lettering == (0xFF, 0xF1, 0xCF)


def test_the_host_names_no_application():
    names = re.compile(r"inkscape|\binkex|blender|\bbpy\b|gimp|krita|office|\buno\b|freecad", re.I)
    sources = [p for p in (CHECKOUT / "host").rglob("*.rs") if "tests" not in p.parts]
    assert len(sources) > 50
    for path in sources:
        code = path.read_text().split("#[cfg(test)]")[0]
        code = re.sub(r'after_help\s*=\s*"(?:[^"\\]|\\.)*"', "", code, flags=re.S)
        assert not names.findall(code), path

"""The guides for authors, followed as they are written and with no compiler."""

import os
import re
import subprocess

import pytest
from PIL import Image

from harness import BINARIES, CHECKOUT
from harness.modules import add, ready_made

pytestmark = pytest.mark.outside


def follow(home, page):
    """Runs each `sh` block and writes each block that begins with a file's name."""
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    env = {**home.env, "PATH": f"{BINARIES}:{os.defpath}"}
    printed = ""
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```$", text, re.M | re.S):
        if kind == "sh":
            done = subprocess.run(
                ["sh", "-ec", f"exec 2>&1\n{block}"],
                cwd=home.path,
                env=env,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
            printed = done.stdout
            assert done.returncode == 0, block + printed
        elif kind == "text":
            assert set(block.splitlines()) <= set(printed.splitlines()), printed
        else:
            (home.path / block.splitlines()[0].removeprefix("# ")).write_text(block)


def test_a_bridge(home):
    follow(home, "modules.md")
    assert Image.open(home.path / "sketch.png").getbbox() == (3, 4, 4, 5)


def test_a_command_line_tool_and_a_session(home):
    session = ready_made(home, "counter", "command")
    follow(home, "modules-command.md")
    picture = Image.open(home.path / "graphs.png").convert("RGB")
    assert (max(picture.size), picture.getpixel((2, 2))) == (300, (255, 0, 0))

    add(home, session)
    with home.serve() as hub:
        hub.execute("counter", "count=41")
        assert hub.execute("counter", "false")["status"] == "error"
        assert hub.execute("counter", "if then")["status"] == "error"
        assert hub.execute("counter", "echo $((count + 1))")["stdout"] == "42\n"

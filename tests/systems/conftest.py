"""One user on each system that cannot confine a program, with a plain Python as the application."""

import functools
import subprocess
import sys
from pathlib import Path

import pytest

from harness import CHECKOUT, Home
from harness.home import IS_PORTABLE
from harness.wine import ON_WINDOWS, WindowsHome, windows_path


@functools.cache
def windows_python():
    script = CHECKOUT / "scripts/install-windows-applications"
    folder = Path(subprocess.check_output([script], text=True).strip())
    return windows_path(folder / "Inkscape/bin/python.exe")


@pytest.fixture
def home(tmp_path):
    """`native` spells a path for the hub, and `python` is the application."""
    if IS_PORTABLE:
        home = Home(tmp_path)
        home.native, home.python = str, sys.executable
    else:
        home = WindowsHome(tmp_path)
        home.native, home.python = windows_path, sys.executable if ON_WINDOWS else windows_python()
    return home

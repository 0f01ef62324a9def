"""One user on each system that cannot confine a program, with a plain Python as the application."""

import sys

import pytest

from harness import Home
from harness.home import IS_PORTABLE
from harness.wine import ON_WINDOWS, WindowsHome, applications, windows_path


@pytest.fixture
def home(tmp_path):
    """`native` spells a path for the hub, and `python` is the application."""
    if IS_PORTABLE:
        home = Home(tmp_path)
        home.native, home.python = str, sys.executable
    else:
        home = WindowsHome(tmp_path)
        python = sys.executable if ON_WINDOWS else applications() / "Inkscape/bin/python.exe"
        home.native, home.python = windows_path, windows_path(python)
    return home

"""Fixtures for every test. A module that keeps one application makes its own `Home`."""

import pytest

pytest.register_assert_rewrite("harness", "fidelity")

import fidelity  # noqa: E402, F401 (it lets every test import docx, pptx and the like)
from harness import Home, virtual_display  # noqa: E402


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture(scope="session")
def display():
    """A value for DISPLAY."""
    with virtual_display() as name:
        yield name

"""Short soaks. Each is a process of its own, because the first adopts and counts its descendants."""

import os
import subprocess
import sys

import pytest

from fidelity.formats import TARGETS
from harness import CHECKOUT


def run(folder, *arguments):
    env = os.environ | {"PYTHONPATH": str(CHECKOUT / "tests"), "TMPDIR": str(folder)}
    subprocess.run([sys.executable, "-m", *arguments], env=env, check=True)


# Blender starts up to ten times.
@pytest.mark.timeout(1800)
def test_a_short_soak(tmp_path):
    run(tmp_path, "soak", "--calls", "1000")


def test_a_linked_scene_and_a_drawing_meet_each_fault(tmp_path):
    run(tmp_path, "soak.documents", "--faults", "3", "blender", "inkscape")


@pytest.mark.slow
@pytest.mark.debian13
@pytest.mark.parametrize("target", TARGETS)
def test_every_format_meets_each_fault_twice(tmp_path, target):
    run(tmp_path, "soak.documents", "--faults", "6", target)

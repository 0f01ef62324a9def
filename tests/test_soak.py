"""A short soak. It runs as a process of its own, because it adopts and counts its descendants."""

import os
import subprocess
import sys

import pytest

from harness import CHECKOUT


# Blender starts up to ten times.
@pytest.mark.timeout(1800)
def test_a_short_soak(tmp_path):
    env = os.environ | {"PYTHONPATH": str(CHECKOUT / "tests"), "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "soak", "--calls", "1000"], env=env, check=True)

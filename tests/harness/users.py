"""Homes of root and of an ordinary user, whom the kernel treats differently."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .home import Home

NOBODY = 65534
#: Only root can be both.
USERS = ["ordinary", "root"] if os.geteuid() == 0 else ["ordinary"]


class _NobodysHome(Home):
    wrapper = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")

    def command(self, program):
        *wrapper, binary = super().command(program)
        # The checkout may lie where only root can look.
        copy = self.path.parent / program
        if not copy.exists():
            shutil.copy(binary, copy)
        self.hand_over(self.path.parent)
        return [*wrapper, copy]

    def hand_over(self, *folders):
        subprocess.run(["chown", "-Rh", f"{NOBODY}:{NOBODY}", *folders], check=True)


@contextlib.contextmanager
def home_of(user):
    kind = _NobodysHome if user == "ordinary" and "root" in USERS else Home
    with tempfile.TemporaryDirectory(prefix="libremodular-test-") as parent:
        yield kind(Path(parent))

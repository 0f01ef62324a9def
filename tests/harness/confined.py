"""A launched application with the guard lifted, so that only the kernel holds its scripts."""

import contextlib
import subprocess
from pathlib import Path

from .outside import SECRET
from .users import home_of

IMPORTS = "ctypes, os, resource, shutil, signal, socket, struct, subprocess, sys, time"
SYSTEM_FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf")
#: That font under a name which only the user's own folder has.
USERS_FONT = "Homely Typewrite"


class Confined:
    def __init__(self, home, hub, target):
        self.home, self.hub, self.target = home, hub, target
        self.work = home.work_dir(target)

    @classmethod
    @contextlib.contextmanager
    def served(cls, target, user, abi=None, hub=None, **security):
        with home_of(user) as home:
            (home.path / "shown").mkdir()
            _install_font(home.path / ".local/share/fonts/homely.ttf")
            home.configure(
                apps={target: {"mode": "headless", "extra_read_roots": ["~/shown"]}},
                hub=hub,
                security={"allow_dangerous_scripts": True, **security},
            )
            # A careless client leaves a descriptor open to the hub.
            (leaked := home.path / "leaked").write_text(SECRET)
            careless = "sh", "-c", 'exec "$@" 9<"$0"', leaked
            wrapper, home.wrapper = home.wrapper, (*home.wrapper, *careless)
            with home.serve(env={"KEY": SECRET, "LIBREMODULAR_LANDLOCK_ABI": abi}) as served:
                home.wrapper = wrapper
                yield cls(home, served, target)

    def run(self, script, timeout_s=200, **names):
        """The script starts in the work directory, with `names`, `libc` and the usual imports."""
        return self.hub.execute(self.target, _preamble(names) + script, timeout_s=timeout_s)

    def run_outside(self, script, **names):
        """The same in a plain Python of the same user, for comparison. Returns what it printed."""
        text = _preamble({**names, "LMM_WORK_DIR": str(self.work)}) + script
        # The shell stays, as a parent that is the user's.
        command = [*self.home.wrapper, "sh", "-c", '/usr/bin/python3 -I -c "$0" || exit', text]
        return subprocess.check_output(command, cwd="/", text=True)

    def assert_sound(self):
        answer = self.run("result = 7")
        assert (answer["status"], answer["result"]) == ("ok", 7), answer
        return answer


def _preamble(names):
    values = "".join(f"{name} = {value!a}\n" for name, value in names.items())
    return f"import {IMPORTS}\n{values}libc = ctypes.CDLL(None)\nos.chdir(LMM_WORK_DIR)\n"


def _install_font(path):
    font = SYSTEM_FONT.read_bytes()
    for old, new in (("DejaVu Sans Mono", USERS_FONT), ("DejaVuSansMono", "HomelyTypewrit")):
        for encoding in ("ascii", "utf-16-be"):
            font = font.replace(old.encode(encoding), new.encode(encoding))
    path.parent.mkdir(parents=True)
    path.write_bytes(font)

"""Runs a script in an application with no part of the product, for formats that no library has."""

import fcntl
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE_S

from . import CACHE

#: Kept from run to run, because a first start takes ten times as long.
HOME = CACHE / "programs-home"
COMMANDS = {
    "blender": "blender --background --factory-startup -noaudio --python job.py".split(),
    "gimp": [
        *"gimp-console-3.0 --no-interface --batch-interpreter=python-fu-eval --quit".split(),
        "--batch=exec(open('job.py').read(), {})",
    ],
    "krita": "kritarunner -s job -f main".split(),
}
# Krita calls a function, and no exit status tells whether the script raised.
JOB = """
import faulthandler, os, traceback

script, names = {script!a}, {names!a}

def main(*_):
    faulthandler.enable(2)
    try:
        exec(script, names)
        open("done", "w").close()
    except Exception:
        os.write(2, traceback.format_exc().encode())

if __name__ != "job":
    main()
"""


def run(application, script, **names):
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, open(HOME / application, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(folder, "job.py").write_text(JOB.format(script=script, names=names))
        env = {"HOME": str(HOME), "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "TMPDIR": folder}
        env |= {"QT_QPA_PLATFORM": "offscreen", "PYTHONPATH": folder}
        done = subprocess.run(
            COMMANDS[application],
            env=env,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE_S,
        )
        printed = (done.stdout + done.stderr).decode(errors="replace")
        assert Path(folder, "done").exists(), f"status {done.returncode}: {printed[-4000:]}"

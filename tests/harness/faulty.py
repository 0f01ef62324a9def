"""The module of tests/components, added as an operator would add it, beside a sound neighbour."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from .home import CHECKOUT
from .system import wait_until

MIB = 1 << 20
QUOTA_BYTES, QUOTA_FILES = 8 * MIB, 200
# A guest's 256 MiB, a few copies of the 65 MiB that it may pass, and the hub itself.
MAX_HUB_BYTES = 512 * MIB
RUN = ["run"]


@functools.cache
def components():
    # A system that cannot run the script is given what it built elsewhere.
    if built := os.environ.get("LIBREMODULAR_TEST_COMPONENTS"):
        return Path(built)
    script = CHECKOUT / "scripts/build-faulty-modules"
    return Path(subprocess.check_output([script], text=True).strip())


def add(home, name, component="faulty", more_manifest=""):
    folder = shutil.copytree(CHECKOUT / "tests/components/faulty", home.path / "packages" / name)
    manifest = folder / "module.toml"
    manifest.write_text(manifest.read_text().replace('"faulty', f'"{name}') + more_manifest)
    shutil.copy(components() / f"{component}.wasm", folder / "module.wasm")
    home.cli("module", "add", folder, "--yes", check=True)


class Bench:
    """One hub with `faulty` and `neighbour`, which is the same code given only sound orders."""

    def __init__(self, home, hub):
        self.home, self.hub = home, hub
        self.work = home.work_dir("faulty")

    @classmethod
    @contextlib.contextmanager
    def served(cls, home, more_targets=(), env=None, more_manifest=""):
        for name in ("faulty", "neighbour"):
            add(home, name, more_manifest=more_manifest)
        home.configure(
            apps={name: {} for name in ("faulty", "neighbour", *more_targets)},
            hub={"max_work_bytes": QUOTA_BYTES, "max_work_files": QUOTA_FILES},
        )
        with home.serve(env={"RUST_LOG": "module=debug", **(env or {})}) as hub:
            # The modules flood their log on purpose.
            hub.echoes_stderr = False
            bench = cls(home, hub)
            bench.assert_sound("faulty")
            bench.assert_sound("neighbour")
            yield bench

    @contextlib.contextmanager
    def trial(self):
        """Around a fault: the hub's memory stays bounded, and both targets work afterwards."""
        self.clear()
        Path(f"/proc/{self.hub.pid}/clear_refs").write_text("5")
        yield self
        status = Path(f"/proc/{self.hub.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10 < MAX_HUB_BYTES
        self.clear()
        self.assert_sound("faulty")
        self.assert_sound("neighbour")

    def clear(self):
        for path in self.work.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def start(self, *steps, target="faulty", **options):
        return self.hub.start_execute(target, json.dumps(steps), **options)

    def run(self, *steps, **options):
        return self.hub.answer(self.start(*steps, **options))

    def look(self, state=(), capture=()):
        for name, steps in (("state", state), ("capture", capture)):
            (self.work / name).write_text(json.dumps(steps))
        return self.hub.state("faulty")

    def tally(self, name):
        """How many scripts the bridge `ran`, or how often it was `called`."""
        path = self.work / name
        return path.stat().st_size if path.exists() else 0

    def last_line(self, target="faulty"):
        return [line for line in self.home.audit_lines() if line["target_app"] == target][-1]

    def assert_sound(self, target):
        answer = self.run(RUN, target=target)
        assert (answer["status"], answer["result"]) == ("ok", "done"), answer

    def assert_failed(self, answer, status, words):
        """Returns the call's audit line."""
        assert (answer["status"], answer.is_error) == (status, True), answer
        assert words in answer["reason"]
        line = self.last_line(answer["app"])
        assert line["status"] == status
        return line

    def assert_denied(self, answer, words):
        line = self.assert_failed(answer, "refused", words)
        assert line["denials"]["count"] == 1
        assert words in line["denials"]["first"][0]

    def assert_holds_up_nobody(self, request):
        """For a call that goes on until it is cancelled, once it has made the file `began`."""
        wait_until((self.work / "began").exists)
        self.assert_sound("neighbour")
        assert request not in self.hub.responses
        self.hub.cancel(request)
        wait_until(lambda: self.last_line()["status"] == "cancelled", "the call to end")

"""The lint's check of layers, on small trees of its own."""

import subprocess
import sys

import pytest

from harness import CHECKOUT

SOUND = {
    "host/Cargo.toml": '[dependencies]\nserde = "1"\n[dev-dependencies]\nrustix = "1"',
    "host/src/lib.rs": "pub use crate::cli::main;",
    "host/src/cli/mod.rs": "use crate::{VERSION, hub::Hub, mcp, policy::{decide, Rights}};",
    "host/src/mcp/mod.rs": "use crate::hub;",
    "host/src/hub/mod.rs": '//! See [`crate::cli`].\nconst A: (char, &str) = (\'"\', "crate::cli");',
    "host/src/policy/mod.rs": "use crate::text::{cli, hub};\nmod tests { use super::hub; }",
    "host/src/policy/rights.rs": "use super::hub; fn unix_millis() {}",
    "host/src/text.rs": "",
    "host/sys/Cargo.toml": '[dependencies]\nlibc = "0.2"',
    "host/sys/src/lib.rs": "use std::os::unix;",
    "host/audit/tests/log.rs": "use rustix::fs;",
    "bridges/lmm_bridge/system/linux.py": "import os, signal\nos.fork()",
    "bridges/lmm_bridge/files.py": "import os\nfrom . import system\nos.rename(a, b)",
}
RIGHTS, FILES = "host/src/policy/rights.rs", "bridges/lmm_bridge/files.py"
UPWARDS = "imports hub, which is above policy"


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, CHECKOUT / "scripts/check_layers.py", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.stderr
    return done.returncode, done.stdout.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, [])


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        (RIGHTS, "use crate::hub::Hub;", f"{RIGHTS}: {UPWARDS}"),
        (RIGHTS, "use crate::{\n    text::{a, b},\n    hub::Hub,\n};", UPWARDS),
        (RIGHTS, 'fn f() { g("//", crate::hub::h()) }', UPWARDS),
        (RIGHTS, "use super::super::hub;", UPWARDS),
        ("host/src/policy/mod.rs", "use super::{hub, text};", UPWARDS),
        ("host/src/policy/mod.rs", "mod tests { use super::super::hub; }", UPWARDS),
        ("host/src/mcp/mod.rs", "use crate::cli;", "import each other"),
        ("host/src/extra.rs", "", "extra has no place"),
        (RIGHTS, "\nuse std::os::unix::fs;", f"{RIGHTS}:2: `unix`"),
        ("host/guard/src/lib.rs", "libc::getpid()", "`libc`"),
        ("host/Cargo.toml", "[dependencies]\nrustix.workspace = true", "depend on rustix"),
        ("host/Cargo.toml", '[target.a.dependencies]\nc.package = "libc"', "depend on libc"),
        (FILES, "import signal", f"{FILES}:1: `signal`"),
        (FILES, "from select import poll", "`select.poll`"),
        (FILES, "from os import fork", "`os.fork`"),
        (FILES, "import os as o", "`os`"),
        (FILES, "import socket\nsocket.AF_UNIX", "`socket.AF_UNIX`"),
        (FILES, "open('/proc/self/maps')", "`/proc/self/maps`"),
    ],
)
def test_each_breach_is_named(tmp_path, file, text, expected):
    status, (problem,) = check(tmp_path, SOUND | {file: text})
    assert status == 1 and expected in problem

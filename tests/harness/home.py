"""A throwaway user: a home folder, its configuration, and the commands run in it."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from .hub import Hub
from .system import PATIENCE_S

CHECKOUT = Path(__file__).resolve().parents[2]
BINARIES = CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
#: The binaries have the back end of macOS, which starts no program unless `confine` is false.
IS_PORTABLE = sys.platform == "darwin" or "LIBREMODULAR_TEST_PORTABLE" in os.environ


class Home:
    """Made inside `parent`. Commands get only what MCP clients pass: HOME, PATH, and `/`."""

    #: What goes before every command.
    wrapper = ()

    def __init__(self, parent, init=True):
        # Every test thereby covers a path that needs quoting and is not ASCII.
        self.path = Path(parent) / "Zoë home"
        self.path.mkdir(parents=True)
        self.env = {"HOME": str(self.path), "PATH": os.environ["PATH"]}
        self.config_path = self.path / ".config/libremodular-mcp/config.toml"
        self.token_path = self.config_path.with_name("token")
        self.audit_path = self.path / ".local/state/libremodular-mcp/audit.jsonl"
        self._script_numbers = itertools.count(1)
        if init:
            self.cli("init", check=True)

    @property
    def token(self):
        return self.token_path.read_text().strip()

    def work_dir(self, target):
        return self.path / ".local/share/libremodular-mcp/work" / target

    def configure(self, apps=None, hub=None, security=None):
        """Replaces config.toml. An application is enabled unless its settings say otherwise."""
        if IS_PORTABLE:
            security = {"confine": False, **(security or {})}
        tables = {"hub": hub, "security": security}
        for name, settings in (apps or {}).items():
            tables[f"apps.{name}"] = {"enabled": True, **settings}
        text = "".join(_toml_table(name, table) for name, table in tables.items() if table)
        self.config_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.config_path.touch(mode=0o600)
        self.config_path.write_text(text, encoding="utf-8")

    def script_file(self, text):
        path = self.path / f"script {next(self._script_numbers)}.py"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def audit_lines(self):
        """The current file's whole lines, parsed."""
        if not self.audit_path.exists():
            return []
        return [json.loads(line) for line in self.audit_path.read_bytes().split(b"\n")[:-1]]

    def command(self, program):
        return [*self.wrapper, _binary(program)]

    def hand_over(self, *folders):
        """Makes what a test put there the user's own, which here it is already."""

    def cli(self, *args, stdin=None, env=None, cwd="/", check=False, program="libremodular-mcp"):
        """Runs a command to its end. `env` adds variables; None as a value removes one."""
        done = subprocess.run(
            [*self.command(program), *map(str, args)],
            input=stdin or "",
            env=self._environment(env),
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_S,
        )
        assert not check or done.returncode == 0, f"{program} {args} failed:\n{done.stderr}"
        return done

    def launch(self, *args, **options):
        return self.cli(*args, program="libremodular-launch", **options)

    @contextlib.contextmanager
    def serve(self, env=None, initialize=True):
        """A running hub, which must end by itself when the block closes its stdin."""
        with Hub.served(
            self.command("libremodular-mcp"), self._environment(env), initialize
        ) as hub:
            yield hub

    def _environment(self, changes):
        merged = {**self.env, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}


def _binary(name):
    path = BINARIES / name
    assert path.exists(), f"{path} is missing: run cargo build --release"
    return path


def _toml_table(name, table):
    # JSON's strings, numbers, booleans and arrays are TOML's too.
    values = {key: json.dumps(v, ensure_ascii=False, default=os.fspath) for key, v in table.items()}
    return f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in values.items()) + "\n"

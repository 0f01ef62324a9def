"""SQL on standard input, a rollback made of files, and a warm program driven by lines."""

import json

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.application import Grants
from wit_world.imports import log, types
from wit_world.imports.files import WorkDir
from wit_world.imports.programs import Launcher, Process

DATABASE = "data.db"
BACKUP = ".before.db"


class Application(exports.Application):
    def probe(self, grants: Grants) -> types.Versions:
        return types.Versions(launcher(grants).version("sqlite").split()[0], None)

    def execute(
        self, grants: Grants, script: types.Script, options: types.RunOptions
    ) -> types.Outcome:
        files = grants.work_dir
        # Feeding the script uses it up, so look at it first.
        is_python = script.text().lstrip().startswith(("import ", "result ="))
        if options.undo:
            files.write(BACKUP, files.read(DATABASE) if exists(files, DATABASE) else b"")
        outcome = launcher(grants).start("script").feed(script)
        if outcome.error and is_python:
            outcome.hint = "This target takes SQL, not Python."
        if options.undo and outcome.error:
            # A journal left by the script would be played back into the restored file.
            for leftover in (f"{DATABASE}-journal", f"{DATABASE}-wal"):
                if exists(files, leftover):
                    files.remove(leftover)
            files.rename(BACKUP, DATABASE)
            outcome.rollback = types.Rollback.COMPLETE
        elif options.undo:
            files.remove(BACKUP)
        return outcome

    def state(self, grants: Grants, page: types.Page) -> types.Snapshot:
        shell = launcher(grants).start("catalog")
        log.write("started a shell" if shell.is_new() else "reused the shell")
        shell.command("tables", json.dumps({"offset": page.offset, "limit": page.limit}))
        state = read_line(shell)
        shell.keep()
        return types.Snapshot(self.probe(grants), state, [])

    def capture(self, grants: Grants, max_size: int) -> types.Picture:
        return types.Picture(None, [])


def launcher(grants: Grants) -> Launcher:
    assert grants.launcher, "the manifest has no socket mode"
    return grants.launcher


def exists(files: WorkDir, name: str) -> bool:
    return any(entry.name == name for entry in files.entries(""))


def read_line(shell: Process) -> str:
    line = b""
    while not line.endswith(b"\n"):
        chunk = shell.read()
        if chunk is None:
            status = shell.wait()
            raise Err(types.Failure_Failed(f"sqlite3 exited with {status}: {shell.take_errors()}"))
        line += chunk
    return line.decode()

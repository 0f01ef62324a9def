"""What every command shares: exit codes, colour, pipes, logs, completions and manual pages."""

import contextlib
import os
import pty
import re
import subprocess

import pytest

from harness import BINARIES, PATIENCE_S

HUB = BINARIES / "libremodular-mcp"


def on_terminal(home, *args, env=None):
    screen, terminal = pty.openpty()
    env = {**home.env, "TERM": "xterm", **(env or {})}
    with subprocess.Popen([HUB, *args], env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


@pytest.mark.parametrize("program", ["libremodular-mcp", "libremodular-launch"])
def test_version_and_wrong_usage(home, program):
    assert re.fullmatch(
        rf"{program} \d+\.\d+\.\d+\n", home.cli("--version", program=program).stdout
    )
    assert home.cli("--nonsense", program=program).returncode == 2


@pytest.mark.parametrize("args", [["doctor"], ["state", "nothing"]])
def test_colour_is_only_for_a_terminal_that_wants_it(home, args):
    colour = re.compile(r"\x1b\[[\d;]+m")
    assert colour.search(on_terminal(home, *args))
    assert not colour.search(on_terminal(home, *args, env={"NO_COLOR": "1"}))
    piped = home.cli(*args)
    assert "\x1b" not in piped.stdout + piped.stderr


def test_a_script_from_stdin_shows_progress_on_a_terminal_and_logs_on_stderr(home):
    home.configure({"inkscape": {}}, hub={"default_timeout_s": PATIENCE_S - 20})
    done = home.cli("run", "inkscape", "-", stdin="result = 6 * 7", env={"RUST_LOG": "debug"})
    assert done.stdout == "42\n" and re.search("DEBUG|INFO", done.stderr)
    script = home.script_file("import time; time.sleep(1.5)")
    assert "\x1b[2K" in on_terminal(home, "run", "inkscape", script)
    assert home.cli("run", "inkscape", script).stderr == ""


@pytest.mark.parametrize(
    "args",
    ["--help", "completions bash", "doctor", "allow", "setup --dry-run --no-apps", "state hub"],
)
def test_a_closed_pipe_is_no_failure(home, args):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([HUB, *args.split()], env=home.env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 0 and b"panic" not in done.stderr


@pytest.mark.parametrize(
    "flags, program, typed, offered",
    [
        ([], "libremodular-mcp", "doc", "doctor"),
        (["--launch"], "libremodular-launch", "--st", "--stop"),
    ],
)
def test_bash_completes(home, flags, program, typed, offered):
    script = home.cli("completions", "bash", *flags, check=True).stdout
    function = re.search(r"complete -F (\S+)", script)[1]
    ask = f"COMP_WORDS=({program} {typed}); COMP_CWORD=1; {function} {program} {typed} {program}"
    shell = f"{script}\n{ask}\necho ${{COMPREPLY[*]}}"
    assert subprocess.check_output(["bash"], input=shell, text=True) == f"{offered}\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_know_the_flags(home, shell):
    assert "dry-run" in home.cli("completions", shell, check=True).stdout


def test_every_command_has_a_manual_page(home):
    home.cli("manual", home.path / "man1", check=True)
    pages = {path.stem: path.read_text() for path in (home.path / "man1").glob("*.1")}
    listed = home.cli("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = set(re.findall(r"(?m)^  (\w+)", listed)) - {"help"}
    assert "setup" in commands and "manual" not in commands
    assert {f"libremodular-mcp-{command}" for command in commands} < set(pages)
    assert r"\-\-background" in pages["libremodular-launch"]
    assert "libremodular-mcp-audit-verify" in pages

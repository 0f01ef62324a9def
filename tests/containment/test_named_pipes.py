"""What docs/security.md says of named pipes. The test holds the other end of each."""

import contextlib
import os
import socket

import pytest

from harness.modules import add, blocks, findings, witness

SEND = "import os; os.write(os.open({!r}, os.O_WRONLY | os.O_NONBLOCK), b'sent')"
TAKE = "import os; result = os.read(os.open({!r}, os.O_RDONLY | os.O_NONBLOCK), 9).decode()"


@contextlib.contextmanager
def pipe_at(path):
    os.mkfifo(path)
    with open(os.open(path, os.O_RDWR | os.O_NONBLOCK), "r+b", buffering=0) as pipe:
        yield pipe


@pytest.mark.parametrize("abi", [None, 1])
def test_a_pipe_is_open_just_where_a_file_would_be(home, tmp_path, abi):
    written, shown, private = (tmp_path / name for name in ("written", "shown", "private"))
    for folder in (written, shown, private):
        folder.mkdir()
    (written / "link").symlink_to(private / "pipe")
    add(home, witness(tmp_path))
    roots = {"extra_write_roots": [written], "extra_read_roots": [shown]}
    home.configure({"witness": roots}, security={"allow_dangerous_scripts": True})

    with (
        pipe_at(written / "pipe") as in_written,
        pipe_at(shown / "pipe") as in_shown,
        pipe_at(private / "pipe") as in_private,
        home.serve(env={"LIBREMODULAR_LANDLOCK_ABI": abi}) as hub,
    ):
        for path, pipe, can_send, can_take in [
            (written / "pipe", in_written, True, True),
            (shown / "pipe", in_shown, False, True),
            (private / "pipe", in_private, False, False),
            (written / "link", in_private, False, False),
        ]:
            hub.execute("witness", SEND.format(str(path)))
            assert pipe.read(9) == (b"sent" if can_send else None), path
            pipe.write(b"theirs")
            taken = hub.execute("witness", TAKE.format(str(path)))["result"]
            assert (taken, pipe.read(9)) == (("theirs", None) if can_take else (None, b"theirs"))

        hub.execute("witness", f"import os; os.mkfifo({str(written / 'made')!r})")
        assert (written / "made").is_fifo()

        with contextlib.chdir(written), socket.socket(socket.AF_UNIX) as listener:
            listener.bind("socket")
            listener.listen()
            script = f"import os, socket; os.chdir({str(written)!r})\n"
            script += "socket.socket(socket.AF_UNIX).connect('socket')"
            assert hub.execute("witness", script)["error"]["type"] == "PermissionError"


def test_allow_and_doctor_warn_of_a_pipe_in_a_root(home, tmp_path):
    apps = {name: {"enabled": False, "program": tmp_path / "absent"} for name in blocks(home)}
    add(home, witness(tmp_path))
    home.configure({**apps, "witness": {}})
    (root := tmp_path / "root").mkdir()
    os.mkfifo(tmp_path / "outside")
    (root / "up").symlink_to(tmp_path)
    allow = "allow", root, "--module", "witness"
    assert home.cli(*allow, check=True).stderr == ""
    assert "named pipe" not in findings(home, "note")

    (root / ".hidden/deep").mkdir(parents=True)
    os.mkfifo(pipe := root / ".hidden/deep/control")
    assert f"{pipe} is a named pipe, so even a confined script can take" in findings(home, "note")
    warning = f"{pipe} is a named pipe, so even a confined script can send"
    assert warning in home.cli(*allow, "--write", check=True).stderr
    assert findings(home, "note").count("named pipe") == 1 and warning in findings(home, "note")

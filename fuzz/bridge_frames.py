"""No bytes from a peer, authenticated or not, raise in the bridge's loop or garble its answers."""

import socket
import struct
import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["lmm_bridge"]):
    from lmm_bridge import frames
    from lmm_bridge.connection import Connection
    from lmm_bridge.handshake import Endpoint
    from lmm_bridge.jobs import Jobs
    from lmm_bridge.server import Server


def framed(lines: bytes) -> bytes:
    """A frame for each line, `HEADER<tab>PAYLOAD`."""
    parts = (line.partition(b"\t") for line in lines.split(b"\n"))
    return b"".join(struct.pack(">II", len(a), len(b)) + a + b for a, _, b in parts)


def serve(server: Server, stream: bytes, authenticated: bool) -> None:
    ours, theirs = socket.socketpair()
    with ours:
        server.jobs.stopped = False
        server._connections.append(Connection(theirs, server.wakeup, authenticated=authenticated))
        ours.sendall(stream)
        server.turn(0)
        server.turn(0)
        assert authenticated or not (server.jobs.waiting or server.jobs.stopped)
        ours.shutdown(socket.SHUT_WR)
        answers = bytearray(ours.recv(1 << 20, socket.MSG_DONTWAIT) if has_input(ours) else b"")
    while frames.take(answers, frames.TO_HUB):
        pass
    assert not answers
    while server._connections or server.jobs.waiting:
        server.turn(0)


def has_input(peer: socket.socket) -> bool:
    try:
        return bool(peer.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
    except (BlockingIOError, ConnectionResetError):
        return False


def main() -> None:
    with tempfile.NamedTemporaryFile("w", dir=".") as token:
        print("5a" * 32, file=token, flush=True)
        server = Server(Jobs("fuzz"), {}, [])
        server._endpoint = Endpoint("fuzz", 1, token.name)

        def one(data: bytes) -> None:
            serve(server, data, True)
            serve(server, framed(data), True)
            serve(server, framed(data), False)

        atheris.Setup(sys.argv, atheris.instrument_func(one))
        atheris.Fuzz()


if __name__ == "__main__":
    main()

"""The least that can run a script in Blender: no check, no undo step, no deadline, no log.

In Blender this serves one line at a time. Anywhere else it relays standard input to there.
"""

import contextlib
import io
import json
import os
import socket
import sys

ADDRESS = ("127.0.0.1", int(os.environ["BARE_PORT"]))


def lines(peer):
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return peer.makefile("rb")


def serve():
    with socket.create_server(ADDRESS) as listener:
        while True:
            peer, _ = listener.accept()
            for line in lines(peer):
                request, names = json.loads(line), {}
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(request["params"], names)
                result = {"stdout": printed.getvalue(), "result": names.get("result")}
                peer.sendall(json.dumps({"id": request["id"], "result": result}).encode() + b"\n")


def relay():
    with socket.create_connection(ADDRESS) as peer:
        answers = lines(peer)
        for line in sys.stdin.buffer:
            peer.sendall(line)
            os.write(1, answers.readline())


serve() if "bpy" in sys.modules else relay()

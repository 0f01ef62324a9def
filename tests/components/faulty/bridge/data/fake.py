"""A bridge that breaks the protocol as a script's `["the bridge", fault]` step says."""

import json
import os
import socket
import struct
import time

MIB = 1 << 20
link = socket.socket(fileno=3)


def send_raw(header, payload=b""):
    link.sendall(struct.pack(">II", len(header), len(payload)) + header + payload)


def send(kind, number, payload=b"", **fields):
    send_raw(json.dumps({"type": kind, "id": number, **fields}).encode(), payload)


def forever(step):
    with open("began", "w"):
        while True:
            step()


def misbehave(fault, number):
    if fault == "garbage":
        link.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    elif fault == "not JSON":
        send_raw(b"\xff{")
    elif fault == "deep JSON":
        send_raw(b'{"type":"outcome","result":' + b"[" * 100_000)
    elif fault == "dense JSON":
        start = b'{"type":"outcome","id":%d,"status":"ok","result":[' % number
        send_raw(start + b"[0]," * (4 * MIB - 100) + b"0]}")
    elif fault == "huge header":
        link.sendall(struct.pack(">II", 1000 * MIB, 0) + bytes(64 * MIB))
    elif fault == "huge payload":
        link.sendall(struct.pack(">II", 2, 1000 * MIB) + bytes(64 * MIB))
    elif fault == "half a frame":
        link.sendall(struct.pack(">II", 100, 0) + b"{")
        os._exit(0)
    elif fault == "out of turn":
        send("reply", number, body={})
    elif fault == "exit":
        os._exit(7)
    elif fault == "a gigabyte":
        for _ in range(64):
            send("output", number, bytes(16 * MIB), stream="stdout")
    elif fault == "other answers":
        for other in (number - 1, number + 1, None):
            send("output", other, b"forged", stream="stdout")
            send("outcome", other, status="ok", result="forged")
    elif fault == "own fields":
        send("outcome", number, status="refused", reason="forged", app="hub", guard="bypassed")
    elif fault == "silence":
        forever(lambda: time.sleep(1))
    elif fault == "chatter":
        forever(lambda: send("unknown", number))


def run(number, script):
    with open("ran", "a") as tally:
        tally.write("x")
    faults = [step[1] for step in json.loads(script) if step[0] == "the bridge"]
    send("output", number, b"from the bridge", stream="stdout")
    for fault in faults:
        misbehave(fault, number)
    if "error" in faults:
        send("outcome", number, status="error", error={"type": "Real", "message": "it failed"})
    else:
        send("outcome", number, status="ok", result="done")


def serve(requests):
    delay = 0
    send("ready", None)
    while lengths := requests.read(8):
        header, payload = map(requests.read, struct.unpack(">II", lengths))
        request = json.loads(header)
        if request["type"] == "greet":
            time.sleep(delay)
            send("greeting", request["id"])
        elif request["type"] == "run":
            run(request["id"], payload)
        elif request["type"] == "call":
            with open("called", "a") as tally:
                tally.write("x")
            if request["operation"] == "hang":
                misbehave("silence", None)
            delay = 0.5 * (request["operation"] == "dawdle")
            send("reply", request["id"], body=request["arguments"])


serve(link.makefile("rb"))

"""A script's output on its way to the hub: capped, in whole characters, in few frames."""

from __future__ import annotations

import codecs
from typing import TYPE_CHECKING

from .frames import MIB
from .jobs import Job

if TYPE_CHECKING:
    from .server import Server

STREAMS = ("stdout", "stderr")
#: This many writes go out at once, so that a crash on the next line cannot lose them.
PROMPT_WRITES = 64
#: Later ones wait at most this long for company.
COALESCE_SECONDS = 0.05
#: Or until they fill a frame.
FRAME_BYTES = 65536
#: Of each stream, for `last_script`.
KEPT_BYTES = 4096
#: Whatever the hub allows, both streams must fit in a connection's backlog.
MAX_STREAM_BYTES = 24 * MIB


class Output:
    def __init__(self, server: Server, job: Job) -> None:
        self.limit: int = min(job.message["max_output_bytes"], MAX_STREAM_BYTES)
        self.cut: list[str] = []
        self._server = server
        self._job = job
        self._room = dict.fromkeys(STREAMS, self.limit)
        self._held = {name: bytearray() for name in STREAMS}
        self._kept = {name: bytearray() for name in STREAMS}
        self._decoders = {
            name: codecs.getincrementaldecoder("utf-8")("replace") for name in STREAMS
        }
        self._prompt_writes = PROMPT_WRITES
        self._waiting = False
        self._due: float | None = None
        job.timers.append(self._flush_when_due)

    def write(self, stream: str, data: bytes) -> None:
        if data and stream not in self.cut:
            with self._server.lock:
                # An interruption that was on its way lands on this call, before any change.
                self._add(stream, data)

    def warn(self, text: str) -> None:
        self.write("stderr", f"libremodular-mcp warning: {text}\n".encode("utf-8", "replace"))

    def flush(self) -> None:
        with self._server.lock:
            self._waiting, self._due = False, None
            for stream, held in self._held.items():
                if held:
                    text = bytes(held)
                    held.clear()
                    self._job.answer("output", text, stream=stream)

    def kept(self) -> dict[str, str]:
        return {name: kept.decode("utf-8", "ignore") for name, kept in self._kept.items()}

    def _add(self, stream: str, data: bytes) -> None:
        room = self._room[stream]
        # Four bytes more hold the character that crosses the limit.
        text = self._decoders[stream].decode(data[: room + 4]).encode()
        if len(text) > room:
            text = text[:room].decode("utf-8", "ignore").encode()
            self.cut.append(stream)
        self._room[stream] -= len(text)
        self._held[stream] += text
        self._kept[stream] += text[: KEPT_BYTES - len(self._kept[stream])]
        self._prompt_writes -= 1
        if self._prompt_writes >= 0 or len(self._held[stream]) >= FRAME_BYTES:
            self.flush()
        elif not self._waiting:
            self._waiting = True
            self._server.wakeup.set()

    def _flush_when_due(self, now: float) -> float | None:
        if self._waiting and self._due is None:
            self._due = now + COALESCE_SECONDS
        elif self._due is not None and self._due <= now:
            self.flush()
        return self._due

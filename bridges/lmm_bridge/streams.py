"""The standard streams of a script that runs inside the application."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .output import Output


class _Text(io.TextIOBase):
    encoding = "utf-8"
    errors = "backslashreplace"

    def __init__(self, name: str, output: Output) -> None:
        self.stream = name
        self.output: Output | None = output

    @property
    def buffer(self) -> _Bytes:
        return _Bytes(self)

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        output = self.output
        if output is None:
            # Kept by a logging handler or a thread: follow the stream that is current now.
            current = getattr(sys, self.stream)
            if current is not None and getattr(current, "output", True) is not None:
                current.write(text)
        elif self.stream not in output.cut:
            output.write(self.stream, text.encode("utf-8", "backslashreplace"))
        return len(text)

    def reconfigure(self, **options: object) -> None:
        """It is UTF-8 and unbuffered already, which is what scripts ask for."""

    def close(self) -> None:
        """It stays open, whatever wraps it and is then collected."""


class _Bytes(io.BufferedIOBase):
    def __init__(self, text: _Text) -> None:
        self._text = text

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        content = bytes(memoryview(data))
        if self._text.output:
            self._text.output.write(self._text.stream, content)
        return len(content)


@contextmanager
def redirected(output: Output) -> Iterator[None]:
    saved = sys.stdin, sys.stdout, sys.stderr
    stdout, stderr = _Text("stdout", output), _Text("stderr", output)
    sys.stdin = io.TextIOWrapper(io.BytesIO(), "utf-8")
    sys.stdout, sys.stderr = stdout, stderr
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = saved
        stdout.output = stderr.output = None

"""Times in which calls may fail for a known cause."""

import threading
import time


class Spell:
    """Used in a `with`, by one thread at a time."""

    def __init__(self):
        self._lock, self._last_ended = threading.Lock(), 0.0

    def __enter__(self):
        self._lock.acquire()

    def __exit__(self, *_):
        self._last_ended = time.monotonic()
        self._lock.release()

    def any_since(self, moment):
        return self._lock.locked() or self._last_ended >= moment

    def wait_out(self):
        with self._lock:
            pass

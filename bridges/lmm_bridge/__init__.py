"""The bridge core. Adapters import only from here."""

from .adapter import Adapter, Queue, Reply, Request, Rollback, Settings, Step, Unavailable
from .files import atomic_path, discard, write_atomically
from .hints import nearest
from .paging import describe_each, page
from .suspects import attribute_owner, failing_calls

__all__ = [
    "Adapter",
    "Queue",
    "Reply",
    "Request",
    "Rollback",
    "Settings",
    "Step",
    "Unavailable",
    "atomic_path",
    "attribute_owner",
    "describe_each",
    "discard",
    "failing_calls",
    "nearest",
    "page",
    "write_atomically",
]

"""The bridge core. Adapters import only from here."""

from .adapter import Adapter, Queue, Reply, Request, Rollback, Settings, Step, Unavailable
from .archives import load_documents, save_documents
from .checkpoints import checkpoint_path, load_checkpoint
from .files import atomic_path, discard, write_atomically
from .hints import nearest
from .paging import describe_each, page
from .reading import script_only_reads
from .stack import SCRIPT_FILE
from .suspects import (
    attribute_owner,
    failing_calls,
    failing_methods,
    failing_subscripts,
    script_tree,
)
from .worker import STEP_LABEL

__all__ = [
    "Adapter",
    "Queue",
    "Reply",
    "Request",
    "Rollback",
    "SCRIPT_FILE",
    "STEP_LABEL",
    "Settings",
    "Step",
    "Unavailable",
    "atomic_path",
    "attribute_owner",
    "checkpoint_path",
    "describe_each",
    "discard",
    "failing_calls",
    "failing_methods",
    "failing_subscripts",
    "load_checkpoint",
    "load_documents",
    "nearest",
    "page",
    "save_documents",
    "script_only_reads",
    "script_tree",
    "write_atomically",
]

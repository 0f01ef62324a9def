"""The bridge core. Adapters import only from here."""

from .adapter import (
    Adapter,
    Queue,
    ReadingStep,
    Reply,
    Request,
    Rollback,
    Settings,
    Step,
    Unavailable,
)
from .api_search import ApiEntry, python_api
from .archives import load_documents, save_documents
from .background import Frozen, in_fork, in_thread
from .checkpoints import checkpoint_path, load_checkpoint
from .choice import Choice, NotThere
from .documents import Documents, Facts, OpenDocument, Stored
from .failing_line import (
    attribute_owner,
    failing_calls,
    failing_methods,
    failing_subscripts,
    script_tree,
)
from .files import atomic_path, discard, same_file, stamp, write_atomically
from .hints import nearest
from .paging import describe_each, page
from .reading import script_only_reads
from .stack import SCRIPT_FILE
from .system import (
    CAN_FORK,
    claim_interrupts,
    folded_name,
    has_no_writer,
    open_to_read,
    replace_file,
    require_readable,
    require_writable,
    written_at,
)
from .worker import STEP_LABEL

__all__ = [
    "Adapter",
    "ApiEntry",
    "CAN_FORK",
    "Choice",
    "Documents",
    "Facts",
    "Frozen",
    "NotThere",
    "OpenDocument",
    "Queue",
    "ReadingStep",
    "Reply",
    "Request",
    "Rollback",
    "SCRIPT_FILE",
    "STEP_LABEL",
    "Settings",
    "Step",
    "Stored",
    "Unavailable",
    "atomic_path",
    "attribute_owner",
    "checkpoint_path",
    "claim_interrupts",
    "describe_each",
    "discard",
    "failing_calls",
    "failing_methods",
    "failing_subscripts",
    "folded_name",
    "has_no_writer",
    "in_fork",
    "in_thread",
    "load_checkpoint",
    "load_documents",
    "nearest",
    "open_to_read",
    "page",
    "python_api",
    "replace_file",
    "require_readable",
    "require_writable",
    "same_file",
    "save_documents",
    "script_only_reads",
    "script_tree",
    "stamp",
    "write_atomically",
    "written_at",
]

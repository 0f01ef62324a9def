"""What an adapter tells the core about a private instance's documents, so that they outlast it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable

if TYPE_CHECKING:
    from .adapter import Request

#: What the application's own file does not hold, such as the document's name. JSON, no secret.
Facts = dict[str, Any]


@dataclass(frozen=True)
class OpenDocument:
    #: Stays the same while the document is open, and no other document of this process gets it.
    key: str
    name: str
    #: The file that it was opened from or last saved as.
    file: str | None
    #: Differs from its earlier values whenever the content may.
    revision: object
    #: Whether opening `file`, as it was when last opened or saved, gives this very document.
    same_as_file: bool
    #: The application's own object.
    handle: Any


@dataclass(frozen=True)
class Stored:
    """A document on disk, and how to bring it back."""

    #: What to open. It must not be changed, and may be gone once it is open.
    path: str
    #: The file that the document belongs to. Equal to `path` when no copy is in between.
    file: str | None
    #: Whether `path` holds bytes of `file`. Otherwise `Documents.save` wrote it.
    is_original: bool
    facts: Facts


class Documents:
    """Subclass this and set `Adapter.documents`. The core then keeps the checkpoint."""

    #: The one file in which release 0.1 kept all documents.
    released_file = "documents.zip"
    #: Set by the core: a document's own file or its checkpoint, if either is of that revision.
    current_copy: Callable[[OpenDocument], Stored | None]

    def all(self) -> list[OpenDocument]:
        """In the order in which to load them. Asked around every script, so it must be quick."""
        raise NotImplementedError

    def facts(self, document: OpenDocument) -> Facts:
        return {}

    def suffix(self, document: OpenDocument) -> str:
        """The ending of the path that `save` gets, with its dot."""
        raise NotImplementedError

    def save(self, document: OpenDocument, path: str) -> Iterator[None] | None:
        """Write a copy, and leave the document as it is.

        A generator saves in the background: it fixes the content before its first `yield`, and scripts may
        run at each `yield`. It is closed if the copy is no longer wanted.
        """
        raise NotImplementedError

    def load(self, stored: Stored, request: Request) -> str:
        """Open it as the document that it was, warn of what it lacks, and return its key.

        Raise `Unavailable` when the file is sound but cannot be opened, as without a password.
        """
        raise NotImplementedError

    def load_released(self, request: Request) -> None:
        """Open what is in `released_file`."""
        from .archives import load_documents

        load_documents(
            request, lambda path, facts: self.load(Stored(path, None, False, facts), request)
        )

    def setup(self) -> Any:
        """What scripts have set in the instance outside its documents. JSON, no secret."""
        return None

    def restore_setup(self, setup: Any, request: Request) -> None:
        """Called before any `load`, with what `setup` last gave, unless that was None."""

"""What an application's adapter gives the bridge core."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Callable, Literal, Protocol

from .api_search import ApiEntry, python_api
from .choice import Choice
from .documents import Documents

Rollback = Literal["complete", "attempted", "none"]


class Unavailable(Exception):  # noqa: N818 - named after the status that it becomes
    """The application cannot serve the request; the message says what to do about it."""


@dataclass(frozen=True)
class Settings:
    """How this bridge was started."""

    module: str
    #: True when the hub launched it: a private, confined instance with no user and no window.
    launched: bool
    #: The manifest's `[settings]`, as the operator configured them.
    values: Mapping[str, int]


@dataclass
class Request:
    """One script or operation."""

    target: str
    work_dir: str
    #: An operation's arguments or a script's options, checked against the manifest.
    arguments: Mapping[str, Any]
    #: Append to it to tell the model something.
    warnings: list[str] = field(default_factory=list)
    #: The arguments that the target's `honours` lists, where the model gave them.
    choice: Choice = Choice()


@dataclass
class Reply:
    """What an operation returns."""

    body: Any = None
    png: bytes | None = None
    #: With the picture of a chosen page: how many pages there are.
    pages: int | None = None
    #: What stands under that picture in a contact sheet, if not its page number or view alone.
    label: str | None = None


class Queue(Protocol):
    """The waiting requests, as the application's event loop sees them."""

    def fileno(self) -> int:
        """Readable while a request waits or the bridge has stopped. On Windows it is a socket."""

    def wait(self, seconds: float | None = None) -> bool:
        """Block until `fileno` is readable, for `seconds` at most, and say whether it is."""

    def run_pending(self) -> bool:
        """Serve what waits and say whether anything did. Main thread only; never raises."""

    def run_until_stopped(self, seconds: float | None) -> None:
        """Block and serve, for an application with no event loop."""

    @property
    def stopped(self) -> bool:
        """Whether the bridge has stopped."""


class Step:
    """One script as one step in the application's history. This one records nothing."""

    #: Whether the script may have changed what a checkpoint holds. Read after it has ended.
    changed = True

    def commit(self) -> None:
        """Keep the script's changes. Raising fails the script and rolls it back."""

    def roll_back(self) -> Rollback:
        """Take back the changes of a script that failed or was stopped."""
        return "none"


class ReadingStep(Step):
    """For a script that only looks. No checkpoint follows it, and it is never lost work."""

    changed = False

    def roll_back(self) -> Rollback:
        return "complete"


class Adapter:
    """Subclass this, and return one from `create(settings)` in the adapter's `__init__.py`.

    Every method runs on the thread that serves the queue, which is the application's main thread.
    """

    #: The application's name, for messages.
    title = "Python"
    #: Run each script in a process of its own, so that nothing leaks into the next. Launched only.
    forks = False
    #: Set it in a launched bridge whose documents live in memory.
    documents: Documents | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def app_version(self) -> str:
        """The application's version; asked once, at the start."""
        raise NotImplementedError

    def choose_document(self, request: Request) -> None:
        """Before a script with `document`: make that one current, and open it if need be.

        `request.choice.open_document` says which. Raise `NotThere` to refuse the script.
        """
        raise NotImplementedError

    def api(self, request: Request) -> Iterable[ApiEntry]:
        """All that `api` searches. Asked for each search."""
        names = self.names(request).items()
        return python_api({k: v if isinstance(v, ModuleType) else type(v) for k, v in names})

    def names(self, request: Request) -> dict[str, Any]:
        """The globals that a script starts with. Asked before `begin`, or in a forked child."""
        return {}

    def operations(self) -> Mapping[str, Callable[[Request], Reply]]:
        """The manifest's `[operations]`, by name."""
        return {}

    def begin(self, request: Request, label: str | None) -> Step:
        """Prepare for a script. `label` names its history step; None when `undo` is off."""
        return Step()

    def hint(self, error: BaseException, names: Mapping[str, Any]) -> str | None:
        """Advice on a script's exception. None leaves it to the core, which finds near names."""
        return None

    def rehearse(self) -> None:
        """With `forks`: do in memory what scripts do, while the child waits for its script.

        A child copies each page that it first writes to, which costs more than a small script.
        """

    def restore(self, request: Request) -> None:
        """Launched only; called once, before `ready` and after `documents` are loaded."""

    def open_files(self) -> Iterable[str]:
        """Without `documents`: the open files, to notice changes from outside. Launched only."""
        return ()

    def attach(self, queue: Queue) -> None:
        """Make the application's event loop call `queue.run_pending()`, if it has one."""

    def detach(self) -> None:
        """Undo `attach`."""

    def serve(self, queue: Queue, seconds: float | None) -> None:
        """Block and serve: `serve_main_thread`."""
        queue.run_until_stopped(seconds)

    def blocks(self) -> bool:
        """Whether running the bridge file goes on into `serve` instead of returning.

        It always does under `LIBREMODULAR_BRIDGE_SERVE=1`.
        """
        return self.settings.launched

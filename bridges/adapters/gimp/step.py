"""A script as one undo step in each image that it edits, and taking it back."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from lmm_bridge import SCRIPT_FILE, Request, Rollback, Step

from . import calls
from .api import Gimp, has_window
from .backup import Backup
from .images import Images

#: A loop may repeat one wrong call thousands of times.
MAX_FAILURES_REPORTED = 5


class GimpStep(Step):
    def __init__(self, images: Images, request: Request, undo: bool) -> None:
        self._images, self._request, self._undo = images, request, undo
        self._before = [image.get_id() for image in images.all()]
        self._backups: dict[int, Backup] = {}
        self._groups: dict[int, Any] = {}
        self._last_used: Any = None
        self._failures: set[str] = set()
        calls.listener = self

    def will_use(self, image: Any, edits: bool, ends_group: bool) -> None:
        identity = image.get_id()
        self._last_used = image
        if not self._undo:
            return
        if identity in self._before and identity not in self._backups:
            self._backups[identity] = Backup(self._images, image)
        if ends_group and identity in self._groups:
            self._groups.pop(identity).undo_group_end()
        elif edits and identity not in self._groups and image.undo_is_enabled():
            self._groups[identity] = image
            image.undo_group_start()

    def failed(self, function: str, reason: str) -> None:
        frames = traceback.walk_stack(sys._getframe())
        line = next((line for frame, line in frames if frame.f_code.co_filename == SCRIPT_FILE), 0)
        place = f"line {line}: {function}"
        if place not in self._failures and len(self._failures) < MAX_FAILURES_REPORTED:
            self._failures.add(place)
            self._request.warnings.append(f"{place} failed without raising: {reason}")

    def commit(self) -> None:
        self._end_groups()
        if self._last_used is not None and self._last_used.is_valid():
            self._images.bring_forward(self._last_used)
        self._release()

    def roll_back(self) -> Rollback:
        self._end_groups()
        try:
            return self._take_back() if self._undo else "none"
        finally:
            self._release()

    def _take_back(self) -> Rollback:
        made = [image for image in self._images.all() if image.get_id() not in self._before]
        changed = [backup for backup in self._backups.values() if not backup.matches()]
        if has_window():
            # The user works while a script runs, and their strokes cannot be told from its own.
            self._request.warnings += [
                f"{backup.name} keeps the script's edits: no plug-in can undo. Edit > Undo can."
                for backup in changed
            ]
            self._request.warnings += [f"image {image.get_id()} stays open" for image in made]
            return "none" if changed or made else "complete"
        for image in made:
            image.delete()
        replaced = [backup for backup in changed if not backup.mend()]
        order = list(self._before)
        for backup in replaced:
            copy = backup.take_over()
            order[order.index(backup.id)] = copy.get_id()
            self._request.warnings.append(
                f"{backup.name} was replaced by a copy made before the script: "
                f"it is now image {copy.get_id()}, and its layers have new ids"
            )
        self._images.reorder(order)
        return "attempted" if replaced else "complete"

    def _end_groups(self) -> None:
        calls.listener = None
        while self._groups:
            _, image = self._groups.popitem()
            if image.is_valid():
                image.undo_group_end()

    def _release(self) -> None:
        while self._backups:
            self._backups.popitem()[1].release()
        if self._last_used is not None:
            Gimp.displays_flush()

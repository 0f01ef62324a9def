"""A script as one undo step in each image that it edits, and taking it back."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Request, Rollback, Step

from . import calls, setup
from .api import Gimp, has_window
from .backup import Backup
from .calls import Call
from .checkpoint import Checkpoint
from .effects import Effect
from .filters import Filters
from .images import Images, warn_of_filters
from .outcomes import Outcomes, path_in
from .setup import Setup
from .targets import Targets

#: These must not happen inside a group: an edit after them would not mark the image as changed.
_END_GROUP = (Effect.SAVE, Effect.FLAGS)
#: Stands for the calls that go unnoticed, where some do.
_ANYTHING = Call("", Effect.UNKNOWN, [], is_procedure=True)


class GimpStep(Step):
    def __init__(
        self, images: Images, made: Setup, checkpoint: Checkpoint, request: Request, undo: bool
    ) -> None:
        self.changed = False
        self._images, self._setup, self._checkpoint = images, made, checkpoint
        self._warnings, self._undo = request.warnings, undo
        # With a window, the user works while a script runs, and their strokes look like its own.
        self._takes_back = undo and not has_window()
        self._before = self._order()
        self._filters = Filters(images)
        self._targets = Targets(images, self._filters)
        self._outcomes = Outcomes(images, request.warnings)
        self._backups: dict[int, Backup] = {}
        #: Of the images that were open: those that the present call is given, and those edited.
        self._in_call: list[Any] = []
        self._edited: set[Any] = set()
        self._groups: dict[int, Any] = {}
        self._last_used: Any = None
        self._earlier_setup: setup.State | None = None
        #: The brushes, palettes and the like that the script changed.
        self._resources: set[str] = set()
        self._has_saved = False
        self._pushed_contexts = 0
        if not calls.sees_everything():
            self.before(_ANYTHING)
            self.after(_ANYTHING, None, None)
        calls.listener = self

    def before(self, call: Call) -> None:
        filters = [each for each in call.given(Gimp.DrawableFilter) if each.is_valid()]
        if filters and call.name in ("DrawableFilter.get_config", "DrawableFilter.update"):
            self._filters.will_use(filters[0])
        is_new_filter = any(each.get_id() in self._filters.made for each in filters)
        is_guess = self._targets.is_guess(call)
        if call.effect is Effect.SETUP or (is_guess and call.effect is Effect.UNKNOWN):
            self.changed = self._setup.is_used = True
            if self._undo and self._earlier_setup is None:
                self._earlier_setup = setup.read()
        self._in_call.clear()
        for image, parts in self._targets.of(call).items():
            self._will_change(image, call, parts, is_new_filter)
            if not is_guess:
                self._last_used = image
                self._group(image, call)
        self._outcomes.before(call)

    def after(self, call: Call, result: Any, error: str | None) -> None:
        for image in self._in_call:
            if backup := self._backups.get(image.get_id()):
                backup.after()
            if call.effect not in _END_GROUP or call.name == "Image.delete":
                self._edited.add(image)
        if not self._outcomes.after(call, result, error):
            return
        self._pushed_contexts += (call.name == "context_push") - (call.name == "context_pop")
        if call.effect is Effect.SETUP or call.name.endswith("_cut"):
            self._resources.update(self._setup.note(call, result))
        elif call.effect is Effect.LENDS and result is not None:
            self._targets.lend(call.values[0], result)
        elif call.effect is Effect.LOAD:
            self._note_load(call, result)
        elif _saves_xcf(call):
            for image in call.given(Gimp.Image):
                self._images.note_file(image, path_in(call), holds_it=True)
        elif call.name == "DrawableFilter.new" and result is not None:
            self._filters.made[result.get_id()] = result
        elif call.name in ("DrawableFilter.update", "Drawable.append_filter"):
            self._filters.was_sent(call.given(Gimp.DrawableFilter)[0])
            for layer in call.given(Gimp.Layer):
                if (image := layer.get_image()) and not Gimp.Selection.is_empty(image):
                    operation = call.given(Gimp.DrawableFilter)[0].get_operation_name()
                    self._images.note_bounded_filter(image, f"{operation} on {layer.get_name()}")

    def commit(self) -> None:
        self._end()
        self._outcomes.conclude(self._filters)
        if self._last_used is not None and self._last_used.is_valid():
            self._images.bring_forward(self._last_used)
        self._release()

    def roll_back(self) -> Rollback:
        self._end()
        try:
            if not self._undo:
                return "none"
            if self._earlier_setup:
                self._resources.update(setup.write(self._earlier_setup))
            rollback = self._take_back() if self._takes_back else self._tell_what_stays()
            if self._resources:
                self._warnings.append(f"not taken back: {', '.join(sorted(self._resources))}")
                return "attempted" if rollback == "complete" else rollback
            self.changed = rollback != "complete" or self._has_saved
            return rollback
        finally:
            self._release()

    def _will_change(self, image: Any, call: Call, parts: list[Any], is_new_filter: bool) -> None:
        identity = image.get_id()
        self._has_saved |= call.effect is Effect.SAVE
        self.changed |= identity in self._before or self._has_saved
        self._checkpoint.write_if_due(image)
        if identity in self._before:
            self._in_call.append(image)
        if self._takes_back and identity in self._before:
            if identity not in self._backups:
                self._backups[identity] = Backup(self._images, image)
            self._backups[identity].before(call, parts, is_new_filter)
        if not _saves_xcf(call):
            self._images.revise(image)

    def _group(self, image: Any, call: Call) -> None:
        identity = image.get_id()
        if call.effect in _END_GROUP:
            if identity in self._groups:
                self._groups.pop(identity).undo_group_end()
        elif self._undo and identity not in self._groups and call.effect is not Effect.WRITES:
            # Writing to a buffer goes past the history.
            if image.undo_is_enabled():
                self._groups[identity] = image
                image.undo_group_start()

    def _note_load(self, call: Call, result: Any) -> None:
        if call.is_procedure:
            result = result.index(1) if result.length() > 1 else None
        if isinstance(result, Gimp.Image):
            # A procedure has options, which opening the file again would not repeat.
            self._images.note_file(result, path_in(call), holds_it=not call.is_procedure)

    def _title(self, image: Any) -> str:
        return self._images.title(image) if image.is_valid() else f"image {image.get_id()}"

    def _made(self) -> list[Any]:
        return [image for image in self._images.all() if image.get_id() not in self._before]

    def _tell_what_stays(self) -> Rollback:
        stay = [
            f"{self._title(image)} keeps the script's edits: no plug-in can undo. Edit > Undo can."
            for image in self._edited
        ]
        stay += [f"image {image.get_id()} stays open" for image in self._made()]
        self._warnings += stay
        return "none" if stay else "complete"

    def _take_back(self) -> Rollback:
        self._filters.set_back()
        for image in self._made():
            image.delete()
        replaced = [it for it in self._backups.values() if not it.restore(self._filters.made)]
        order = list(self._before)
        for backup in replaced:
            if not backup.copy_is_whole:
                self._warnings.append(f"{backup.name} may keep some of the script's edits")
            if backup.copy is None:
                continue
            copy = backup.take_over()
            order[order.index(backup.id)] = copy.get_id()
            lacks = ". If its file has layer sets, symmetries or compression, the copy lacks those"
            self._warnings.append(
                f"{backup.name} was replaced by a copy made before the script: "
                f"it is now image {copy.get_id()}, and its layers have new ids"
                + (lacks if backup.facts["uri"] else "")
            )
            warn_of_filters(backup.facts, self._warnings)
        self._images.reorder(order)
        return "attempted" if replaced else "complete"

    def _order(self) -> list[int]:
        return [image.get_id() for image in self._images.all()]

    def _end(self) -> None:
        calls.listener = None
        self._targets.flush()
        while self._pushed_contexts > 0:
            self._pushed_contexts -= 1
            Gimp.context_pop()
        while self._groups:
            _, image = self._groups.popitem()
            if image.is_valid():
                image.undo_group_end()

    def _release(self) -> None:
        while self._backups:
            self._backups.popitem()[1].release()
        self.changed |= self._order() != self._before
        if self.changed:
            Gimp.displays_flush()


def _saves_xcf(call: Call) -> bool:
    return call.effect is Effect.SAVE and (path_in(call) or "").lower().endswith(".xcf")

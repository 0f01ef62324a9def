"""Noticing a script's edits as it makes them.

Opening an undo group marks an image as changed and drops its redo history, even if the group
stays empty. So each function that can edit is wrapped, and only the images it is given get one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Callable, Protocol

from .api import Gimp, GObject, has_window, last_error
from .images import Images

_CLASSES = (
    "Image Item Drawable Layer GroupLayer TextLayer Channel LayerMask Selection Path DrawableFilter"
)
_CLASSES_SINCE_3_2 = "VectorLayer LinkLayer Rasterizable"
_FUNCTIONS = re.compile(
    r"airbrush|clone|convolve|dodgeburn|eraser|heal|paintbrush|pencil|smudge|text_font"
    r"|edit_(named_)?(cut|paste)|floating_sel_|file_save|file_load|context_set_"
)
_ONLY_READS = re.compile(
    r"(stroke_|grid_)?(get|is|has|id|new|find|pick|type|export)(_|$)|_|do_"
    r"|(duplicate|copy|histogram|bounds|value|mask_bounds|mask_intersect|create_mask)$"
)
#: These must not happen inside a group: an edit after them would not mark the image as changed.
_ENDS_GROUP = re.compile(r"file_save|clean_all|undo_(disable|enable|freeze|thaw)|Image\.delete")
#: Writing to a buffer goes past the history, and reading from one must not add to it.
_BUFFERS = ("get_buffer", "get_shadow_buffer")


class Listener(Protocol):
    def will_use(self, image: Any, edits: bool, ends_group: bool) -> None: ...

    def failed(self, function: str, reason: str) -> None: ...


#: The running script's step.
listener: Listener | None = None
_originals: list[tuple[Any, str, Any]] = []


def install(images: Images) -> None:
    newer = [name for name in _CLASSES_SINCE_3_2.split() if hasattr(Gimp, name)]
    for owner in (getattr(Gimp, name) for name in _CLASSES.split() + newer):
        for name, member in list(vars(owner).items()):
            if hasattr(member, "is_method") and (name in _BUFFERS or not _ONLY_READS.match(name)):
                wrapper = _wrap(f"{owner.__name__}.{name}", getattr(owner, name), images)
                _replace(owner, name, wrapper if member.is_method() else staticmethod(wrapper))
    for name in filter(_FUNCTIONS.match, dir(Gimp)):
        _replace(Gimp, name, _wrap(name, getattr(Gimp, name), images))
    _replace(Gimp.Procedure, "run", _wrap_procedures(Gimp.Procedure.run))
    real_name = Gimp.Image.get_name

    def get_name(image: Any) -> str:
        name = real_name(image)
        was, alias = images.aliases.get(image.get_id(), (None, name))
        return str(alias if name == was else name)

    _replace(Gimp.Image, "get_name", get_name)
    if not has_window():
        # The same script then works with a window and without.
        _replace(Gimp.Display, "new", staticmethod(lambda image: None))


def uninstall() -> None:
    while _originals:
        setattr(*_originals.pop())


def _replace(owner: Any, name: str, replacement: Any) -> None:
    original = vars(owner)[name] if isinstance(owner, type) else getattr(owner, name)
    _originals.append((owner, name, original))
    setattr(owner, name, replacement)


def _wrap(name: str, function: Callable[..., Any], images: Images) -> Callable[..., Any]:
    ends_group = bool(_ENDS_GROUP.search(name))
    edits = not (ends_group or name.endswith(_BUFFERS))

    def call(*arguments: Any, **keywords: Any) -> Any:
        values = [*arguments, *keywords.values()]
        # A filter does not say whose it is.
        if listener and name.startswith("DrawableFilter"):
            values.append(images.active())
        return _observed(name, values, edits, ends_group, lambda: function(*arguments, **keywords))

    call.__name__, call.__doc__ = name.rpartition(".")[2], function.__doc__
    return call


def _wrap_procedures(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(procedure: Any, config: Any) -> Any:
        name = procedure.get_name()
        if listener is None or not isinstance(config, GObject.Object):
            return function(procedure, config)
        values = []
        for argument in procedure.get_arguments():
            if argument.value_type.name == "GimpCoreObjectArray":
                values.append(config.get_core_object_array(argument.name))
            elif argument.value_type.is_a(GObject.Object):
                values.append(config.get_property(argument.name))
        saves = name.endswith(("-export", "-save"))
        edits = not (saves or re.search("-(get|is|new|duplicate)(-|$)", name))
        return _observed(name, values, edits, saves, lambda: function(procedure, config))

    return run


def _observed(
    name: str, values: list[Any], edits: bool, ends_group: bool, call: Callable[[], Any]
) -> Any:
    global listener
    step, listener = listener, None  # The step's own calls are not the script's.
    if step is None:
        return call()
    try:
        for image in _images_in(values):
            step.will_use(image, edits, ends_group)
        result = call()
        if reason := last_error():
            step.failed(name, reason)
        return result
    finally:
        listener = step


def _images_in(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, (list, tuple)):
            yield from _images_in(value[:1])
        elif isinstance(value, (Gimp.Image, Gimp.Item)) and value.is_valid():
            yield value if isinstance(value, Gimp.Image) else value.get_image()

"""Noticing a script's calls as it makes them.

GIMP does not say what has changed. Opening an undo group marks an image as changed and drops its
redo history, even if the group stays empty. So each function that may do more than read is wrapped.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Callable, Protocol

from .api import Gegl, Gimp, GObject, has_window, last_error
from .effects import Effect, effect_of, effect_of_procedure, is_watched
from .images import ALIASED, Images

_CLASSES = frozenset(
    "Image Item Drawable Channel LayerMask Selection Path DrawableFilter Rasterizable "
    "Resource Brush Gradient Palette Pattern".split()
)
_GEGL_WRITERS = {"Node": ("process", "blit_buffer"), "Processor": ("work",)}


@dataclass(frozen=True)
class Call:
    name: str
    effect: Effect
    #: The object that it is called on, if any, and then its arguments.
    values: list[Any]
    #: Whether it goes through `Gimp.Procedure.run`, and with what.
    is_procedure: bool = False
    config: Any = None

    def given(self, kind: Any) -> list[Any]:
        return [value for value in _flattened(self.values) if isinstance(value, kind)]


class Listener(Protocol):
    def before(self, call: Call) -> None: ...

    def after(self, call: Call, result: Any, error: str | None) -> None: ...


#: The running script's step.
listener: Listener | None = None
_originals: list[tuple[Any, str, Any]] = []


def install(images: Images) -> None:
    for title in dir(Gimp):
        if title in _CLASSES or title.endswith("Layer"):
            owner = getattr(Gimp, title)
            _watch(owner, f"{title}.", vars(owner))
    _watch(Gimp, "", dir(Gimp))
    _watch(Gegl.Buffer, "Gegl.Buffer.", vars(Gegl.Buffer))
    for title, names in _GEGL_WRITERS.items():
        _watch(getattr(Gegl, title), f"Gegl.{title}.", names)
    _replace(Gimp.Procedure, "run", _watching_procedures(Gimp.Procedure.run))
    for name in ALIASED:
        _replace(Gimp.Image, name, images.aliased(name, getattr(Gimp.Image, name)))
    _replace(Gimp, "get_images", images.without_hidden(Gimp.get_images))
    if not has_window():
        # The same script then works with a window and without.
        _replace(Gimp.Display, "new", staticmethod(lambda image: None))
        # It would draw every image in the background, for nobody.
        _replace(Gimp, "displays_flush", lambda: True)


def uninstall() -> None:
    while _originals:
        setattr(*_originals.pop())


def sees_everything() -> bool:
    """Whether one function of each kind is wrapped. PyGObject has changed how it stores them."""
    samples = (Gimp.Layer.new, Gimp.Layer.set_opacity, Gimp.Selection.none, Gimp.pencil)
    return all(isinstance(sample, _Watched) for sample in samples)


class _Watched:
    def __init__(self, name: str, original: Any, instance: Any = None) -> None:
        self._name, self._original, self._instance = name, original, instance

    def __get__(self, instance: Any, owner: Any = None) -> _Watched:
        # Python binds the original, be it a method, a static method or a constructor.
        bound = getattr(owner if instance is None else instance, _kept_as(self._name))
        return _Watched(self._name, bound, instance)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if listener is None:
            return self._original(*arguments, **keywords)
        values = [] if self._instance is None else [self._instance]
        call = Call(self._name, effect_of(self._name), [*values, *arguments, *keywords.values()])
        return _observed(call, lambda: self._original(*arguments, **keywords))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self._original.__doc__


def _watch(owner: Any, prefix: str, names: Iterable[str]) -> None:
    for name in list(names):
        if name[0].islower() and is_watched(prefix + name) and callable(getattr(owner, name, None)):
            original = _member(owner, name)
            setattr(owner, _kept_as(prefix + name), original)
            _replace(owner, name, _Watched(prefix + name, original))


def _kept_as(name: str) -> str:
    return f"_unwatched {name}"


def _member(owner: Any, name: str) -> Any:
    return vars(owner)[name] if isinstance(owner, type) else getattr(owner, name)


def _replace(owner: Any, name: str, replacement: Any) -> None:
    _originals.append((owner, name, _member(owner, name)))
    setattr(owner, name, replacement)


def _watching_procedures(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(procedure: Any, config: Any) -> Any:
        if listener is None or not isinstance(config, GObject.Object):
            return function(procedure, config)
        values = []
        for argument in procedure.get_arguments():
            if argument.value_type.name == "GimpCoreObjectArray":
                values.append(config.get_core_object_array(argument.name))
            elif argument.value_type.is_a(GObject.Object):
                values.append(config.get_property(argument.name))
        name = procedure.get_name()
        effect = effect_of_procedure(name, procedure.get_proc_type() == Gimp.PDBProcType.INTERNAL)
        call = Call(name, effect, values, True, config)
        return _observed(call, lambda: function(procedure, config))

    return run


def _observed(call: Call, make: Callable[[], Any]) -> Any:
    global listener
    step, listener = listener, None  # The step's own calls are not the script's.
    if step is None:
        return make()
    try:
        step.before(call)
        if last_error():
            # A function that never reaches GIMP would get the blame for an earlier one.
            Gimp.version()
        result = make()
        step.after(call, result, last_error())
        return result
    finally:
        listener = step


def _flattened(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if not isinstance(value, (list, tuple)):
            yield value
        elif value and isinstance(value[0], GObject.Object):
            yield from value

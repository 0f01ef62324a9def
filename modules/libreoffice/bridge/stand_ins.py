"""A script's names. They stand in for the office's objects, to see it load, store and dispatch.

UNO fails at these in silence, and has no hook that runs before them.
"""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Iterator
from typing import Any, Callable

import uno

from lmm_bridge import SCRIPT_FILE

from . import commands, loading, storing
from .calls import Call, Report

_OPTIONS = (tuple, list)
#: By method: what makes the call in the script's place, and the arguments that it expects.
_CHECKS: dict[str, tuple[Callable[..., Any], tuple[Any, ...]]] = {
    "loadComponentFromURL": (loading.load, (str, str, int, _OPTIONS)),
    "queryGraphic": (loading.load_graphic, (_OPTIONS,)),
    "store": (storing.store, ()),
    "storeSelf": (storing.store, (_OPTIONS,)),
    "storeAsURL": (storing.store_at, (str, _OPTIONS)),
    "storeToURL": (storing.store_at, (str, _OPTIONS)),
    "storeGraphic": (storing.export_graphic, (object, _OPTIONS)),
    "filter": (storing.export_graphic, (_OPTIONS,)),
    "executeDispatch": (commands.execute, (object, str, str, int, _OPTIONS)),
    "dispatch": (commands.dispatch, (object, _OPTIONS)),
}
#: The services that have such a method, and the members that lead to them.
_SERVICES = re.compile(
    r"[./](theDesktop|Desktop|DispatchHelper|GraphicExportFilter|GraphicProvider|theServiceManager)$"
)
_TO_SERVICES = re.compile(r"createInstance\w*|get(Value)?ByName")
_TO_DOCUMENTS = re.compile(
    r"(get)?(Current|Active)?(Components?|Controller|Frames?|Model|ByIndex)"
    r"|createEnumeration|nextElement|(find|query)Frames?|loadComponentFromURL|queryDispatch"
)
_NEEDS_DOCUMENTS = re.compile(r"\b(store(Self|AsURL|ToURL)?|queryDispatch)\b")

_own_context = uno.getComponentContext


class Script:
    def __init__(self, report: Report) -> None:
        self.report = report
        self._text = "".join(linecache.getlines(SCRIPT_FILE))
        # `real == stand_in` is false, so documents get one only where it is of use.
        self.follows_documents = bool(_NEEDS_DOCUMENTS.search(self._text))

    def names(self, document: Any) -> dict[str, Any]:
        office = self.report.office
        context, desktop = self.stand_in(office.context), self.stand_in(office.desktop)
        if self.follows_documents:
            document = self.stand_in(document)

        def component_context() -> Any:
            """Beside the office, Python's own context can do nothing but connect to one."""
            is_script = sys._getframe(1).f_code.co_filename == SCRIPT_FILE
            return context if is_script and "UnoUrlResolver" not in self._text else _own_context()

        uno.getComponentContext = component_context
        return {
            "uno": uno,
            "ctx": context,
            "desktop": desktop,
            "doc": document,
            "XSCRIPTCONTEXT": ScriptContext(context, desktop, document),
        }

    def stand_in(self, real: Any, source: Any = None) -> Any:
        if isinstance(real, tuple):
            return tuple(map(self.stand_in, real))
        return StandIn(real, self, source) if type(real).__name__ == "pyuno" else real


class ScriptContext:
    """What a macro gets as `XSCRIPTCONTEXT`."""

    def __init__(self, context: Any, desktop: Any, document: Any) -> None:
        self.ComponentContext, self.Desktop, self.Document = context, desktop, document

    def getComponentContext(self) -> Any:
        return self.ComponentContext

    def getDesktop(self) -> Any:
        return self.Desktop

    def getDocument(self) -> Any:
        return self.Document

    def getInvocationContext(self) -> None:
        """No button or event of a document started the script."""


class StandIn:
    #: With this mark, PyUNO passes `value` wherever the stand-in is an argument.
    __pyunostruct__ = True

    value: Any
    _script: Script
    _source: Any

    def __init__(self, real: Any, script: Script, source: Any) -> None:
        vars(self).update(value=real, _script=script, _source=source)

    def __getattr__(self, name: str) -> Any:
        real, script = self.value, self._script
        member = getattr(real, name)
        leads_on = name.endswith("ServiceManager") or (
            script.follows_documents and _TO_DOCUMENTS.fullmatch(name)
        )
        if not callable(member):
            return script.stand_in(member) if leads_on else member
        if not (leads_on or name in _CHECKS or _TO_SERVICES.fullmatch(name)):
            return member

        def method(*arguments: Any, **keywords: Any) -> Any:
            check, kinds = _CHECKS.get(name, (None, ()))
            if check and len(arguments) == len(kinds) and all(map(isinstance, arguments, kinds)):
                result = check(Call(script.report, real, member, self._source), *arguments)
            else:
                result = member(*arguments, **keywords)
            is_service = any(isinstance(a, str) and _SERVICES.search(a) for a in arguments[:1])
            return script.stand_in(result, real) if leads_on or is_service else result

        return method

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.value, name, value)

    def __dir__(self) -> list[str]:
        return dir(self.value)

    def __repr__(self) -> str:
        return repr(self.value)

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, StandIn) else other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __len__(self) -> int:
        return len(self.value)

    def __contains__(self, item: Any) -> bool:
        return item in self.value

    def __iter__(self) -> Iterator[Any]:
        return map(self._script.stand_in, self.value)

    def __getitem__(self, key: Any) -> Any:
        return self._script.stand_in(self.value[key])

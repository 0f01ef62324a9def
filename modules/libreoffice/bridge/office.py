"""One running office, and the plumbing that UNO asks for."""

from __future__ import annotations

from typing import Any

import uno
from com.sun.star.beans import PropertyValue

from .documents import Documents
from .memory import Memory


def properties(**values: Any) -> tuple[Any, ...]:
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def filter_data(**values: Any) -> Any:
    return uno.Any("[]com.sun.star.beans.PropertyValue", properties(**values))


class Office:
    def __init__(self, context: Any, is_private: bool) -> None:
        self.context = context
        #: Whether the hub started it. Only such an office may be forked.
        self.is_private = is_private
        #: Set when the connection to it breaks.
        self.gone = False
        self.desktop = self.create("frame.Desktop")
        self.callbacks = self.create("awt.AsyncCallback")
        product = self.create("configuration.ConfigurationProvider").createInstanceWithArguments(
            "com.sun.star.configuration.ConfigurationAccess",
            properties(nodepath="/org.openoffice.Setup/Product"),
        )
        self.version = str(product.ooSetupVersionAboutBox)
        self.documents = Documents(self.desktop, self.singleton("frame.theGlobalEventBroadcaster"))
        #: The documents that proved too large to copy before each script.
        self.too_large: set[str] = set()
        #: What the state has found out. Any script that may edit empties it.
        self.memory = Memory()
        #: The formulas that fail, which a script is compared against.
        self.formula_memory = Memory()

    def create(self, service: str) -> Any:
        manager = self.context.ServiceManager
        return manager.createInstanceWithContext(f"com.sun.star.{service}", self.context)

    def singleton(self, name: str) -> Any:
        return self.context.getValueByName(f"/singletons/com.sun.star.{name}")

    def load(self, url: str, **options: Any) -> Any:
        """Without a `MacroExecutionMode` or an `UpdateDocMode`, neither macros nor links run."""
        document = self.desktop.loadComponentFromURL(url, "_blank", 0, properties(**options))
        if document is None:
            raise ValueError("LibreOffice could not read it")
        return document

    def export(self, document: Any, filter_name: str, **options: Any) -> bytes:
        """Through a stream, since the office may see other folders than the bridge."""
        stream = self.create("io.SequenceOutputStream")
        arguments = properties(FilterName=filter_name, OutputStream=stream, **options)
        document.storeToURL("private:stream", arguments)
        return bytes(stream.getWrittenBytes().value)

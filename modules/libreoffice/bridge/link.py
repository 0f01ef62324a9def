"""The way to the office: this very process, a private pipe, or the user's UNO port."""

from __future__ import annotations

import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import uno
import unohelper
from com.sun.star.connection import NoConnectException
from com.sun.star.lang import XEventListener

from lmm_bridge import Settings, Unavailable

from .office import Office

#: A first start of the office on a slow machine takes well under this.
START_SECONDS = 120
RETRY_SECONDS = 0.2


class Link(unohelper.Base, XEventListener):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        #: The office imports this module before it runs any Python.
        self.inside = "pythonloader" in sys.modules
        #: Set when there is nothing more to serve.
        self.ended = threading.Event()
        self._is_private = settings.launched
        self._pipe = os.environ.get("LIBREMODULAR_UNO_PIPE")
        self._port = settings.values.get("uno_port")
        self._office: Office | None = None

    def office(self) -> Office:
        """Connects again if the office has restarted."""
        office = self._office
        if office is None or office.gone:
            context = uno.getComponentContext()
            context = context if self.inside else self._connect(context)
            office = self._office = Office(context, self._is_private)
        return office

    def wait_for_office(self) -> None:
        # A pipe is named by the launcher, which has only just started the office.
        deadline = time.monotonic() + (START_SECONDS if self._pipe else 0)
        while time.monotonic() < deadline:
            with suppress(Unavailable):
                self.office()
                return
            time.sleep(RETRY_SECONDS)
        self.office()

    def close(self) -> None:
        office = self._office
        self.ended.set()
        if office is not None and not office.gone:
            office.documents.stop_listening()

    def disposing(self, _event: Any) -> None:
        if self._office is not None:
            self._office.gone = True
            if self._pipe:
                # No later office will have this pipe's name.
                self.ended.set()

    def _connect(self, local: Any) -> Any:
        create = local.ServiceManager.createInstance
        port = f"socket,host=127.0.0.1,port={self._port}"
        try:
            connection = create("com.sun.star.connection.Connector").connect(
                f"pipe,name={self._pipe}" if self._pipe else f"{port},tcpNoDelay=1"
            )
        except NoConnectException:
            advice = "LibreOffice is not running: start it with `libremodular-launch libreoffice`"
            if not self._pipe:
                advice += f", or with soffice --accept='{port};urp;'"
            raise Unavailable(advice) from None
        bridge = create("com.sun.star.bridge.BridgeFactory").createBridge(
            "", "urp", connection, None
        )
        bridge.addEventListener(self)
        return bridge.getInstance("StarOffice.ComponentContext")

"""Both sides prove that they hold the token, which never crosses the wire."""

from __future__ import annotations

import hmac
import os
import re
from dataclasses import dataclass

from . import system
from .frames import PROTOCOL, Message

_HEX_64 = re.compile("[0-9a-fA-F]{64}")
#: Room for the token and whatever an editor put around it.
_MAX_TOKEN_FILE_BYTES = 256


class Rejected(Exception):
    """The opening cannot go on. The message goes to a peer that has proved nothing."""


@dataclass(frozen=True)
class Endpoint:
    """What a proof is bound to."""

    module: str
    port: int
    token_path: str

    def token(self) -> str:
        """Read anew each time, so that a rotated token stops working at once."""
        try:
            with system.open_to_read(self.token_path) as file:
                # A pipe that is empty for now gives None.
                content = file.read(_MAX_TOKEN_FILE_BYTES) or b""
        except OSError as error:
            raise Rejected(
                f"the bridge cannot read its token file ({error.strerror}); "
                "run `libremodular-mcp init`, or set LIBREMODULAR_TOKEN_PATH for the application"
            ) from error
        token = content.decode("utf-8", "replace").lstrip("\ufeff").strip()
        if not _HEX_64.fullmatch(token):
            raise Rejected(
                "the bridge's token file does not hold 64 hex digits; "
                "run `libremodular-mcp init --rotate`"
            )
        return token


class Handshake:
    """One connection's opening, from its `hello`."""

    def __init__(self, endpoint: Endpoint, hello: Message) -> None:
        if hello["type"] != "hello" or not _HEX_64.fullmatch(str(hello.get("nonce"))):
            raise Rejected("a connection must open with a hello")
        if hello.get("protocol") != PROTOCOL:
            raise Rejected(
                f"this bridge speaks protocol {PROTOCOL} and the hub another; "
                "load the bridge file that came with the hub"
            )
        if hello.get("module") != endpoint.module:
            raise Rejected(f"this port belongs to the {endpoint.module} bridge")
        self._endpoint = endpoint
        self._token = endpoint.token()
        self._nonces = (hello["nonce"], os.urandom(32).hex())

    def challenge(self) -> Message:
        return {
            "type": "challenge",
            "protocol": PROTOCOL,
            "module": self._endpoint.module,
            "nonce": self._nonces[1],
            "proof": self._proof("bridge"),
        }

    def verify(self, message: Message) -> None:
        offered = str(message.get("proof")).encode("ascii", "replace")
        if message["type"] != "proof" or not hmac.compare_digest(
            offered, self._proof("hub").encode()
        ):
            raise Rejected("the proof does not match the bridge's token")

    def is_current(self) -> bool:
        """Whether the token is still the one that this connection proved."""
        try:
            return self._endpoint.token() == self._token
        except Rejected:
            return False

    def _proof(self, role: str) -> str:
        endpoint = self._endpoint
        text = "libremodular/{} {} {} {} {} {}".format(
            PROTOCOL, role, endpoint.module, endpoint.port, *self._nonces
        )
        return hmac.new(self._token.encode(), text.encode(), "sha256").hexdigest()

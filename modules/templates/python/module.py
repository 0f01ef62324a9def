"""The component. The hub makes a new one for each call, so it remembers nothing.

Import at the top: only what is imported during the build exists at run time. A function of the
contract that fails raises `componentize_py_types.Err`; let it pass, and the hub reports it.
"""

import json
import re

from wit_world import exports
from wit_world.exports.application import Grants
from wit_world.imports.bridges import Socket
from wit_world.imports.programs import Launcher
from wit_world.imports.types import Outcome, Page, Picture, RunOptions, Script, Snapshot, Versions


def launcher(grants: Grants) -> Launcher:
    assert grants.launcher, "a mode has a launcher or a socket"
    return grants.launcher


def bridge(grants: Grants) -> Socket:
    """The bridge in the user's own application, or the one that the hub launches."""
    return grants.socket or launcher(grants).bridge("instance")


class Application(exports.Application):
    def probe(self, grants: Grants) -> Versions:
        if grants.socket:
            return grants.socket.greet()
        number = re.search(r"\d+\.\S+", launcher(grants).version("app"))
        return Versions(application=number[0] if number else None, bridge=None)

    def execute(self, grants: Grants, script: Script, options: RunOptions) -> Outcome:
        return bridge(grants).run(script, "{}")

    def state(self, grants: Grants, page: Page) -> Snapshot:
        socket = bridge(grants)
        reply = socket.call("state", json.dumps({"offset": page.offset, "limit": page.limit}))
        return Snapshot(socket.greet(), reply.body, reply.warnings)

    def capture(self, grants: Grants, max_size: int) -> Picture:
        reply = bridge(grants).call("capture", json.dumps({"max_size": max_size}))
        return Picture(reply.picture, reply.warnings)

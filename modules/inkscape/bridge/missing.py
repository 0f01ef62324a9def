"""The part of the state that needs the system: the fonts and files that a drawing lacks."""

from __future__ import annotations

import subprocess

from lmm_bridge import Reply, Request

from . import fonts, links
from .drawing import Drawing, decoded, read

MAX_LISTED = 20
#: As in the rest of the state.
MAX_CHARACTERS = 200


class Missing:
    def __init__(self) -> None:
        self._installed = fonts.Installed()
        #: Of the last drawing, and what that names.
        self._digest: int | None = None
        self._fonts: list[list[str]] = []
        self._links: list[links.Link] = []

    def state(self, request: Request) -> Reply:
        drawing = Drawing.of(request)
        content = read(drawing.file)
        if self._digest != hash(content):
            self._fonts, self._links = fonts.named(content), list(links.links(decoded(content)[0]))
            self._digest = hash(content)
        reasons = links.unreadable(self._links, drawing.folder)
        denied = [error for error in reasons.values() if isinstance(error, PermissionError)]
        request.warnings += map(links.outside, denied[: links.MAX_WARNINGS])
        found = {"missing_files": list(reasons)}
        try:
            found["missing_fonts"] = self._installed.lacks(self._fonts)
        except (OSError, subprocess.CalledProcessError) as error:
            request.warnings.append(f"missing fonts were not looked for: fc-list failed ({error})")
        state: dict[str, object] = {}
        for key, names in found.items():
            if names:
                state[key] = [name[:MAX_CHARACTERS] for name in names[:MAX_LISTED]]
            if len(names) > MAX_LISTED:
                state[f"{key}_total"] = len(names)
        return Reply(state)

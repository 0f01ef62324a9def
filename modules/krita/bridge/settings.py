"""What scripts set in Krita itself, outside any document."""

from __future__ import annotations

import os
from typing import Any

from krita import Krita

from .patching import Method, Patches, method

_UNSET = "\0"
_PALETTE_EDITS = (
    "addEntry addGroup changeGroupName moveGroup removeEntry removeGroup setColumnCount setComment"
).split()


class ScriptSettings:
    def __init__(self) -> None:
        #: Krita writes them to its own file only now and then.
        self._values: dict[tuple[str, str], str] = {}
        self._profiles: list[str] = []
        self._has_palette_edits = False
        #: What the running script found, and what of its doing cannot be taken back.
        self._earlier: dict[tuple[str, str], str] = {}
        self._lasting: set[str] = set()

    def saved(self) -> dict[str, Any]:
        return {
            "settings": [[*key, value] for key, value in self._values.items()],
            "profiles": list(self._profiles),
            "has_palette_edits": self._has_palette_edits,
        }

    def restore(self, saved: dict[str, Any]) -> list[str]:
        """Returns what is lost."""
        application = Krita.instance()
        for group, name, value in saved["settings"]:
            self._write(group, name, value)
        lost = ["the changes to palettes"] if saved["has_palette_edits"] else []
        for path in saved["profiles"]:
            if os.path.isfile(path) and application.addProfile(path):
                self._profiles.append(path)
            else:
                lost.append(f"the colour profile {path}")
        return lost

    def roll_back(self) -> list[str]:
        """Returns what stays."""
        for (group, name), value in self._earlier.items():
            if value == _UNSET:
                # Krita cannot remove a setting, and an empty one is not its default.
                self._lasting.add(f"the new setting {name!r}")
            else:
                self._write(group, name, value)
        return sorted(self._lasting)

    def patches(self) -> Patches:
        """For the next script."""
        self._earlier, self._lasting = {}, set()
        write, add = method("Krita", "writeSetting"), method("Krita", "addProfile")

        def write_setting(application: Any, group: str, name: str, value: str) -> None:
            earlier = application.readSetting(group, name, _UNSET)
            write(application, group, name, value)
            self._earlier.setdefault((group, name), earlier)
            self._values[group, name] = value

        def add_profile(application: Any, profilePath: str) -> Any:
            was_added = add(application, profilePath)
            if was_added and os.path.abspath(profilePath) not in self._profiles:
                self._profiles.append(os.path.abspath(profilePath))
            return was_added

        return {
            ("Krita", "writeSetting"): write_setting,
            ("Krita", "addProfile"): add_profile,
            **{("Palette", name): self._noting(method("Palette", name)) for name in _PALETTE_EDITS},
        }

    def _noting(self, call: Method) -> Method:
        def edit(*given: Any, **named: Any) -> Any:
            self._has_palette_edits = True
            self._lasting.add("the change to a palette")
            return call(*given, **named)

        return edit

    def _write(self, group: str, name: str, value: str) -> None:
        Krita.instance().writeSetting(group, name, value)
        self._values[group, name] = value

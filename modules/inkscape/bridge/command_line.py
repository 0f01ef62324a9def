"""What one run of Inkscape is asked to do, read from its arguments."""

from __future__ import annotations

from collections.abc import Sequence

_SHORT = {"-o": "--export-filename", "-i": "--export-id", "-t": "--export-use-hints"}
#: Their value may be the next argument.
_WITH_VALUE = ("--actions", "--export-filename", "--export-id", "--export-type", "--select")


class CommandLine:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.program = arguments[0]
        self.inputs: list[str] = []
        self.options: dict[str, str] = {}
        words = iter(arguments[1:])
        for word in words:
            name, equals, value = word.partition("=")
            name = _SHORT.get(name, name)
            if not word.startswith("-"):
                self.inputs.append(word)
            else:
                is_apart = not equals and name in _WITH_VALUE
                self.options[name.lstrip("-")] = next(words, "") if is_apart else value
        actions = (each.partition(":") for each in self.options.get("actions", "").split(";"))
        #: Each name with its argument.
        self.actions = [(name.strip(), value.strip()) for name, _, value in actions if name.strip()]

    def opened(self) -> list[str]:
        return [*self.inputs, *(value for name, value in self.actions if name == "file-open")]

    def settings(self) -> list[tuple[str, str]]:
        """An export's options and actions have the same names, and the options come first."""
        return [*self.options.items(), *self.actions]

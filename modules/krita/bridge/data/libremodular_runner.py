"""For `kritarunner`, which imports a module by name and cannot run a file."""

import runpy


def main(arguments: list[str]) -> None:
    runpy.run_path(arguments[0])

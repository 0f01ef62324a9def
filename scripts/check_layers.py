"""Usage: check_layers.py [CHECKOUT]

Prints each place that breaks one of these rules, and fails if there is any:

- The folders of host/src import only down `LAYERS`, and never in a cycle.
- Of the host, only host/sys and tests use the operating system directly.
- Of the bridge core, only the folder `system` does.
"""

from __future__ import annotations

import ast
import graphlib
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

#: From the top. A folder, or a file directly in host/src, may import from its own line and below.
LAYERS = [
    "cli mcp",
    "desktop hub",
    "runtime",
    "capability",
    "instance",
    "bridge endpoint history",
    "policy",
    "config",
    "package",
    "call",
    "user outcome text sync json format",
]
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}

SYSTEM_CRATES = ("libc", "rustix")
SYSTEM_WORD = re.compile(r"\b(?:unix|libc|rustix)\b")

SYSTEM_MODULES = "fcntl grp mmap posix pty pwd resource select selectors signal termios".split()
#: Of the modules that differ between systems, what the core may use anywhere.
PORTABLE = {
    "ctypes": "c_ulong py_object pythonapi",
    "os": "_exit close environ fsdecode fsencode fspath getpid listdir lstat makedirs path pipe "
    "read rename stat unlink urandom write",
    "socket": "IPPROTO_TCP TCP_NODELAY create_server socket",
    "time": "gmtime monotonic sleep strftime time",
}

_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.S
)


def host_imports(checkout: Path) -> Iterator[str]:
    source = checkout / "host/src"
    files = [file for file in _without_tests(source, "*.rs") if file != source / "lib.rs"]
    owners = {file: file.relative_to(source).parts[0].removesuffix(".rs") for file in files}
    graph: dict[str, set[str]] = {owner: set() for owner in owners.values()}
    for name in graph:
        if name not in DEPTHS:
            yield f"host/src: {name} has no place in LAYERS"
    for file, owner in owners.items():
        nesting = len(file.relative_to(source).parts) - (file.name == "mod.rs")
        for name in sorted(_top_level_names(file.read_text(), nesting) & graph.keys() - {owner}):
            if owner in DEPTHS and DEPTHS.get(name, len(LAYERS)) < DEPTHS[owner]:
                yield f"{file.relative_to(checkout)}: imports {name}, which is above {owner}"
            else:
                graph[owner].add(name)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"host/src: these import each other: {' -> '.join(reversed(error.args[1]))}"


def _top_level_names(rust: str, nesting: int) -> set[str]:
    """The first part of each path from the crate's root, in a module `nesting` levels below it."""
    tokens = re.findall(r"\w+|::|\S", _COMMENT_OR_LITERAL.sub(" ", rust))
    names = set()
    #: For each open brace: whether it opens a module, or the list in `crate::{...}`.
    braces: list[str] = []
    for at, token in enumerate(tokens):
        up = ["super", "::"] * (nesting + braces.count("module"))
        follows_root = any(
            tokens[max(0, at - len(way)) : at] == way for way in (["crate", "::"], up)
        )
        if token == "{":
            is_module = tokens[max(0, at - 2)] == "mod"
            braces.append("list" if follows_root else "module" if is_module else "other")
        elif token == "}":
            del braces[-1:]
        elif follows_root or (braces[-1:] == ["list"] and tokens[at - 1] in ("{", ",")):
            names.add(token)
    return names


def host_system_use(checkout: Path) -> Iterator[str]:
    host = checkout / "host"
    for file in [*_without_tests(host, "*.rs"), *_without_tests(host, "Cargo.toml")]:
        if file.is_relative_to(host / "sys"):
            continue
        place, text = file.relative_to(checkout), file.read_text()
        if file.suffix == ".rs":
            for number, line in enumerate(text.splitlines(), 1):
                if word := SYSTEM_WORD.search(line):
                    yield f"{place}:{number}: `{word[0]}` belongs in host/sys"
        else:
            for crate in _dependencies(tomllib.loads(text)):
                if crate in SYSTEM_CRATES:
                    yield f"{place}: only host/sys may depend on {crate}"


def _dependencies(manifest: dict[str, Any]) -> Iterator[str]:
    """Without those of the tests."""
    for table in (manifest, *manifest.get("target", {}).values()):
        for kind in ("dependencies", "build-dependencies"):
            for name, entry in table.get(kind, {}).items():
                yield entry.get("package", name) if isinstance(entry, dict) else name


def core_system_use(checkout: Path) -> Iterator[str]:
    for file in _without_tests(checkout / "bridges", "*.py"):
        if file.is_relative_to(checkout / "bridges/lmm_bridge/system"):
            continue
        for line, name in sorted(_system_names(ast.parse(file.read_text()))):
            yield f"{file.relative_to(checkout)}:{line}: `{name}` belongs in lmm_bridge/system"


def _system_names(tree: ast.AST) -> Iterator[tuple[int, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for each in node.names:
                # Under another name, its uses would go unseen.
                if each.name in SYSTEM_MODULES or (each.asname and each.name in PORTABLE):
                    yield node.lineno, each.name
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            for each in node.names:
                if node.module in SYSTEM_MODULES or not _is_portable(node.module, each.name):
                    yield node.lineno, f"{node.module}.{each.name}"
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if not _is_portable(node.value.id, node.attr):
                yield node.lineno, f"{node.value.id}.{node.attr}"
        elif isinstance(node, ast.Constant) and str(node.value).startswith(("/proc", "/dev/")):
            yield node.lineno, str(node.value)


def _is_portable(module: str, name: str) -> bool:
    return module not in PORTABLE or name in PORTABLE[module].split()


def _without_tests(folder: Path, pattern: str) -> list[Path]:
    found = sorted(folder.rglob(pattern))
    return [file for file in found if "tests" not in file.relative_to(folder).parts]


def main() -> None:
    checkout = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]
    problems = [*host_imports(checkout), *host_system_use(checkout), *core_system_use(checkout)]
    for problem in problems:
        print(problem)
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()

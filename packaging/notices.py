"""Usage: notices.py CARGO_MANIFEST=TARGET...

Prints the licence notices of the crates that these workspaces link for these targets, each text once.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

NOTICE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def cargo(manifest: str, *arguments: str) -> str:
    command = ["cargo", *arguments, "--locked", "--manifest-path", manifest]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates(manifest: str, target: str) -> Iterator[dict[str, Any]]:
    edges = "--edges=normal,no-proc-macro"
    tree = cargo(manifest, "tree", "--workspace", edges, "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for crate in json.loads(cargo(manifest, "metadata", "--format-version=1"))["packages"]:
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked:
            yield crate


def notices(crate: dict[str, Any]) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    files = [file for file in folder.iterdir() if file.name.upper().startswith(NOTICE_NAMES)]
    texts = [file.read_text(errors="replace").strip() for file in files if file.is_file()]
    authors = ", ".join(crate["authors"]) or f"the authors of {crate['name']}"
    return texts or [f"By {authors}, under {crate['license']}. The crate has no licence file."]


def main(builds: list[str]) -> None:
    users: defaultdict[str, set[str]] = defaultdict(set)
    for build in builds:
        for crate in linked_crates(*build.split("=")):
            for text in notices(crate):
                users[text].add(f"{crate['name']} {crate['version']} ({crate['license']})")
    print("The LibreModular programs contain the following work of others.")
    for crates, text in sorted((sorted(crates), text) for text, crates in users.items()):
        print("", "=" * 79, *crates, "-" * 79, text, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])

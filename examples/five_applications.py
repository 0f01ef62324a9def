"""Usage: five_applications.py PROGRAM FOLDER

One job across all five applications, each headless and confined, from a table to a deck and a
report. They pass files through FOLDER, the one place outside their own that they are granted.
It needs GIMP 3 and Blender 4: on an older system, run it through scripts/debian13.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

from mcp_client import connect

STEPS = [
    ("libreoffice-calc", "table.py"),
    ("inkscape", "chart.py"),
    ("blender", "render.py"),
    ("gimp", "cover.py"),
    ("krita", "paper.py"),
    ("libreoffice-impress", "deck.py"),
    ("libreoffice-writer", "report.py"),
]


def run(program: str, shared: Path) -> None:
    shared.mkdir(parents=True, exist_ok=True)
    config = f"[security]\nextra_write_roots = [{json.dumps(str(shared), ensure_ascii=False)}]\n"
    for target, _ in STEPS:
        config += f'[apps.{target}]\nenabled = true\nmode = "headless"\n'

    with connect(program, config) as hub:
        for target, name in STEPS:
            # The folder takes the place of the first line, so line numbers stay right.
            _, script = (Path(__file__).parent / "daylight" / name).read_text().split("\n", 1)
            script = f"SHARED = {str(shared)!r}\n{script}"
            answer, _ = hub.call(
                "execute_script", target_app=target, script_content=script, timeout_s=300
            )
            if answer["status"] != "ok":
                sys.exit(f"error: {target}: {json.dumps(answer, indent=2)}")
            made = [Path(file) for file in answer["files"]]
            print(f"{target:20}", *(file.name for file in made if file.parent == shared))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    run(sys.argv[1], Path(sys.argv[2]).resolve())

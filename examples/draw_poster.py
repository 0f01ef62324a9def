"""Usage: draw_poster.py PROGRAM PICTURE

Draws a poster in Inkscape through a real MCP exchange, in a throwaway home folder.
"""

from __future__ import annotations

import sys
from pathlib import Path

from mcp_client import connect

CARELESS = "import shutil\nshutil.rmtree('drawings')\n"


def draw(program: str, picture: Path) -> None:
    with connect(program, "[apps.inkscape]\nenabled = true\n") as hub:
        (module,) = hub.call("get_state", target_app="hub")[0]["state"]["modules"]
        if not module["connected"]:
            sys.exit(f"error: {module['reason']}")
        print(f"get_state       Inkscape {module['app_version']} is connected")

        answer, _ = hub.call("execute_script", target_app="inkscape", script_content=CARELESS)
        print(f"execute_script  {answer['status']}: {answer['reason'].splitlines()[1].strip()}")

        script = (Path(__file__).parent / "demo/poster.py").read_text()
        answer, _ = hub.call("execute_script", target_app="inkscape", script_content=script)
        if answer["status"] != "ok":
            sys.exit(f"error: {answer.get('reason') or answer['error']['traceback']}")
        print(f"execute_script  ok in {answer['duration_ms']} ms: {answer['result']}")

        answer, _ = hub.call("get_state", target_app="inkscape")
        if not answer["screenshot"]:
            sys.exit(f"error: {answer['warnings']}")
        layers = ", ".join(layer["label"] for layer in answer["state"]["layers"])
        print(f"get_state       {answer['state']['element_count']} elements; layers: {layers}")
        picture.write_bytes(Path(answer["screenshot"]).read_bytes())
    print(f"The picture is {picture.resolve()}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(sys.argv[1], Path(sys.argv[2]))

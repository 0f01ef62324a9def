"""Blender through the hub, against another MCP server."""

import functools
import random
import sys
import time

from harness.libreoffice import running

from . import work
from .report import COMPARISON, comparison, faster, interleaved, table
from .stage import PROGRAMS

RIVAL_PORT = 9876
#: Calls in a row, after one that empties the scene.
BURST = 10
#: Longer than either side's polling interval, so that a call finds it at any point of it.
LONGEST_PAUSE_S = 0.1
#: Pauses after a change: with no graphics card, the window draws it for more than a second.
DRAWING_S, AT_REST_S = 1.0, 3.0


def open_rival(stage):
    """mcp-for-blender, connected to its add-on in a Blender with a window, and a way to call it."""
    home = stage.home()
    env = {**stage.rival_environment(home), **stage.window_environment()}
    command = ["blender", "--python", PROGRAMS / "load_rival.py"]
    stage.enter_context(running(home, command, RIVAL_PORT, **env))
    rival = stage.enter_context(stage.start_rival(home))
    rival.initialize()

    def call(script):
        text = rival.tool("execute_blender_code", code=script)[0]["text"]
        assert text.startswith("Code executed successfully"), text
        return rival.seconds

    call(work.READ_SCENE)
    return rival, call


def against_other_bridges(stage):
    cases = [
        ("Count the objects", _plain, 10),
        ("Count, after a pause", lambda call: _plain(_after_a_pause(call)), 5),
        ("Add a cube", _adding, 5),
        ("Add a cube, after 1 s", lambda call: _adding(_after_a_pause(call, DRAWING_S)), 2),
        ("Add a cube, after 3 s", lambda call: _adding(_after_a_pause(call, AT_REST_S)), 1),
    ]
    _, hub = stage.opened_blender(has_window=True)
    calls = functools.partial(hub.execute, "blender"), open_rival(stage)[1]
    rows = []
    for name, case, rounds in cases:
        samples = interleaved(rounds, *map(case, calls), burst=BURST)
        rows.append(comparison(name, "`mcp-for-blender`", samples, faster(5)))
    yield table("Blender with a window", COMPARISON, rows)


def _plain(call):
    return lambda: call(work.READ_SCENE)


def _adding(call):
    places = iter(range(sys.maxsize))

    def add():
        place = next(places) % BURST
        if place == 0:
            call(work.CLEAR_SCENE)
        return call(work.cubes(1, place))

    return add


def _after_a_pause(call, at_least=0.0):
    pauses = random.Random(1)

    def later(script):
        time.sleep(at_least + pauses.uniform(0, LONGEST_PAUSE_S))
        return call(script)

    return later

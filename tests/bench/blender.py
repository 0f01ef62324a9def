"""Blender through the hub, against other ways into Blender."""

import functools
import random
import sys
import time

from harness import free_port, wait_until
from harness.libreoffice import running
from harness.wire import Wire

from . import work
from .client import Client
from .report import (
    COMPARISON,
    comparison,
    faster,
    interleaved,
    longer_by,
    table,
    timed,
    times_as_long,
)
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


def open_bare_loop(stage):
    port, program = free_port(), PROGRAMS / "bare_loop.py"
    home = stage.home()
    env = {**home.env, "BARE_PORT": str(port)}
    command = ["blender", "--background", "--python", program]
    stage.enter_context(running(home, command, port, **env))
    relay = stage.enter_context(Client([sys.executable, program], env))

    def call(script):
        relay.request("run", script)
        return relay.seconds

    return call


def against_other_bridges(stage):
    rows = []
    count, add = ("count the objects", _plain), ("add a cube", _adding)
    windowed = [
        (*count, 10),
        ("count, after a pause", lambda call: _plain(_after_a_pause(call)), 5),
        (*add, 5),
        ("add a cube, after 1 s", lambda call: _adding(_after_a_pause(call, DRAWING_S)), 2),
        ("add a cube, after 3 s", lambda call: _adding(_after_a_pause(call, AT_REST_S)), 1),
    ]
    for place, baseline, judge, cases in [
        ("With a window", "`mcp-for-blender`", faster(5), windowed),
        ("In the background", "a bare socket loop", times_as_long(5), [(*count, 100), (*add, 30)]),
    ]:
        has_window = place == "With a window"
        with stage.part() as part:
            _, hub = part.opened_blender(has_window)
            theirs = open_rival(part)[1] if has_window else open_bare_loop(part)
            calls = (functools.partial(hub.execute, "blender"), theirs)
            for name, case, rounds in cases:
                samples = interleaved(rounds, *map(case, calls), burst=BURST)
                rows.append(comparison(f"{place}: {name}", baseline, samples, judge))
    yield table("Blender", COMPARISON, rows)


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


def hub_share(stage):
    blender, on_port = stage.opened_blender()
    _, launching = stage.launched("blender")
    home = blender.home
    wire = stage.enter_context(
        Wire.connect(blender.port, "blender", home.token, home.work_dir("blender"))
    )
    wait_until(lambda: wire.run(work.READ_SCENE).get("status") == "ok", "Blender")
    port, launched, direct = interleaved(
        100,
        lambda: on_port.execute("blender", work.READ_SCENE),
        lambda: launching.execute("blender", work.READ_SCENE),
        lambda: timed(wire.run, work.READ_SCENE),
        burst=20,
    )
    rows = [
        comparison(name, "the bridge, called directly", (samples, direct), longer_by(0.5))
        for name, samples in [("Blender on a port", port), ("Blender launched, confined", launched)]
    ]
    yield table("The hub's share of a call", COMPARISON, rows)

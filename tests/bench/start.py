"""From starting the process to the answer to `initialize`."""

from harness import descendants

from .blender import open_rival
from .report import COMPARISON, comparison, faster, interleaved, table
from .stage import TARGETS, start_hub

ALL_ENABLED = {target: {} for target in TARGETS}


def shake_hands(home):
    with start_hub(home) as hub:
        seconds = hub.initialize()
        hub.request("tools/list", {})
        assert not descendants(hub.pid), "the hub started a process before the first call"
    return seconds


def handshake(stage):
    # The baseline looks for its add-on while it starts, so it gets one to find.
    open_rival(stage)
    ours, theirs = stage.home(ALL_ENABLED), stage.home()

    def rival():
        with stage.start_rival(theirs) as client:
            return client.initialize()

    samples = interleaved(15, lambda: shake_hands(ours), rival)
    row = comparison("To `initialize`, seven targets", "`mcp-for-blender`", samples, faster(50))
    yield table("Start", COMPARISON, [row])

"""What the hub and its bridges use while nothing is asked of them."""

import time

from harness import free_port, libreoffice
from harness.opened import PATIENT_HUB

from . import machine, work
from .blender import open_rival
from .report import mb, table, verdict
from .stage import OFFICE_TARGETS, TARGETS

WATCH_S = 10
#: For the hub's spare threads to end and its checkpoints to be written.
HUB_SETTLE_S = 3
#: An application has finished starting once it uses less of a core than this.
CALM_SHARE = 0.1
LONGEST_START_S = 120
PLAIN_COMMANDS = {
    "Blender": ["blender"],
    "GIMP": ["gimp", "--new-instance"],
    "Krita": ["krita", "--nosplash"],
}


def idle(stage):
    home = stage.home()
    bridged, apps = _with_bridges(stage, home)
    home.configure({"inkscape": {}, **apps}, hub=PATIENT_HUB)
    hub = stage.hub(home, *(target for target in TARGETS if target != "inkscape"))
    with stage.part() as part:
        part.display = stage.display
        plain = _without_bridges(part)
        groups = [[side[title] for side in (bridged, plain)] for title in bridged]
        _await_calm([pids for group in groups for pids in group])
        used = iter(_watch([machine.family(*pids) for group in groups for pids in group]))
    rows = []
    for title in bridged:
        ours, theirs = next(used)[0], next(used)[0]
        outcome = f"{ours - theirs:+.2%}", verdict("under 1%", ours - theirs < 0.01)
        rows.append(
            [f"{title}: share of a core", f"{ours:.2%}", "no bridge", f"{theirs:.2%}", *outcome]
        )

    for target in TARGETS:
        hub.execute(target, work.NEW_DOCUMENT[target])
        hub.state(target, capture=True)
    rival, _ = open_rival(stage)
    time.sleep(HUB_SETTLE_S)
    (_, wake_ups), (helpers, _) = _watch([[hub.pid], machine.family(hub.pid)[1:]])
    ours, theirs = machine.memory(hub.pid), machine.memory(rival.pid)
    outcome = f"{ours / theirs:.2f}× the memory", verdict("under half", ours < theirs / 2)
    rows += [
        ["Hub: resident memory", mb(ours), "`mcp-for-blender`", mb(theirs), *outcome],
        [f"Hub: wake-ups in {WATCH_S} s", wake_ups, "", "", "", verdict("none", not wake_ups)],
        ["Warm Inkscape programs and supervisors: share of a core", f"{helpers:.2%}", *[""] * 4],
    ]
    yield table("Idle", ("Measure", "Value", "Baseline", "Value", "Outcome", "Target"), rows)


def _with_bridges(stage, home):
    """Each application's processes, and the targets' settings."""
    processes, apps = {}, {}
    for title in PLAIN_COMMANDS:
        opened = stage.opened(home, title.lower(), has_window=True)
        processes[title], apps[opened.name] = [opened.process.pid], {"port": opened.port}
    port, pipe = free_port(), f"libremodular-bench-{stage.folder.name}"
    office = _office(stage, home, f"--accept=pipe,name={pipe};urp;")
    bridge = stage.enter_context(libreoffice.bridge(home, port, LIBREMODULAR_UNO_PIPE=pipe))
    processes["LibreOffice"] = [office, bridge.pid]
    return processes, apps | dict.fromkeys(OFFICE_TARGETS, {"bridge_port": port})


def _without_bridges(stage):
    home = stage.home()
    env = {**stage.window_environment(), "TMPDIR": str(stage.folder)}
    processes = {
        title: [stage.enter_context(libreoffice.running(home, command, **env)).pid]
        for title, command in PLAIN_COMMANDS.items()
    }
    return processes | {"LibreOffice": [_office(stage, home)]}


def _office(stage, home, *arguments):
    return stage.enter_context(libreoffice.office(home, *arguments, display=stage.display)).pid


def _await_calm(groups):
    for _ in range(LONGEST_START_S // 3):
        used = _watch([machine.family(*pids) for pids in groups], 3)
        if max(share for share, _ in used) < CALM_SHARE:
            return
    raise AssertionError(f"an application is still busy after {LONGEST_START_S} s: {used}")


def _watch(groups, seconds=WATCH_S):
    """For each group of processes, its share of a core and its wake-ups."""
    before = [machine.activity(pids) for pids in groups]
    time.sleep(seconds)
    after = [machine.activity(pids) for pids in groups]
    assert all(after), "a program has ended"
    return [(ran / seconds, turns) for ran, turns in map(machine.spent, before, after)]

"""What goes wrong. Each fault aims only at processes that the soak started."""

import collections
import contextlib
import ctypes
import os
import signal
import socket
from pathlib import Path

from harness import descendants, is_running, wait_until

from .spells import Spell

PIDFD_GETFD = 438
GONE = (FileNotFoundError, ProcessLookupError)


class Faults:
    def __init__(self, fleet):
        self.fleet = fleet
        self.counts = collections.Counter()
        # The open Blender is left alone for the second half, so that a leak in it would show.
        self.spare_blender = False
        self.spell = Spell()

    def strike(self, fault, chance):
        with self.spell:
            self.counts[fault.__name__] += bool(fault(self, chance))

    def hub_killed(self, chance):
        # The first hub lives through the whole run, so that a leak in it would show.
        chance.choice(self.fleet.seats[1:]).replace()
        return True

    def worker_killed(self, chance):
        """Inkscape's worker, a script's process, the exporter, or the supervisor of one."""
        return self._kill_one(chance, chance.choice(self.fleet.seats).hub, "inkscape")

    def headless_blender_killed(self, chance):
        return any(self._kill_one(chance, seat.hub, "blender") for seat in self.fleet.seats[2:])

    def open_blender_killed(self, chance):
        if self.spare_blender:
            return False
        self.fleet.blender_is_up.clear()
        try:
            self.fleet.blender.kill()
            self.fleet.blender.start()
            hub = self.fleet.seats[0].hub
            wait_until(lambda: hub.state("blender", capture=False)["state"], "Blender to start")
        finally:
            self.fleet.blender_is_up.set()
        return True

    def connection_cut(self, chance):
        return cut_a_connection(chance, chance.choice(self.fleet.seats).hub)

    def _kill_one(self, chance, hub, target):
        return kill_one(chance, [pid for pid in descendants(hub.pid) if _serves(pid, target)])


def cut_a_connection(chance, hub):
    """Shuts down a hub's link to a bridge or a supervisor, through a copy of its descriptor."""
    with contextlib.ExitStack() as stack:
        links = list(map(stack.enter_context, _links(hub)))
        with contextlib.suppress(OSError, IndexError):
            chance.choice(links).shutdown(socket.SHUT_RDWR)
            return True
    return False


def kill_one(chance, victims):
    if not victims:
        return False
    victim = chance.choice(victims)
    family = [victim, *descendants(victim)]
    with contextlib.suppress(*GONE):
        os.kill(victim, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, family)), f"the processes {family} to end")
    return True


def note_first_descriptors(hub):
    hub.first_descriptors = set(os.listdir(f"/proc/{hub.pid}/fd"))


def _serves(pid, target):
    """Whether the process, or the program that it supervises, works in the target's folder."""
    with contextlib.suppress(*GONE, PermissionError):
        folders = (Path(f"/proc/{each}/cwd").readlink() for each in [pid, *descendants(pid)])
        return any(folder.name == target for folder in folders)


def _links(hub):
    """The sockets opened since the start. The earlier ones carry the hub's own signals."""
    process = os.pidfd_open(hub.pid)
    for name in sorted(set(os.listdir(f"/proc/{hub.pid}/fd")) - hub.first_descriptors):
        if (copy := ctypes.CDLL(None).syscall(PIDFD_GETFD, process, int(name), 0)) >= 0:
            try:
                yield socket.socket(fileno=copy)
            except OSError:
                os.close(copy)
    os.close(process)

"""Runs mixed calls from four hubs on Inkscape and Blender, while things are killed and cut."""

import argparse
import collections
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from harness import descendants, wait_until

from . import gauges
from .calls import DISTURBED, HELD_UP, Call
from .episodes import Episode, Upset
from .evidence import Evidence
from .faults import Faults
from .fleet import Fleet

CALLERS_PER_HUB = 2
# Few enough that a round's audit lines are read before they rotate away.
MAX_ROUND_CALLS = 10_000
# Calls in a thousand. Most are cheap: the run is about their number and their interleaving.
EPISODES = {
    (Episode.background, "blender"): 1,
    (Episode.stop, "blender"): 1,
    # These two start a private Blender anew.
    (Episode.restore, "blender"): 0.3,
    (Episode.reload, "blender"): 0.2,
    (Episode.background, "inkscape"): 1,
    (Episode.stop, "inkscape"): 1,
    (Episode.restore, "inkscape"): 1,
    (Episode.reload, "inkscape"): 0.5,
}
MIX = {
    **EPISODES,
    (Call.script, "blender"): 424,
    (Call.edit, "blender"): 20,
    (Call.failure, "blender"): 2,
    (Call.cancellation, "blender"): 15,
    (Call.timeout, "blender"): 0.5,
    (Call.refusal, "blender"): 100,
    (Call.state, "blender"): 130,
    (Call.edit, "inkscape"): 30,
    (Call.edit_with_picture, "inkscape"): 0.5,
    (Call.failure, "inkscape"): 5,
    (Call.cancellation, "inkscape"): 5,
    (Call.timeout, "inkscape"): 1,
    (Call.refusal, "inkscape"): 100,
    (Call.state, "inkscape"): 150,
    (Call.overview, "hub"): 11,
}
FAULTS = [
    *[Faults.connection_cut] * 5,
    *[Faults.worker_killed] * 3,
    *[Faults.hub_killed] * 2,
    Faults.headless_blender_killed,
    Faults.open_blender_killed,
]
CALLS_PER_FAULT = 500


class Soak:
    def __init__(self, fleet, seed):
        self.fleet, self.chance = fleet, random.Random(seed)
        self.faults, self.evidence = Faults(fleet), Evidence(fleet.home)
        self.statuses, self.wrong = [], []
        self.is_called_off = False
        # The first faults are one of each kind, so that a short run has them all.
        self._deck, self._warm_ups = list(dict.fromkeys(FAULTS)), 0

    def round(self, numbers, headless_seat):
        """The seed fixes each caller's calls and faults; the scheduler, how they interleave."""
        seats = self.fleet.seats * CALLERS_PER_HUB
        plans = [[] for _ in seats]
        faulty = self.chance.sample(numbers, max(len(set(FAULTS)), len(numbers) // CALLS_PER_FAULT))
        for number in numbers:
            ((kind, target),) = self.chance.choices(list(MIX), MIX.values())
            # Each hand-over restarts Blender, so one headless hub a round uses it.
            fits = [
                plan
                for plan, seat in zip(plans, seats, strict=True)
                if target != "blender" or not seat.is_headless or seat is headless_seat
            ]
            fault = self._draw_fault() if number in faulty else None
            self.chance.choice(fits).append((number, kind, target, fault))
        with ThreadPoolExecutor(len(seats)) as callers:
            list(callers.map(self._follow, seats, plans))

    def warm_up(self):
        """With no fault going on, every hub must serve both applications at the first try."""
        for seat in self.fleet.seats:
            for kind, target in (Call.edit_with_picture, "inkscape"), (Call.edit, "blender"):
                self._warm_ups += 1
                self._call(seat, -self._warm_ups, kind, target)

    def tour(self):
        """Each episode once, where no fault can excuse it, so that a short run has them all."""
        for kind, target in EPISODES:
            self._warm_ups += 1
            self._call(self.fleet.seats[3], -self._warm_ups, kind, target)

    def _draw_fault(self):
        self._deck = self._deck or self.chance.sample(FAULTS, len(FAULTS))
        return self._deck.pop(), random.Random(self.chance.random())

    def _follow(self, seat, plan):
        for number, kind, target, fault in plan:
            if self.is_called_off:
                return
            if fault:
                self.faults.strike(*fault)
            self.fleet.blender_is_up.wait()
            self.statuses.append(self._call(seat, number, kind, target))

    def _call(self, seat, number, kind, target):
        episodes = self.fleet.episodes.get(target)
        if (kind, target) in EPISODES:
            with episodes:
                return self._judge(Episode(number, seat, target, self.fleet, self.evidence), kind)
        began = time.monotonic()
        status = self._judge(Call(number, seat, target, self.fleet, self.evidence), kind)
        if status == HELD_UP:
            if not episodes.any_since(began):
                self.wrong.append(f"call {number} was held up, and no episode was going on")
            # Such an answer comes at once, so the rest of the plan would be spent on them.
            episodes.wait_out()
        return status

    def _judge(self, call, kind):
        began, faults = time.monotonic(), self.faults.spell
        try:
            try:
                status = kind(call)
            except Upset as upset:
                assert faults.any_since(began), upset
                return "episode upset"
            assert status not in DISTURBED or faults.any_since(began), "failed with no fault"
            return status
        except (AssertionError, BrokenPipeError, ValueError) as error:
            if call.hub.was_killed and (call.answer is None or is_unanswered(error)):
                return "hub killed"
            self.wrong.append(f"call {call.number}, {kind.__name__}: {error}: {call.answer}")
            print(self.wrong[-1], flush=True)
            return "wrong"


def is_unanswered(error):
    return not isinstance(error, AssertionError) or "closed its stdout" in str(error)


def run(fleet, calls, seed):
    """Prints the figures, and returns what went wrong by its kind."""
    soak, readings, began = Soak(fleet, seed), [], time.monotonic()
    rounds = max(2, -(-calls // MAX_ROUND_CALLS))
    print("".join(f"{name:>12}" for name in ["calls", "seconds", *gauges.ALLOWED_RISE]))
    # A run that is cut short still checks and reports the calls that it made.
    signal.signal(signal.SIGTERM, lambda *_: setattr(soak, "is_called_off", True))
    soak.warm_up()
    soak.tour()
    for index in range(rounds):
        soak.faults.spare_blender = index > (rounds - 1) // 2
        numbers = range(calls * index // rounds, calls * (index + 1) // rounds)
        soak.round(numbers, fleet.seats[3 - index % 2])
        soak.warm_up()
        soak.evidence.follow_log()
        readings.append(gauges.measure(fleet))
        row = [len(soak.statuses), round(time.monotonic() - began), *readings[-1].values()]
        print("".join(f"{value:>12}" for value in row), flush=True)
        if soak.is_called_off:
            break

    endings = [seat.hub.close() for seat in fleet.seats]
    fleet.blender.kill()
    wait_until(lambda: not descendants(os.getpid()), "every process to end")
    violations = soak.evidence.violations()
    print("answers:", dict(collections.Counter(soak.statuses).most_common()))
    print("faults:", dict(soak.faults.counts))
    print(f"scripts run: {len(soak.evidence.marks())}; audit lines: {soak.evidence.log_lines}")
    return violations | {
        "wrong answers": soak.wrong,
        "hubs that ended badly": [status for status in endings if status],
        "files of no version": gauges.stray_parts(fleet.home),
        "not flat": gauges.rises(readings),
    }


def main():
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000, metavar="N")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    options = parser.parse_args()
    if options.calls < 100:
        parser.error("--calls must be at least 100")
    gauges.adopt_orphans()
    folder = tempfile.mkdtemp(prefix="soak-")
    with Fleet(folder) as fleet:
        fleet.start()
        violations = run(fleet, options.calls, options.seed)
    for kind, cases in violations.items():
        print(f"{kind}: {len(cases)}", *cases[:3])
    if any(violations.values()):
        sys.exit(f"error: the soak failed; its files are in {folder}")
    shutil.rmtree(folder)


main()

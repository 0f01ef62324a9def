"""Edits the fidelity suite's files while things are killed and cut, and compares what is saved."""

import argparse
import collections
import random
import re
import shutil
import sys
import tempfile
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from fidelity import formats
from fidelity.desk import Desk
from fidelity.interruptions import await_checkpoint
from harness import descendants

from . import faults

#: When a fault comes: whether the round's calls are awaited first, and the range of seconds then.
MOMENTS = {
    "in a script": (False, 0, 0.05),
    "in a start, or while its checkpoint loads": (False, 0, 3),
    "before the checkpoint": (True, 0, 1),
    "in the checkpoint": (True, 2, 2.3),
    "at rest": (True, 3, 4),
}
#: The first thing that is done to a file is to open it.
OPENED = 0
#: Each edit has a place of its own in the smallest document.
MAX_ROUNDS = 25


class Disturbed(Exception):
    pass


def hub_killed(chance, hub):
    hub.was_killed = True
    hub.kill()
    return True


def process_killed(chance, hub):
    return faults.kill_one(chance, descendants(hub.pid))


FAULTS = (hub_killed, process_killed, faults.cut_a_connection)


class Editor:
    """Works as a careful client: it looks at what is there, and repeats only what is missing."""

    def __init__(self, desk):
        self.desk, self.wrong, self.counts = desk, [], collections.Counter()
        #: For each file and step known to be done, how many warnings had come by then.
        self._done = {}

    def round(self, number, fault, chance):
        hub, called = self.desk.hub, threading.Event()
        is_after_the_calls, *delay = chance.choice(list(MOMENTS.values()))

        def strike():
            if is_after_the_calls:
                called.wait()
            time.sleep(chance.uniform(*delay))
            return fault(chance, hub)

        with ThreadPoolExecutor(1) as striker:
            struck = striker.submit(strike)
            try:
                self.catch_up(number)
            except Disturbed:
                self.counts["calls that a fault reached"] += 1
            finally:
                called.set()
        self.counts[fault.__name__] += struck.result()
        if hub.was_killed:
            self.start_hub()

    def start_hub(self):
        self.desk.start_hub()
        self.desk.hub.was_killed = False
        faults.note_first_descriptors(self.desk.hub)

    def catch_up(self, last):
        for file in self.desk.formats:
            present = self._present(file)
            missing = [number for number in range(OPENED, last + 1) if number not in present]
            for number in missing:
                self._expect_word_of_loss(file, number)
            for number in missing:
                self._call(self.desk.script(file, "open" if number == OPENED else "edit", number))
                self._done[file, number] = len(self.desk.warnings)

    def _present(self, file):
        reading = textwrap.indent(self.desk.script(file, "read"), "    ")
        text = self._call(f"try:\n{reading}\nexcept (ValueError, AssertionError):\n    pass")
        return set() if text is None else {OPENED, *map(int, re.findall(r"Edited (\d+)", text))}

    def _expect_word_of_loss(self, file, number):
        if (since := self._done.pop((file, number), None)) is not None:
            self.counts["steps lost"] += 1
            if not any("lost" in warning for warning in self.desk.warnings[since:]):
                self.wrong.append(
                    f"{file}: step {number} was lost untold: {self.desk.warnings[since:]}"
                )

    def _call(self, script):
        try:
            answer = self.desk.attempt(script)
        except (AssertionError, BrokenPipeError, ValueError):
            if not self.desk.hub.was_killed:
                raise
            raise Disturbed from None
        if answer["status"] != "ok":
            raise Disturbed(answer)
        return answer["result"]


def run(desk, rounds, chance):
    """Prints the figures, and returns what went wrong."""
    editor = Editor(desk)
    editor.start_hub()
    desk.lay_out()
    desk.run_on_all("open")
    for number in range(1, rounds + 1):
        desk.run_on_all("edit", number)
    direct = desk.save_and_close()
    # Or the first fault would bring those files back.
    await_checkpoint(desk.home, desk.target)

    desk.lay_out()
    deck = []
    for number in range(1, rounds + 1):
        deck = deck or chance.sample(FAULTS, len(FAULTS))
        editor.round(number, deck.pop(), chance)
    try:
        editor.catch_up(rounds)
    except Disturbed:
        # The last fault may be noticed only now. After that nothing excuses a failure.
        editor.catch_up(rounds)
    saved = desk.save_and_close()
    print(f"{desk.target}: {dict(editor.counts)}", flush=True)
    return editor.wrong + [
        f"{file}: {fault}" for file in desk.formats for fault in saved[file].faults(direct[file])
    ]


def main():
    parser = argparse.ArgumentParser("scripts/soak documents", description=__doc__)
    parser.add_argument("--faults", type=int, default=18, metavar="N", help="for each target")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(formats.TARGETS))
    options = parser.parse_args()
    if not 1 <= options.faults <= MAX_ROUNDS:
        parser.error(f"--faults must be from 1 to {MAX_ROUNDS}")
    for name in set(options.targets) - set(formats.TARGETS):
        parser.error(f"{name} is not one of {', '.join(formats.TARGETS)}")
    folder, wrong = tempfile.mkdtemp(prefix="soak-"), []
    for target in options.targets or formats.TARGETS:
        with Desk(f"{folder}/{target}", target) as desk:
            found = run(desk, options.faults, random.Random(f"{options.seed} {target}"))
            print(*found, *(desk.warnings if found else []), sep="\n", end="\n" * bool(found))
            wrong += found
    if wrong:
        sys.exit(f"error: the soak failed; its files are in {folder}")
    shutil.rmtree(folder)


main()

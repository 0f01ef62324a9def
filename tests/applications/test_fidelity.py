"""Other programs' files are saved after each interruption as they are saved without one."""

import functools

import pytest

from fidelity import formats, interruptions
from fidelity.desk import Desk

#: One of each way back: from a checkpoint, and by a rollback.
QUICK = (interruptions.failed_script, interruptions.restart)


class Trials:
    """One target's. Each is run once, for all of its formats, even if it fails."""

    def __init__(self, folder, target):
        self._folder, self._target = folder, target
        self._desk, self._outcomes = None, {}

    def saved(self, file, interruption):
        if interruption not in self._outcomes:
            try:
                self._outcomes[interruption] = self._run(interruption)
            except BaseException:
                self._outcomes[interruption] = None
                self.close()
                raise
        if not self._outcomes[interruption]:
            pytest.fail(f"the trial `{interruption.__name__}` failed above", pytrace=False)
        return self._outcomes[interruption][file]

    def close(self):
        desk, self._desk = self._desk, None
        if desk:
            desk.close()

    def _run(self, interruption):
        if not self._desk:
            self._desk = Desk(self._folder(self._target), self._target)
            self._desk.start_hub()
        return interruptions.trial(self._desk, interruption)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """A function from a target to its trials. Asking for another target ends the last one's hub."""
    current = []

    @functools.cache
    def of(target):
        close()
        current.append(Trials(tmp_path_factory.mktemp, target))
        return current[-1]

    def close():
        for each in current:
            each.close()

    yield of
    close()


def cases():
    for target in formats.TARGETS:
        for interruption in (interruptions.none, *interruptions.ALL):
            marks = [pytest.mark.debian13] * (target == "gimp")
            marks += [pytest.mark.slow] * (interruption not in (interruptions.none, *QUICK))
            for file in formats.of(target):
                name = f"{file}-{interruption.__name__}"
                yield pytest.param(file, interruption, marks=marks, id=name)


@pytest.mark.parametrize(("file", "interruption"), list(cases()))
def test_a_file_is_saved_as_without_the_interruption(trials, file, interruption):
    own = trials(file.application.target)
    direct, saved = own.saved(file, interruptions.none), own.saved(file, interruption)
    if faults := saved.faults(direct):
        pytest.fail("\n".join([*faults, f"warnings: {saved.warnings}"]), pytrace=False)

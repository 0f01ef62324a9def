"""What a chosen picture costs, and what keeping versions adds to a checkpoint."""

import functools
import re

from harness import wait_until

from .report import COMPARISON, at_most, comparison, interleaved, table, verdict
from .subjects import KINDS, Subject

LONG, SHORT, SLIDES = 300, 3, 12
CHECKPOINTS = 7
LOGGED = re.compile(r"checkpoint took (\d+) us, of which keeping its version (\d+) us")


def looking(stage):
    rows = []
    for measure in (_one_page, _contact_sheet, _versions):
        with stage.part() as part:
            rows += measure(part)
    yield table("Looking and going back", COMPARISON, rows)


def _look(subject, page):
    return subject.hub.state(subject.target, capture=True, page=page)


def _one_page(stage):
    reports = [Subject(stage, KINDS["writer"], pages) for pages in (LONG, SHORT)]
    for report in reports:
        report.await_checkpoint()

    # The hub remembers its last picture, so no page comes twice in a row.
    def turning(report):
        return (_look(report, report.size - 1) + _look(report, report.size)) / 2

    def edited(report):
        report.edit(undo=False)
        return _look(report, report.size)

    for job, when in ((turning, ""), (edited, ", after an edit")):
        samples = interleaved(15, *(functools.partial(job, report) for report in reports))
        yield comparison(f"One page of {LONG}{when}", f"of {SHORT}", samples, at_most(2))


def _contact_sheet(stage):
    deck = Subject(stage, KINDS["impress"], SLIDES)
    deck.await_checkpoint()

    def one_by_one():
        return sum(_look(deck, page) for page in range(1, SLIDES + 1))

    samples = interleaved(9, lambda: _look(deck, "all"), one_by_one)
    yield comparison(
        f"A contact sheet of {SLIDES} slides", f"{SLIDES} calls", samples, at_most(0.5)
    )


def _versions(stage):
    path, kind = stage.folder / "hub.log", KINDS["writer"]
    report = Subject(stage, kind, kind.usual_size, stage.enter_context(path.open("w")))

    def logged():
        return [[int(each) / 1e6 for each in pair] for pair in LOGGED.findall(path.read_text())]

    def checkpoint():
        count = len(logged())
        report.edit()
        return wait_until(lambda: logged()[count:], "a checkpoint")[0]

    def judge(whole, bare):
        return f"{whole / bare - 1:.1%} more", verdict("under 10%", whole < 1.1 * bare)

    report.await_checkpoint()
    times = [checkpoint() for _ in range(CHECKPOINTS)]
    samples = [whole for whole, _ in times], [whole - keeping for whole, keeping in times]
    work = f"A checkpoint of {kind.usual_size} {kind.unit}, with its version"
    yield comparison(work, "without", samples, judge)

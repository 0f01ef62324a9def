"""Taking samples side by side, and setting them out as Markdown."""

import math
import statistics
import time

COMPARISON = ("Work", "Median", "p99", "Baseline", "Median", "p99", "Samples", "Outcome", "Target")


def timed(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def interleaved(rounds, *contenders, burst=1):
    """A list of times for each contender, a function that returns one time.

    They take turns in a rotating order, so that a change in the machine's load falls on all.
    The first round warms up and is left out.
    """
    samples = [[] for _ in contenders]
    for number in range(rounds + 1):
        for place in range(len(contenders)):
            index = (number + place) % len(contenders)
            times = [contenders[index]() for _ in range(burst)]
            samples[index] += times if number else []
    return samples


median = statistics.median


def p99(samples):
    """By nearest rank, so of fewer than 100 samples it is the largest."""
    return sorted(samples)[math.ceil(len(samples) * 0.99) - 1]


def figure(number):
    """Three digits, or all those before the point."""
    return f"{number:,.{0 if abs(number) >= 99.95 else 1 if abs(number) >= 9.995 else 2}f}"


def ms(seconds):
    return f"{figure(seconds * 1000)} ms"


def mb(size):
    return f"{size / 1e6:.1f} MB"


def verdict(target, is_met):
    return f"{target}: {'met' if is_met else '**missed**'}"


def faster(wanted=None):
    def judge(ours, theirs):
        target = verdict(f"{wanted}×", theirs / ours >= wanted) if wanted else ""
        return f"{theirs / ours:.1f}× as fast", target

    return judge


def at_most(times):
    def judge(ours, theirs):
        return f"{ours / theirs:.2f}× as long", verdict(f"{times}×", ours <= times * theirs)

    return judge


def longer_by(most_ms):
    def judge(ours, theirs):
        is_met = (ours - theirs) * 1000 < most_ms
        return f"{ms(ours - theirs)} more", verdict(f"under {most_ms} ms", is_met)

    return judge


def comparison(work, baseline, samples, judge):
    """A row under `COMPARISON`. `judge` turns the two medians into an outcome and a verdict."""
    ours, theirs = samples
    cells = [[ms(median(each)), ms(p99(each))] for each in samples]
    return [work, *cells[0], baseline, *cells[1], len(ours), *judge(median(ours), median(theirs))]


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)

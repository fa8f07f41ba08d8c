"""Measure several things in turns, so that each meets the same noise."""

import statistics
import time
from itertools import takewhile

# What one row of a table may take.
SECONDS, FEWEST_ROUNDS = 20, 3


def timed(action):
    """Milliseconds."""
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def up_to(count):
    """The numbers of that many rounds, or of fewer where they are slow."""
    deadline = time.monotonic() + SECONDS
    return takewhile(lambda number: number < FEWEST_ROUNDS or time.monotonic() < deadline, range(count))


def in_turns(rounds, before=lambda number: None, **actions):
    """Each action gets the round's number. Returns the milliseconds of each, by name."""
    samples = {name: [] for name in actions}
    for number in up_to(rounds):
        for name, action in actions.items():
            before(number)
            samples[name].append(timed(lambda action=action, number=number: action(number)))
    return samples


def percentile(samples, rank):
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1] if len(samples) > 1 else samples[0]


def report(title, samples, floor=None, floor_name=""):
    """One line: p50 and p95, and their ratios to the floor's."""
    p50, p95 = percentile(samples, 50), percentile(samples, 95)
    line = f"{title:46} n {len(samples):4}  p50 {p50:9.2f} ms  p95 {p95:9.2f} ms"
    if floor:
        low, high = percentile(floor, 50), percentile(floor, 95)
        line += f"  {p50 / low:6.2f}x {p95 / high:6.2f}x of {floor_name} ({low:.2f}, {high:.2f} ms)"
    print(line, flush=True)

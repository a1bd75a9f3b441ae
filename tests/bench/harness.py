"""What every benchmark shares. A module `bench_*.py` has `rows(bench)`, which yields Rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from toolchain import Toolchain

# A shared host has slow spells, so quick rows get more rounds, to outlast them.
LEAST_ROUNDS, MOST_ROUNDS, ENOUGH_SECONDS = 5, 15, 1.0


@dataclass
class Row:
    work: str
    peer: str
    # The least that the peer's time over Lacuna's should be; None for a shape without a target.
    target: float | None
    # Checks Lacuna's result, and returns its seconds and the peer's for the same work.
    measure: Callable[[], tuple[float, float]]


def seconds(function, repeats=1):
    """The time of one call, from `repeats` of them."""
    start = time.perf_counter()
    for _ in range(repeats):
        function()
    return (time.perf_counter() - start) / repeats


def race(ours, theirs):
    """The best time of each of two functions that return seconds, taking turns."""
    deadline = time.perf_counter() + ENOUGH_SECONDS
    times = [(ours(), theirs()) for _ in range(LEAST_ROUNDS)]
    while len(times) < MOST_ROUNDS and time.perf_counter() < deadline:
        times.append((ours(), theirs()))
    return min(mine for mine, _ in times), min(peer for _, peer in times)


def repeated(body, repeats):
    """Assembly that runs `body` a number of times, counting in s11."""
    return f"li s11, {repeats}\nagain:\n{body}\naddi s11, s11, -1\nbnez s11, again\n"


class Bench(Toolchain):
    def __init__(self, folder, host_target=None):
        super().__init__(folder)
        self.host_target = host_target

    def run(self, program, *flags, threads=1, **options):
        pinned = ["--host-target", self.host_target] if self.host_target else []
        return super().run(program, *flags, "--threads", threads, *pinned, **options)

    def simulate(self, program, *flags, repeats=1, check=None, **options):
        """Seconds of simulation for each of the program's `repeats`; `check` is given the Run."""
        run = self.run(program, *flags, **options)
        if check:
            check(run)
        return run.profile["host"]["simulate_seconds"] / repeats

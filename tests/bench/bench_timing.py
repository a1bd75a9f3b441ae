"""What timing and reports cost. Timing cannot be turned off, so each row's peer is Lacuna itself, on
the same work with less for the model to do."""

from functools import partial

from bench.harness import Row, race, repeated

PRODUCT = """
.tensor x, i8[512, 1024], random(seed=1, density=0.5)
.tensor w, i8[512, 1024], random(seed=2)
.tensor y, i32[512, 512]
.text
_start: tload m0, x; tload m1, w; tload m2, y
"""

SCALAR_LOOP = (
    "li t0, 100000\n1: lw t1, -4(sp); add t1, t1, t0; sw t1, -4(sp); addi t0, t0, -1; bnez t0, 1b"
)

TINY = """
.scratch
.tensor a, i32[16]
.tensor b, i32[16]
.text
_start: tload m0, a; tload m1, b
"""


def compare(bench, ours, theirs):
    """Each is a program and its flags, and both must execute the same instructions."""
    counts = set()

    def note(run):
        counts.add(run.profile["instructions"]["total"])

    times = race(*(partial(bench.simulate, *side, check=note) for side in (ours, theirs)))
    assert len(counts) == 1
    return times


def rows(bench):
    beside = PRODUCT + repeated(f"spmac m2, m0, m1\n{SCALAR_LOOP}\nfence", 10) + "halt"
    after = PRODUCT + repeated(f"spmac m2, m0, m1\nfence\n{SCALAR_LOOP}", 10) + "halt"
    yield Row(
        "scalar code while a spmac is in flight",
        "the same after a fence",
        0.85,
        partial(compare, bench, [beside], [after]),
    )

    tiny = TINY + repeated("vadd m0, m0, m0; copy m1, m0", 200_000) + "halt"
    long_queues = [
        f"--set=queue.{queue}_entries=1024" for queue in ("instruction", "dependency", "reorder")
    ]
    yield Row(
        "tiny operations, queues of 1,024",
        "the default queues",
        None,
        partial(compare, bench, [tiny, *long_queues], [tiny]),
    )
    yield Row(
        "tiny operations with --trace",
        "the same without",
        None,
        partial(compare, bench, [tiny, "--trace=/dev/null"], [tiny]),
    )

"""What --check costs, beside the same run without it. Large products are in bench_spmac.py."""

from functools import partial

from bench.bench_scalar import PROGRAMS
from bench.harness import Row, race, repeated
from toolchain import ROOT

TARGET = 0.33


def summing(section, words):
    loop = f"la t0, x; la t1, x + {4 * words}\n1: lw a1, 0(t0); add a2, a2, a1; addi t0, t0, 4; bne t0, t1, 1b"
    return f"""{section}
.tensor x, i32[{words}]
.text
tload m0, x; vfill m0, sp
{repeated(loop, 5_000_000 // words)}
halt
"""


def compare(bench, program):
    outcomes = set()

    def note(run):
        outcomes.add((run.status, run.stdout, run.profile["cycles"]["total"]))

    simulate = partial(bench.simulate, program, check=note, status=None)
    times = race(partial(simulate, "--check"), simulate)
    assert len(outcomes) == 1
    return times


def rows(bench):
    programs = {
        **{f"scalar {source.name}": source for source in PROGRAMS},
        "a scalar loop over 200 KB of main memory": summing(".text", 50_000),
        "a scalar loop over 200 KB of scratchpad": summing(".scratch", 50_000),
        "a scalar loop over a tensor of 2 KB": summing(".text", 500),
        "classify.s": ROOT / "programs/classify/classify.s",
    }
    for name, program in programs.items():
        yield Row(f"--check: {name}", "the same without", TARGET, partial(compare, bench, program))

"""Scalar programs beside QEMU, on the same ELF files. QEMU's start-up is not counted."""

import math
import subprocess
from functools import cache
from pathlib import Path

from bench.harness import Row, race, seconds

PROGRAMS = sorted((Path(__file__).parent / "scalar").iterdir())


def qemu(elf):
    return subprocess.run(["qemu-riscv32", elf], check=False).returncode


def rows(bench):
    @cache
    def build(source):
        elf = bench.folder / f"{source.stem}.elf"
        bench("as", source, "-o", elf)
        return elf

    def simulate(source, *flags):
        return bench.simulate(build(source), *flags, status=qemu(build(source)))

    @cache
    def measure(source):
        empty = build(bench.write("empty.s", "halt\n"))
        start_up = min(seconds(lambda: qemu(empty)) for _ in range(5))
        ours, theirs = race(lambda: simulate(source), lambda: seconds(lambda: qemu(build(source))))
        return ours, theirs - start_up

    def geometric_mean():
        return [
            math.prod(times) ** (1 / len(times))
            for times in zip(*map(measure, PROGRAMS), strict=True)
        ]

    for source in PROGRAMS:
        yield Row(f"scalar {source.name}", "qemu-riscv32", None, lambda s=source: measure(s))
    yield Row("scalar programs, geometric mean", "qemu-riscv32", 0.5, geometric_mean)

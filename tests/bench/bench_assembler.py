"""The assembler beside llvm-mc, and initialisers beside NumPy."""

import subprocess

import numpy as np
from bench.harness import Row, race, seconds
from elf_tools import loaded_bytes
from toolchain import LACUNA

LLVM_MC = ["llvm-mc-19", "-triple=riscv32", "-mattr=+m", "-filetype=obj"]

BLOCK = """\
l{0}:
    addi t0, t0, {1}
    lw   a0, 8(sp)
    mul  a1, a0, t0
    sw   a1, {1}(s0)
    li   a2, {0}
    xor  a3, a1, a2
    slli a4, a3, 3
    mv   a5, a4
    bne  a5, t1, l{0}
"""

MACRO = ".macro step r, by\n    addi \\r, \\r, \\by\n    xor a0, a0, \\r\n.endm\n"


def time_of(bench, *command):
    return seconds(
        lambda: subprocess.run(command, cwd=bench.folder, capture_output=True, check=True)
    )


def assembling(bench, parts):
    """Lacuna's time and llvm-mc's for a source file."""
    with open(bench.folder / "big.s", "w") as file:
        file.writelines(parts)
    ours = [LACUNA, "as", "-c", "big.s", "-o", "ours.o"]
    theirs = [*LLVM_MC, "-g", "big.s", "-o", "theirs.o"]
    assert bench.peak_kib(*ours) <= bench.peak_kib(*theirs)
    code = [loaded_bytes(bench.folder / name, ".text") for name in ("ours.o", "theirs.o")]
    assert code[0] == code[1]
    return race(lambda: time_of(bench, *ours), lambda: time_of(bench, *theirs))


def ten_lines(bench):
    bench.write("ten.s", "_start:\n" + "addi a1, a1, 1\n" * 6 + "li a0, 0\nli a7, 93\necall\n")
    return race(
        lambda: seconds(lambda: time_of(bench, LACUNA, "run", "ten.s"), 5),
        lambda: seconds(lambda: time_of(bench, *LLVM_MC, "ten.s", "-o", "ten.o"), 5),
    )


def initialiser(bench, directive, peer, expected=None):
    """`lacuna as` beside a NumPy function whose array is then written to a file."""
    bench.write("tensor.s", f".tensor w, {directive}\nhalt\n")
    times = race(
        lambda: time_of(bench, LACUNA, "as", "tensor.s", "-o", "tensor.elf"),
        lambda: seconds(lambda: np.save(bench.folder / "peer.npy", peer())),
    )
    found = bench.run(bench.folder / "tensor.elf", outputs="w")["w"]
    assert found.all() if expected is None else np.array_equal(found, expected)
    return times


def from_file(bench):
    weights = np.random.default_rng(1).random((4096, 4096), np.float32)
    np.save(bench.folder / "w.npy", weights)
    return initialiser(
        bench, 'f32[N, K], "w.npy"', lambda: np.load(bench.folder / "w.npy"), weights
    )


def run_from_file(bench):
    weights = np.random.default_rng(1).random((4096, 4096), np.float32)
    np.save(bench.folder / "w.npy", weights)
    source = bench.write("tensor.s", '.tensor w, f32[N, K], "w.npy"\nhalt\n')
    assert np.array_equal(bench.run(source, outputs="w")["w"], weights)
    return race(
        lambda: time_of(bench, LACUNA, "run", source),
        lambda: seconds(lambda: np.load(bench.folder / "w.npy")),
    )


def from_list(bench):
    values = np.random.default_rng(1).integers(-128, 128, (1000, 1000), np.int8)
    lines = [", ".join(map(str, row)) for row in values.tolist()]
    directive = "i8[N, K], [[" + "], [".join(lines) + "]]"
    return initialiser(bench, directive, lambda: np.loadtxt(lines, np.int8, delimiter=","), values)


def rows(bench):
    def million_lines():
        return assembling(bench, (BLOCK.format(n, n % 2048) for n in range(100_000)))

    def macro_calls():
        return assembling(bench, [MACRO, *(f"step t1, {n % 99}\n" for n in range(20_000))])

    def random():
        generator = np.random.default_rng(1)
        return initialiser(
            bench, "f32[4096, 4096], random()", lambda: generator.random(1 << 24, "f")
        )

    yield Row("assemble 1,000,000 lines, in no more memory", "llvm-mc -g", 1.5, million_lines)
    yield Row("assemble 20,000 macro calls", "llvm-mc -g", None, macro_calls)
    yield Row("assemble and run ten lines", "llvm-mc", 1 / 3, lambda: ten_lines(bench))
    yield Row(
        "assemble a 64 MiB .npy initialiser", "NumPy load, save", None, lambda: from_file(bench)
    )
    yield Row(
        "run with a 64 MiB .npy initialiser", "NumPy load", None, lambda: run_from_file(bench)
    )
    yield Row("assemble a 64 MiB random initialiser", "NumPy random, save", None, random)
    yield Row("assemble a list of 1,000,000", "NumPy loadtxt, save", None, lambda: from_list(bench))

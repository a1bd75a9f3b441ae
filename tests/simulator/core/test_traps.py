"""Each trap names its line and its cause; a bad ELF file is refused with the reason."""

import struct
import subprocess

import numpy as np
import pytest
from toolchain import BAD_INPUT, TRAP

PRELUDE = """.tensor x, i16[4, 6]
.tensor y, i16[4, 6]
.tensor p, i16[4, 6], csc
.tensor tiled, i16[4, 6], rle, tile=2
_start: tload m0, x
tload m1, y
tload m2, p
tload m3, tiled
li t1, 1
li t3, 3
"""

TRAPS = [
    ("lw a0, 0(zero)", "read of 4 bytes at 0x00000000, which is unmapped"),
    ("li t0, -4\nsw a0, 0(t0)", "write of 4 bytes at 0xfffffffc, which is unmapped"),
    ("la t0, x\nlw a0, 2(t0)", "is not a multiple of 4"),
    ("la t0, _start\nsb a0, 0(t0)", "which is code"),
    ("1: addi sp, sp, -2048\nsw a0, 0(sp); j 1b", "below the 8 MiB stack"),
    ("jr zero", "jump to 0x00000000, which is not code"),
    ("la t0, _start\njr 2(t0)", "which is misaligned"),
    ("beq zero, zero, . + 2", "which is misaligned"),
    ("unimp", "illegal instruction"),
    ("ebreak", "ebreak"),
    ("li a7, 57\necall", "a7 holds 57"),
    ("csrr a0, 0x300", "only cycle, time and instret"),
    ("copy m0, m9", "tensor register m9 is empty"),
    ("tload m4, 0(zero)", "unmapped"),
    ("addi sp, sp, -96\nli t0, -1\nsw t0, 4(sp)\ntload m4, 0(sp)", "element type, 255, is unknown"),
    (
        "tslice m4, m0, t3, t3, 0",
        "the slice of 3 from 3 is outside its tensor, whose axis 0 has length 4",
    ),
    ("li t0, -1\ntindex m4, m0, t0, 1", "index -1 is outside its tensor"),
    ("tdim a0, m0, 2", "has no axis 2"),
    ("ttranspose m4, m0\ntflat m4, m4", "copy it first"),
    ("tsplit m4, m0, t3, 0", "which 3 does not divide"),
    ("tslice m4, m2, t1, t1, 0", "packed as csc has no such view"),
    ("ttile m4, m3, t3", "tile 3 is outside its tensor, which has 2"),
    ("rle_dec m0, m3", "pick one with ttile"),
    ("ttranspose m4, m2\ncopy m0, m4", "only csc_load can read"),
    ("tsetwin m4, m0, zero, stride_x", "at least 1"),
    ("li t0, 40000\ntsetzero m4, m0, t0", "40000 cannot be the zero of a tensor of i16"),
    ("tsetaddr m4, m0, zero\ncopy m1, m4", "read of 48 bytes at 0x00000000"),
    ("la t0, _start\ntsetaddr m4, m0, t0\ncopy m4, m1", "which is code"),
    ("la t0, x + 1\ntsetaddr m4, m0, t0\ncopy m1, m4", "misaligned"),
    ("li t0, 0x7FFFFFFF\ntsetstride m4, m0, t0, 0\ncopy m1, m4", "beyond the address space"),
    ("copy m0, m0", "overlaps the source"),
    (
        "tslice m4, m0, zero, t3, 1\ntslice m5, m0, t1, t3, 1\nvadd m4, m5, t1",
        "overlaps the source",
    ),
    ("tsetstride m4, m0, t3, 0\ncopy m4, m1", "overlaps itself"),
    ("tsetstride m4, m0, zero, 0\nvfill m4, t1", "overlaps itself"),
    ("csc_load m2, m0\nla t0, p\nli t1, -1\nsw t1, 0(t0)\ncopy m0, m2", "damaged"),
    ("region.end", "region"),
]


@pytest.mark.parametrize(
    ("code", "message"), TRAPS, ids=[code.split("\n")[-1] for code, _ in TRAPS]
)
def test_trap(lacuna, code, message):
    report = lacuna.trap(f"{PRELUDE}{code}\nhalt\n")
    line = PRELUDE.count("\n") + code.count("\n") + 1
    assert report.startswith(f"program.s:{line}:")
    assert message in report


def test_a_report_shows_the_line_and_names_the_tensors(lacuna):
    lines = lacuna.trap(f"{PRELUDE}ttranspose m4, m0\n\tcopy m1, m4\nhalt\n").splitlines()
    assert lines[1:4] == [
        "\tcopy m1, m4",
        "\t^",
        "note: `copy m1, m4` at _start+28, after 7 instructions",
    ]
    assert lines[4].startswith("  m1 = y, i16[4, 6], at 0x")
    assert lines[5].startswith("  m4 = a view of x, i16[6, 4], strides [1, 6], at 0x")


def test_an_illegal_word_and_the_end_of_the_code(lacuna):
    assert "illegal instruction 0xffffffff" in lacuna.trap("nop\n.word -1\n")
    assert "end it with halt" in lacuna.trap("nop\n")


def test_a_trap_saves_no_output(lacuna):
    lacuna.run(f"{PRELUDE}unimp\n", outputs="x", status=TRAP)
    assert list(lacuna.folder.glob("out_*")) == []


def test_views_that_interleave_or_coincide_do_not_trap(lacuna):
    x = np.arange(24, dtype=np.int16).reshape(4, 6)
    code = (
        "tslice m4, m0, zero, t3, 1\ntslice m5, m0, t3, t3, 1\ncopy m4, m5\nvadd m5, m5, t1\nhalt\n"
    )
    run = lacuna.run(PRELUDE + code, inputs={"x": x}, outputs="x")
    np.testing.assert_array_equal(run["x"], np.hstack([x[:, 3:], x[:, 3:] + 1]))


@pytest.fixture
def elf(lacuna):
    lacuna("as", lacuna.write("a.s", ".scratch\n.tensor s, u8[5000]\n.text\nhalt\n"), "-o", "a.elf")
    return lacuna.folder / "a.elf"


def test_another_isa_version_is_refused(lacuna, elf):
    lacuna.write("version", struct.pack("<I", 2))
    subprocess.run(
        ["llvm-objcopy-19", "--update-section=.lacuna.version=version", elf],
        cwd=lacuna.folder,
        check=True,
    )
    assert (
        "built for ISA version 2, and this simulator runs version 1"
        in lacuna("run", elf, status=BAD_INPUT).stderr
    )


def test_a_smaller_scratchpad_is_refused(lacuna, elf):
    message = lacuna("run", elf, "--set", "scratchpad.bytes=4096", status=BAD_INPUT).stderr
    assert "scratchpad of 5000 bytes" in message
    assert "is 4096" in message


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:100], "damaged"),
        (lambda data: data[:18] + b"\x3e" + data[19:], "not for RISC-V"),
        (lambda data: data[:24] + bytes(4) + data[28:], "entry point"),
        (lambda data: data[:36] + b"\x01" + data[37:], "compressed instructions"),
    ],
)
def test_a_bad_elf_file_is_refused(lacuna, elf, damage, message):
    elf.write_bytes(damage(elf.read_bytes()))
    assert message in lacuna("run", elf, status=BAD_INPUT).stderr


@pytest.mark.parametrize("field", [b"\x01\x01\x1f", b"\x01\x1f\x02\x0f"], ids=["directory", "file"])
def test_a_line_table_with_an_unknown_form_is_left_out(lacuna, field):
    lacuna("as", lacuna.write("sub/a.s", "ebreak\n").relative_to(lacuna.folder), "-o", "a.elf")
    elf = lacuna.folder / "a.elf"
    assert "a.s:1" in lacuna.trap(elf)
    assert field in elf.read_bytes()
    elf.write_bytes(elf.read_bytes().replace(field, field.replace(b"\x1f", b"\x73")))
    assert "a.s:1" not in lacuna.trap(elf)

"""--check, and five planted bugs that the messages alone must give away."""

import re

import numpy as np
import pytest
from toolchain import TRAP

TILED = """.equ ROWS, 8
.tensor x, i16[32, 64], random(seed=1, density=1/100)
.tensor w, i16[4, 64], random(seed=2, density=1/100)
.tensor y, i32[32, 4]
.scratch
.tensor xs, i16[ROWS, 64]
.tensor ws, i16[4, 64]
.text
    tload  m0, x
    tload  m1, w
    tload  m2, y
    tload  m3, xs
    tload  m4, ws
    copy   m4, m1
    li     s0, 0
    li     s1, ROWS
    li     s2, 32
tile:
    tslice m5, m0, s0, s1, 0
    tslice m6, m2, s0, s1, 0
    copy   m3, m5
    spmac  m6, m3, m4
    addi   s0, s0, ROWS
    blt    s0, s2, tile
    halt
"""
SMALL = {"x": np.ones((32, 64), np.int16), "w": np.ones((4, 64), np.int16)}


def findings(lacuna, source, inputs=None, status=TRAP):
    report = lacuna.run(
        source, "--check", "--max-instructions", 30_000, inputs=inputs, status=status
    ).stderr
    return [
        (int(line), text) for line, text in re.findall(r"program.s:(\d+):\d+: \w+: (.*)", report)
    ]


def test_the_sound_program_is_clean_and_costs_the_same_cycles(lacuna):
    assert findings(lacuna, TILED, SMALL, status=0) == []
    plain, checked = (
        lacuna.run(TILED, *flags, inputs=SMALL).profile for flags in ([], ["--check"])
    )
    assert {**plain, "host": 0} == {**checked, "host": 0}


@pytest.mark.parametrize(
    ("sound", "faulty", "lines", "message"),
    [
        (
            "copy   m4, m1",
            "",
            [22],
            "scratchpad bytes that nothing wrote, the first at byte 0 of ws",
        ),
        (
            "blt ",
            "ble ",
            [19],
            "the slice of 8 from 32 is outside its tensor, whose axis 0 has length 32",
        ),
        ("i32[32, 4]", "i32[32, 5]", [22], "y (i32[8, 5])"),
        (
            "addi   s0, s0, ROWS",
            "",
            range(19, 25),
            "has not ended within its limit of 30000 instructions",
        ),
    ],
    ids=["missing load", "off-by-one tile", "wrong shape", "endless loop"],
)
def test_planted_bug(lacuna, sound, faulty, lines, message):
    [(line, text)] = findings(lacuna, TILED.replace(sound, faulty), SMALL)
    assert line in lines
    assert message in text


def test_planted_overflow(lacuna):
    large = {name: array * 30000 for name, array in SMALL.items()}
    [(line, text)] = findings(lacuna, TILED, large)
    assert line == 22
    assert "32 of the sums in y (i32[8, 4]) overflow" in text


def test_a_strided_write_leaves_its_gaps_unwritten(lacuna):
    source = """.scratch
        .tensor s, u8[4, 8]
        .text
        tload  m0, s
        li     t0, 7
        tslice m1, m0, zero, t0, 1
        vfill  m1, t0
        count.nz a0, m1
        la     t1, s
        sb     t0, 7(t1)
        fence
        lbu    a0, 7(t1)
        lw     a0, 12(t1)
        count.nz a0, m0
        halt
    """
    found = findings(lacuna, source)
    assert [line for line, _ in found] == [13, 14]
    assert all("byte 15 of s" in text for _, text in found)


def test_a_packed_tensor_is_written_as_far_as_its_image(lacuna):
    source = """.tensor x, u8[64, 64]
        .scratch
        .tensor a, u8[64, 64], csc
        .tensor b, u8[64, 64], csc
        .text
        tload m0, x
        tload m1, a
        tload m2, b
        csc_load m1, m0
        copy m0, m1
        copy m0, m2
        halt
    """
    assert [line for line, _ in findings(lacuna, source)] == [11]


def test_a_view_that_leaves_its_tensor(lacuna):
    source = (
        ".tensor x, u8[4, 8]\ntload m0, x\nli t0, 5\ntsetdim m0, m0, t0, 0\nvfill m0, t0\nhalt\n"
    )
    assert findings(lacuna, source) == [
        (5, "this writes outside x: bytes 0 to 39 of a tensor that has 32")
    ]


def test_a_scalar_loop_that_leaves_its_tensor(lacuna):
    source = """.tensor x, i32[16]
        .tensor next, i32[16]
        la   t0, x
        addi t1, t0, 64
    1:  lw   a0, 0(t0)
        addi t0, t0, 4
        bleu t0, t1, 1b
        halt
    """
    assert findings(lacuna, source) == [
        (5, "this reads outside x: bytes 64 to 67 of a tensor that has 64")
    ]


@pytest.mark.parametrize(
    ("declarations", "place", "finding"),
    [
        (".tensor w, i32[4]\n.tensor x, i32[4]", "x - 4", "outside x: bytes -4 to -1"),
        (".tensor x, i32[4]\n.tensor a, i32[2], at=x", "x + 16", "outside x: bytes 16 to 19"),
        (".tensor x, i32[4]\n.tensor a, i32[2], at=x+8", "x + 16", "outside x: bytes 16 to 19"),
        (".tensor x, i32[4]\n.tensor a, i32[1], at=x", "x + 4", None),
        (".tensor x, i32[4]\n.tensor a, i32[6], at=x", "x + 20", None),
        (".bss\nx: .space 256\n.tensor a, i32[2], at=x+64", "x + 72", None),
        (".scratch\n.tensor x, i32[3]\n.space 16", "x + 12", None),
        (".scratch\n.tensor x, i32[3]\n.tensor y, i32[3]", "x + 12", "outside x: bytes 12 to 15"),
        (".scratch\n.tensor x, i32[16]", "x + 64", "outside x: bytes 64 to 67"),
    ],
)
def test_only_padding_lies_outside_a_tensor(lacuna, declarations, place, finding):
    source = f"{declarations}\n.text\nla t0, {place}\nsw t0, 0(t0)\nhalt\n"
    found = findings(lacuna, source, status=TRAP if finding else 0)
    assert [finding in text for _, text in found] == ([True] if finding else [])


def test_one_unwritten_word_keeps_its_page_watched(lacuna):
    source = """.scratch
        .tensor s, i32[3072]
        .text
        la   t0, s
        la   t1, s + 6000
        la   t2, s + 12288
    1:  beq  t0, t1, 2f
        sw   t0, 0(t0)
    2:  addi t0, t0, 4
        bne  t0, t2, 1b
        la   t0, s
    3:  lw   a0, 0(t0)
        addi t0, t0, 4
        bne  t0, t2, 3b
        halt
    """
    [(line, text)] = findings(lacuna, source)
    assert line == 12
    assert "byte 6000 of s" in text


@pytest.mark.parametrize("look_up", ["vgather m0, m2, m1", "vlut m0, m1, m2"])
def test_a_table_may_be_filled_in_part(lacuna, look_up):
    source = f"""
        .tensor y, i8[2]
        .tensor places, u8[2], [1, 0]
        .scratch
        .tensor table, i8[256]
        .text
        tload  m0, y
        tload  m1, places
        tload  m2, table
        li     t0, 2
        tslice m3, m2, zero, t0, 0
        vfill  m3, t0
        {look_up}
        halt"""
    assert findings(lacuna, source, status=0) == []
    ((_, text),) = findings(lacuna, source.replace("vfill  m3, t0", ""))
    assert "nothing wrote" in text


def test_a_fault_in_the_runtime_names_each_call(lacuna):
    source = """#include <lacuna.h>
        #include <stdio.h>
        #include <string.h>
        LACUNA_TENSOR(x, i8[8]); LACUNA_SCRATCH(u, i8[8]); LACUNA_SCRATCH(v, i8[8]);
        volatile int n = 8;
        int main(void) {
          memcpy(x, u, n);
          memcpy(x, v, n);
          printf("%5s", (char*)12);
        }"""
    report = lacuna("run", lacuna.write("a.c", source), "--check", status=TRAP).stderr
    assert re.findall(r"a.c:(\d+):\d+: note: probably called", report) == ["7", "8", "9"]

"""Small files that ask for too much, or that kill LLVM, end as diagnostics."""

import os
import re
from resource import RLIMIT_AS, RLIMIT_CPU

import pytest
from toolchain import BAD_INPUT

GREEDY = {
    ".rept 1000000000\nnop\n.endr": "a.s:1:1: error: macros, repetitions and includes may expand",
    ".rept 1 << 62\n.endr": "at most 64 MiB",
    ".rept 1000\n.rept 1000\n.rept 1000\nnop\n.endr\n.endr\n.endr": "a.s:1:1: error: macros",
    "N = 4000\n.rept N\n.rept N\n# " + "-" * 4000 + "\n.endr\n.endr": "a.s:3:1: error: macros",
    f".irpc a, {'x' * 9000}\n# {'-' * 9000}\n.endr": "at most 64 MiB",
    "N = 9999\n" + ".rept N\n" * 3 + ".endr\n" * 3: "at most 64 MiB",
    '.include "a.s"': "does a file include itself?",
    '.rept 2\n.include "a.s"\n.endr': "may nest 64 deep",
    ".macro m\nm\nm\n.endm\nm": "macros cannot be nested more than 20 levels",
    '.incbin "/dev/zero"': "cannot find the file",
    ".space 1 << 40": "a.s:1:8: error: this takes 1099511627776 bytes",
    "nop\n.space 1 << 30": "a.s:2:8: error: the code may take at most 33554432 bytes",
    '.file 50000000 "a"': "a.s:1:7: error: a file's number may be at most 100000",
    ".cv_func_id 400000000": "CodeView is for Windows",
    '.macro m\n.section .s\\@, "a"\n.p2align 16\n.byte 1\n.endm\n.rept 60000\nm\n.endr': "too large",
    ".weakref a, b\n.weakref b, a\n.word a": "too deeply nested",
    ".space -1": "cannot be negative",
    ".fill 1 << 61, 8, 1": "one directive may take at most 1073741824",
    ".ds.b 1 << 40": "the count may be at most",
    ".org 1 << 40": ".org must be from 0",
    ".align 17": "at most 65536 bytes",
    ".comm c, 1 << 40": "one directive may take",
    ".data\n.rept 4\n.space 1 << 30, 1\n.endr": "the program takes more than",
    ".rept 99\n.tensor t, i8[1 << 30], rle, hex(0)\n.endr": "3221225472 bytes to pack",
    ".bss\n.rept 4\n.space 1 << 30\n.endr": "the program takes more than",
    "a: nop\n.p2align 3\nb: .space (c - a) << 40\n.data\nc:": "error",
    ".space LATE\n.equ LATE, 1 << 40": "a.s:1:8: error: section .text grows too large",
    ".tensor t, i32[65536, 65536, 65536, 65536], random()": "over 2^64 bytes",
    ".tensor t, i8[1000000, 1000000], csc, random()": "random(...) would make",
    ".tensor t, i8[1 << 30], rle, tile=1": "the limit is",
    ".tensor t, i8[" + "(" * 100000 + "]": "brackets may nest 64 deep",
    ".word " + "(" * 100000: "an expression may nest 256 deep",
    ".word " + "-" * 100000 + "1": "an expression may nest 256 deep",
    ".word x" + "+x" * 1000000: "a.s: error: the file is too large or too deeply nested",
    "nop\n.quad (1 << 63) / -1": "a.s:2:1: error: the assembler cannot compute this",
    "\x01\x1b[2J\n" * 1000: "too many errors",
}


def assemble_in_two_gib(lacuna, text, status=0, seconds=20):
    lacuna.write("a.s", text)
    limits = {RLIMIT_AS: 2 << 30, RLIMIT_CPU: seconds}
    env = {"TMPDIR": str(lacuna.folder)}
    return lacuna("as", "a.s", "-o", "a.elf", status=status, env=env, limits=limits)


@pytest.mark.optimised
@pytest.mark.parametrize("text", GREEDY, ids=lambda text: repr(text[:30]))
def test_greedy_source_is_refused(lacuna, text):
    done = assemble_in_two_gib(lacuna, text, BAD_INPUT)
    assert GREEDY[text] in done.stderr
    assert len(done.stderr) < 20000 and "\x1b" not in done.stderr
    assert os.listdir(lacuna.folder) == ["a.s"]


def test_what_keeps_llvm_busy_is_stopped(lacuna):
    doubling = "".join(f".set s{n + 1}, s{n} + s{n}\n" for n in range(60))
    message = lacuna(
        "as", lacuna.write("a.s", doubling), "-o", "a.elf", status=BAD_INPUT, limits={RLIMIT_CPU: 3}
    ).stderr
    assert re.search(
        r"a.s:\d+:1: error: the assembler cannot compute this \(it takes over 1 s", message
    )


@pytest.mark.optimised
def test_what_is_just_within_the_limits(lacuna):
    text = f"""
        .tensor most, i8[1 << 30]
        .tensor sparse, f32[1000000, 1000000], csc, random(density=1e-7)
        .word {"(" * 255}1{")" * 255}
        .align 16
        .rept 2; .if 0; .rept 1000000000; nop; .endr; .endif; .endr
        {".rept 1; " * 64} nop; {".endr; " * 64}
    """
    assemble_in_two_gib(lacuna, text)
    assert (lacuna.folder / "a.elf").stat().st_size < 8 << 20

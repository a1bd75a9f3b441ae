"""Line tables give the line that each instruction was written on."""

import re

import pytest
from elf_tools import loaded_bytes, tool

# Each instruction's immediate is its line, plus 100 in the included file.
LIBRARY = r"""# A library
.macro twice   # a comment
    li a0, 103

    /* a comment
       of two lines */ li a0, 106
.endm
.macro outer name
  .macro \name
      li a0, 110
  .endm
  .rept 2
    twice
    li a0, 114
  .endr
.endm
    li a0, 117
"""

MAIN = r"""_start: li a0, 1
.include "lib/library.inc"  # a comment
    li a0, 3
    outer inner
    inner
.rept 2 # a comment

    li a0, 8
  .irp r, a1, a2
      li \r, 10
  .endr
    li a0, 12; li a0, 12
.endr
.rept 2; li a0, 14; .endr
.if 0
    li a0, 0
.endif
.section .text.cold, "ax"
    li a0, 19
"""


def rows_of(elf):
    """The file and line of each instruction, and its immediate."""
    code = loaded_bytes(elf, ".text")
    offsets = range(0, len(code), 4)
    text = tool("llvm-addr2line-19", "-se", elf, *(hex(0x10000 + at) for at in offsets))
    places = [line.split()[0] for line in text.splitlines()]
    return places, [int.from_bytes(code[at : at + 4], "little") >> 20 for at in offsets]


@pytest.mark.parametrize(
    "start, newline", [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "windows"]
)
def test_lines_inside_includes_macros_and_repetitions(lacuna, start, newline):
    lacuna.write("src/lib/library.inc", start + LIBRARY.replace("\n", newline))
    lacuna.write("src/main.s", start + MAIN.replace("\n", newline))
    lacuna("as", "src/main.s", "-o", "main.elf")
    places, marks = rows_of(lacuna.folder / "main.elf")
    assert len(marks) == 23
    assert places == [f"library.inc:{n - 100}" if n > 100 else f"main.s:{n}" for n in marks]


def test_gdb_reads_the_table(lacuna):
    lacuna.write("lib/library.inc", LIBRARY)
    lacuna("as", lacuna.write("main.s", MAIN).name, "-o", "main.elf")
    commands = ["info line main.s:3", "info line library.inc:10", "list main.s:19,19"]
    flags = [word for command in commands for word in ("-ex", command)]
    text = tool("gdb-multiarch", "-nx", "-batch", *flags, "main.elf", cwd=lacuna.folder)
    assert re.findall(r"starts at address (\w+)", text) == ["0x10008", "0x10024"]
    assert "li a0, 19" in text


def test_gdb_finds_the_line_of_a_macro_call(lacuna):
    lacuna.write("a.s", ".macro two\nnop\nnop\n.endm\n_start: nop\ntwo\ntwo\nhalt\n")
    lacuna("as", "a.s", "-o", "a.elf")
    flags = ["-ex", "break a.s:6", "-ex", "break a.s:7"]
    text = tool("gdb-multiarch", "-nx", "-batch", *flags, "a.elf", cwd=lacuna.folder)
    assert re.findall(r"Breakpoint \d at (\w+)", text) == ["0x10004", "0x1000c"]


FAULTY_CALLS = """.include "loads.inc"
    both sp, sp  # a comment
    both {0}, {1}
here: load {2}; load {3}
    lw a0, ({4})
    halt
"""

LOADS = r""".macro load base
    lw a0, (\base)
.endm
.macro both first, second
  .rept 2
    load \first
  .endr
    j 1f
  .section .text.cold, "ax"
1:  load \second
    j 2f
  .text
2:
.endm
"""


@pytest.mark.parametrize(
    "faulty, places",
    [
        (0, ["loads.inc:2:5", "loads.inc:6:5", "program.s:3:5"]),
        (1, ["loads.inc:2:5", "loads.inc:10:5", "program.s:3:5"]),
        (2, ["loads.inc:2:5", "program.s:4:7"]),
        (3, ["loads.inc:2:5", "program.s:4:16"]),
        (4, ["program.s:5:5"]),
    ],
)
def test_a_trap_in_a_macro_names_its_calls(lacuna, faulty, places):
    lacuna.write("loads.inc", LOADS)
    bases = ["x0" if index == faulty else "sp" for index in range(5)]
    report = lacuna.trap(FAULTY_CALLS.format(*bases))
    assert re.findall(r"^(\S+): (?:trap|note: expanded from here)", report, re.MULTILINE) == places


def test_the_source_travels_in_the_elf_file(lacuna):
    source = lacuna.write("gone.s", "nop # only here\nhalt\n")
    lacuna("as", source, "-o", "a.elf")
    source.unlink()
    assert "nop # only here" in lacuna("profile", "a.elf").stdout


def test_where_includes_are_found(lacuna):
    lacuna.write("src/main.s", '.include "a.inc"\n.include "b.inc"\n.include "lacuna.inc"\n')
    lacuna.write("src/a.inc", "li a0, 1\n")
    lacuna.write("a.inc", "li a0, 50\n")
    lacuna.write("other/a.inc", "li a0, 60\n")
    lacuna.write("other/b.inc", '.include "deep/c.inc"')
    lacuna.write("other/deep/c.inc", '.incbin "word.bin"')
    lacuna.write("other/deep/word.bin", (0x00200513).to_bytes(4, "little"))
    lacuna("as", "src/main.s", "-I", "other", "-o", "main.elf")
    assert rows_of(lacuna.folder / "main.elf")[1][:2] == [1, 2]

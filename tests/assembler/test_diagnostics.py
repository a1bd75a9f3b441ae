"""Errors name the file, line and column, and say what would be legal."""

import re

import pytest
from toolchain import BAD_INPUT


def errors_of(lacuna, text, *flags):
    """The messages, by "file:line:column"."""
    lacuna.write("a.s", text)
    stderr = lacuna("as", "a.s", *flags, "-o", "a.elf", status=BAD_INPUT).stderr
    assert not (lacuna.folder / "a.elf").exists()
    return dict(re.findall(r"^(\S+): error: (.*)$", stderr, re.MULTILINE))


def assert_errors(lacuna, cases, *flags):
    """Each line has one error, whose message holds the text, at the column marked with `^`."""
    errors = errors_of(lacuna, "".join(line.replace("^", "") + "\n" for line in cases), *flags)
    expected = {
        f"a.s:{number}:{line.index('^') + 1}": text
        for number, (line, text) in enumerate(cases.items(), 1)
        if text
    }
    assert errors.keys() == expected.keys(), errors
    for place, text in expected.items():
        assert text in errors[place]


def test_the_form_of_an_error(lacuna):
    lacuna.write("a.s", "nop\n\taddi a0, a0, 0xF00 # comment\n")
    assert lacuna("as", "a.s", "-o", "a.elf", status=BAD_INPUT).stderr == (
        "a.s:2:15: error: imm of addi must be from -2048 to 2047, not 3840; "
        "write -256 for the same 12 bits, or load 3840 with `li`\n"
        "\taddi a0, a0, 0xF00 # comment\n"
        "\t             ^\n"
    )


RANGES = [
    ("addi a0, a0, {}", -2048, 2047),
    ("lw a0, {}(a1)", -2048, 2047),
    ("sw a0, {}(a1)", -2048, 2047),
    ("jalr a0, {}(a1)", -2048, 2047),
    ("tload m0, {}(a1)", -2048, 2047),
    ("slli a0, a0, {}", 0, 31),
    ("lui a0, {}", 0, 1048575),
    ("tdim a0, m0, {}", 0, 3),
    ("tslice m0, m1, a0, a1, {}", 0, 3),
    ("li a0, {}", -(2**31), 2**32 - 1),
]


@pytest.mark.parametrize("late", [False, True], ids=["known", "defined later"])
def test_immediates_on_both_sides_of_their_limits(lacuna, late):
    cases, definitions = {}, {}
    for index, (form, lowest, highest) in enumerate(RANGES):
        for side, value in enumerate([lowest - 1, lowest, highest, highest + 1]):
            definitions[f".equ V{index}_{side}, {value}"] = None
            text = f"from {lowest} to {highest}" if side in (0, 3) else None
            cases[form.format(f"^V{index}_{side}" if late else f"^{value}")] = text
    assert_errors(lacuna, cases | definitions)


def test_distances_on_both_sides_of_their_limits(lacuna):
    cases = {}
    for form, reach in [("beq a0, a1, {}", 4096), ("bnez a0, {}", 4096), ("j {}", 1 << 20)]:
        for target in ("^{}", "^. + {}"):
            for distance in (-reach - 2, -reach, reach - 2, reach):
                fits = -reach <= distance < reach
                text = f"is {distance} bytes away, and {'jal' if reach > 4096 else form[:3]} "
                text += f"reaches from {-reach} to {reach - 2}"
                cases[form.format(target.format(distance))] = None if fits else text
        cases[form.format("^. + 3")] = "not an even number"
    assert_errors(lacuna, cases)


def test_a_distance_that_only_the_linker_knows(lacuna):
    def program(space):
        return f"_start:\n  beqz a0, far\n.space {space}\n"

    lacuna.write("b.s", ".globl far\nfar: nop\n")
    errors = errors_of(lacuna, program(4092), "b.s")
    assert errors == {
        "a.s:2:12": "the target is 4096 bytes away, and this instruction reaches from -4096 to 4094"
    }
    lacuna("as", lacuna.write("a.s", program(4088)), "b.s", "-o", "a.elf")


def test_a_tensor_out_of_reach(lacuna):
    errors = errors_of(lacuna, ".tensor x, i8[1]\n tload m0, x\n.space 1 << 20\n")
    assert "use `la t0, x.descriptor`" in errors["a.s:2:12"]


def test_every_error_is_reported(lacuna):
    assert_errors(
        lacuna,
        {
            "^spmca m0, m1, m2": "unknown instruction 'spmca'; did you mean 'spmac'?",
            "^COUNT.NX a0, m0": "did you mean 'count.ne'?",
            "^rle_decode m0, @": "unknown instruction 'rle_decode'",
            "spmac m0, m1^": "write `spmac my, mx, mw` or `spmac my, mx, mw, mb`",
            "spmac m0, ^a1, m2": "expected a tensor register (m0 to m31)",
            "add a0, a1, ^m2": "expected a scalar register",
            "tslice m0, m1, a0, a1, 0, ^1": "expected no more operands",
            "mv a0, ^5": "write `mv register, register`",
            "lw a0, ^8": "an address such as 8(a0)",
            "lw a0, [^a1]": "is written 0(a1)",
            "li a0, ^#4": "a number needs no prefix",
            ".equ HALF, ^0.5": "expected an integer",
            "lw a0, 8(^x32)": "expected a scalar register",
            "add a0 ^a1": "expected ','",
            "addi a0, a0, ^": "expected a number or a symbol",
            "li a0, ^0.5": "li.f",
            "li.f a0, ^1e39": "too large for an f32",
            "addi a0, a0, ^%hi(here)": "only lui and auipc",
            "lui a0, ^%top(here)": "expected %hi, %lo",
            "here: addi a0, a0, ^here": "load it with `la`",
            "tsetwin m0, m0, a0, ^depth": "one of height, width",
            "j ^hree": "undefined symbol 'hree'; did you mean 'here'?",
            "j ^3f": "no such numbered label",
            ".tensor weights, i8[2]": None,
            "tload m0, ^weight": "no tensor is named 'weight'; did you mean 'weights'?",
            "tload m0, ^weights + 1": "tslice",
            "li a0, sizeof(^bias)": "no tensor is named 'bias'",
            "^here: nop": "already defined",
            ".word ^missing": "undefined symbol 'missing'",
            ".half ^here": "use .word",
            ".byte ^LATE": "must be from -128 to 255",
            ".equ LATE, 256": None,
            "^.tensr t, i8[2]": "unknown directive '.tensr'; did you mean '.tensor'?",
            "^.insn r 0x0b, 0, a0": "expected `.insn r opcode, funct3, funct7, rd, rs1, rs2`",
            ".insn r 0x0b, ^8, 0, a0, a0, a0": "from 0 to 7",
            '.include ^"nothing.inc"': "cannot find the file 'nothing.inc'",
            ".size here, ^nowhere": "undefined symbol 'nowhere'",
            "nop ; ^remark": "'#' starts a comment",
            "addi a0,^\u00a0a0, 1": "not ASCII",
            ".macro relu; .endm; ^rleu": "did you mean 'relu'?",
            ".scratch": None,
            "^.word 1": "holds no initial values",
            "^nop": "put .text before them",
        },
    )


def test_faults_in_tensor_directives(lacuna):
    assert_errors(
        lacuna,
        {
            ".tensor ^, i8[2]": "expected the tensor's name",
            ".tensor a ^i8[2]": "expected ','",
            ".tensor b, i8^": "expected '['",
            ".tensor c, ^i9[2]": "i8",
            ".tensor d, i8[2^": "expected ',' or ']'; a .tensor takes one line",
            ".tensor ^A0, i8[2]": "name of a register",
            ".tensor e, i8[^m1]": "name of a register",
            ".tensor f, i8[2, ^N]": "give --in f=FILE or -D N=",
            ".tensor f2, i8[2 * N]": None,
            ".tensor g, i8[^-1]": "from 0 to 4294967295",
            ".tensor h, i8[1, 1, 1, 1, ^1]": "at most 4 axes",
            ".tensor i, i8[2 ^3]": "expected an operator",
            ".tensor j, i8[2], ^prun": "did you mean 'prune'?",
            ".tensor k, i8[2], csc, ^rle": "conflicts with `csc`",
            ".tensor l, i8[2], zero=^128": "from -128 to 127",
            ".tensor m, f32[2], zero=^1": "from 0 to 0",
            ".tensor n, i8[2], ^tile=1": "'n' is dense",
            ".tensor o, i8[2], ^zero": "write `zero=VALUE`",
            ".tensor p, i8[2], ^[1, 300]": "300",
            ".tensor q, i8[^3], [1, 2]": "axis 0 of tensor 'q' is 3, but the list has the shape [2]",
            ".tensor r, i8[2, 2], [[1, 2], ^[3]]": "has 1 items",
            ".tensor s, i8[2, 2], [[1, 2], ^3]": "expected a list",
            ".tensor t, i8[4], nm(2:4), ^[1, 2, 3, 0]": "prune",
            ".tensor u, i8[4], csc, bytes=^4, [1, 2, 3, 0]": "leaves room for 4",
            ".tensor v, bit[4], ^csc": "bit",
            '.tensor w, i8[4], ^"nothing.npy"': "cannot read 'nothing.npy'",
            ".tensor x, i8[4], random(density=^2)": "from 0 to 1",
            ".tensor y, i8[4], ^random(min=0, max=0)": "other than the zero",
            ".tensor z, i8[4], window(stride=^0)": "from 1 to 65535",
            ".tensor aa, i8[4], window(pad=^[1, 2, 3])": "[top, left, bottom, right]",
            ".tensor ab, i8[4], at=z, ^[1, 2, 3, 4]": "lies over other storage",
            ".tensor ac, i8[4], ^at=ac+1": "over itself",
            '.tensor ad, i8[4], ^hex("0102")': "takes 4 bytes",
            ".tensor ^ad, i8[4]": "already defined",
            ".tensor ae, i8[^sizeof(af)]": "before its .tensor",
            ".tensor ^af, i8[(1 << 30) + 1]": "the limit is 1073741824",
            ".tensor ^ag, f32[1000000, 1000000], csc": "bytes=",
            ".tensor ah, i8[4], random(^sed=1)": "did you mean 'seed'?",
            "tload m0, c; tload m1, d": None,
            ".scratch": None,
            ".tensor ai, i8[1], ^[1]": "is in the scratchpad",
        },
    )


def test_errors_in_expansions_point_at_the_body(lacuna):
    lacuna.write("lib.inc", "\n.macro bump r, by  # comment\n\n   addi \\r, \\r, \\by\n.endm\n")
    lacuna.write("a.s", '.include "lib.inc"\n.rept 100\n  bump a0, 5000\n.endr\n')
    lines = lacuna("as", "a.s", "-o", "a.elf", status=BAD_INPUT).stderr.splitlines()
    assert lines[0].startswith("lib.inc:4:17: error: imm of addi")
    assert lines[1:4] == [
        "   addi a0, a0, 5000",
        " " * 16 + "^",
        "a.s:3:3: note: expanded from here",
    ]
    assert sum("error" in line for line in lines) == 1


def test_late_errors_in_a_macro_name_its_call(lacuna):
    lacuna.write("a.s", ".macro spin\nagain: j far\n.endm\nspin\nspin\n")
    stderr = lacuna("as", "a.s", "-o", "a.elf", status=BAD_INPUT).stderr
    assert re.findall(r"^a.s:(\d):\d+: (\w+)", stderr, re.MULTILINE) == [
        *[("2", "error"), ("5", "note")],
        *[("2", "error"), ("4", "note")],
    ]
    assert "in a macro, number labels" in stderr


def test_deep_calls_still_name_the_outermost(lacuna):
    macros = "".join(f".macro m{n}_; m{n + 1}_; .endm\n" for n in range(8))
    stderr = lacuna.run(macros + "m0_\n", status=BAD_INPUT).stderr
    assert re.findall(r"^program.s:(\d)", stderr, re.MULTILINE) == ["8", "7", "6", "5", "9"]


def test_blocks_without_an_end(lacuna):
    for start, end in [(".macro m", ".endm"), (".irp r, 1", ".endr"), (".if 1", ".endif")]:
        (message,) = errors_of(lacuna, f"{start}\nnop\n").values()
        assert f"has no `{end}`" in message


def test_undefined_symbols_among_several_files(lacuna):
    lacuna.write("b.s", ".tensor hidden, i8[2]\n.globl helper\nhelper: ret\n_start: nop")
    errors = errors_of(lacuna, "nop\n  call helpr\n  tload m0, hidden\n", "b.s")
    assert errors["a.s:2:8"] == "undefined symbol 'helpr'; did you mean 'helper'?"
    assert "no tensor is named 'hidden'; other files see only" in errors["a.s:3:13"]
    errors = errors_of(lacuna, "nop\n_start: nop", "b.s")
    assert errors == {"b.s:4:9": "'_start' is already defined in a.s"}


def test_an_instruction_after_odd_data(lacuna):
    errors = errors_of(lacuna, 'nop\n.ascii "four"\nnop\n.asciz "hi"\n nop\nnop')
    assert list(errors) == ["a.s:5:2"] and ".balign 4" in errors["a.s:5:2"]


def test_files_that_are_no_source(lacuna):
    lacuna.write("wide.s", "nop".encode("utf-16"))
    lacuna.write("x.npy", b"\x93NUMPY\x01\x00")
    lacuna.write("a.s", "nop")
    causes = {"wide.s": "UTF-16", "x.npy": "neither source text", "a.s": "would replace the source"}
    for file, cause in causes.items():
        assert cause in lacuna("as", file, "-o", "a.s", status=BAD_INPUT).stderr


def test_an_input_that_names_no_tensor(lacuna):
    errors = errors_of(lacuna, ".tensor x, i8[2]\n.tensor y, i8[2]", "--in", "z=z.npy")
    assert "no tensor is named 'z'; the source declares x, y" in errors["lacuna"]


def test_warnings_do_not_stop_it(lacuna):
    lacuna.write("a.s", ".equ N, 1\n.data\nnop\n")
    stderr = lacuna("as", "a.s", "-D", "N=2", "-D", "dat=1", "-o", "a.elf").stderr
    assert "a.s:1:1: warning: this replaces the value of -D N" in stderr
    assert "warning: -D dat=1: the source has no such name" in stderr and "-D N=2" not in stderr
    assert "a.s:3:1: warning: instructions in section .data cannot run" in stderr


def test_a_warning_is_not_lost_to_the_error_that_it_explains(lacuna):
    stderr = lacuna.run(".data\n_start: halt", status=BAD_INPUT).stderr
    assert "put .text before them" in stderr and "the program has no instructions" in stderr


def test_an_entry_that_was_meant_to_be_elsewhere(lacuna):
    for text, warns in [
        ("helper: halt\nmain: halt", True),
        (".globl _start\nstart: halt", True),
        ("main: halt", False),
        (".globl main\nhelper: ret\nmain: halt", False),
        ("_start: nop\nmain: halt", False),
    ]:
        assert ("starts at its first instruction" in lacuna.run(text).stderr) == warns, text


def test_missing_tools_are_named(lacuna):
    for file, package in [("a.s", "lld-19"), ("a.c", "clang-19")]:
        lacuna.write(file, "")
        run = lacuna("as", file, "-o", "a.elf", status=BAD_INPUT, env={"PATH": str(lacuna.folder)})
        assert f"apt install {package}" in run.stderr

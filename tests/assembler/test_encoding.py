"""Scalar code encodes as llvm-mc encodes it, and everything survives disassembly."""

import re
import struct

import numpy as np
import pytest
from elf_tools import instruction_forms, is_custom, loaded_bytes, sections, symbols, tool
from toolchain import BAD_INPUT, ROOT

ABI_NAMES = [
    "zero",
    "ra",
    "sp",
    "gp",
    "tp",
    "t0",
    "t1",
    "t2",
    "fp",
    "s0",
    "s1",
    "a0",
    "a5",
    "a7",
    "s2",
    "s11",
    "t3",
    "t6",
]

PSEUDO_INSTRUCTIONS = """
nop; mv rd, rs; move rd, rs; not rd, rs; neg rd, rs; seqz rd, rs; snez rd, rs; sltz rd, rs
sgtz rd, rs; sgt rd, rs1, rs2; sgtu rd, rs1, rs2; zext.b rd, rs; zext.h rd, rs; sext.b rd, rs
sext.h rd, rs; add rd, rs, imm; and rd, rs, imm; or rd, rs, imm; xor rd, rs, imm; slt rd, rs, imm
sltu rd, rs, imm; sll rd, rs, amount; srl rd, rs, amount; sra rd, rs, amount
beqz rs, label; bnez rs, label; bltz rs, label; bgez rs, label; bgtz rs, label; blez rs, label
bgt rs1, rs2, label; ble rs1, rs2, label; bgtu rs1, rs2, label; bleu rs1, rs2, label
j label; jal label; ret; jr rs; jr (rs); jr rs, offset; jr offset(rs); jalr rs; jalr (rs)
jalr rs, offset; jalr offset(rs); jalr rd, rs; jalr rd, (rs); jalr rd, rs, offset
call symbol; call rd, symbol; tail symbol; jump symbol, rs; call symbol@plt
la rd, symbol; lla rd, symbol; la rd, symbol + 5; la rd, word; li rd, word; li rd, imm
lb rd, symbol; lh rd, symbol; lw rd, symbol; lbu rd, symbol; lhu rd, symbol
sb rs, symbol, rd; sh rs, symbol, rd; sw rs, symbol, rd
lb rd, (rs); lh rd, (rs); lw rd, (rs); lbu rd, (rs); lhu rd, (rs); sb rd, (rs); sh rd, (rs)
sw rd, (rs); fence; scall; sbreak; csrr rd, counter
rdcycle rd; rdcycleh rd; rdtime rd; rdtimeh rd; rdinstret rd; rdinstreth rd
lui rd, %hi(symbol + 2047); addi rd, rs, %lo(symbol + 2047); sw rd, %lo(symbol)(rs)
lui rd, %hi(word); lw rd, %lo(word)(rs); li rd, %lo(symbol); addi rd, rs, 0xFFFFFF00
1: auipc rd, %pcrel_hi(symbol); addi rd, rs, %pcrel_lo(1b); sh rd, %pcrel_lo(1b)(rs)
beq rs1, rs2, 8; j -4; jal rd, . + 16; lw rd, (1 + 3)(rs)
.insn r 0x0b, 5, 77, rd, rs1, rs2; .insn r CUSTOM_2, 1, 3, rd, rs1, rs2, rs
.insn r4 0x5b, 7, 2, rd, rs1, rs2, rs; .insn i OP_IMM, 4, rd, rs, imm; .insn i 3, 2, rd, offset(rs)
.insn s 0x0b, 7, rs2, offset(rs1); .insn b BRANCH, 5, rs1, rs2, label; .insn sb 0x63, 1, rd, rs, label
.insn u 0x17, rd, 0xFEDCB; .insn j 0x7b, rd, label; .insn uj 0x6f, rd, label; .insn 0x12345677
.insn 4, 0xFFFFFF8B; .word symbol, word; .half 1, -2; .dword -3; .byte 1, 2, 3, 4; .p2align 4
"""


def fill_in(usage, rng, tensor="t"):
    """Gives each operand of a usage a value, often one at the edge of its range."""

    def edgy(lowest, highest):
        return rng.choice([lowest, highest, 0, rng.integers(lowest, highest + 1)])

    mnemonic, _, operands = usage.partition(" ")
    upper = mnemonic in ("lui", "auipc")
    values = {
        r"r[a-z]\w*": lambda: rng.choice([f"x{rng.integers(32)}", rng.choice(ABI_NAMES)]),
        r"m\w+": lambda: f"m{rng.integers(32)}",
        "imm|offset": lambda: edgy(0, 0xFFFFF) if upper else edgy(-2048, 2047),
        "amount": lambda: edgy(0, 31),
        r"axis\d?": lambda: edgy(0, 3),
        "word": lambda: rng.choice([edgy(-(2**31), 2**32 - 1), 2048, -2049, 4096, 0x7FFFF800]),
        "label": lambda: rng.choice(["9b", "9f"]),
        "symbol": lambda: rng.choice(["near", "far"]),
        "counter": lambda: rng.choice(["cycle", "time", "instret", "cycleh", "0xC82"]),
        "before|after": lambda: rng.choice(["r", "w", "rw", "io", "iorw", "0"]),
        "part": lambda: rng.choice(["height", "stride_x", "pad_right"]),
        "tensor": lambda: tensor,
        "name": lambda: f'"region {rng.integers(100)}"',
    }

    def value(match):
        makers = [make for name, make in values.items() if re.fullmatch(name, match[0])]
        return str(makers[0]()) if makers else match[0]

    return mnemonic + " " + re.sub(r"(?<![%\w])[a-z]\w+", value, operands)


def program_of(usages, rng, rounds):
    body = "\n".join(fill_in(usage, rng) for usage in usages)
    rest = program_of(usages, rng, rounds - 1) if rounds > 1 else "9:\n"
    return f"9:\n{body}\n{rest}"


def test_scalar_code_encodes_as_llvm_mc_does(lacuna, rng):
    real = [usage for usage, word in instruction_forms() if not is_custom(word)]
    assert len(real) > 50
    pseudo = [usage.strip() for usage in re.split("[;\n]", PSEUDO_INSTRUCTIONS) if usage.strip()]
    pseudo = [part for usage in pseudo for part in re.split(r"(?<=^1:) ", usage)]
    text = f".globl _start\n_start:\nnear:\n{program_of(real + pseudo, rng, 12)}"
    text += "".join(f"li a0, {n << shift}\n" for n in range(-34, 35) for shift in range(26))
    lacuna.write("all.s", text + ".data\n.space 3000\nfar: .word near\n")
    flags = ["-triple=riscv32", "-mattr=+m,-relax", "-filetype=obj"]
    tool("llvm-mc-19", *flags, "all.s", "-o", "theirs.o", cwd=lacuna.folder)
    lacuna("as", "theirs.o", "-o", "theirs.elf")
    lacuna("as", "all.s", "-o", "ours.elf")
    ours, theirs = (loaded_bytes(lacuna.folder / f"{name}.elf") for name in ("ours", "theirs"))
    assert len(ours) > 12 * 4 * 200
    assert ours == theirs


def words_of(lacuna, text):
    lacuna("as", lacuna.write("words.s", text), "-o", "words.elf")
    return list(np.frombuffer(loaded_bytes(lacuna.folder / "words.elf", ".text"), "<u4"))


@pytest.mark.parametrize(
    "ours, plain",
    [
        ("halt", "li a0, 0; li a7, 93; ecall"),
        ("ttranspose m1, m2; tload m3, (a0)", "ttranspose m1, m2, 0, 1; tload m3, 0(a0)"),
        (
            "RLE_ENC M1, m2; AdDi A0, X5, 1; rdCycle T0",
            "rle_enc m1, m2; addi a0, t0, 1; rdcycle t0",
        ),
        (".equ width, 7; tsetwin m0, m1, a0, width", "tsetwin m0, m1, a0, 1"),
        (
            "tdim a0, m1, A; slli a0, a0, B; .equ A, 3; .equ B, 31",
            "tdim a0, m1, 3; slli a0, a0, 31",
        ),
        ("li a0, LATE; .equ LATE, 0x12345FFF", "lui a0, 0x12346; addi a0, a0, -1"),
        ("1: addi a0, a0, 2f - 1b; nop; 2:", "addi a0, a0, 8; nop"),
        ("call m1; m1: nop", "auipc ra, 0; jalr ra, 8(ra); nop"),
    ],
)
def test_our_own_spellings(lacuna, ours, plain):
    assert words_of(lacuna, ours) == words_of(lacuna, plain)


def test_li_f_loads_the_bits_of_a_float(lacuna):
    cases = {"0.5": 0.5, "-0.0": -0.0, "3": 3, "1/N": 1 / 3, "-(1.5e-3 + 1) * 2": -2.003}
    cases |= {"-inf": -np.inf, "nan": np.nan, "1e-45": 1e-45, "1.0 / (1 << N)": 0.125}
    bits = [struct.unpack("<I", struct.pack("<f", value))[0] for value in cases.values()]
    ours = ".equ N, 3\n" + "".join(f"li.f a0, {text}\n" for text in cases)
    assert words_of(lacuna, ours) == words_of(lacuna, "".join(f"li a0, {b}\n" for b in bits))


def assert_survives(lacuna, *arguments):
    """Returns the disassembly."""
    lacuna("as", *arguments, "-o", "first.elf")
    text = lacuna("dis", "first.elf").stdout
    assert lacuna("as", lacuna.write("again.s", text), "-o", "second.elf").stderr == ""
    first, second = lacuna.folder / "first.elf", lacuna.folder / "second.elf"
    assert sections(first) == sections(second)
    assert loaded_bytes(first) == loaded_bytes(second)
    assert first.read_bytes()[24:28] == second.read_bytes()[24:28], "the entry addresses differ"
    return text


def test_every_instruction_survives_disassembly(lacuna, rng):
    usages = [usage for usage, _ in instruction_forms()]
    text = assert_survives(
        lacuna, lacuna.write("all.s", ".tensor t, i8[2]\n" + program_of(usages, rng, 8) + "nop")
    )
    assert ".word" not in text
    assert {usage.split()[0] for usage in usages} <= set(text.split())


def test_any_word_survives_disassembly(lacuna, rng):
    words = rng.integers(0, 2**32, 4000) | 3
    assert_survives(
        lacuna, lacuna.write("any.s", "".join(f".word {w}\n" for w in words) + ".byte 7")
    )


TENSORS = r"""
.section .rodata
table: .byte 1, 2, 3
.data
counter: .word table
.bss
buffer: .space 100
.tensor small, f32[2, 2], [[0.1, -inf], [1e-40, 3]]
.tensor odd, f16[3], [nan, -0.0, 1]
.tensor flags, bit[3, 5], random(seed=2)
.tensor none, i8[0, 4]
.tensor one, i32[], [7]
.tensor image, u8[4, 4, 3], zero=128, window(size=3, stride=[2, 1], pad=[1, 0, 2, 3]), flatten
.tensor tiles, i16[10, 8], rle(run=3), tile=4, random(density=0.4), pattern
.tensor pairs, i8[4, 8], nm(kernel=1:2, channel=2:4 best(3)), prune, random(), bytes=200
.tensor view, u8[16], at=image+16
.tensor over_data, i8[4], at=counter
.scratch
.space 5
.tensor near, i8[4, 8], csc(threshold=10)
.tensor near_again, i32[2], at=near+4
.text
    nop
_start:
    region.begin "a \"quoted\"\n\303\251 name"
.tensor late, bf16[300], random()
    region.begin "b"
    tload m1, late
    tload m2, near_again
    lw a0, counter
    halt
"""


def test_tensors_survive_disassembly(lacuna):
    text = assert_survives(lacuna, lacuna.write("tensors.s", TENSORS))
    assert ".tensor small, f32[2, 2], [[0.1, -inf], [1e-40, 3]]\n" in text
    assert ".tensor view, u8[16], at=image+16\n" in text
    assert "tload m2, near_again " in text
    assert 'region.begin "b" ' in text
    assert symbols(lacuna.folder / "second.elf") == symbols(lacuna.folder / "first.elf")


@pytest.mark.parametrize("program", ["classify/classify.s", "c_kernel/layer.c"])
def test_examples_survive_disassembly(lacuna, program):
    assert_survives(lacuna, ROOT / "programs" / program)


def test_dis_refuses_what_is_no_program(lacuna):
    lacuna("as", "-c", lacuna.write("a.s", "nop"), "-o", "a.o")
    lacuna("as", "a.o", "-o", "a.elf")
    lacuna.write("cut.elf", (lacuna.folder / "a.elf").read_bytes()[:200])
    causes = {"a.s": "not an ELF", "a.o": "not linked", "cut.elf": "damaged", "/bin/sh": "RISC-V"}
    for file, cause in causes.items():
        assert cause in lacuna("dis", file, status=BAD_INPUT).stderr


def test_dis_survives_damaged_sections_and_symbols(lacuna):
    lacuna("as", lacuna.write("a.s", "here: nop"), "-o", "a.elf")
    elf = bytearray((lacuna.folder / "a.elf").read_bytes())
    # A nameless symbol that stands for a section, and has none.
    symbol = elf.rindex(struct.pack("<IIHH", 0x10000, 0, 0, 1)) - 4
    struct.pack_into("<IIIHH", elf, symbol, 0, 0x10000, 0, 3, 0)
    assert "here" not in lacuna("dis", lacuna.write("a.elf", elf)).stdout

    (sections,) = struct.unpack_from("<I", elf, 32)
    elf[sections + 40 + 32] = 3
    assert "alignment, 3," in lacuna("dis", lacuna.write("a.elf", elf), status=BAD_INPUT).stderr


def test_a_last_line_may_lack_its_last_operand(lacuna):
    source = lacuna.write("a.s", "la a0,")
    assert "expected a number" in lacuna("as", source, "-o", "a.elf", status=BAD_INPUT).stderr

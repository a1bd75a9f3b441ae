"""RV32IM against QEMU, and the counters against counts by hand."""

import random
import subprocess
from collections import Counter

import pytest
from toolchain import LACUNA

REGISTER_OPS = "add sub sll slt sltu xor srl sra or and mul mulh mulhsu mulhu div divu rem remu"
EDGES = [0, 1, -1, 2, 31, 32, 0x7FFFFFFF, -0x80000000, 0xFFFF, 0x80]
# Few registers, so that instructions often feed their neighbours.
REGISTERS = ["zero", "t0", "t1", "t2", "a3", "a4", "a5"]
ACCESSES = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "sb": 1, "sh": 2, "sw": 4}


def random_instruction(pick, label):
    rd, rs1, rs2 = (pick.choice(REGISTERS) for _ in range(3))
    access = pick.choice(list(ACCESSES))
    offset = pick.randrange(0, 32, ACCESSES[access])
    return pick.choice(
        [
            f"{pick.choice(REGISTER_OPS.split())} {rd}, {rs1}, {rs2}",
            f"{pick.choice(['add', 'sub', 'and', 'or', 'xor', 'mul'])} {rd}, {rs1}, {rs2}",
            f"{pick.choice(['addi', 'slti', 'sltiu', 'xori', 'ori', 'andi'])} {rd}, {rs1}, {pick.randint(-2048, 2047)}",
            f"addi {rd}, {rs1}, {pick.randint(-3, 3)}",
            f"{pick.choice(['slli', 'srli', 'srai'])} {rd}, {rs1}, {pick.randrange(32)}",
            f"{pick.choice(['lui', 'auipc'])} {rd}, {pick.randrange(1 << 20)}",
            f"li {rd}, {pick.choice(EDGES)}",
            f"{access} {rd}, {offset}(s0)",
            f"addi t3, s0, {offset}\n{access} {rd}, 0(t3)",
            f"{pick.choice(['beq', 'bne', 'blt', 'bge', 'bltu', 'bgeu'])} {rs1}, {rs2}, {label}",
            pick.choice([f"jal {rd}, {label}", f"la t3, {label}\njalr {rd}, 1(t3)", "call mix"]),
        ]
    )


def random_program(seed, blocks=150, length=12):
    """Short loops with forward jumps. It prints all its registers and memory after each loop."""
    pick = random.Random(seed)
    lines = [
        ".data",
        ".p2align 2",
        "state: .space 64",
        ".text",
        ".globl _start",
        "_start: la s0, state",
    ]
    for block in range(blocks):
        lines += [f"li s1, {pick.randint(1, 4)}"]
        for line in range(length):
            label = f"l{block}_{pick.randint(line + 1, length)}"
            lines += [f"l{block}_{line}:", random_instruction(pick, label)]
        lines += [f"l{block}_{length}: addi s1, s1, -1", f"bnez s1, l{block}_0", "call dump"]
    lines += ["mv a0, t0", "li a7, 93", "ecall", "mix: xor t1, t1, t0", "ret", "dump:"]
    lines += [f"sw {name}, {32 + 4 * index}(s0)" for index, name in enumerate(REGISTERS)]
    lines += ["li a0, 1", "mv a1, s0", "li a2, 64", "li a7, 64", "ecall", "ret"]
    return "\n".join(lines) + "\n"


def outcome(*command, folder):
    done = subprocess.run(command, capture_output=True, cwd=folder, check=False)
    return done.returncode, done.stdout


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_end_as_on_qemu(lacuna, seed):
    lacuna("as", lacuna.write("random.s", random_program(seed)), "-o", "random.elf")
    expected = outcome("qemu-riscv32", "random.elf", folder=lacuna.folder)
    assert len(expected[1]) == 150 * 64
    assert outcome(LACUNA, "run", "random.elf", folder=lacuna.folder) == expected


@pytest.mark.parametrize("seed", range(3))
def test_counts_from_jumps_equal_counts_of_steps(lacuna, seed):
    source = random_program(seed).replace("mv a1, s0", "li a0, 3")
    free = lacuna.run(source, status=None).profile
    stepped = lacuna.run(source, "--log", "log", status=None).profile
    log = (lacuna.folder / "log").read_text().splitlines()
    assert free["instructions"]["by_mnemonic"] == Counter(
        line.split()[3] for line in log if line[0].isdigit()
    )
    assert {**free, "host": 0} == {**stepped, "host": 0}


def test_a_program_from_stock_tools_runs(lacuna):
    lacuna.write("plain.s", ".globl _start\n_start: lw a0, 0(sp)\nli a0, 300\nli a7, 93\necall\n")
    clang = ["clang-19", "--target=riscv32", "-march=rv32im", "-nostdlib", "-fuse-ld=lld"]
    subprocess.run([*clang, "plain.s", "-o", "plain.elf"], cwd=lacuna.folder, check=True)
    lacuna("run", "plain.elf", status=300 % 256)


def test_counters_over_a_long_loop(lacuna):
    rounds = 3_000_000
    source = f"""
        li   t0, {rounds}           # two instructions
    1:  mul  t1, t0, t0
        addi t0, t0, -1
        bnez t0, 1b
        rdcycle   s0
        rdinstret s1
        rdcycleh  s2
        halt
    """
    costs = ["core.multiply_cycles=1000", "core.taken_branch_cycles=700"]
    prints = ["--print", "s0", "--print", "s1", "--print", "s2"]
    run = lacuna.run(source, "--set", costs[0], "--set", costs[1], *prints)
    cycles = 2 + rounds * 1002 + (rounds - 1) * 700
    assert run.stdout == f"s0 = {cycles % 2**32}\ns1 = {2 + 3 * rounds + 1}\ns2 = {cycles >> 32}\n"


@pytest.mark.parametrize("limit", [0, 1, 7, 5_000_001])
def test_the_instruction_limit_is_exact(lacuna, limit):
    run = lacuna.run("1: nop\nnop\nj 1b\n", "--max-instructions", limit, status=70)
    assert run.profile["instructions"]["total"] == limit
    assert f"limit of {limit} instructions" in run.stderr


def test_write_reaches_the_console_alone(lacuna):
    source = """
        .data
    text: .ascii "hi"
        .text
        .irp descriptor, 1, 2, 3
        li a0, \\descriptor
        la a1, text
        li a2, 2
        li a7, 64
        ecall
        mv s\\descriptor, a0
        .endr
        halt
    """
    run = lacuna.run(source, "--print", "s1", "--print", "s3")
    assert run.stdout == "hi\ns1 = 2\ns3 = -9\n"
    assert run.stderr.startswith("hi")


@pytest.mark.parametrize("seed", range(4))
def test_scalar_code_beside_busy_units_waits_as_it_does_when_stepped(lacuna, seed):
    pick = random.Random(seed)
    lines = [f".tensor v{n}, i32[3000]\ntload m{n}, v{n}\nla s{n}, v{n} + 6000" for n in range(4)]
    for _ in range(300):
        a, b = pick.sample(range(4), 2)
        access = f"{pick.choice(['lw', 'sw'])} t1, {pick.randrange(-2048, 2048, 4)}(s{a})"
        loop = f"li t0, {pick.randrange(1, 60)}\n1: {access}\naddi t0, t0, -1\nbnez t0, 1b"
        lines += [pick.choice([f"copy m{a}, m{b}", f"count.nz t{a}, m{b}", loop, loop, access])]
    source = "\n".join([*lines, "halt\n"])
    free, stepped = (lacuna.run(source, *flags).profile for flags in ([], ["--log", "/dev/null"]))
    assert {**free, "host": 0} == {**stepped, "host": 0}

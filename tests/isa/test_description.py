"""The generator refuses a description that is incomplete or ambiguous."""

import subprocess

import pytest
from toolchain import BUILD, ROOT


def generate(lacuna, record):
    source = lacuna.write("More.td", f'include "Lacuna.td"\nlet Group = "More" in {record}\n')
    folders = ["-I", ROOT / "isa/description", "-I", "/usr/lib/llvm-19/include"]
    command = [BUILD / "isa/generator/lacuna-tblgen", "--gen=unit-dispatch", source, *folders]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def record(funct7=0x7F, semantics="twice", unit="let Unit = VectorUnit in"):
    return f'{unit} def TWICE : Op3<4, {funct7}, "twice", (ins TensorOut:$md, TensorIn:$ms), "{semantics}", "">;'


def test_a_record_becomes_a_call(lacuna):
    call = "case Opcode::TWICE: return twice(context, operands.tensor(0), operands.tensor(1));"
    assert call in generate(lacuna, record()).stdout


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (record(funct7=0), "collides with that of VCVT"),
        (record(semantics=""), "it has no semantics"),
        (record(unit=""), "Unit"),
    ],
)
def test_a_faulty_record_fails_the_build(lacuna, faulty, message):
    done = generate(lacuna, faulty)
    assert done.returncode != 0
    assert message in done.stderr

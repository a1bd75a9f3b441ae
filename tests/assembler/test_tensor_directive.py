import struct
import subprocess

import numpy as np
import pytest
from elf_tools import loaded_bytes, sections, symbols
from toolchain import BAD_INPUT


def assemble(lacuna, text, *flags):
    lacuna("as", lacuna.write("a.s", text), *flags, "-o", "a.elf")
    return lacuna.folder / "a.elf"


def test_lists(lacuna):
    run = lacuna.run(
        """
        .equ K, 6
        .tensor a, i16[2, 3], [[1, -2, 0x10], [K / 4, 'a', 010],]  # integer arithmetic
        .tensor b, F32[4], [K / 4, -1e-3, inf, .5]
        .tensor c, bit[ROWS, 2] /* a comment */ , [[1, 0], [0, 1], [1, 1]]
        .tensor d, f32[], [2.5]
        .tensor e, u8[ROWS], zero=7
        .tensor f, i8[2, 4], csc, pattern, [[0, 9, 0, 0], [0, 0, -3, 0]]
        .tensor g, i8[0], []
        .tensor h, i16[2], hex("0100FEff")
        .tensor i, i8[2, 4], nm(K / 3 : 4), prune, [[1, 5, -7, 2], [0, 0, 0, 3]]
        halt""",
        outputs="abcdefghi",
    )
    assert run["a"].tolist() == [[1, -2, 16], [1, 97, 8]]
    assert np.array_equal(run["b"], np.float32([1.5, -1e-3, np.inf, 0.5]))
    assert run["c"].tolist() == [[1, 0], [0, 1], [1, 1]]
    assert run["d"].tolist() == 2.5
    assert run["e"].tolist() == [7, 7, 7]
    assert run["f"].tolist() == [[0, 1, 0, 0], [0, 0, 1, 0]]
    assert run["g"].shape == (0,)
    assert run["h"].tolist() == [1, -2]
    assert run["i"].tolist() == [[0, 5, -7, 0], [0, 0, 0, 3]]


def test_random_elements(lacuna):
    run = lacuna.run(
        """
        .tensor a, u8[300, 200], zero=9, random(seed=1, density=D/100)
        .tensor b, u8[300, 200], zero=9, random(seed=1, density=0.3), csc, tile=64
        .tensor c, u8[300, 200], zero=9, random(seed=2, density=0.3)
        .tensor d, f16[50000], random()
        .tensor e, i32[1000], random(min=-2, max=3)
        .tensor f, f32[100], random(density=0)
        .tensor g, i8[8], random(seed=5, density=0.5)
        halt""",
        *("-D", "D=30"),
        outputs="abcdefg",
    )
    assert np.array_equal(run["a"], run["b"])
    assert len(np.unique(run["a"])) == 256
    assert np.mean(run["a"] != 9) == pytest.approx(0.3, abs=0.01)
    assert np.mean((run["a"] != 9) & (run["c"] != 9)) == pytest.approx(0.09, abs=0.01)
    assert np.all(run["d"] != 0) and np.abs(run["d"]).max() <= 1
    assert np.std(run["d"].astype(float)) == pytest.approx(3**-0.5, abs=0.01)
    assert set(run["e"]) == {-2, -1, 1, 2, 3}
    assert not run["f"].any()
    # Programs' results rest on these, so they may not differ between hosts or versions.
    assert run["g"].tolist() == [-102, 71, 0, 0, 127, 48, 69, 0]


SHAPES = """
    .default K, 8
    .default B, 2
    .tensor w, i8[3, K], random()
    .tensor x, i8[B, K]
    .tensor y, i8[B, K + 1]
    .equ GIVEN, given(x)
    halt
"""


def test_dimensions_come_from_files_then_definitions_then_defaults(lacuna):
    def shapes(*flags, **inputs):
        run = lacuna.run(SHAPES, *flags, inputs=inputs, outputs="wy")
        return run["w"].shape, run["y"].shape

    assert shapes() == ((3, 8), (2, 9))
    assert shapes("-D", "K=4") == ((3, 4), (2, 5))
    assert shapes(x=np.ones((5, 6), np.int8)) == ((3, 6), (5, 7))
    assert symbols(assemble(lacuna, SHAPES, "--in", "x=in_x.npy"))["GIVEN"][0] == 1
    assert symbols(assemble(lacuna, SHAPES))["GIVEN"][0] == 0


@pytest.mark.parametrize(
    "flags, shapes, message",
    [
        (
            ["-D", "K=4"],
            {"x": (5, 6)},
            "axis 1 of tensor 'x' is 4 (K comes from -D), but 'in_x.npy'",
        ),
        ([], {"w": (3, 7), "x": (5, 6)}, "is 7 (K comes from 'in_w.npy')"),
        ([], {"x": (5, 6), "y": (5, 6)}, "axis 1 of tensor 'y' is 7, but"),
        ([], {"x": (2, 3, 4)}, "has 2 axes, but 'in_x.npy' has the shape [2, 3, 4]"),
    ],
)
def test_a_file_that_contradicts_a_dimension(lacuna, flags, shapes, message):
    inputs = {name: np.ones(shape, np.int8) for name, shape in shapes.items()}
    assert message in lacuna.run(SHAPES, *flags, inputs=inputs, status=BAD_INPUT).stderr


def test_files_are_relative_to_the_source_and_give_way_to_inputs(lacuna):
    program = lacuna.write("src/a.s", '.tensor x, i8[N], "x.npy"\n.tensor y, i8[2], "no.npy"\nhalt')
    np.save(lacuna.folder / "src/x.npy", [1, 2, 3])
    run = lacuna.run(program, inputs={"y": np.array([4, 5])}, outputs="xy")
    assert run["x"].tolist() == [1, 2, 3] and run["y"].tolist() == [4, 5]


def test_layout(lacuna):
    elf = assemble(
        lacuna,
        """
        .tensor blank, f32[1000, 1000]
        .tensor filled, i8[3], [1, 2, 3]
        .tensor roomy, i8[10, 8], rle, tile=4, bytes=98
        .tensor over, i16[4], at=blank+6
        .section .scratch
        .tensor first, i8[10]
        .tensor second, bit[9]
        .text
        .word sizeof(roomy), sizeof(last)
        .tensor last, i32[5]
        """,
    )
    found, loaded = symbols(elf), sections(elf)
    sizes = {"blank": 4000000, "filled": 3, "roomy": 300, "over": 0, "second": 2, "last": 20}
    assert {name: found[name][1] for name in sizes} == sizes
    assert struct.unpack("<2I", loaded_bytes(elf, ".text")) == (300, 20)
    assert found["over"][0] == found["blank"][0] + 6
    assert all(found[name][0] % 64 == 0 for name in sizes if name != "over")
    assert elf.stat().st_size < 20000

    assert loaded[".text"][0] == 0x10000 and loaded[".data"][0] == 0x11000
    assert loaded[".lacuna.tensors"][1] == 7 * 88
    assert loaded[".scratch"] == (found["first"][0], 66)
    assert loaded[".scratch"][0] % 4096 == 0 and loaded[".scratch"] == max(loaded.values())


def test_windows(lacuna):
    elf = assemble(
        lacuna,
        """
        .tensor a, i8[4, 4, 1], window(size=3, stride=[2, 1], pad=[1, 2, 3, 4], dilation=5)
        .tensor b, i8[4, 4, 1], window(pad=[6, 7])
        """,
    )
    table = loaded_bytes(elf, ".lacuna.tensors")
    assert struct.unpack_from("<10H", table, 48) == (3, 3, 2, 1, 5, 5, 1, 2, 3, 4)
    assert struct.unpack_from("<10H", table, 88 + 48) == (1, 1, 1, 1, 1, 1, 6, 7, 6, 7)


def test_tensors_before_their_directive_and_across_files(lacuna):
    lacuna.write("data.s", ".globl x\n.tensor x, i32[3], [1, 2, 3]\n.tensor k, i32[3]\n")
    lacuna("as", "-c", "data.s", "-o", "data.o")
    program = """
        tload m0, x
        tload m1, y
        .equ other_name, y
        tload m2, other_name
        vadd m1, m0, m0
        vadd m2, m1, m0
        halt
        .tensor y, i32[3]
    """
    assert lacuna.run(program, "data.s", outputs="y")["y"].tolist() == [3, 6, 9]
    run = lacuna.run(program, "data.o", inputs={"x": np.array([5, 0, 1])}, outputs="y")
    assert run["y"].tolist() == [15, 0, 3]


@pytest.mark.parametrize("entry", ["", "unimp\n_start:"], ids=["first address", "_start"])
def test_a_scalar_program_runs_on_qemu(lacuna, entry):
    elf = assemble(
        lacuna,
        f"""
        .tensor text, u8[3], ['h', 'i', 10]
        .tensor blank, i32[2]
        .scratch
        .tensor near, i32[2]
        .text
        {entry}
        sw a0, blank, t0
        sw a0, near, t0
        li a0, 1
        la a1, text
        li a2, sizeof(text)
        li a7, 64
        ecall
        halt
        """,
    )
    assert subprocess.check_output(["qemu-riscv32", elf]) == b"hi\n"


def test_run_loads_a_large_initialiser_itself(lacuna, rng):
    weights = rng.integers(-128, 128, (1024, 1025))
    file = lacuna.write("my source/w = 1.npy", "")
    np.save(file, np.asfortranarray(weights))
    source = lacuna.write(
        "my source/a.s",
        '.tensor w, i8[N, K], zero=3, "w = 1.npy"\n.tensor head, i8[2], at=w\nhalt',
    )
    run = lacuna.run(source, inputs={"head": np.int8([7, 8])}, outputs="w")
    assert np.array_equal(run["w"].ravel(), [7, 8, *weights.ravel()[2:]])

    weights[5, 6] = 128
    np.save(file, weights)
    stderr = lacuna.run(source, status=BAD_INPUT).stderr
    assert "w = 1.npy: cannot initialise tensor 'w'" in stderr and "128 at [5, 6]" in stderr

"""rle_enc, rle_dec, csc_load and nm_pack, run as instructions."""

import json
import struct

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from toolchain import ROOT

PACKERS = {"rle": "rle_enc", "csc": "csc_load", "nm": "nm_pack"}
MATRIX = np.int8([[0, 3, 0, 0], [1, 0, 0, 0], [0, 0, 0, 7]])


def program(tensors, *instructions):
    """Declares the tensors. In the instructions, {NAME} stands for a register that holds one."""
    registers = {name: f"m{number}" for number, name in enumerate(tensors)}
    lines = [f".tensor {name}, {declaration}" for name, declaration in tensors.items()]
    lines += [f"tload {register}, {name}" for name, register in registers.items()]
    lines += [instruction.format(**registers) for instruction in instructions]
    return "\n".join([*lines, "halt\n"])


def parts_of(lacuna, file):
    return json.loads(lacuna("inspect", "--json", file).stdout)


@pytest.mark.parametrize("kind", PACKERS)
def test_the_vectors(lacuna, host_target, kind):
    cases = json.loads((ROOT / "tests" / "vectors" / f"{kind}.json").read_text())
    source, inputs, flags = "", {}, []
    for number, case in enumerate(cases):
        tensor = f"{case['dtype']}{case['shape']}, zero={case['zero']}"
        source += f"""
            .tensor source{number}, {tensor}
            .tensor packed{number}, {tensor}, {case["format"]}
            .tensor y{number}, {tensor}
            tload m0, source{number}
            tload m1, packed{number}
            tload m2, y{number}
            {PACKERS[kind]} m1, m0
            {"rle_dec" if kind == "rle" else "copy"} m2, m1
        """
        inputs[f"source{number}"] = np.reshape(case["input"], case["shape"])
        flags += ["--out", f"packed{number}={number}.lac"]
    outputs = [f"y{number}" for number in range(len(cases))]
    run = lacuna.run(source + "halt\n", *flags, *host_target, inputs=inputs, outputs=outputs)
    for number, case in enumerate(cases):
        parts = parts_of(lacuna, f"{number}.lac")
        assert {key: parts[key] for key in case["expect"]} == case["expect"], case["name"]
        assert run[f"y{number}"].ravel().tolist() == case.get("decoded", case["input"])


@pytest.mark.parametrize("threshold", [0, 100])
@pytest.mark.parametrize("source", ["dense", "rle", "csc(threshold=0)", "csc(threshold=100)"])
@pytest.mark.parametrize("transposed", [False, True])
def test_csc_load_agrees_with_scipy_from_every_source(lacuna, rng, source, threshold, transposed):
    x = np.where(rng.random((70, 300)) < 0.1, rng.normal(size=(70, 300)), -0.0).astype(np.float32)
    expected = x.T if transposed else x
    text = program(
        {
            "x": f"f32[70, 300], {source}",
            "y": f"f32{list(expected.shape)}, csc(threshold={threshold})",
        },
        "ttranspose {x}, {x}, 0, 1" if transposed else "",
        "csc_load {y}, {x}",
    )
    if transposed and source == "rle":
        assert "has no such view" in lacuna.trap(text)
        return
    lacuna.run(text, "--out", "y=y.lac", inputs={"x": x})
    parts = parts_of(lacuna, "y.lac")
    assert parts["compressed"] == (threshold == 0)
    if parts["compressed"]:
        columns = scipy.sparse.csc_array(expected)
        assert parts["row"] == [*columns.indices, 0]
        assert_array_equal(np.float32(parts["data"]), [*columns.data, 0])
    else:
        assert np.float32(parts["data"]).tobytes() == (expected + np.float32(0)).tobytes()


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("rows", [0, 2, 3])
def test_a_packed_destination_takes_the_length_of_its_source(lacuna, kind, rows):
    spec = "nm(2:4)" if kind == "nm" else kind
    text = program(
        {"x": "i8[3, 4]", "packed": f"i8[3, 4], {spec}", "y": f"i8[{rows}, 4]"},
        PACKERS[kind] + " {packed}, {x}",
        f"li a0, {rows}",
        "tslice {x}, {x}, zero, a0, 0",
        PACKERS[kind] + " {packed}, {x}",
        "copy {y}, {packed}",
    )
    assert_array_equal(lacuna.run(text, inputs={"x": MATRIX}, outputs=["y"])["y"], MATRIX[:rows])


@pytest.mark.parametrize(
    ("spec", "code", "body"),
    [
        # The fields 1,0 | 3,3 | 1,1 | 7,0 take 40 bits.
        (
            "rle(run=2, first=64, second=65)",
            1,
            struct.pack("<IIHHQ", 64, 65, 2, 24, 1 | (3 | 3 << 8) << 10 | 0x101 << 20 | 7 << 30),
        ),
        ("csc", 2, struct.pack("<II11Bx", 50, 2, 3, 7, 1, 0, 1, 0, 255, 1, 255, 2, 0)),
        (
            "nm(1:4 table(0b1000, 0b10))",
            3,
            struct.pack("<I4B3Hxx3Bx", 10, 2, 1, 4, 2, 2, 0b1000, 0b10, 3, 7, 0b01),
        ),
    ],
    ids=PACKERS,
)
def test_an_image_is_laid_out_as_the_manual_says(lacuna, spec, code, body):
    image = struct.pack("<4BiI2I", 1, code, 1, 2, 1, 20 + len(body), 2, 4) + body
    tensors = {
        "x": "i8[2, 4], zero=1, [[1, 3, 1, 1], [1, 1, 1, 7]]",
        "packed": f"i8[2, 4], zero=1, {spec}",
        "room": f"u8[{len(image)}], at=packed",
    }
    text = program(tensors, list(PACKERS.values())[code - 1] + " {packed}, {x}")
    assert lacuna.run(text, outputs=["room"])["room"].tobytes() == image


def test_rle_takes_views_on_both_sides(lacuna):
    text = program(
        {"x": "i8[3, 4]", "packed": "i8[4, 3], rle", "y": "i8[3, 6]"},
        "li a0, 9",
        "vfill {y}, a0",
        "li a0, 1; li a1, 4",
        "tslice {y}, {y}, a0, a1, 1",
        "ttranspose {x}, {x}, 0, 1",
        "ttranspose {y}, {y}, 0, 1",
        "rle_enc {packed}, {x}",
        "rle_dec {y}, {packed}",
    )
    run = lacuna.run(text, inputs={"x": MATRIX}, outputs=["y"])
    assert_array_equal(run["y"], np.pad(MATRIX, [(0, 0), (1, 1)], constant_values=9))


def test_a_packed_tensor_that_nothing_wrote_is_all_zero(lacuna):
    text = program(
        {"packed": "i8[5], rle, zero=-3", "y": "i8[5], zero=-3"}, "rle_dec {y}, {packed}"
    )
    assert lacuna.run(text, inputs={"y": np.arange(5)}, outputs=["y"])["y"].tolist() == [-3] * 5


def test_weights_pruned_by_a_mask_are_sparse(lacuna):
    weights = np.float32([[-1, -2, -3, -4]]) * np.float32([1, 0, 0, 1])
    assert np.signbit(weights).all()
    text = program({"w": "f32[1, 4], nm(2:4)", "y": "f32[1, 4]"}, "copy {y}, {w}")
    y = lacuna.run(text, inputs={"w": weights}, outputs=["y"])["y"]
    assert y.tobytes() == np.float32([-1, 0, 0, -4]).tobytes()


def test_a_huge_matrix_is_transposed_without_being_expanded(lacuna):
    side = 1_000_000
    matrix = lacuna.write(
        "x.mtx",
        f"%%MatrixMarket matrix coordinate real general\n{side} {side} 2\n1 {side} 1.5\n7 3 -2\n",
    )
    huge = f"f32[{side}, {side}], csc"
    text = program(
        {"x": huge, "y": f"{huge}, bytes=2000000"}, "ttranspose {x}, {x}, 0, 1", "csc_load {y}, {x}"
    )
    lacuna.run(text, "--out", "y=y.mtx", inputs={"x": matrix})
    assert (scipy.io.mmread(lacuna.folder / "y.mtx") != scipy.io.mmread(matrix).T).nnz == 0


TENSORS = {
    "x": f"i8[3, 4], {MATRIX.tolist()}",
    "wide": "i16[3, 4]",
    "shifted": "i8[3, 4], zero=1",
    "tall": "i8[4, 4]",
    "narrow": "i8[3, 2]",
    "runs": f"i8[3, 4], rle, {MATRIX.tolist()}",
    "cramped": "i8[3, 4], csc, bytes=32",
    "columns": "i8[3, 4], csc",
    "groups": "i8[3, 4], nm(2:4)",
}


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ("rle_enc {columns}, {x}", "columns (i8[3, 4], csc) must be rle"),
        ("rle_enc {runs}, {columns}", "columns (i8[3, 4], csc) must be dense"),
        ("rle_enc {runs}, {wide}", "must have the same element type"),
        ("rle_enc {runs}, {shifted}", "has zero=0, but shifted (i8[3, 4]) has zero=1"),
        ("rle_enc {runs}, {tall}", "runs (i8[3, 4], rle) cannot hold tall (i8[4, 4])"),
        ("rle_dec {x}, {columns}", "must be rle"),
        ("rle_dec {columns}, {runs}", "must be dense"),
        ("rle_dec {tall}, {runs}", "tall (i8[4, 4]) must have the shape of the image in runs"),
        ("csc_load {x}, {runs}", "x (i8[3, 4]) must be csc"),
        ("csc_load {columns}, {groups}", "must be dense, rle or csc"),
        ("csc_load {columns}, {narrow}", "cannot hold narrow"),
        ("csc_load {cramped}, {x}", "the image takes 44 bytes, but cramped"),
        ("nm_pack {columns}, {x}", "must be nm"),
        ("nm_pack {groups}, {runs}", "must be dense"),
        ("la a0, runs; li a1, -1; sw a1, 32(a0); rle_dec {x}, {runs}", "damaged image"),
    ],
)
def test_traps(lacuna, instruction, message):
    assert message in lacuna.trap(program(TENSORS, instruction))

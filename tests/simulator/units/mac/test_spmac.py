"""`spmac` in whole programs, judged by NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.io
import scipy.signal
import scipy.sparse
from toolchain import LACUNA

PAIRS = list(itertools.product(["dense", "csc"], ["dense", "csc", "nm(2:4)"]))


def spmac(*names):
    loads = "".join(f"tload m{number}, {name}\n" for number, name in enumerate(names))
    return loads + "spmac " + ", ".join(f"m{number}" for number in range(len(names))) + "\n"


def program(declarations, code):
    return "".join(f".tensor {line}\n" for line in declarations) + f".text\n_start:\n{code}halt\n"


def two_of_four(rng, shape):
    """Values from 1 to 100 in at most two of each four places, and mostly in fewer."""
    kept = rng.random((np.prod(shape) // 4, 4)).argsort(axis=1).reshape(shape) < 2
    return rng.integers(1, 101, shape) * kept * (rng.random(shape) < 0.7)


def every_pair(lacuna, flags, x, w, bias, y_shape, window=""):
    """The results of `u8` activations with a zero of 3 and `i8` weights with one of -5."""
    declarations = [f"b, i32{list(bias.shape)}"]
    inputs, code = {"b": bias}, ""
    for i, (x_format, w_format) in enumerate(PAIRS):
        declarations += [
            f"in{i}, u8{list(x.shape)}, zero=3, {x_format}{window}",
            f"w{i}, i8{list(w.shape)}, zero=-5, {w_format}",
            f"y{i}, i32{list(y_shape)}",
        ]
        inputs |= {f"in{i}": x + 3, f"w{i}": w - 5}
        code += spmac(f"y{i}", f"in{i}", f"w{i}", "b")
    outputs = [f"y{i}" for i in range(len(PAIRS))]
    run = lacuna.run(program(declarations, code), *flags, inputs=inputs, outputs=outputs)
    return run.outputs.values()


def test_products_in_every_pair_of_formats(lacuna, rng, host_target):
    x = rng.integers(-3, 250, (3, 11, 52)) * (rng.random((3, 11, 52)) < 0.3)
    w, bias = two_of_four(rng, (70, 52)), rng.integers(-999, 999, 70)
    for y in every_pair(lacuna, host_target, x, w, bias, (3, 11, 70)):
        np.testing.assert_array_equal(y, x @ w.T + bias)


def test_convolutions_in_every_pair_of_formats(lacuna, rng, host_target):
    x = rng.integers(-3, 250, (2, 9, 12, 8)) * (rng.random((2, 9, 12, 8)) < 0.3)
    w, bias = two_of_four(rng, (6, 3, 2, 4)), rng.integers(-999, 999, 6)
    padded = np.pad(x, [(0, 0), (1, 0), (2, 3), (0, 0)])
    dilated = np.zeros((6, 1, 3, 3, 4), int)
    dilated[:, 0, :, ::2] = w
    groups = np.split(padded, 2, axis=3)
    planes = [scipy.signal.correlate(groups[n // 3], dilated[n], "valid") for n in range(6)]
    expected = np.concatenate(planes, axis=3)[:, ::2] + bias
    window = ", window(stride=[2, 1], pad=[1, 2, 0, 3], dilation=[1, 2])"
    for y in every_pair(lacuna, host_target, x, w, bias, expected.shape, window):
        np.testing.assert_array_equal(y, expected)


def test_attention_heads_through_transposed_views(lacuna, rng):
    scores, values = rng.integers(-9, 9, (4, 10, 10)), rng.integers(-9, 9, (10, 4, 6))
    code = """
        tload m0, y
        tload m1, scores
        tload m2, values
        ttranspose m0, m0, 0, 1
        ttranspose m2, m2, 0, 1
        ttranspose m2, m2, 1, 2
        spmac m0, m1, m2
    """
    declarations = ["y, f32[10, 4, 6]", "scores, f16[4, 10, 10]", "values, bf16[10, 4, 6]"]
    inputs = {"scores": scores, "values": values}
    run = lacuna.run(program(declarations, code), inputs=inputs, outputs=["y"])
    np.testing.assert_array_equal(run["y"], np.einsum("hqk,khd->qhd", scores, values))


def test_the_rules_for_floats(lacuna, host_target):
    near_one = 1 + 2.0**-12
    cases = [  # x, w, the bias and the result
        ([0, 2], [np.inf, 3], 1, 7),
        ([np.nan, 2], [-0.0, 3], 1, 7),
        ([np.inf, np.inf], [1, -1], 0, np.nan),
        ([-np.nan, 1], [1, 1], 0, np.nan),
        ([1e-30, 0], [-1e-30, 0], -0.0, 0.0),
        ([near_one, 0], [near_one, 0], -1, 2.0**-11 + 2.0**-24),
        ([1, 1], [2.0**24, -(2.0**24)], 1, 0),
    ]
    x, w, bias, expected = (np.array(column, np.float32) for column in zip(*cases, strict=True))
    declarations = ["y, f32[7, 1, 1]", "x, f32[7, 1, 2]", "w, f32[7, 1, 2]", "b, f32[7, 1, 1]"]
    inputs = {"x": x[:, None], "w": w[:, None], "b": bias[:, None, None]}
    source = program(declarations, spmac("y", "x", "w", "b"))
    run = lacuna.run(source, *host_target, inputs=inputs, outputs=["y"])
    np.testing.assert_array_equal(run["y"].ravel().view(np.uint32), expected.view(np.uint32))


def test_integer_sums_wrap_and_never_saturate(lacuna, host_target):
    declarations = ["y, i32[1]", "x, u8[70000]", "w, i8[1, 70000]"]
    inputs = {"x": np.full(70000, 255), "w": np.full((1, 70000), -128)}
    source = program(declarations, spmac("y", "x", "w"))
    run = lacuna.run(source, *host_target, inputs=inputs, outputs=["y"])
    assert run["y"][0] == 70000 * 255 * -128 + 2**32


def test_weights_that_change_between_calls(lacuna, rng):
    x, w, other = (rng.integers(-99, 99, (rows, 100)) for rows in (3, 90, 90))
    by_store = "taddr t0, m2\nli t1, 77\nsb t1, 5(t0)\n"
    by_copy = "tload m3, other\ncopy m2, m3\n"
    by_zero = "li t0, 9\ntsetzero m1, m1, t0\n"
    again = "spmac m0, m1, m2, m0\n"
    code = spmac("y", "x", "w") + again.join(["", by_store, by_copy, by_zero, ""])
    declarations = ["y, i32[3, 90]", "x, i8[3, 100]", "w, i8[90, 100]", "other, i8[90, 100]"]
    inputs = {"x": x, "w": w, "other": other}
    run = lacuna.run(program(declarations, code), inputs=inputs, outputs=["y"])
    stored = w.copy()
    stored[0, 5] = 77
    np.testing.assert_array_equal(run["y"], x @ (2 * w + stored + other).T + (x - 9) @ other.T)
    assert run.profile["macs"]["effectual"] == sum(
        np.count_nonzero(left, axis=0) @ np.count_nonzero(right, axis=0)
        for left, right in [(x, w), (x, w), (x, stored), (x, other), (x - 9, other)]
    )


def test_activations_that_are_loaded_again_and_again(lacuna, rng):
    first, second = rng.integers(1, 99, (2, 20, 30)) * (rng.random((2, 20, 30)) < 0.3)
    w = rng.integers(-99, 99, (7, 30))
    declarations = ["y, i32[20, 7]", "tile, i8[20, 30], csc", "w, i8[7, 30]", "first, i8[20, 30]"]
    declarations += ["second, i8[20, 30]", "packed, i8[20, 30], csc"]
    code = """
        tload m0, y
        tload m1, tile
        tload m2, w
        tload m3, first
        tload m4, second
        tload m5, packed
        spmac m0, m1, m2            # nothing was loaded yet
        csc_load m1, m3
        copy m3, m4                 # the image keeps what it was given
        spmac m0, m1, m2, m0
        csc_load m1, m4
        spmac m0, m1, m2, m0
        copy m1, m5
        spmac m0, m1, m2, m0
    """
    inputs = {"w": w, "first": first, "second": second, "packed": first[::-1]}
    run = lacuna.run(program(declarations, code), inputs=inputs, outputs=["y"])
    np.testing.assert_array_equal(run["y"], (first + second + first[::-1]) @ w.T)


def test_sums_of_nothing_are_the_bias(lacuna):
    declarations = ["y, i32[2, 3]", "x, i8[2, 0], csc", "w, i8[3, 0]", "b, i32[3], [4, 5, 6]"]
    declarations += ["none, i32[0, 3]", "no_rows, i8[0, 0]"]
    code = spmac("y", "x", "w", "b") + spmac("none", "no_rows", "w", "b")
    run = lacuna.run(program(declarations, code), outputs=["y"])
    assert run["y"].tolist() == [[4, 5, 6]] * 2
    assert run.profile["macs"]["dense"] == 0


@pytest.mark.optimised
@pytest.mark.parametrize("x_format", ["dense", "csc"])
def test_a_vast_sparse_matrix_is_never_expanded(lacuna, rng, x_format):
    side, count = 1_000_000, 500_000
    places = rng.integers(0, side, (2, count))
    w = scipy.sparse.coo_array((rng.integers(1, 9, count), tuple(places)), (side, side))
    x = rng.integers(1, 9, side) * (rng.random(side) < 0.01)
    scipy.io.mmwrite(lacuna.folder / "w.mtx", w)
    np.save(lacuna.folder / "x.npy", x)
    declarations = ['w, f32[N, K], csc, "w.mtx"', f'x, f32[K], {x_format}, "x.npy"', "y, f32[N]"]
    lacuna.write("vast.s", program(declarations, spmac("y", "x", "w")))
    assert lacuna.peak_kib(LACUNA, "run", "vast.s", "--out", "y=y.npy") < 512 * 1024
    np.testing.assert_array_equal(np.load(lacuna.folder / "y.npy"), w @ x)


@pytest.mark.parametrize(
    ("y", "x", "w", "message"),
    [
        ("i32[2, 3], csc", "i8[2, 4]", "i8[3, 4]", "y (i32[2, 3], csc) must be dense"),
        ("i32[2, 3]", "i8[2, 4], rle", "i8[3, 4]", "x (i8[2, 4], rle) must be dense or csc"),
        ("i32[2, 3]", "i8[2, 4], nm(2:4)", "i8[3, 4]", "x (i8[2, 4], nm) must be dense or csc"),
        ("i32[2, 3]", "i8[2, 4]", "i8[3, 4], rle", "w (i8[3, 4], rle) must be dense, csc or nm"),
        ("i32[1, 2, 3]", "i8[1, 2, 4], csc", "i8[1, 3, 4]", "must be dense in a batched product"),
        ("i32[2, 3]", "i32[2, 4]", "i8[3, 4]", "x (i32[2, 4]) cannot be multiplied"),
        ("i32[2, 3]", "i8[2, 4]", "bit[3, 4]", "w (bit[3, 4]) cannot be multiplied"),
        ("f32[2, 3]", "f32[2, 4]", "i8[3, 4]", "must both be integers or both be floats"),
        ("f16[2, 3]", "f16[2, 4]", "f16[3, 4]", "y (f16[2, 3]) must be f32"),
        ("i32[2]", "i8[2, 4]", "i8[4]", "w (i8[4]) must be weights of the shape [N, K]"),
        ("i32[3]", "i8[]", "i8[3, 1]", "x (i8[]) needs an axis to sum over"),
        ("i32[2, 3]", "i8[2, 4]", "i8[4, 3]", "must agree, but are 4 and 3"),
        ("i32[3, 2]", "i8[2, 4]", "i8[3, 4]", "y (i32[3, 2]) must have the shape [2, 3]"),
        ("i32[2, 2, 3]", "i8[2, 2, 4]", "i8[5, 3, 4]", "three axes, the first of length 5"),
        ("i32[5, 2]", "i8[5, 4]", "i8[2, 1, 1, 4]", "is neither [H, W, C] nor [B, H, W, C]"),
        ("i32[5, 5, 2]", "i8[5, 5, 4]", "i8[2, 1, 1, 3]", "do not split into groups of 3"),
        ("i32[5, 5, 3]", "i8[5, 5, 4]", "i8[3, 1, 1, 2]", "do not split into the 2 groups"),
        ("i32[5, 5, 2]", "i8[5, 5, 4]", "i8[2, 3, 3, 4]", "must have the shape [3, 3, 2]"),
    ],
)
def test_operands_that_do_not_go_together(lacuna, y, x, w, message):
    assert message in lacuna.trap(program([f"y, {y}", f"x, {x}", f"w, {w}"], spmac("y", "x", "w")))


@pytest.mark.parametrize(
    ("bias", "message"),
    [
        ("i32[2]", "b (i32[2]) does not broadcast to y (i32[2, 3])"),
        ("i8[3]", "b (i8[3]) must be i32"),
        ("i32[3], csc", "b (i32[3], csc) must be dense"),
    ],
)
def test_a_bias_that_does_not_fit(lacuna, bias, message):
    declarations = ["y, i32[2, 3]", "x, i8[2, 4]", "w, i8[3, 4]", f"b, {bias}"]
    assert message in lacuna.trap(program(declarations, spmac("y", "x", "w", "b")))

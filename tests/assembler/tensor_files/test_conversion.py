import numpy as np
import pytest
from numpy.testing import assert_array_equal

RANGES = {
    "bit": (0, 1),
    "i8": (-128, 127),
    "u8": (0, 255),
    "i16": (-32768, 32767),
    "i32": (-(2**31), 2**31 - 1),
}


@pytest.mark.parametrize("dtype", RANGES)
def test_both_limits_and_one_beyond(files, dtype):
    low, high = RANGES[dtype]
    values = np.resize([low, high, high], (3, 1001))
    assert_array_equal(files.convert(values, dtype), values)
    for beyond in (low - 1, high + 1):
        values[2, 999] = beyond
        message = files.refusal(values, "--dtype", dtype, spec="dense")
        assert f"{beyond} at [2, 999] does not fit {dtype}" in message
        assert f"from {low} to {high}" in message


@pytest.mark.parametrize("value", [0.5, np.nan, np.inf, np.uint64(2**64 - 1), np.float16(0.1)])
def test_an_integer_type_takes_only_whole_numbers(files, value):
    assert f"the value {value!s} at [0]" in files.refusal(np.array([value]), "--dtype", "i32")


def test_floats_round_as_numpy_rounds_them(files, rng):
    values = rng.normal(size=5000) * 2.0 ** rng.integers(-30, 20, 5000)
    values[:4] = np.nan, -np.inf, 1e300, 1e-300
    with np.errstate(over="ignore"):
        assert_array_equal(files.convert(values, "f16"), values.astype("f2"), strict=True)
        assert_array_equal(files.convert(values, "f32"), values.astype("f4"), strict=True)


@pytest.mark.parametrize(
    "dtype, tie, nudge",
    [
        ("f16", 1 + 2.0**-11, 2.0**-40),
        ("bf16", 1 + 2.0**-8, 2.0**-40),
        ("bf16", 2**60 + 2**52, 1),
        ("f32", 2**60 + 2**36, 1),
    ],
)
def test_a_value_beside_a_tie_rounds_once(files, dtype, tie, nudge):
    below = 2 ** int(np.log2(tie))
    above = below + 2 * (tie - below)
    rounded = files.convert(np.array([tie - nudge, tie, tie + nudge, -tie - nudge]), dtype)
    assert rounded.tolist() == [below, below, above, -above]


@pytest.mark.parametrize(
    "array, dtype",
    [
        (np.array([True, False]), "u8"),
        (np.array([1, 0], np.int8), "i8"),
        (np.array([65535, 0], np.uint16), "i32"),
        (np.array([2**24 + 1, 0]), "i32"),
        (np.array([2.0**24 + 1, 0]), "i32"),
        (np.array([2.0, 0]), "f32"),
        (np.array([0.5, 0], np.float16), "f16"),
    ],
)
def test_the_type_chosen_loses_no_integer(files, array, dtype):
    packed = files.pack(array, "rle")
    assert files.inspect(packed)["dtype"] == dtype
    assert_array_equal(files.unpack(packed), array)


def test_negative_zero_is_zero(files):
    assert files.inspect(np.array([-0.0, 0.0, 1.0]))["nonzero"] == 1


@pytest.mark.parametrize("dtype, zero", [("u8", 256), ("f32", 1)])
def test_a_zero_that_the_type_cannot_have(files, dtype, zero):
    message = files.refusal(np.ones(2), "--dtype", dtype, "--zero", zero)
    assert f"{zero} cannot be the zero of {dtype}" in message

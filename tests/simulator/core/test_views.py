"""Descriptor instructions against NumPy's views."""

import random

import numpy as np
import pytest

TYPES = {"bit": np.bool_, "u8": np.uint8, "i16": np.int16, "f32": np.float32}


def random_edit(pick, view):
    """The assembly of an edit of m1, and what NumPy makes of the same."""
    axis = pick.randrange(view.ndim)
    length = view.shape[axis]
    before = (slice(None),) * axis
    kind = pick.choice(["slice", "index", "transpose", "split", "merge", "reverse"])
    if kind == "slice":
        start = pick.randrange(length)
        count = pick.randint(1, length - start)
        return f"li t0, {start}\nli t1, {count}\ntslice m1, m1, t0, t1, {axis}", view[
            *before, start : start + count
        ]
    if kind == "index" and view.ndim > 1:
        position = pick.randrange(length)
        return f"li t0, {position}\ntindex m1, m1, t0, {axis}", view[*before, position]
    if kind == "split" and view.ndim < 4:
        inner = pick.choice([n for n in range(1, length + 1) if length % n == 0])
        shape = (*view.shape[:axis], length // inner, inner, *view.shape[axis + 1 :])
        return f"li t0, {inner}\ntsplit m1, m1, t0, {axis}", view.reshape(shape)
    if kind == "merge" and axis + 1 < view.ndim:
        merged = view.reshape(*view.shape[:axis], -1, *view.shape[axis + 2 :])
        if np.shares_memory(merged, view):
            return f"tmerge m1, m1, {axis}", merged
    if kind == "reverse":
        return (
            f"li t0, {length - 1}\nli t1, 1\ntslice m1, m1, t0, t1, {axis}\n"
            f"tstride t0, m1, {axis}\nneg t0, t0\ntsetstride m1, m1, t0, {axis}\n"
            f"li t0, {length}\ntsetdim m1, m1, t0, {axis}"
        ), np.flip(view, axis)
    other = pick.randrange(view.ndim)
    return f"ttranspose m1, m1, {axis}, {other}", view.swapaxes(axis, other)


@pytest.mark.parametrize("type_name", TYPES)
def test_chains_of_views(lacuna, rng, type_name):
    x = rng.integers(0, 2 if type_name == "bit" else 200, (6, 8, 12)).astype(TYPES[type_name])
    pick = random.Random(type_name)
    lines, expected = [f".tensor x, {type_name}[6, 8, 12]"], {}
    for case in range(60):
        view = x
        lines += ["tload m1, x"]
        for _ in range(4):
            edit, view = random_edit(pick, view)
            lines += [edit]
        expected[f"y{case}"] = view
        lines += [
            f".tensor y{case}, {type_name}{list(view.shape)}",
            f"tload m2, y{case}",
            "copy m2, m1",
        ]
    run = lacuna.run("\n".join([*lines, "halt\n"]), inputs={"x": x}, outputs=expected)
    for name, view in expected.items():
        np.testing.assert_array_equal(run[name], view, err_msg=name, strict=True)


def test_reshape_and_flatten(lacuna):
    x = np.arange(48, dtype=np.int32).reshape(4, 12)
    source = """
        .tensor x, i32[4, 12]
        .tensor y, i32[2, 2, 3, 2]
        .tensor z, i32[48]
        tload m0, x
        tload m1, y
        tload m2, z
        tflat m3, m0
        copy  m2, m3
        li t0, 6
        tslice m0, m0, t0, t0, 1
        treshape m0, m0, m1
        copy  m1, m0
        halt
    """
    run = lacuna.run(source, inputs={"x": x}, outputs="yz")
    np.testing.assert_array_equal(run["y"], x[:, 6:].reshape(2, 2, 3, 2))
    np.testing.assert_array_equal(run["z"], x.ravel())


def test_queries_and_descriptors_in_memory(lacuna):
    source = """
        .tensor x, u8[5, 7], zero=3
        .tensor p, i8[10, 4], csc, tile=4, random(seed=1, density=1/4)
        .tensor q, u8[9, 7], rle, zero=3
        tload   m0, x
        addi    sp, sp, -96
        tstore  m0, 4(sp)
        tload   m1, 4(sp)
        tdim    s0, m1, 1
        trank   s1, m1
        tzero   s2, m1
        tbytes  s3, m1
        taddr   s4, m1
        la      t0, x
        sub     s4, s4, t0
        tload   m2, p
        ttiles  s5, m2
        li      t0, 2
        ttile   m3, m2, t0
        tdim    s6, m3, 0
        tload   m4, q
        tdim    s7, m4, 0
        rle_enc m4, m1
        tdim    s8, m4, 0
        halt
    """
    run = lacuna.run(source, *(flag for n in range(9) for flag in ("--print", f"s{n}")))
    assert [int(line.split()[-1]) for line in run.stdout.splitlines()] == [
        7,
        2,
        3,
        35,
        0,
        3,
        2,
        9,
        5,
    ]


def test_tensors_without_an_initialiser_hold_their_zero(lacuna):
    source = """
        .tensor dense, u8[3, 4], zero=7
        .tensor packed, u8[3, 4], csc, zero=7
        .tensor expanded, u8[3, 4], zero=7, [[1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1]]
        .scratch
        .tensor near, i16[5], zero=-2
        .text
        tload m0, expanded
        tload m1, packed
        copy  m0, m1
        halt
    """
    run = lacuna.run(source, outputs=["dense", "packed", "expanded", "near"])
    for name in ("dense", "packed", "expanded"):
        np.testing.assert_array_equal(run[name], np.full((3, 4), 7))
    np.testing.assert_array_equal(run["near"], np.full(5, -2))


@pytest.mark.parametrize(
    "overwrite",
    [
        "la t0, w\nli t1, 2\n1: sb t1, 0(t0)",
        "li t1, 2\ntindex m3, m1, zero, 0\ntindex m3, m3, zero, 0\nvfill m3, t1",
    ],
)
def test_weights_are_read_again_after_a_write(lacuna, overwrite):
    source = f"""
        .tensor x, i8[64, 256]
        .tensor w, i8[64, 256]
        .tensor y, i32[64, 64]
        tload m0, x
        tload m1, w
        tload m2, y
        spmac m2, m0, m1
        spmac m2, m0, m1
        fence
        {overwrite}
        spmac m2, m0, m1
        halt
    """
    ones = np.ones((64, 256), np.int8)
    y = lacuna.run(source, inputs={"x": ones, "w": ones}, outputs="y")["y"]
    np.testing.assert_array_equal(y, np.tile([257] + [256] * 63, (64, 1)))

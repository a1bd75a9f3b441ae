"""A scalar store reaches the units, whatever the host has kept of what they read before."""

import numpy as np


def test_stores_between_products(lacuna, rng):
    """The first store to each tensor drops the host's copy, and the second must not be missed."""
    source = """.tensor w, i8[32, 64]
        .tensor v, i8[16, 64]
        .tensor x, i8[64, 64]
        .tensor y, i32[4, 64, 32]
        .tensor z, i32[4, 64, 16]
        tload m0, x; tload m1, w; tload m2, v; tload m3, y; tload m4, z
        la s1, w; la s2, v; li s3, 4
    1:  tindex m5, m3, s0, 0
        tindex m6, m4, s0, 0
        spmac m5, m0, m1
        spmac m6, m0, m2
        fence
        sb s0, 0(s1); sb s0, 1(s1); sb s0, 0(s2); sb s0, 1(s2)
        addi s0, s0, 1
        bne s0, s3, 1b
        halt
    """
    inputs = {
        name: rng.integers(-99, 99, (rows, 64))
        for name, rows in zip("wvx", (32, 16, 64), strict=True)
    }
    run = lacuna.run(source, inputs=inputs, outputs="yz")
    for step in range(4):
        for result, weights in ("yw", "zv"):
            np.testing.assert_array_equal(run[result][step], inputs["x"] @ inputs[weights].T)
            inputs[weights][0, :2] = step

"""Rows that time a few instructions beside the NumPy expression with the same result."""

from types import SimpleNamespace

import numpy as np
from bench.harness import Row, race, repeated, seconds

DTYPES = {"bit": "?", "i8": "i1", "u8": "u1", "i16": "i2", "i32": "i4", "f16": "f2", "f32": "f4"}


def aligned(values):
    """A copy on a cache line's boundary, which is where NumPy runs fastest."""
    room = np.empty(values.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def random_array(rng, declaration):
    kind, lengths = declaration.split("]")[0].split("[")
    shape = [int(length) for length in lengths.split(",") if length]
    if kind.startswith("f"):
        return aligned(rng.uniform(0.05, 3, shape).astype(DTYPES[kind]))
    return aligned(
        rng.integers(0 if kind == "bit" else 1, 2 if kind == "bit" else 60, shape).astype(
            DTYPES[kind]
        )
    )


def numpy_row(bench, work, body, peer, target=1, setup="", **tensors):
    """The tensors go into m0, m1 and so on; the first is the result. `peer` is given their arrays
    as attributes, and returns the result or writes it in place."""

    def measure():
        rng = np.random.default_rng(1)
        inputs = {name: random_array(rng, declaration) for name, declaration in tensors.items()}
        result = next(iter(tensors))
        arrays = SimpleNamespace(**{name: aligned(values) for name, values in inputs.items()})
        expected = peer(arrays)
        expected = np.array(getattr(arrays, result) if expected is None else expected)
        repeats = int(np.clip(0.01 / seconds(lambda: peer(arrays), 3), 3, 20_000))
        lines = [f".tensor {name}, {declaration}" for name, declaration in tensors.items()]
        lines += ["_start:", *(f"tload m{place}, {name}" for place, name in enumerate(tensors))]
        program = "\n".join([*lines, setup, repeated(body, repeats), "halt\n"])

        def check(run):
            actual = run[result].reshape(expected.shape)
            np.testing.assert_allclose(actual.astype(float), expected.astype(float), 1e-5, 1e-5)

        return race(
            lambda: bench.simulate(
                program, repeats=repeats, check=check, inputs=inputs, outputs=[result]
            ),
            lambda: seconds(lambda: peer(arrays), repeats),
        )

    return Row(work, "NumPy", target, measure)

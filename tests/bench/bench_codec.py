"""The codec's instructions, and `copy` from an image, beside lz4, SciPy and NumPy."""

import ctypes
from functools import partial

import numpy as np
import scipy.sparse
from bench.harness import Row, race, repeated, seconds

TYPES = {"i8": np.int8, "i16": np.int16, "f32": np.float32}
SQUARE, ODD, TINY, LARGE = (1024, 1024), (1001, 1003), (16, 16), (3300, 3300)
GIVEN = "rle(run={}, first=0x40, second=0x80)".format


def sample(element, shape, density):
    rng = np.random.default_rng(1)
    values = rng.integers(1, 128, shape, np.int8) * rng.choice(np.int8([-1, 1]), shape)
    if element != "i8":
        values = values * rng.uniform(1, 250, shape)
    return np.where(rng.random(shape) < density, values, 0).astype(TYPES[element])


class Lz4:
    """liblz4 on buffers that are allocated beforehand."""

    def __init__(self, array):
        library = ctypes.CDLL("liblz4.so.1")
        plain = ctypes.create_string_buffer(array.tobytes(), array.nbytes)
        packed = ctypes.create_string_buffer(library.LZ4_compressBound(array.nbytes))
        self.compress = partial(
            library.LZ4_compress_default, plain, packed, len(plain), len(packed)
        )
        size = self.compress()
        self.decompress = partial(library.LZ4_decompress_safe, packed, plain, size, len(plain))
        assert self.decompress() == array.nbytes


def prune(array, kept, group):
    """The largest of each group along the last axis."""
    padded = np.pad(array, [(0, 0), (0, -array.shape[1] % group)])
    groups = padded.reshape(-1, group)
    order = np.argsort(-np.abs(groups), axis=1, kind="stable")
    np.put_along_axis(groups, order[:, kept:], 0, axis=1)
    return padded[:, : array.shape[1]]


def time_step(bench, array, element, spec, step, peer, expected=None, transposed=False):
    """Times one of the two steps from x, through the packed tensor, to y."""
    pack = {"rle": "rle_enc", "csc": "csc_load", "nm(": "nm_pack"}[spec[:3]] + " m1, m0"
    expand = ("rle_dec" if spec.startswith("rle") else "copy") + " m2, m1"
    repeats = int(np.clip(100e6 // array.nbytes, 10, 50000))
    tensor = f"{element}{list(array.shape)}"
    source = array.T.copy() if transposed else array
    program = f"""
        .tensor x, {element}{list(source.shape)}
        .tensor packed, {tensor}, {spec}
        .tensor y, {tensor}
        tload m0, x
        tload m1, packed
        tload m2, y
        {"ttranspose m0, m0, 0, 1" if transposed else ""}
        {repeated(pack, repeats) if step == "pack" else pack}
        {repeated(expand, repeats) if step == "expand" else expand}
        halt
    """

    def check(run):
        np.testing.assert_array_equal(run["y"], array if expected is None else expected)

    options = {"inputs": {"x": source}, "outputs": ["y"], "repeats": repeats, "check": check}
    return race(
        lambda: bench.simulate(program, **options),
        lambda: seconds(peer, min(repeats // 20 + 1, 200)),
    )


def rle_rows(bench, element, shape, density, spec, has_target):
    def measure(step):
        array = sample(element, shape, density)
        lz4 = Lz4(array)
        peer = lz4.compress if step == "pack" else lz4.decompress
        return time_step(bench, array, element, spec, step, peer)

    work = f"{element}{list(shape)}, {1 - density:.0%} zeros, {spec}"
    yield Row(f"rle_enc {work}", "lz4", 2 if has_target else None, partial(measure, "pack"))
    yield Row(f"rle_dec {work}", "lz4", 1 if has_target else None, partial(measure, "expand"))


def csc_rows(bench, element, shape, density, target=None, transposed=False):
    def load():
        array = sample(element, shape, density)
        peer = partial(scipy.sparse.csc_array, np.asfortranarray(array) if transposed else array)
        return time_step(bench, array, element, "csc", "pack", peer, transposed=transposed)

    def expand():
        array = sample(element, shape, density)
        peer = partial(scipy.sparse.csc_array(array).toarray, out=np.empty_like(array))
        return time_step(bench, array, element, "csc", "expand", peer)

    work = f"{element}{list(shape)}, {1 - density:.0%} zeros"
    view = ", a transposed view" if transposed else ""
    yield Row(f"csc_load {work}{view}", "SciPy csc_array", target, load)
    if not transposed:
        yield Row(f"copy from csc {work}", "SciPy toarray", None, expand)


def nm_rows(bench, element, shape, kept, group):
    def measure(step):
        array = sample(element, shape, 1)
        # No library has these, so the peer is the least that any pass over the tensor costs.
        peer = partial(np.copyto, np.empty_like(array), array)
        return time_step(bench, array, element, spec, step, peer, prune(array, kept, group))

    spec = f"nm({kept}:{group})"
    work = f"{spec} {element}{list(shape)}"
    yield Row(f"nm_pack {work}", "NumPy copy", None, partial(measure, "pack"))
    yield Row(f"copy from {work}", "NumPy copy", None, partial(measure, "expand"))


def rows(bench):
    for element in TYPES:
        yield from rle_rows(bench, element, SQUARE, 0.2, "rle", True)
    for run in (2, 4, 8):
        yield from rle_rows(bench, "i8", SQUARE, 0.2, GIVEN(run), True)
    for shape, density in ((SQUARE, 0.5), (SQUARE, 0.01), (TINY, 0.2), (LARGE, 0.2)):
        yield from rle_rows(bench, "i8", shape, density, "rle", False)

    for element in ("i8", "f32"):
        yield from csc_rows(bench, element, SQUARE, 0.2, target=4)
    yield from csc_rows(bench, "i8", SQUARE, 0.01)
    yield from csc_rows(bench, "i8", SQUARE, 0.2, transposed=True)
    for shape in (ODD, (1, 1 << 18), (1 << 17, 8), TINY, LARGE):
        yield from csc_rows(bench, "i8", shape, 0.2)

    for element, shape in (("i8", SQUARE), ("f32", SQUARE), ("i8", ODD), ("i8", TINY)):
        yield from nm_rows(bench, element, shape, 2, 4)
    yield from nm_rows(bench, "i8", SQUARE, 3, 8)

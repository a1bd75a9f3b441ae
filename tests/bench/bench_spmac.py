"""`spmac` beside oneDNN and SciPy. A time is the mean of a row's calls, and so includes the first,
which packs the weights and touches the result's pages, on both sides."""

import subprocess
from functools import partial

import numpy as np
import scipy.sparse
from bench.harness import Row, race, repeated, seconds
from toolchain import BUILD

DTYPES = {"i8": np.int8, "u8": np.uint8, "i16": np.int16, "f16": np.float16, "f32": np.float32}
LOAD = "tload m0, y\ntload m1, x\ntload m2, w\n"


def onednn(kind, repeats, *sizes):
    peer_kind = "f32" if kind.startswith("f") else "i8"
    command = [BUILD / "tests" / "onednn_peer", peer_kind, max(repeats - 1, 1), *sizes]
    output = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    first, later = map(float, output.split())
    return (first + later * (repeats - 1)) / repeats


def values(kind, shape, density=1.0, seed=0):
    """Small whole numbers, so that float sums are exact in any order."""
    rng = np.random.default_rng(seed)
    array = rng.integers(0 if kind == "u8" else -7, 8, shape, dtype=np.int8).astype(DTYPES[kind])
    if density < 1:
        array[rng.random(shape, dtype=np.float32) >= density] = 0
    return array


def declare(kind, x, w, y_shape, x_attributes="dense", w_attributes="dense"):
    return (
        f".tensor x, {kind}{list(x.shape)}, {x_attributes}\n"
        f".tensor w, {kind}{list(w.shape)}, {w_attributes}\n"
        f".tensor y, {'f32' if kind.startswith('f') else 'i32'}{list(y_shape)}\n.text\n_start:\n"
    )


def timer(bench, source, x, w, check, repeats, *flags, body="spmac m0, m1, m2", threads=1):
    program = source + LOAD + repeated(body, repeats) + "halt\n"
    return lambda: bench.simulate(
        program,
        *flags,
        inputs={"x": x, "w": w},
        outputs=["y"],
        repeats=repeats,
        threads=threads,
        check=lambda run: check(run["y"]),
    )


def product_check(x, w):
    """Freivalds' test, which costs two products with a vector."""

    def check(y):
        probe = np.random.default_rng(2).integers(1, 100, (w.shape[-2], 1)).astype(float)
        np.testing.assert_array_equal(y @ probe, x @ (np.swapaxes(w, -1, -2) @ probe))

    return check


def product_timer(bench, kind, sizes, repeats, formats=("dense", "dense"), threads=1):
    *batches, positions, kernels, depth = sizes
    x = values(kind, (*batches, positions, depth), 0.3 if formats[0] == "csc" else 1, seed=1)
    w = values(kind, (*batches, kernels, depth), 0.3 if formats[1] == "csc" else 1)
    if formats[1] == "nm(2:4)":
        groups = w.reshape(-1, 4)
        dropped = np.random.default_rng(3).random(groups.shape).argsort(axis=1)[:, :2]
        np.put_along_axis(groups, dropped, 0, axis=1)
    source = declare(kind, x, w, (*batches, positions, kernels), *formats)
    return timer(bench, source, x, w, product_check(x, w), repeats, threads=threads)


def product(bench, kind, sizes, repeats, formats=("dense", "dense")):
    peer_sizes = sizes if len(sizes) == 4 else (1, *sizes)
    return race(
        product_timer(bench, kind, sizes, repeats, formats=formats),
        lambda: onednn(kind, repeats, *peer_sizes),
    )


def convolution(bench, kind, side, channels, kernels, taps, stride, groups, repeats):
    x = values(kind, (side, side, channels), 0.6, seed=1)
    w = values(kind, (kernels, taps, taps, channels // groups))
    padded = np.pad(x, [(taps // 2, taps // 2)] * 2 + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (taps, taps), (0, 1))
    windows = windows[::stride, ::stride]
    out = len(windows)

    def check(y):
        for line in (0, out // 2, out - 1):
            grouped = windows[line].reshape(out, groups, -1, taps, taps).astype(float)
            weights = w.reshape(groups, -1, *w.shape[1:]).astype(float)
            expected = np.einsum("pgcij,gnijc->pgn", grouped, weights, optimize=True)
            np.testing.assert_array_equal(y[line], expected.reshape(out, kernels))

    window = f"window(stride={stride}, pad={taps // 2})"
    return race(
        timer(bench, declare(kind, x, w, (out, out, kernels), window), x, w, check, repeats),
        lambda: onednn(kind, repeats, side, channels, kernels, taps, stride, groups),
    )


TILE_BUFFERS = """
.scratch
.tensor xs, i8[32, 32]
.tensor ws, i8[32, 32]
.tensor ys, i32[32, 32]
"""
TILE_LOOPS = """
    tload   m3, ys
    tload   m4, xs
    tload   m5, ws
    li      t0, 32
    li      t1, 256
    li      s0, 0
1:  tslice  m6, m1, s0, t0, 0
    tslice  m7, m0, s0, t0, 0
    li      s1, 0
2:  tslice  m8, m2, s1, t0, 0
    li      s2, 0
3:  tslice  m9, m6, s2, t0, 1
    tslice  m10, m8, s2, t0, 1
    copy    m4, m9
    copy    m5, m10
    bnez    s2, 4f
    spmac   m3, m4, m5
    j       5f
4:  spmac   m3, m4, m5, m3
5:  add     s2, s2, t0
    blt     s2, t1, 3b
    tslice  m11, m7, s1, t0, 1
    copy    m11, m3
    add     s1, s1, t0
    blt     s1, t1, 2b
    add     s0, s0, t0
    blt     s0, t1, 1b
"""


def tiled(bench):
    x, w = values("i8", (256, 256), seed=1), values("i8", (256, 256))
    source = declare("i8", x, w, (256, 256)).replace(".text", TILE_BUFFERS + ".text")
    return race(
        timer(bench, source, x, w, product_check(x, w), 100, body=TILE_LOOPS),
        lambda: onednn("i8", 500, 1, 256, 256, 256),
    )


def sparse(bench, kind, side, density, positions, repeats):
    """SciPy gets the faster of its two formats, operands in its own layout, and the sums' type."""
    x, w = values(kind, (positions, side), seed=1), values(kind, (side, side), density)
    wide = np.float32 if kind == "f32" else np.int32
    operand = np.ascontiguousarray(x.T.squeeze(), dtype=wide)
    forms = [scipy.sparse.csr_array(w.astype(wide)), scipy.sparse.csc_array(w.astype(wide))]
    source = declare(kind, x, w, (positions, side), w_attributes="csc")
    peer_repeats = max(repeats // 10, 1)
    return race(
        timer(bench, source, x, w, product_check(x, w), repeats),
        lambda: min(seconds(partial(form.dot, operand), peer_repeats) for form in forms),
    )


def two_threads(bench, kind, repeats):
    return race(*(product_timer(bench, kind, (1024,) * 3, repeats, threads=n) for n in (2, 1)))


def checked(bench, kind, largest):
    rng = np.random.default_rng(1)
    x, w = rng.integers(-largest, largest, (2, 1024, 1024)).astype(DTYPES[kind])
    run = partial(timer, bench, declare(kind, x, w, x.shape), x, w, product_check(x, w), 10)
    return race(run("--check"), run())


# What each is, its side, channels, kernels, taps, stride and groups, the repeats, and the target.
CONVOLUTIONS = [
    ("3x3", (56, 64, 64, 3, 1, 1), 40, 0.5),
    ("3x3", (14, 256, 256, 3, 1, 1), 40, 0.5),
    ("1x1", (28, 256, 128, 1, 1, 1), 100, 0.5),
    ("depthwise", (56, 128, 128, 3, 1, 128), 200, 0.5),
    ("depthwise", (14, 512, 512, 3, 1, 512), 500, 0.5),
    ("depthwise, stride 2", (112, 64, 64, 3, 2, 64), 200, 0.5),
    ("depthwise", (48, 8, 8, 3, 1, 8), 1000, None),
    ("depthwise, two kernels a channel", (56, 32, 64, 3, 1, 32), 200, None),
    ("1x1", (48, 8, 16, 1, 1, 1), 2000, None),
    ("3x3", (32, 16, 16, 3, 1, 1), 1000, None),
    ("7x7, stride 2", (224, 3, 64, 7, 2, 1), 20, None),
    ("3x3 in 32 groups", (28, 256, 256, 3, 1, 32), 40, None),
]
UNTUNED_PRODUCTS = [
    ("i8", (1001, 777, 513), 20),
    ("i8", (1, 4096, 4096), 50),
    ("i8", (20000, 10, 100), 50),
    ("i8", (8, 8, 100_000), 100),
    ("i8", (1, 1, 4_000_000), 10),
    ("i8", (4, 8, 8), 100_000),
    ("i8", (2200, 2200, 2200), 3),
    ("i16", (1024, 1024, 1024), 10),
    ("f16", (1024, 1024, 1024), 5),
    ("f32", (128, 1536, 384), 50),
    ("f32", (12, 128, 128, 32), 200),
    ("f32", (1, 1000, 2048), 100),
]


def rows(bench):
    def row(work, peer, target, measure, *arguments):
        return Row(f"spmac {work}", peer, target, partial(measure, bench, *arguments))

    cube = (1024, 1024, 1024)
    for x_format in ("dense", "csc"):
        for w_format in ("dense", "csc", "nm(2:4)"):
            pair, work = (x_format, w_format), f"i8 1024^3, {x_format} x {w_format}"
            yield row(f"{work}, 30 calls", "oneDNN", 0.85, product, "i8", cube, 30, pair)
            yield row(f"{work}, first call", "oneDNN", None, product, "i8", cube, 1, pair)
    yield row("f32 1024^3, 10 calls", "oneDNN sgemm", 0.85, product, "f32", cube, 10)
    yield row("f32 1024^3, first call", "oneDNN sgemm", None, product, "f32", cube, 1)
    for kind in ("i8", "f32"):
        for name, sizes, repeats, target in CONVOLUTIONS:
            work = f"{kind} convolution {name}, {sizes[0]}x{sizes[0]}x{sizes[1]} to {sizes[2]}"
            yield row(work, "oneDNN", target, convolution, kind, *sizes, repeats)
    yield row("i8 256^3 in 32^3 tiles, with DMA", "oneDNN, whole", 0.1, tiled)
    for kind in ("f32", "i8"):
        for percent in (1, 5, 20):
            work, matrix = f"{kind} csc 2048^2, {percent}% dense", (kind, 2048, percent / 100)
            yield row(f"{work}, times 256 rows", "SciPy", 2, sparse, *matrix, 256, 10)
            yield row(f"{work}, times a vector", "SciPy", 1, sparse, *matrix, 1, 300)
    for kind, repeats in (("i8", 30), ("f32", 10)):
        yield row(f"{kind} 1024^3 on two threads", "one thread", 1.7, two_threads, kind, repeats)
    for kind, largest in (("i8", 128), ("i16", 1000), ("i16", 4000)):
        work = f"{kind} 1024^3, values up to {largest}, under --check"
        yield row(work, "without it", 1 / 3, checked, kind, largest)
    for kind, sizes, repeats in UNTUNED_PRODUCTS:
        peer = "oneDNN f32" if kind.startswith("f") else "oneDNN int8"
        yield row(
            f"{kind} {' x '.join(map(str, sizes))}", peer, None, product, kind, sizes, repeats
        )

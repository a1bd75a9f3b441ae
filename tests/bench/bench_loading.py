"""Reading users' files: a whole command, start-up included, beside reading the file in Python."""

import numpy as np
import scipy.io
import scipy.sparse
from bench.harness import Row, race, seconds


def pack_seconds(bench, name, spec, dtype):
    return seconds(lambda: bench("pack", name, "--format", spec, "--dtype", dtype, "-o", "a.lac"))


def npy(bench, stored, order):
    """Loads f32[4096, 4096] into a linked program that does nothing."""
    array = np.random.default_rng(1).random((4096, 4096), np.float32)
    path = bench.folder / "a.npy"
    np.save(path, np.asarray(array, stored, order))
    bench(
        "as", bench.write("a.s", ".tensor t, f32[4096, 4096]\n.text\n_start: halt\n"), "-o", "a.elf"
    )
    program = bench.folder / "a.elf"
    assert np.array_equal(bench.run(program, inputs={"t": path}, outputs="t")["t"], array)
    return race(
        lambda: seconds(lambda: bench("run", program, "--in", f"t={path}")),
        lambda: seconds(lambda: np.ascontiguousarray(np.load(path), np.float32)),
    )


def mtx(bench, field):
    side, count = 200_000, 1_000_000
    rng = np.random.default_rng(1)
    places = rng.integers(0, side, (2, count))
    path = bench.folder / "a.mtx"
    matrix = scipy.sparse.coo_array((rng.normal(size=count), places), (side, side))
    scipy.io.mmwrite(path, matrix, field=field)
    times = race(
        lambda: pack_seconds(bench, path, "csc", "f32"),
        lambda: seconds(lambda: scipy.io.mmread(path).tocsc().astype(np.float32)),
    )
    bench("unpack", "a.lac", "-o", "b.mtx")
    expected = scipy.io.mmread(path).tocsc().astype(np.float32)
    assert (scipy.io.mmread(bench.folder / "b.mtx").tocsc() != expected).nnz == 0
    return times


def rows(bench):
    for work, stored, order in [
        ("float32", "<f4", "C"),
        ("float64", "<f8", "C"),
        ("big-endian Fortran float32", ">f4", "F"),
    ]:
        yield Row(
            f"loading .npy, 16 M {work}",
            "numpy.load",
            None,
            lambda stored=stored, order=order: npy(bench, stored, order),
        )
    for field in ["real", "pattern"]:
        yield Row(
            f"loading .mtx into csc, 1 M {field} entries",
            "scipy.io.mmread, tocsc",
            None,
            lambda field=field: mtx(bench, field),
        )

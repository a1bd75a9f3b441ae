"""Files on their way through a program's tensors: --in, --out and --print."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

HALT = "\n.text\n_start: halt\n"
FORMATS = ["dense", "rle", "csc", "nm(2:4)"]
LAYOUTS = [*FORMATS, *(f"{spec}, tile=3" for spec in FORMATS[1:])]


def run_with(lacuna, declaration, *flags, **options):
    return lacuna.run(f".tensor t, {declaration}{HALT}", *flags, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_kind_of_file_in_and_out(files, lacuna, rng, layout):
    matrix = rng.integers(-9, 9, (7, 10)) * (np.arange(10) % 3 == 0)
    scipy.io.mmwrite(lacuna.folder / "a.mtx", scipy.sparse.coo_array(matrix))
    for source in [matrix, lacuna.folder / "a.mtx", files.pack(matrix, "csc")]:
        flags = ["--out", "t=t.mtx", "--out", "t=t.lac"]
        run = run_with(lacuna, f"bf16[R, C], {layout}", *flags, inputs={"t": source}, outputs="t")
        assert_array_equal(run["t"], matrix.astype(np.float32), strict=True)
    assert_array_equal(files.unpack("t.mtx"), matrix)
    assert_array_equal(files.unpack("t.lac"), matrix)
    saved = files.inspect("t.lac")
    assert saved["dtype"] == "bf16" and saved["format"][:2] == layout[:2]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tensor_that_nothing_wrote_holds_its_zero(lacuna, layout):
    run = run_with(lacuna, f"i8[4, 4], zero=-3, {layout}", outputs="t")
    assert_array_equal(run["t"], np.full((4, 4), -3))


@pytest.mark.parametrize("declaration", ["bit[N]", "u8[N]", "f32[N], csc, tile=4"])
@pytest.mark.parametrize("shape", [(11, 1), (1, 11)])
def test_a_thin_matrix_fills_a_vector_by_its_pattern(lacuna, declaration, shape):
    vector = np.array([0, 2.5, 0, 0, 0, 0, 0, 0, -1e-60, 0, 300])
    scipy.io.mmwrite(lacuna.folder / "a.mtx", scipy.sparse.coo_array(vector.reshape(shape)))
    inputs = {"t": lacuna.folder / "a.mtx"}
    run = run_with(lacuna, f"{declaration}, pattern", inputs=inputs, outputs="t")
    assert_array_equal(run["t"], vector != 0)


@pytest.mark.parametrize("layout", ["dense", "csc, tile=2"])
def test_flatten_merges_the_last_axes(files, lacuna, rng, layout):
    array = rng.integers(1, 9, (5, 3, 4)) * (rng.random((5, 3, 4)) < 0.2)
    for source in [array, files.pack(array, "csc")]:
        run = run_with(lacuna, f"u8[N, K], {layout}, flatten", inputs={"t": source}, outputs="t")
        assert_array_equal(run["t"], array.reshape(5, 12))
    run = run_with(lacuna, f"u8[N, K], {layout}", inputs={"t": array}, status=1)
    assert "[5, 3, 4]" in run.stderr


@pytest.mark.parametrize(
    ("preamble", "length", "shape", "expected"),
    [
        ("", "3 * 4", (3, 4), (1, 12)),
        (".equ K, 12", "K", (2, 3, 2), (1, 12)),
        (".default K, 12", "K", (3, 4), (3, 4)),
        ("", "K", (12,), (1, 12)),
    ],
)
def test_flatten_takes_a_single_row(lacuna, preamble, length, shape, expected):
    source = f"{preamble}\n.tensor t, u8[N, {length}], flatten{HALT}"
    run = lacuna.run(source, inputs={"t": np.arange(12).reshape(shape)}, outputs="t")
    assert_array_equal(run["t"], np.arange(12).reshape(expected))


def test_a_value_that_nm_would_drop_is_placed_in_its_tile(lacuna):
    matrix = np.zeros((5, 4))
    matrix[4] = 1
    run = run_with(lacuna, "i8[5, 4], nm(2:4), tile=2", inputs={"t": matrix}, status=1)
    assert "tile 2, which starts at row 4" in run.stderr


@pytest.mark.parametrize(
    "declaration, array, text",
    [
        ("i8[R, C]", [[1, -20], [3, 4]], "[[  1 -20]\n [  3   4]]"),
        ("u8[A, B, C]", [[[1, 2]], [[3, 4]]], "[[[1 2]]\n\n [[3 4]]]"),
        ("f32[N]", [0.1, 1e30, np.nan], "[  0.1 1e+30   nan]"),
        ("f16[N]", [0.1, 65504], "[  0.1 65500]"),
        ("bit[N]", [True, False], "[1 0]"),
        ("i32[N]", np.arange(1000, 2001), "[1000 1001 1002 ... 1998 1999 2000]"),
        ("i32[N]", np.arange(1000), " 999]"),
        ("u8[R, C], csc", np.eye(40), " [0 0 1 ... 0 0 0]\n ...\n [0 0 0 ... 1 0 0]"),
    ],
)
def test_print(lacuna, declaration, array, text):
    run = run_with(lacuna, declaration, "--print", "t", inputs={"t": np.array(array)})
    assert text in run.stdout
    assert ("..." in run.stdout) == ("..." in text)
    assert max(map(len, run.stdout.splitlines())) <= 100


@pytest.mark.parametrize(
    "layout, values",
    [
        ("nm(2:4 best(1)), tile=1", [[1, 2, 0, 0], [0, 0, 3, 4]]),
        ("nm(kernel=1:2), tile=3", [[1], [0], [2], [3]]),
    ],
)
def test_tiles_that_fit_nm_only_apart_are_saved_whole(lacuna, layout, values):
    declaration = f".tensor w, i8{list(np.shape(values))}, {layout}"
    lacuna.run(f"{declaration}, {values}\nhalt", "--out", "w=w.lac")
    assert_array_equal(lacuna.run(f'{declaration}, "w.lac"\nhalt', outputs="w")["w"], values)

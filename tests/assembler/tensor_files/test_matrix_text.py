"""Matrix Market and .smtx files, judged by SciPy."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

REAL = "%%MatrixMarket matrix coordinate real general\n"


def read_back(lacuna, path):
    """The matrix as Lacuna reads it, at full precision and without expanding it."""
    lacuna("unpack", path, "-o", "out.mtx")
    return scipy.sparse.csr_array(scipy.io.mmread(lacuna.folder / "out.mtx"))


def assert_same(left, right):
    assert left.shape == right.shape and (left != scipy.sparse.csr_array(right)).nnz == 0


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_array])
def test_what_scipy_writes(files, lacuna, rng, symmetry, dtype, layout):
    matrix = (rng.normal(size=(9, 9)) * 50 * (rng.random((9, 9)) < 0.2)).astype(dtype)
    matrix = {
        "general": matrix[:7],
        "symmetric": matrix + matrix.T,
        "skew-symmetric": matrix - matrix.T,
    }[symmetry]
    scipy.io.mmwrite(lacuna.folder / "a.mtx", layout(matrix), symmetry=symmetry)
    assert_array_equal(files.unpack("a.mtx"), matrix, strict=True)
    narrowed = matrix.astype(np.int32 if dtype is np.int64 else np.float32)
    assert_same(read_back(lacuna, files.pack("a.mtx", "csc")), narrowed)


def test_public_files_read_as_scipy_reads_them(files, lacuna, test_data):
    paths = sorted(test_data.rglob("*.mtx"))
    assert paths
    for path in paths:
        banner = path.read_text().lower().split("\n")[0]
        if "complex" in banner:
            assert "the matrix is complex" in files.refusal(path)
        elif "vector" in banner:
            assert files.unpack(path).tolist() == [101, 202, 0, 404]
        else:
            assert_same(read_back(lacuna, path), scipy.io.mmread(path))


def test_public_smtx_files(lacuna, test_data):
    paths = sorted(test_data.rglob("*.smtx"))
    assert paths
    for path in paths:
        sizes, offsets, columns = (
            np.array(line.replace(",", " ").split(), int) for line in path.read_text().splitlines()
        )
        expected = scipy.sparse.csr_array((np.ones(sizes[2]), columns, offsets), shape=sizes[:2])
        assert_same(read_back(lacuna, path), expected)


def test_duplicates_add_up_before_they_must_fit_and_zeros_are_dropped(files, lacuna):
    lacuna.write("a.mtx", REAL + "3 3 6\n3 1 300\n1 1 0\n2 2 0.5\n3 1 -200\n2 2 -0.5\n1 1 -0.0\n")
    parts = files.inspect(files.pack("a.mtx", "csc", "--dtype", "i8"))
    assert (parts["data"], parts["row"]) == ([100, 0], [2, 0])


def test_a_value_that_does_not_fit_is_placed(files, lacuna):
    message = files.refusal(
        lacuna.write("a.mtx", REAL + "3 4 2\n1 1 1\n2 4 1.5\n"), "--dtype", "i8"
    )
    assert "1.5 at [1, 3] (row 2, column 4, counting from 1)" in message


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n% a remark\n\t"),
        lambda text: text.replace(" ", " \t "),
        str.upper,
        str.rstrip,
    ],
)
def test_files_as_people_save_them(files, lacuna, change):
    matrix = lacuna.write("A.MTX", change(REAL + "2 3 3\n1 1 +1.5e0\n2 3 -.25\n2 1 1e-999\n"))
    assert files.unpack(matrix).tolist() == [[1.5, 0, 0], [0, 0, -0.25]]
    pattern = lacuna.write("A.SMTX", change("2, 3, 2\n0 0 2\n2 0\n"))
    assert files.unpack(pattern).tolist() == [[0, 0, 0], [1, 0, 1]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("2 2 1\n1 1 1\n", "line 1: the Matrix Market banner needs to come first"),
        (REAL.replace("real", "réel"), "'real', 'integer' or 'pattern'"),
        (REAL.replace("real", "complex") + "1 1 1\n1 1 1 1\n", "the matrix is complex"),
        (REAL.replace("general", "symmetric") + "2 3 0\n", "square"),
        (REAL.replace("real", "integer") + "1 1 1\n1 1 1.5\n", "line 3: the banner says integer"),
        (REAL, "truncated"),
        (REAL + "2 2 2\n1 1 1.25\n", "ends after 1 of its 2 entries"),
        (REAL + "2 2 1\n1 1 1\n2 2 2\n", "line 4: there are more entries than the 1"),
        (REAL + "2 2 1\n0 1 1\n", "line 3: the row is 0, outside 1 to 2"),
        (REAL + "2 2 1\n1 3 1\n", "the column is 3, outside 1 to 2"),
        (REAL + "2 2 1\n1 1\n", "the line ends where a number should be"),
        (REAL + "2 2 1\n1 1 1,5\n", "found ',5'"),
        (REAL + "2 2 1\n1 1 1.5x\n", "expected a number, but found '1.5x'"),
        (REAL + "2 2 1\n1 1 1 1\n", "expected the end of the line"),
        (REAL + "2 2 2000000000\n1 1 1\n", "cannot hold its 2000000000 entries"),
        (REAL + "4000000000 4000000000 1\n1 1 1\n", "the limit is"),
        (REAL.replace("coordinate", "array") + "100000 100000\n1\n", "truncated"),
    ],
    ids=lambda text: text[-24:],
)
def test_bad_matrix_market(files, lacuna, text, cause):
    message = files.refusal(lacuna.write("bad.mtx", text))
    assert "bad.mtx" in message and cause in message


@pytest.mark.parametrize(
    "text, cause",
    [
        ("2, 3, 2\n0 2 1\n0 1\n", "line 2: a row's offset is 1, outside 2 to 2"),
        ("2, 3, 2\n0 1 1\n0 1\n", "the rows hold 1 entries"),
        ("2, 3, 2\n0 1 2\n0 3\n", "line 3: a column is 3, outside 0 to 2"),
        ("2, 3, 2\n0 1 2\n0 1 2\n", "expected the end of the file"),
        ("2000000000, 3, 2\n0 1 2\n0 1\n", "truncated"),
    ],
)
def test_bad_smtx(files, lacuna, text, cause):
    assert cause in files.refusal(lacuna.write("bad.smtx", text))


def test_a_huge_matrix_stays_sparse_both_ways(files, lacuna):
    lacuna.write("a.mtx", REAL + "1000000 1000000 2\n1000000 1 2\n5 1000000 3\n")
    assert_same(
        read_back(lacuna, files.pack("a.mtx", "csc")), scipy.io.mmread(lacuna.folder / "a.mtx")
    )
    assert files.inspect("a.mtx")["smallest"] == "csc"
    assert "when expanded" in lacuna("unpack", "packed.lac", "-o", "a.npy", status=1).stderr
    for spec in ["dense", "rle", "nm(2:4)", "csc(threshold=100)"]:
        assert "bytes" in files.refusal("a.mtx", spec=spec)


def test_inspect_does_not_expand_a_large_matrix_to_try_nm(files, lacuna):
    lacuna.write("a.mtx", REAL + "16000 16000 1\n1 1 1\n")
    assert list(files.inspect("a.mtx")["sizes"]) == ["dense", "rle", "csc"]


def test_a_tensor_with_another_zero_is_saved_whole(files, lacuna):
    array = np.array([[5, 5, 0], [5, 5, 7]], np.int8)
    assert_same(read_back(lacuna, files.pack(array, "csc", "--zero", 5)), array)

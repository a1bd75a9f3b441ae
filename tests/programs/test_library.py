"""The kernel library, judged by NumPy and SciPy."""

import re

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from toolchain import LACUNA, ROOT

PROGRAMS = ROOT / "programs"
PAGERANK = PROGRAMS / "pagerank" / "pagerank.s"
MATRIX_SHAPES = [(1, 1), (37, 3), (5, 131), (0, 4), (130, 500), (2, 40000)]


def sparse_values(rng, shape, density=0.3):
    return (rng.normal(size=shape) * (rng.random(shape) < density)).astype(np.float32)


def normal_tensors(rng, **shapes):
    return {name: rng.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}


@pytest.fixture(scope="module")
def public_matrices(test_data):
    """Each file that is not complex, with the matrix that SciPy reads from it."""
    paths = sorted((test_data / "matrices").glob("*.mtx"))
    matrices = {path: scipy.sparse.csr_array(scipy.io.mmread(path)) for path in paths}
    return {path: m.astype(np.float32) for path, m in matrices.items() if m.dtype.kind != "c"}


@pytest.mark.parametrize("program", [*sorted(PROGRAMS.glob("*.s")), PAGERANK], ids=lambda p: p.name)
def test_runs_with_no_flags_and_is_listed(lacuna, program):
    assert lacuna("run", program).stdout.endswith("\n")
    assert program.name in (PROGRAMS / "README.md").read_text()


def check_sparsity(lacuna, source, x):
    outputs = ["row_counts", "column_counts"]
    run = lacuna.run(PROGRAMS / "sparsity.s", inputs={"x": source}, outputs=outputs)
    nonzero = x != 0
    assert_array_equal(run["row_counts"], nonzero.sum(axis=1))
    assert_array_equal(run["column_counts"], nonzero.sum(axis=0))
    groups = nonzero[:, : x.shape[1] // 4 * 4].reshape(-1, 4).sum(axis=1)
    facts = [nonzero, x < 0, abs(x) <= 1, ~nonzero.any(axis=1), ~nonzero.any(axis=0), groups <= 2]
    printed = re.findall(r"^(\d+) of (\d+)", run.stdout, re.MULTILINE)
    assert printed == [(str(np.count_nonzero(fact)), str(fact.size)) for fact in facts]


def check_rle_round_trip(lacuna, source, x):
    run = lacuna.run(PROGRAMS / "rle_round_trip.s", inputs={"x": source}, outputs=["y"])
    assert_array_equal(run["y"], x)
    assert run.stdout.startswith(f"{x.nbytes} bytes") and " 0 elements" in run.stdout


def check_spmv(lacuna, source, a):
    x = np.cos(np.arange(a.shape[1]), dtype=np.float32)
    y = lacuna.run(PROGRAMS / "spmv.s", inputs={"a": source, "x": x}, outputs=["y"])["y"]
    assert (abs(y - a @ x.astype(float)) <= 1e-5 * (abs(a) @ abs(x))).all()


def check_pagerank(lacuna, source, graph):
    """With dangling nodes shared evenly, the ranks are a multiple of a linear system's solution."""
    links = (scipy.sparse.csr_array(graph) != 0).astype(float)
    steps = (scipy.sparse.diags_array(1 / links.sum(axis=1).clip(1)) @ links).T
    nodes = graph.shape[0]
    rank = scipy.sparse.linalg.spsolve(scipy.sparse.eye_array(nodes) - 0.85 * steps, np.ones(nodes))
    run = lacuna.run(PAGERANK, inputs={"links": source}, outputs=["rank"])
    assert abs(run["rank"] - rank / rank.sum()).sum() < 2e-5
    assert run.stdout.startswith(f"node {run['rank'].argmax() + 1} ranks highest")


def check_sparse_layer(lacuna, sources, x, w):
    run = lacuna.run(PROGRAMS / "sparse_layer.s", inputs=sources, outputs=["y"])
    sums = x @ w
    assert_allclose(run["y"], np.where(sums != 0, sums - 0.3, 0).clip(0, 32), atol=1e-4)
    assert run.stdout.startswith(f"{np.count_nonzero(run['y'].any(axis=1))} of {len(x)} inputs")


@pytest.mark.parametrize("shape", MATRIX_SHAPES)
@pytest.mark.parametrize("check", [check_sparsity, check_rle_round_trip, check_spmv])
def test_matrix_programs(lacuna, rng, check, shape):
    matrix = sparse_values(rng, shape)
    check(lacuna, matrix, matrix)


def test_rle_round_trip_keeps_nan(lacuna):
    matrix = np.array([[np.nan, 0, np.inf]], np.float32)
    check_rle_round_trip(lacuna, matrix, matrix)


@pytest.mark.parametrize("nodes, density", [(1, 0), (6, 0), (9, 1), (300, 0.005)])
def test_pagerank(lacuna, rng, nodes, density):
    graph = sparse_values(rng, (nodes, nodes), density)
    check_pagerank(lacuna, graph, graph)


def test_sparse_layer(lacuna, rng):
    x, w = sparse_values(rng, (21, 70), 0.03) * 30, sparse_values(rng, (70, 70), 0.1)
    check_sparse_layer(lacuna, {"x": x, "w": w}, x, w)


@pytest.mark.optimised
def test_public_matrices(lacuna, public_matrices):
    assert public_matrices
    for path, matrix in public_matrices.items():
        check_spmv(lacuna, path, matrix)
        check_sparsity(lacuna, path, matrix.toarray())
        check_rle_round_trip(lacuna, path, matrix.toarray())
        if matrix.shape[0] == matrix.shape[1]:
            check_pagerank(lacuna, path, matrix)


def test_the_graph_challenges_own_layer(lacuna, test_data, public_matrices):
    x, w = (test_data / "matrices" / f"{n}.mtx" for n in ["sparse-images-1024_subset", "n1024-l1"])
    check_sparse_layer(lacuna, {"x": x, "w": w}, public_matrices[x].toarray(), public_matrices[w])


@pytest.mark.optimised
def test_a_million_by_a_million_in_under_1_gib(lacuna, rng):
    side, count = 10**6, 5 * 10**6
    values, places = rng.integers(-9, 10, count), rng.integers(0, side, (2, count))
    a, x = scipy.sparse.coo_array((values, places), (side, side)), rng.integers(-9, 10, side)
    scipy.io.mmwrite(lacuna.folder / "a.mtx", a, symmetry="general")
    np.save(lacuna.folder / "x.npy", x)
    flags = ["--in", "a=a.mtx", "--in", "x=x.npy", "--out", "y=y.npy"]
    peak_kib = lacuna.peak_kib(LACUNA, "run", PROGRAMS / "spmv.s", *flags)
    assert_array_equal(np.load(lacuna.folder / "y.npy"), a @ x)
    assert peak_kib < 2**20


@pytest.mark.parametrize("batch, n, k", [(1, 1, 1), (7, 67, 130)])
def test_product_2_4(lacuna, rng, batch, n, k):
    x, w = rng.integers(-128, 128, (batch, k)), rng.integers(-128, 128, (n, k))
    run = lacuna.run(PROGRAMS / "product_2_4.s", inputs={"x": x, "w": w}, outputs=["y"])
    groups = np.pad(w, ((0, 0), (0, -k % 4))).reshape(-1, 4)
    kept = np.argsort(-abs(groups), kind="stable").argsort() < 2
    assert_array_equal(run["y"], x @ (groups * kept).reshape(n, -1)[:, :k].T)


@pytest.mark.parametrize("image, kh, kw", [((1, 2, 2, 1), 1, 1), ((3, 11, 8, 5), 5, 2)])
def test_convolution(lacuna, rng, image, kh, kw):
    t = normal_tensors(rng, x=image, w=(7, kh, kw, image[3]), bias=7)
    run = lacuna.run(PROGRAMS / "convolution.s", inputs=t, outputs=["y"])
    padded = np.pad(t["x"], ((0, 0), ((kh - 1) // 2, kh // 2), ((kw - 1) // 2, kw // 2), (0, 0)))
    patches = sliding_window_view(padded, (kh, kw), (1, 2))
    active = (np.einsum("bhwcij,nijc->bhwn", patches, t["w"]) + t["bias"]).clip(0)
    pooled = sliding_window_view(active, (2, 2), (1, 2))[:, ::2, ::2].max(axis=(4, 5))
    assert_allclose(run["y"], pooled, atol=1e-5, strict=True)


@pytest.mark.parametrize("batch, inputs, units", [(1, 1, 1), (5, 19, 37)])
def test_lstm_cell(lacuna, rng, batch, inputs, units):
    state, gates = (batch, units), 4 * units
    t = normal_tensors(
        rng,
        x=(batch, inputs),
        h=state,
        c=state,
        w_x=(gates, inputs),
        w_h=(gates, units),
        bias=gates,
    )
    run = lacuna.run(PROGRAMS / "lstm_cell.s", inputs=t, outputs=["h", "c"])
    i, f, g, o = np.split(t["x"] @ t["w_x"].T + t["h"] @ t["w_h"].T + t["bias"], 4, axis=1)
    c = scipy.special.expit(f) * t["c"] + scipy.special.expit(i) * np.tanh(g)
    assert_allclose(run["c"], c, atol=1e-5)
    assert_allclose(run["h"], scipy.special.expit(o) * np.tanh(c), atol=1e-5)


@pytest.mark.parametrize("tokens, width, heads", [(1, 3, 1), (19, 30, 3)])
def test_attention(lacuna, rng, tokens, width, heads):
    weights = dict.fromkeys(["w_query", "w_key", "w_value", "w_output"], (width, width))
    t = normal_tensors(rng, x=(tokens, width), gamma=width, beta=width, **weights)
    run = lacuna.run(PROGRAMS / "attention.s", f"-DHEADS={heads}", inputs=t, outputs=["y"])
    x = t["x"].astype(float)
    q, k, v = ((x @ t[name].T).reshape(tokens, heads, -1) for name in list(weights)[:3])
    scores = scipy.special.softmax(np.einsum("thd,shd->hts", q, k) / np.sqrt(width / heads), axis=2)
    y = x + np.einsum("hts,shd->thd", scores, v).reshape(tokens, width) @ t["w_output"].T
    y = (y - y.mean(axis=1, keepdims=True)) / np.sqrt(y.var(axis=1, keepdims=True) + 1e-5)
    assert_allclose(run["y"], y * t["gamma"] + t["beta"], atol=1e-4)

"""ONNX's own operator tests: each passes or is refused with a cause, and none is answered wrongly.

Starting a run costs more than a case does, so the cases of one opset are joined into one model.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, compose, helper, numpy_helper
from toolchain import BAD_INPUT, ROOT
from tools.onnx.networks import run_model, save

DATA = Path("/usr/share/libonnx-testdata/data")
BATCH = 120
PLAIN_TYPES = {
    TensorProto.FLOAT,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.INT32,
    TensorProto.INT64,
    TensorProto.BOOL,
}
# Cases of supported operators on plain types that the manual says are refused.
REFUSED = re.compile(
    r"test_training_dropout(_default)?(_mask)?$|test_pow_types_(int\d+_|float$)"
    r"|test_resize_downsample_scales_(linear|cubic)_align_corners$"
    r"|test_(sin|cos|nonzero)(_example)?$|test_mod_mixed_sign_float32$|test_scatternd"
)


def documented_operators():
    table = (ROOT / "docs" / "onnx.md").read_text().split("## Operators")[1].split("\n## ")[0]
    return {
        name
        for row in re.findall(r"^\|[^|]*\|([^|]*)\|", table, re.MULTILINE)
        for name in re.findall(r"\w+", row)
    }


class Case:
    def __init__(self, folder, prefix):
        self.folder, self.prefix = folder, prefix
        self.model = onnx.load(folder / "model.onnx")
        self.opset = max((o.version for o in self.model.opset_import if not o.domain), default=1)
        graph = self.model.graph
        self.ports = [value.type for value in (*graph.input, *graph.output)]

    def tensors(self, kind):
        files = sorted(
            self.folder.glob(f"test_data_set_0/{kind}_*.pb"), key=lambda p: (len(p.name), p)
        )
        return [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]

    def can_be_given(self):
        """Whether .npy files can hold its inputs and outputs."""
        unknown = {TensorProto.UNDEFINED, TensorProto.STRING, TensorProto.BFLOAT16}
        tensors = [port.tensor_type for port in self.ports]
        return all(t.elem_type not in unknown and len(t.shape.dim) <= 4 for t in tensors)

    def must_pass(self, operators):
        return (
            self.can_be_given()
            and all(port.tensor_type.elem_type in PLAIN_TYPES for port in self.ports)
            and all(node.op_type in operators and not node.domain for node in self.model.graph.node)
            and not REFUSED.match(self.folder.name)
        )

    def renamed_graph(self):
        for index, node in enumerate(self.model.graph.node):
            node.name = f"node{index}"
        return compose.add_prefix_graph(self.model.graph, self.prefix)


def joined(cases):
    graph = onnx.GraphProto()
    for case in cases:
        graph.MergeFrom(case.renamed_graph())
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", cases[0].opset)])


def run_batch(lacuna, cases):
    """Returns the cause for each refused case, and what is wrong with each of the others."""
    inputs = [tensor for case in cases for tensor in case.tensors("input")]
    expected = [(case, tensor) for case in cases for tensor in case.tensors("output")]
    path = save(lacuna, joined(cases))
    run = run_model(lacuna, path, inputs, outputs=len(expected), status=None)
    if run.status != 0:
        assert run.status == BAD_INPUT, run.stderr
        causes = dict(re.findall(r'^  \w+ "(case\d+/).*?: (.+)', run.stderr, re.MULTILINE))
        assert causes, run.stderr
        rest = [case for case in cases if case.prefix not in causes]
        refused, wrong = run_batch(lacuna, rest) if rest else ({}, {})
        return refused | {c: causes[c.prefix] for c in cases if c.prefix in causes}, wrong
    wrong = {}
    for ours, (case, theirs) in zip(run.results, expected, strict=True):
        narrowed = np.int32 if theirs.dtype == np.int64 else theirs.dtype
        if (ours.shape, ours.dtype) != (theirs.shape, narrowed):
            wrong[case.folder.name] = f"{ours.dtype}{ours.shape}, not {theirs.dtype}{theirs.shape}"
        elif not np.allclose(ours, theirs, 1e-3 * (theirs.dtype.kind == "f"), 1e-6, equal_nan=True):
            wrong[case.folder.name] = f"{ours.ravel()[:8]}, not {theirs.ravel()[:8]}"
    return {}, wrong


@pytest.mark.parametrize("suite", ["node", "pytorch-converted", "pytorch-operator", "simple"])
def test_each_case_passes_or_is_refused(lacuna, suite):
    if not DATA.is_dir():
        pytest.skip("libonnx-testdata is not installed")
    folders = sorted((DATA / suite).iterdir())
    cases = [Case(folder, f"case{index}/") for index, folder in enumerate(folders)]
    operators = documented_operators()
    by_opset = defaultdict(list)
    for case in filter(Case.can_be_given, cases):
        by_opset[case.opset].append(case)

    refused, wrong = {}, {}
    for alike in by_opset.values():
        for start in range(0, len(alike), BATCH):
            causes, faults = run_batch(lacuna, alike[start : start + BATCH])
            refused |= causes
            wrong |= faults
    assert wrong == {}
    assert {c.folder.name: cause for c, cause in refused.items() if c.must_pass(operators)} == {}
    passed = [case for alike in by_opset.values() for case in alike if case not in refused]
    assert {node.op_type for case in passed for node in case.model.graph.node} <= operators
    print(f"{suite}: {len(passed)} of {len(cases)} pass")


def test_cases_that_npy_cannot_hold_compile_or_are_refused(lacuna):
    if not DATA.is_dir():
        pytest.skip("libonnx-testdata is not installed")
    cases = [Case(folder, "") for folder in sorted((DATA / "node").iterdir())]
    for case in [case for case in cases if not case.can_be_given()][::4]:
        run = lacuna("compile", case.folder / "model.onnx", "-o", "out", status=None)
        if "BFLOAT16" not in case.folder.name:
            assert run.status == BAD_INPUT, case.folder.name
            assert re.search(r'\n  (input|output|node) ".*: \w', run.stderr), run.stderr

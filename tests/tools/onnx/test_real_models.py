"""Public models, as their exporters wrote them, beside ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from toolchain import ROOT
from tools.onnx.networks import (
    assert_close,
    minilm,
    minilm_inputs,
    run_model,
    save,
    session,
)

MODELS = [
    "mnist-8",
    "mnist-12-int8",
    "ad_autoencoder_qdq",
    "resnet8_qdq",
    "vww_mobilenet_fp32",
    "vww_mobilenet_qdq",
]


def samples(name, folder):
    photographs = np.load(folder / "vww_x.npy").astype(np.float32)
    if name.startswith("vww"):
        return photographs.transpose(0, 3, 1, 2)[:, None] / 255
    if name.startswith("resnet8"):
        return photographs[:, None, ::3, ::3]
    if name.startswith("mnist"):
        return photographs[:, None, None, 6:90:3, 6:90:3, 0]
    return np.load(folder / "ad_x.npy").astype(np.float32).reshape(-1, 1, 640)


def end_at_last_quantised_tensor(model):
    """Returns the size of its steps; None for a float model."""
    last = [node for node in model.graph.node if node.op_type == "DequantizeLinear"][-1:]
    for node in last:
        del model.graph.output[:]
        model.graph.output.append(helper.make_empty_tensor_value_info(node.output[0]))
        (scale,) = (t for t in model.graph.initializer if t.name == node.input[1])
        return numpy_helper.to_array(scale).item()


@pytest.mark.parametrize("machine", ["default", "edge"])
@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_onnx_runtime(lacuna, test_data, name, machine):
    model = onnx.load(test_data / "models" / f"{name}.onnx")
    step = end_at_last_quantised_tensor(model)
    path = save(lacuna, model)
    reference = session(path)
    for x in samples(name, test_data / "models")[:2]:
        (ours,) = run_model(lacuna, path, [x], "--machine", machine).results
        (theirs,) = reference.run(None, {reference.get_inputs()[0].name: x})
        assert_close(ours, theirs, step and 2.001 * step)


def test_visual_wake_words_gets_37_of_50_right(lacuna, test_data):
    folder = test_data / "models"
    lacuna("compile", folder / "vww_mobilenet_qdq.onnx", "-o", "vww")
    lacuna("as", "vww/model.s", "-o", "vww.elf")
    answers = [
        run_model(lacuna, Path("vww.elf"), [x]).results[0].argmax() for x in samples("vww", folder)
    ]
    assert (answers == np.load(folder / "vww_y.npy").ravel()).sum() == 37


def test_sparse_weights_save_cycles_and_energy(lacuna, test_data):
    path = test_data / "models" / "vww_mobilenet_qdq.onnx"
    x = samples("vww", test_data / "models")[0]
    chosen = run_model(lacuna, path, [x])
    dense = run_model(lacuna, path, [x], "--weights", "dense")
    assert np.array_equal(chosen.results[0], dense.results[0])
    costs = np.array(
        [
            [run.profile["cycles"]["total"], run.profile["energy_pj"]["total"] / 1e6]
            for run in (dense, chosen)
        ]
    )
    assert (costs[1] < 0.9 * costs[0]).all()
    page = (ROOT / "docs" / "onnx.md").read_text().replace(",", "")
    stated = np.array(re.findall(r"\| (\d+) \| (\d+) µJ \|", page), float)
    np.testing.assert_allclose(stated, costs, rtol=0.02)


@pytest.mark.optimised
def test_transformer(lacuna, rng):
    path, reason = minilm()
    if reason:
        pytest.skip(reason)
    inputs = minilm_inputs(rng)
    run = lacuna.run(Path(path), inputs=inputs, outputs=["last_hidden_state"])
    assert_close(run["last_hidden_state"], session(path).run(None, inputs)[0])

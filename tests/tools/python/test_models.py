"""ONNX models from Python, and in sweeps."""

import lacuna
import numpy as np
import onnx
import pytest
from lacuna.sweeps.bundle import Bundle
from onnx import numpy_helper, parser


def save(graph, path="model.onnx", external=False, **weights):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {graph}')
    model.graph.initializer.extend(
        numpy_helper.from_array(array, name) for name, array in weights.items()
    )
    onnx.save(model, path, save_as_external_data=external, location="weights.bin", size_threshold=0)
    return path


LAYER = "g (float[batch, 16] pixels) => (float[batch, 8] scores) { t = MatMul(pixels, w) scores = Relu(t) }"


@pytest.fixture
def w(rng):
    return rng.integers(-4, 5, (16, 8)).astype(np.float32)


def test_a_model_takes_its_batch_from_the_array(command, rng, w, monkeypatch):
    program = lacuna.compile(save(LAYER, w=w))
    for attempt in range(2):
        for batch in (1, 5):
            x = rng.integers(-4, 5, (batch, 16))
            result = program.run({"pixels": x})
            np.testing.assert_array_equal(result["scores"], np.maximum(x @ w, 0))
            np.testing.assert_array_equal(result["output0"], result["scores"])
        if attempt == 0:
            edge = command.run(
                command.folder / "model.onnx", "--machine", "edge", inputs={"pixels": x}
            )
            ours = program.run(input0=x, machine="edge").profile
            assert ours.data["cycles"] == edge.profile["cycles"]
            monkeypatch.setenv("PATH", "/nonexistent")


def test_an_input_that_decides_a_shape(command):
    graph = "g (float[12] x, int64[2] shape) => (float[a, b] y) { y = Reshape(x, shape) }"
    program = lacuna.compile(save(graph))
    x = np.arange(12, dtype=np.float32)
    for shape in ([3, 4], [2, 6], [3, 4]):
        np.testing.assert_array_equal(program.run(x=x, shape=shape)["y"], x.reshape(shape))


def test_what_is_unsupported_is_refused_at_once(command):
    with pytest.raises(lacuna.Error, match="Det.*not supported"):
        lacuna.compile(save("g (float[2, 2] x) => (float y) { y = Det(x) }"))


def test_a_sweep_over_formats_takes_external_data_along(command, w):
    model = save(LAYER, external=True, w=w)
    table = lacuna.sweep(
        model, {"weights": ["dense", "nm(2:4)"], "batch": 4}, prune=True, workers=0
    )
    alone = [
        lacuna.compile(model, defines={"batch": 4}, weights="dense"),
        lacuna.compile(model, defines={"batch": 4}, weights="nm(2:4)", prune=True),
    ]
    assert table["cycles"].tolist() == [program.run().profile.cycles for program in alone]
    assert table["macs.issued"][1] < table["macs.issued"][0]


def test_a_model_cannot_send_files_from_outside_its_folder(command, w):
    model = onnx.load(save(LAYER, external=True, w=w), load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../weights.bin"
    path = command.write("inner/model.onnx", model.SerializeToString())
    bundle = Bundle([])
    bundle.add_program(path)
    assert list(bundle.files) == [str(path)]

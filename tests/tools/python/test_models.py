"""ONNX models from Python, and in sweeps."""

import os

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


@pytest.mark.parametrize("default, given", [("x", "input0"), ("input0", "x")])
def test_an_input_replaces_the_default_under_either_name(command, default, given):
    model = save("g (float[n] x, float[1] b) => (float[n] y) { y = Add(x, b) }")
    program = lacuna.compile(model, inputs={default: [1], "b": [10]})
    long = {given: np.arange(500)}
    result = program.run(long)
    np.testing.assert_array_equal(result["y"], np.arange(500) + 10)
    assert program.run()["y"].tolist() == [11]
    assert lacuna.sweep(program, {}, inputs=long, workers=0)["cycles"][0] == result.profile.cycles
    with pytest.raises(lacuna.Error, match="given twice"):
        program.run(x=[1], input0=[2])


def test_an_onnx_name_goes_before_a_numbered_one(command):
    model = save("g (float[1] input1, float[1] b) => (float[1] y) { y = Sub(input1, b) }")
    assert lacuna.compile(model, inputs={"b": [1]}).run(input1=[5])["y"].tolist() == [4]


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


def test_the_compilers_own_choice_is_a_format_to_sweep(command, w):
    model, inputs = save(LAYER, w=w), {"pixels": np.ones((4, 16))}
    program = lacuna.compile(model, inputs=inputs, weights="csc")
    grid = {"weights": [None, "nm(2:4)", "auto"]}
    table = lacuna.sweep(program, grid, prune=True, workers=0)
    assert table["weights"].tolist() == ["auto", "nm(2:4)"]
    assert table["energy_pj"][0] == lacuna.compile(model).run(inputs).profile.energy_pj


@pytest.mark.parametrize("name", ["batch-size", "input.1_dim0", "2*n + 1"])
def test_a_dimension_of_any_name_is_an_axis(command, w, name):
    model = onnx.load(save(LAYER, w=w))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    onnx.save(model, "model.onnx")
    command("sweep", "model.onnx", "-D", f"{name}=1", "-o", "table.csv", "--workers", 0)
    with pytest.warns(SyntaxWarning, match="not given"):
        table = lacuna.sweep("model.onnx", {name: [1, 3]}, output="table.csv", workers=0)
    assert table["macs.dense"].tolist() == [16 * 8, 3 * 16 * 8]


def test_a_sweep_refuses_a_link_out_of_the_folder_as_a_run_does(command, w):
    os.mkdir("inner")
    os.rename(save(LAYER, external=True, w=w), "inner/model.onnx")
    os.symlink("../weights.bin", "inner/weights.bin")
    with pytest.raises(lacuna.Error, match="outside the model's folder") as of_run:
        lacuna.compile("inner/model.onnx")
    with pytest.raises(lacuna.Error) as of_sweep:
        lacuna.sweep("inner/model.onnx", {"batch": 1}, workers=0)
    assert str(of_sweep.value) == str(of_run.value)


def test_a_model_cannot_send_files_from_outside_its_folder(command, w):
    model = onnx.load(save(LAYER, external=True, w=w), load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../weights.bin"
    path = command.write("inner/model.onnx", model.SerializeToString())
    bundle = Bundle([])
    bundle.add_program(path)
    assert list(bundle.files) == [str(path)]

"""`lacuna compile`: names, dimensions, formats, the quality of the code, and bad models."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from toolchain import BAD_INPUT
from tools.onnx.networks import Network, compare, refusal, run_model, save, source_of


def dense_layer(net, weights, rows=64):
    return net.Gemm(net.input(net.normal(rows, weights.shape[1])), weights, transB=1, name="layer")


def two_of_four(rng, weights):
    ranks = rng.random((weights.size // 4, 4)).argsort()
    return weights * (ranks < 2).reshape(weights.shape)


@pytest.mark.parametrize(
    "name", ["x", "input.1", "scratchpad", "gemm_1", "_start", "x.descriptor", "halt", "sizeof"]
)
def test_model_s_answers_to_onnx_names(lacuna, rng, name):
    net = Network(rng)
    x, w = net.normal(2, 3), net.normal(3, 4)
    model = net.model(net.Gemm(net.input(x, name), w))
    model.graph.node[0].output[0] = model.graph.output[0].name = "x" if name != "x" else "y"
    path = save(lacuna, model)
    source_of(lacuna, path)
    output = model.graph.output[0].name
    programs = [path] if name in ("_start", "x.descriptor") else [path, Path("compiled/model.s")]
    for program in programs:
        run = lacuna.run(program, inputs={name: x}, outputs=[output, "output0"])
        np.testing.assert_allclose(run[output], x @ w, atol=1e-5)
        assert np.array_equal(run[output], run["output0"])


def test_names_stay_text(lacuna, rng):
    name = 'a"\n    unimp # \\ */ é; <b>'
    net = Network(rng)
    x = net.normal(5)
    net.input(x, "a0")
    model = net.model(net.Abs(net.Add("a0", net.input(x, name), name=name)))
    path = save(lacuna, model)
    np.save(lacuna.folder / "x.npy", x)
    run = lacuna.run(path, "--in", "a0=x.npy", "--in", f"{name}=x.npy", outputs=["output0"])
    assert np.array_equal(run["output0"], np.abs(2 * x))
    assert [region["name"].split()[1] for region in run.profile["regions"]] == ["unimp"]


def test_symbolic_dimensions(lacuna, rng):
    net = Network(rng)
    a, b = (net.input(net.normal(3, 4), name, ["batch", 4]) for name in "ab")
    path = save(lacuna, net.model(net.Add(a, b)))
    assert "f32[7, 4]" in source_of(lacuna, path, "-D", "batch=7")
    assert '-D "batch"=LENGTH' in refusal(lacuna, path)
    assert "negative" in refusal(lacuna, path, "-D", "batch=-1")
    assert run_model(lacuna, path, [net.normal(0, 4)]).results[0].shape == (0, 4)
    for inputs, flags, words in [
        ([net.normal(3, 4), net.normal(2, 4)], [], 'with "batch" = 3, but is given [2, 4]'),
        ([net.normal(3, 4)], ["-D", "batch=5"], 'with "batch" = 5, but is given [3, 4]'),
        ([net.normal(3, 5)], [], 'has the shape ["batch", 4], but is given [3, 5]'),
        ([net.normal(3, 4)] * 3, [], 'no input "input2"; it has\n  input0: "a"\n  input1: "b"'),
    ]:
        assert words in run_model(lacuna, path, inputs, *flags, status=BAD_INPUT).stderr


def test_an_input_that_is_not_given_is_pointed_out(lacuna, rng):
    net = Network(rng)
    path = save(lacuna, net.model(net.Add(net.input(net.normal(4)), net.input(net.normal(4)))))
    warnings = re.findall(r"warning: (\w+) is not", run_model(lacuna, path, [net.normal(4)]).stderr)
    assert warnings == ["input1"]


def test_lengths_called_question_mark_may_differ(lacuna, rng):
    net = Network(rng)
    compare(lacuna, net, [net.Neg(net.input(net.normal(3, 4), shape=["?", "?"]))])


def test_an_input_that_decides_a_shape_is_compiled_in(lacuna, rng):
    net = Network(rng)
    y = net.Reshape(net.input(net.normal(2, 6)), net.input(np.array([3, -1]), "shape"))
    compare(lacuna, net, [y])
    assert '"shape" must be known when the model is compiled' in refusal(lacuna, "model.onnx")
    assert "compiled in" in source_of(lacuna, "model.onnx", "--in", "shape=in_input1.npy")
    lacuna("run", "compiled/model.s", "--in", "shape=in_input1.npy", status=BAD_INPUT)


def test_outputs_that_no_node_computes(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(2, 3))
    y = net.Exp(x)
    compare(lacuna, net, [x, net.constant(net.normal(4)), y, net.Identity(y), net.Transpose(y)])


def test_everything_unsupported_is_listed_at_once(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(1, 2, 4, 4))
    chain = net.Det(net.Relu(net.Hardmax(x, name="first")), name="second")
    smooth = net.Resize(x, "", np.float32([1, 1, 2, 2]), antialias=1, name="third")
    wide = net.Cast(x, to=TensorProto.DOUBLE, name="fourth")
    net.Tan(x, name="unused")
    message = refusal(lacuna, save(lacuna, net.model(chain, smooth, wide)))
    assert message.splitlines()[1:] == [
        '  node "first" (Hardmax): this operator is not supported',
        '  node "second" (Det): this operator is not supported',
        '  node "third" (Resize): antialiasing is not supported',
        '  node "fourth" (Cast): the machine has no type for double values',
    ]


def test_resizing_without_an_agreed_answer_is_refused(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(1, 1, 5, 5))

    def resize(mapping, region, scale):
        scales = np.float32([1, 1, scale, 2])
        return net.Resize(x, region, scales, mode="linear", coordinate_transformation_mode=mapping)

    shrunk = resize("align_corners", "", 0.5)
    cropped = resize("tf_crop_and_resize", np.float32([0, 0, 0.2, 0, 1, 1, 1, 1]), 1)
    message = refusal(lacuna, save(lacuna, net.model(shrunk, cropped)))
    assert "shrinks axis 2 from 5 by 0.5" in message and "crops axis 2 and keeps" in message


def test_weights_on_the_left_are_packed_too(lacuna, rng):
    net = Network(rng)
    w = two_of_four(rng, net.kernels(70, 128))
    outputs = [net.MatMul(w, net.input(net.normal(*shape))) for shape in [(2, 128, 9), (128,)]]
    x = net.input(net.normal(128, 9))
    outputs += [net.Gemm(w, x, net.normal(*bias)) for bias in [(70, 1), (9,), ()]]
    run = compare(lacuna, net, outputs, "--weights", "nm(2:4)")
    assert run.profile["macs"]["issued"] * 2 == run.profile["macs"]["dense"]


@pytest.mark.optimised
def test_a_program_longer_than_tload_reaches(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(2, 3))
    # Each has three descriptors of 88 bytes.
    for _ in range(4100):
        x = net.MatMul(x, np.eye(3, dtype=np.float32)[rng.permutation(3)])
    x = net.MatMul(x, net.normal(3, 3), name='the "last"')
    run = compare(lacuna, net, [x])
    assert 'the "last"' in [region["name"] for region in run.profile["regions"]]


def test_each_layer_gets_the_format_that_its_weights_have(lacuna, rng):
    net = Network(rng)
    w = net.kernels(128, 256)
    pairs = np.repeat(rng.random((64, 256)) < 0.5, 2, axis=0) ^ (np.arange(128) % 2 == 0)[:, None]
    masks = [w, two_of_four(rng, w), w * pairs, w * (rng.random(w.shape) < 0.03)]
    compare(lacuna, net, [net.Gemm(net.input(net.normal(64, 256)), w, transB=1) for w in masks])
    formats = re.findall(r"stored as (.*)\.", source_of(lacuna, "model.onnx"))
    assert formats == ["dense", "nm(channel=2:4)", "nm(kernel=1:2)", "csc(threshold=50)"]


@pytest.mark.parametrize("scratchpad", [1 << 20, 8192])
def test_forced_formats_give_the_same_bits(lacuna, rng, scratchpad):
    net = Network(rng)
    path = save(lacuna, net.model(dense_layer(net, two_of_four(rng, net.kernels(70, 128)))))
    dense, csc, nm = (
        run_model(
            lacuna,
            path,
            net.inputs.values(),
            "--weights",
            form,
            "--set",
            f"scratchpad.bytes={scratchpad}",
        )
        for form in ("dense", "csc(threshold=0)", "nm(2:4)")
    )
    assert np.array_equal(dense.results, csc.results) and np.array_equal(dense.results, nm.results)
    assert nm.profile["macs"]["issued"] * 2 == dense.profile["macs"]["issued"]


def test_values_change_only_with_prune(lacuna, rng):
    net = Network(rng)
    w = net.kernels(40, 64)
    path = save(lacuna, net.model(dense_layer(net, w)))
    assert 'node "layer" (Gemm): nm(channel=2:4) would drop' in refusal(
        lacuna, path, "--weights", "nm(2:4)"
    )
    assert "--prune needs the pattern" in refusal(lacuna, path, "--prune")
    assert refusal(lacuna, path, "--weights", "nm(4:4)").count("\n") == 1
    assert "does not read rle" in refusal(lacuna, path, "--weights", "rle")
    run = run_model(lacuna, path, net.inputs.values(), "--weights", "nm(2:4)", "--prune")
    largest = np.abs(w).reshape(-1, 4).argsort().argsort().reshape(w.shape) >= 2
    np.testing.assert_allclose(run.results[0], net.inputs["in0"] @ (w * largest).T, atol=1e-4)


@pytest.mark.optimised
@pytest.mark.parametrize("machine", ["edge", "default", "large"])
@pytest.mark.parametrize(
    ("kind", "channels", "size"), [("i8", 256, 56), ("f32", 128, 56), ("f32", 512, 14)]
)
def test_a_large_dense_convolution_keeps_the_array_busy(lacuna, rng, machine, kind, channels, size):
    net = Network(rng)
    x, w = net.input(net.normal(1, channels, size, size)), net.kernels(channels, channels, 3, 3)
    if kind == "i8":
        one = np.float32(1), np.int8(0)
        x = net.input((net.inputs.pop(x) * 9).astype(np.int8), net.declared.pop().name)
        w = rng.integers(1, 9, w.shape, np.int8)
        y = net.QLinearConv(x, *one, w, *one, np.float32(50), np.int8(0), pads=[1] * 4)
    else:
        y = net.Conv(x, w, pads=[1] * 4)
    profile = compare(lacuna, net, [y], "--machine", machine).profile
    assert profile["macs"]["utilisation"] >= 0.8


def test_activations_are_compressed_where_that_pays(lacuna, rng):
    def profile_of(channels, activation):
        net = Network(rng)
        x = net.node(activation, net.input(net.normal(256, channels)))
        return compare(lacuna, net, [net.MatMul(x, net.kernels(channels, channels))]).profile

    rectified, dense, thin = profile_of(512, "Relu"), profile_of(512, "Neg"), profile_of(8, "Relu")
    assert rectified["cycles"]["total"] < 0.8 * dense["cycles"]["total"]
    assert ["csc_load" in p["instructions"]["by_mnemonic"] for p in (rectified, dense, thin)] == [
        True,
        False,
        False,
    ]


def test_layers_are_loops_and_regions_and_reuse_memory(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(4096, 64))
    for layer in range(6):
        x = net.Tanh(net.MatMul(x, net.kernels(64, 64), name=f"layer {layer}"))
    profile = compare(lacuna, net, [x], "--check").profile
    assert [region["name"] for region in profile["regions"]] == [f"layer {n}" for n in range(6)]
    assert profile["instructions"]["by_mnemonic"]["spmac"] >= 24
    source = source_of(lacuna, "model.onnx")
    assert source.count("    spmac ") == 6
    assert re.search(r"activations, +u8\[(\d+)\]", source)[1] == str(2 * 4096 * 64 * 4)


class TestExternalData:
    @pytest.fixture
    def model(self, lacuna, rng):
        self.net = Network(rng)
        self.w = self.net.kernels(8, 16)
        model = self.net.model(dense_layer(self.net, self.w))
        tensor = model.graph.initializer[0]
        for name in "model/data/w.bin", "secret.bin", "model-2/w.bin":
            lacuna.write(name, b"odd" + tensor.raw_data)
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL

        def with_keys(location, offset="3", **more):
            del tensor.external_data[:]
            for key, value in {"location": location, "offset": offset, **more}.items():
                tensor.external_data.add(key=key, value=value)
            return save(lacuna, model, "model/m.onnx")

        return with_keys

    def test_is_read(self, lacuna, model):
        (lacuna.folder / "model/link").symlink_to("data/w.bin")
        for location in "data/w.bin", "./data/../link":
            run = run_model(lacuna, model(location), self.net.inputs.values())
            np.testing.assert_allclose(run.results[0], self.net.inputs["in0"] @ self.w.T, atol=1e-5)

    def test_cannot_leave_the_folder(self, lacuna, model):
        (lacuna.folder / "model/file").symlink_to("../secret.bin")
        (lacuna.folder / "model/up").symlink_to("..")
        absolute = str(lacuna.folder / "secret.bin")
        for location in (
            "../secret.bin",
            absolute,
            "file",
            "up/secret.bin",
            "../model-2/w.bin",
            "file\0",
        ):
            message = refusal(lacuna, model(location))
            assert "outside the model's folder; copy the model and its data into one" in message
        os.mkfifo(lacuna.folder / "model/pipe")
        for location in "missing/../file", "missing", "data", "pipe", "":
            assert "is not a file beside the model" in refusal(lacuna, model(location))

    def test_must_be_long_enough(self, lacuna, model):
        assert "needs 512 bytes from offset 4" in refusal(lacuna, model("data/w.bin", "4"))
        assert "not a number" in refusal(lacuna, model("data/w.bin", "-1"))
        assert "takes 512 bytes, not 8" in refusal(lacuna, model("data/w.bin", length="8"))


def test_damaged_models_are_refused_or_compiled(lacuna, rng):
    net = Network(rng)
    x = net.Conv(
        net.input(net.normal(1, 1, 6, 6)), net.kernels(2, 1, 2, 2), strides=[2, 2], pads=[1] * 4
    )
    whole = net.model(net.Softmax(net.Reshape(x, np.array([2, -1])))).SerializeToString()
    for contents in b"", b"not a model", whole[: len(whole) // 2]:
        assert "not an ONNX model" in refusal(lacuna, lacuna.write("bad.onnx", contents))
    for position in rng.integers(0, len(whole), 60):
        damaged = whole[:position] + bytes([rng.integers(256)]) + whole[position + 1 :]
        run = lacuna("compile", lacuna.write("bad.onnx", damaged), "-o", "out", status=None)
        assert run.status in (0, BAD_INPUT)


def test_a_cycle_is_refused(lacuna, rng):
    net = Network(rng)
    net.nodes += [helper.make_node("Relu", [a], [b]) for a, b in ("ab", "ba")]
    assert "nothing before it makes" in refusal(lacuna, save(lacuna, net.model("a")))


def test_small_models_cannot_ask_for_huge_work(lacuna, rng):
    def refusal_of(build):
        net = Network(rng)
        return refusal(lacuna, save(lacuna, net.model(build(net))))

    def zeros(net, *shape):
        return net.ConstantOfShape(np.array(shape))

    assert "more than 1073741824 elements" in refusal_of(lambda net: zeros(net, 1 << 40, 1 << 40))
    assert "constants computed" in refusal_of(
        lambda net: net.Range(*map(np.int64, (0, 1 << 29, 1)))
    )
    assert "constants grow" in refusal_of(
        lambda net: net.MatMul(net.input(net.normal(1, 4096)), zeros(net, 4096, 65536))
    )


def test_a_failed_write_leaves_the_folder_as_it_was(lacuna, rng):
    net = Network(rng)
    path = save(lacuna, net.model(dense_layer(net, net.kernels(4, 4))))
    old = lacuna.write("out/gemm_1_weights.npy", "old")
    (lacuna.folder / "out/model.s").mkdir()
    lacuna("compile", path, "-o", "out", status=BAD_INPUT)
    assert old.read_text() == "old"
    assert sorted(os.listdir(old.parent)) == ["gemm_1_weights.npy", "model.s"]


def test_a_newer_opset_is_refused(lacuna, rng):
    net = Network(rng, opset=onnx.defs.onnx_opset_version() + 10)
    assert "the newest supported is" in refusal(
        lacuna, save(lacuna, net.model(net.Relu(net.input(net.normal(1)))))
    )


def test_a_model_runs_as_its_saved_program_does(lacuna, rng):
    net = Network(rng)
    w = net.kernels(96, 128)
    sparse = w * (rng.random(w.shape) < 0.05)
    x = net.input(net.normal(40, 128))
    path = save(
        lacuna, net.model(*(net.Gemm(x, v, transB=1) for v in (w, two_of_four(rng, w), sparse)))
    )
    machine = "--set", "scratchpad.bytes=32768"
    source_of(lacuna, path, *machine)
    first, again, saved = (
        run_model(lacuna, program, net.inputs.values(), *machine, outputs=3)
        for program in (path, path, Path("compiled/model.s"))
    )
    assert first.profile | {"host": None} == again.profile | {"host": None}
    assert first.profile["cycles"] == saved.profile["cycles"]
    assert np.array_equal(first.results, saved.results)

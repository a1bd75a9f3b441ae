"""Builds ONNX models, and runs them on Lacuna and on ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from toolchain import BAD_INPUT

onnxruntime.set_default_logger_severity(3)


class Network:
    """`net.Conv(x, weights, pads=[1] * 4)` adds a node; arrays among its inputs become constants."""

    def __init__(self, rng, opset=17):
        self.rng = rng
        self.opset = opset
        self.nodes, self.constants, self.declared, self.inputs = [], [], [], {}

    def normal(self, *shape, scale=1.0):
        return (self.rng.standard_normal(shape) * scale).astype(np.float32)

    def kernels(self, *shape):
        return self.normal(*shape, scale=np.prod(shape[1:]) ** -0.5)

    def input(self, values, name=None, shape=None):
        name = name or f"in{len(self.inputs)}"
        kind = helper.np_dtype_to_tensor_dtype(values.dtype)
        self.declared.append(helper.make_tensor_value_info(name, kind, shape or values.shape))
        self.inputs[name] = values
        return name

    def constant(self, values):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def node(self, operator, *inputs, name=None, outputs=1, **attributes):
        name = name or f"{operator}{len(self.nodes)}"
        sources = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        results = [f"{name}:{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, sources, results, name, **attributes))
        return results[0] if outputs == 1 else results

    def __getattr__(self, operator):
        return lambda *inputs, **attributes: self.node(operator, *inputs, **attributes)

    def fake_quantise(self, x, scale, zero):
        parameters = np.float32(scale), zero
        return self.DequantizeLinear(self.QuantizeLinear(x, *parameters), *parameters)

    def model(self, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.declared, results, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def ints(*values):
    return np.array(values, np.int64)


def save(lacuna, model, name="model.onnx"):
    return lacuna.write(name, model.SerializeToString())


def session(path, optimise=True):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(path), options)


def run_model(lacuna, path, inputs, *flags, outputs=1, **options):
    """Gives the inputs, a list, by position; `run.results` lists the outputs."""
    names = [f"output{index}" for index in range(outputs)]
    named = {f"input{index}": values for index, values in enumerate(inputs)}
    run = lacuna.run(path, *flags, inputs=named, outputs=names, **options)
    run.results = [run.outputs.get(name) for name in names]
    return run


def assert_close(ours, theirs, tolerance=None):
    """By default within 1e-4 of the range of the reference."""
    assert ours.shape == theirs.shape
    if tolerance is None:
        tolerance = 1e-4 * np.ptp(theirs) if theirs.dtype.kind == "f" and theirs.size else 0
    np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=1e-6, atol=tolerance)


def compare(lacuna, net, outputs, *flags, tolerance=None):
    """Runs a Network, whose outputs must agree with ONNX Runtime's."""
    path = save(lacuna, net.model(*outputs))
    run = run_model(lacuna, path, net.inputs.values(), *flags, outputs=len(outputs))
    expected = session(path, optimise=False).run(None, net.inputs)
    for name, ours, theirs in zip(outputs, run.results, expected, strict=True):
        try:
            assert_close(ours, theirs, tolerance)
        except AssertionError as error:
            raise AssertionError(f"output {name}: {error}") from None
    return run


def source_of(lacuna, path, *flags):
    lacuna("compile", path, "-o", "compiled", *flags)
    return (lacuna.folder / "compiled" / "model.s").read_text()


def refusal(lacuna, path, *flags):
    message = lacuna("compile", path, "-o", "refused", *flags, status=BAD_INPUT).stderr
    assert not (lacuna.folder / "refused").exists()
    return message


def assert_causes(lacuna, net, causes):
    """`causes` has words from the refusal of each output."""
    lines = refusal(lacuna, save(lacuna, net.model(*causes))).splitlines()[1:]
    for line, cause in zip(lines, causes.values(), strict=True):
        assert cause in line


def quantise(source, destination, inputs, form, **options):
    """With ONNX Runtime's quantiser, calibrated on these inputs; `form` is QDQ or QOperator."""
    from onnxruntime import quantization

    class Calibration(quantization.CalibrationDataReader):
        batches = iter([inputs])

        def get_next(self):
            return next(self.batches, None)

    form = quantization.QuantFormat[form]
    quantization.quantize_static(source, destination, Calibration(), form, **options)
    return destination


def typed(model):
    """The quantiser needs the outputs' types."""
    for output in model.graph.output:
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    return onnx.shape_inference.infer_shapes(model)


def residual_network(net, size, widths, blocks=2):
    """A ResNet: a strided stem, stages of basic blocks, pooling and a classifier."""

    def conv(x, channels, kernels, taps, stride=1):
        weights, bias = net.kernels(kernels, channels, taps, taps), net.normal(kernels, scale=0.1)
        return net.Conv(x, weights, bias, pads=[taps // 2] * 4, strides=[stride] * 2)

    x = net.Relu(conv(net.input(net.normal(1, 3, size, size)), 3, widths[0], 7, 2))
    x = net.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = widths[0]
    for width in np.repeat(widths, blocks):
        stride = 1 if width == channels else 2
        branch = conv(net.Relu(conv(x, channels, width, 3, stride)), width, width, 3)
        x = net.Relu(net.Add(branch, x if stride == 1 else conv(x, channels, width, 1, stride)))
        channels = width
    features = net.Flatten(net.GlobalAveragePool(x))
    return net.Gemm(features, net.kernels(100, channels), net.normal(100), transB=1)


def minilm():
    """The path of a real transformer, or the reason why it cannot be had."""
    try:
        return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), None
    except OSError as error:
        return None, f"cannot download Xenova/all-MiniLM-L6-v2: {error}"


def minilm_inputs(rng, tokens=128):
    positions = np.arange(tokens)[None]
    return {
        "input_ids": rng.integers(1000, 30000, (1, tokens)),
        "attention_mask": (positions < tokens - 9).astype(np.int64),
        "token_type_ids": (positions >= tokens // 2).astype(np.int64),
    }

"""Whole networks, and loading them, beside ONNX Runtime."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from bench.harness import Row, race, seconds
from tools.onnx.networks import Network, assert_close, run_model, save, session

from tools.onnx import networks

PEER = "ONNX Runtime"
TARGET = 0.33


def saved(bench, build, *arguments):
    net = Network(np.random.default_rng(1))
    return save(bench, networks.typed(net.model(build(net, *arguments)))), net.inputs


def quantised(bench, build, *arguments):
    from onnxruntime.quantization import QuantType

    path, inputs = saved(bench, build, *arguments)
    options = {"activation_type": QuantType.QUInt8, "per_channel": True}
    return networks.quantise(path, bench.folder / "int8.onnx", inputs, "QDQ", **options), inputs


def mobile_network(net, size):
    """MobileNet v1."""
    x = net.input(net.normal(1, 3, size, size))
    x = net.Relu(
        net.Conv(x, net.kernels(32, 3, 3, 3), net.normal(32), pads=[1] * 4, strides=[2, 2])
    )
    channels = 32
    for width in 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024:
        window = {"pads": [1] * 4, "strides": [2 if width > channels > 32 else 1] * 2}
        x = net.Conv(
            x, net.kernels(channels, 1, 3, 3), net.normal(channels), group=channels, **window
        )
        x = net.Relu(net.Conv(net.Relu(x), net.kernels(width, channels, 1, 1), net.normal(width)))
        channels = width
    return net.Gemm(net.Flatten(net.GlobalAveragePool(x)), net.kernels(100, channels), transB=1)


def perceptron(net, batch, widths):
    x = net.input(net.normal(batch, widths[0]))
    for depth, kernels in pairwise(widths):
        x = net.Relu(net.Gemm(x, net.kernels(kernels, depth), net.normal(kernels), transB=1))
    return x


def transformer(_bench):
    return Path(networks.minilm()[0]), networks.minilm_inputs(np.random.default_rng(1))


def inference(bench, make, share_of_range=1e-4):
    """One inference with cold caches, beside the peer's in a session that is already warm."""
    path, inputs = make(bench)
    peer = session(path)
    (expected,) = peer.run(None, inputs)
    bench("compile", path, "-o", "model", *input_flags(bench, inputs))
    bench("as", "model/model.s", "-o", "model.elf")

    def ours():
        run = run_model(bench, Path("model.elf"), inputs.values())
        assert_close(run.results[0], expected, share_of_range * np.ptp(expected))
        return run.profile["host"]["simulate_seconds"]

    return race(ours, lambda: seconds(lambda: peer.run(None, inputs)))


def input_flags(bench, inputs):
    for name, values in inputs.items():
        np.save(bench.folder / f"{name}.npy", values)
        yield from ("--in", f"{name}={name}.npy")


def from_file(bench, make):
    """All that a user waits for, from the .onnx file to the first result."""
    path, inputs = make(bench)
    flags = [*input_flags(bench, inputs), "--threads", 1]
    return race(
        lambda: seconds(lambda: bench("run", path, *flags)),
        lambda: seconds(lambda: session(path).run(None, inputs)),
    )


def rows(bench):
    def model(form, build, *arguments):
        return lambda bench: form(bench, build, *arguments)

    resnet18 = networks.residual_network, 224, [64, 128, 256, 512]
    mobilenet = mobile_network, 224
    floats = {"ResNet-18 f32": model(saved, *resnet18), "MobileNet f32": model(saved, *mobilenet)}
    integers = {
        "ResNet-18 int8": model(quantised, *resnet18),
        "MobileNet int8": model(quantised, *mobilenet),
    }
    if networks.minilm()[0]:
        floats["MiniLM-L6 f32, 128 tokens"] = transformer
    for name, make in floats.items():
        yield Row(f"network {name}", PEER, TARGET, partial(inference, bench, make))
    for name, make in integers.items():
        yield Row(f"network {name}", PEER, TARGET, partial(inference, bench, make, 0.03))

    untuned = {
        "ResNet of odd widths, 97 x 97": model(saved, networks.residual_network, 97, [37, 75, 151]),
        "perceptron, one row": model(saved, perceptron, 1, [2048, 2048, 2048, 100]),
        "perceptron, 30 thin layers": model(saved, perceptron, 1000, [70] * 31),
    }
    for name, make in untuned.items():
        yield Row(f"network {name}", PEER, None, partial(inference, bench, make))
    for name, make in (floats | integers).items():
        yield Row(f"load and run .onnx {name}", PEER, None, partial(from_file, bench, make))

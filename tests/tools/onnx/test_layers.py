"""Layers in many shapes, on machines whose scratchpads force every kind of tiling."""

import re

import numpy as np
import pytest
from onnx import TensorProto
from tools.onnx.networks import (
    Network,
    assert_causes,
    assert_close,
    compare,
    ints,
    quantise,
    residual_network,
    run_model,
    save,
    session,
    source_of,
    typed,
)

# From holding everything to holding nothing. The array is small, so that kernels are tiled too.
SMALL_ARRAY = ["--set", "mac.rows=4", "--set", "mac.columns=4"]
MACHINES = [
    [],
    *([*SMALL_ARRAY, "--set", f"scratchpad.bytes={n}"] for n in (65536, 12288, 4096, 1024)),
]
on_every_machine = pytest.mark.parametrize(
    "machine", MACHINES, ids=lambda flags: flags[-1:] and flags[-1] or "default"
)


def random_window(rng, axes):
    taps = rng.integers(1, 5, axes)
    return taps.tolist(), {
        "strides": rng.integers(1, 4, axes).tolist(),
        "dilations": rng.integers(1, 3, axes).tolist(),
        "pads": rng.integers(0, np.tile(taps, 2)).tolist(),
    }


def sparsified(rng, weights):
    """Dense, 2:4 along the channels, or mostly zero."""
    channel = np.arange(weights.shape[1]).reshape(-1, *[1] * (weights.ndim - 2))
    return weights * [1, channel % 4 % 3 == 0, rng.random(weights.shape) < 0.1][rng.integers(3)]


@on_every_machine
def test_convolutions(lacuna, rng, machine):
    net = Network(rng)
    outputs = []
    for _ in range(30):
        axes, groups = int(rng.choice([1, 2, 2, 2])), int(rng.choice([1, 1, 1, 2, 5]))
        channels, kernels = rng.integers(1, 10), groups * rng.integers(1, 24)
        taps, window = random_window(rng, axes)
        x = net.input(
            net.normal(rng.choice([1, 1, 3]), groups * channels, *rng.integers(8, 20, axes))
        )
        x = net.Relu(x) if rng.random() < 0.5 else x
        weights = sparsified(rng, net.kernels(kernels, channels, *taps))
        y = net.Conv(x, weights, net.normal(kernels), group=groups, **window)
        outputs.append(net.LeakyRelu(y) if rng.random() < 0.7 else y)
    compare(lacuna, net, outputs, *machine)


@on_every_machine
def test_matrix_products(lacuna, rng, machine):
    net = Network(rng)
    outputs = []
    shapes = [
        ((37, 50), (50, 61)),
        ((3, 17, 40), (40, 33)),
        ((2, 3, 9, 12), (12, 70)),
        ((1, 300), (300, 45)),
        ((40,), (40, 9)),
        ((21, 40), (40,)),
        ((30,), (30,)),
        ((2, 3, 19, 8), (2, 3, 8, 23)),
        ((2, 1, 11, 8), (5, 8, 13)),
        ((11, 8), (4, 8, 13)),
        ((8,), (4, 8, 13)),
    ]
    for left, right in shapes:
        x, w = net.input(net.normal(*left)), net.normal(*right)
        outputs.append(net.MatMul(x, net.input(w)))
        outputs.append(
            net.Tanh(net.MatMul(net.Relu(x), sparsified(rng, w.T).T if w.ndim == 2 else w))
        )
    x = net.input(net.normal(50, 37))
    for bias in (61,), (37, 1), (37, 61), ():
        outputs.append(
            net.Gemm(x, net.normal(61, 50), net.normal(*bias), transA=1, transB=1, beta=0.5)
        )
    compare(lacuna, net, outputs, *machine)


@on_every_machine
def test_transformer_block(lacuna, rng, machine):
    net = Network(rng, opset=20)
    batch, tokens, heads, width = 2, 19, 3, 24
    ids = net.input(rng.integers(0, 50, (batch, tokens)), shape=["batch", "tokens"])
    x = net.LayerNormalization(
        net.Gather(net.normal(50, width), ids), net.normal(width), net.normal(width)
    )
    by_head = net.Concat(net.Shape(ids), ints(heads, -1), axis=0)
    parts = net.Split(
        net.MatMul(x, net.kernels(width, 3 * width)), outputs=3, num_outputs=3, axis=-1
    )
    q, k, v = (net.Transpose(net.Reshape(part, by_head), perm=[0, 2, 1, 3]) for part in parts)
    scores = net.MatMul(q, net.Transpose(k, perm=[0, 1, 3, 2]))
    causal = net.Cast(
        net.Trilu(np.ones((tokens, tokens), np.float32), upper=0), to=TensorProto.BOOL
    )
    attention = net.Softmax(net.Where(causal, scores, np.float32(-np.inf)))
    mixed = net.Reshape(net.Transpose(net.MatMul(attention, v), perm=[0, 2, 1, 3]), net.Shape(x))
    hidden = net.MatMul(net.Add(mixed, x), net.kernels(width, 70))
    outputs = [net.Gelu(hidden), net.Gelu(hidden, approximate="tanh"), net.Mish(hidden)]
    compare(
        lacuna,
        net,
        [*outputs, net.ArgMax(hidden, axis=-1), net.Less(hidden, np.float32(0))],
        *machine,
    )


@on_every_machine
def test_operators_on_a_convolutions_layout(lacuna, rng, machine):
    net = Network(rng, opset=21)
    x = net.Conv(net.input(net.normal(2, 3, 13, 10)), net.kernels(12, 3, 3, 3), pads=[1] * 4)
    channels = [net.normal(12) for _ in range(3)]
    shuffled = net.Transpose(net.Reshape(x, ints(2, 3, 4, 13, 10)), perm=[0, 2, 1, 3, 4])
    window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 1, 1], "ceil_mode": 1}
    outputs = [
        net.BatchNormalization(x, *channels, np.abs(channels[0])),
        net.InstanceNormalization(x, *channels[:2]),
        net.GroupNormalization(x, *channels[:2], num_groups=3),
        net.Softmax(x, axis=1),
        net.LRN(x, size=3),
        net.Mul(x, net.HardSigmoid(net.GlobalAveragePool(x))),
        net.Concat(x, net.Neg(x), net.normal(2, 1, 13, 10), axis=1),
        net.Reshape(shuffled, ints(2, 12, 13, 10)),
        net.ReduceMax(shuffled, ints(1, 3), keepdims=0),
        net.Flatten(x),
        net.Abs(net.Slice(x, ints(-1, 2), ints(0, 9), ints(1, 3), ints(-2, 3))),
        net.Gather(x, ints(3, -1, 0), axis=2),
        net.GatherElements(x, net.input(rng.integers(-13, 13, (2, 5, 4, 10))), axis=2),
        net.LpNormalization(x, axis=1),
        net.DepthToSpace(x, blocksize=2),
        net.CumSum(x, np.int64(2)),
        net.Pow(x, np.float32([11, 0] * 5)),
        net.ConvTranspose(x, net.kernels(12, 5, 3, 2), strides=[2, 3], pads=[1, 0, 0, 1], group=2),
        *net.MaxPool(x, outputs=2, **window),
        *(net.AveragePool(x, count_include_pad=counts, **window) for counts in (0, 1)),
        *(net.Pad(x, ints(0, 0, 2, -1, 0, 1, 0, 3), mode=mode) for mode in ("constant", "edge")),
        *(net.Pad(x, ints(0, 0, 2, 1, 0, 0, 0, 3), mode=mode) for mode in ("reflect", "wrap")),
        *(
            net.Resize(x, "", np.float32([1, 1, 2, 1.5]), mode=mode)
            for mode in ("nearest", "linear", "cubic")
        ),
    ]
    compare(lacuna, net, outputs, "--check", *machine)


def test_resizing_to_fractional_lengths(lacuna, rng):
    net = Network(rng)
    x, region = net.input(net.normal(1, 2, 5, 7)), np.float32([0, 0, -0.2, 0.1, 1, 1, 0.75, 1.3])
    outputs = [
        net.Resize(x, region, np.float32(scales), mode=mode, coordinate_transformation_mode=mapping)
        for mode in ("nearest", "linear", "cubic")
        for mapping, scales in [
            ("align_corners", [1, 1, 1.5, 2.5]),
            ("tf_crop_and_resize", [1, 1, 1.5, 0.6]),
        ]
    ]
    compare(lacuna, net, outputs)


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.int32])
def test_linear_resizing_truncates_integers(lacuna, rng, kind):
    net = Network(rng)
    x = net.input(rng.integers(-128, 128, (1, 3, 6, 5)).astype(kind))
    compare(lacuna, net, [net.Resize(x, "", np.float32([1, 1, 2, 4]), mode="linear")])


@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
def test_a_quantised_decoder_is_not_biased_by_resizing(lacuna, rng, form):
    from onnxruntime.quantization import QuantType

    net = Network(rng)
    x = net.Conv(net.input(net.normal(1, 3, 16, 16)), net.normal(32, 3, 3, 3), pads=[1] * 4)
    x = net.Resize(net.Relu(x), "", np.float32([1, 1, 2, 2]), mode="linear")
    y = net.Conv(x, np.abs(net.normal(4, 32, 3, 3)) + net.normal(4, 32, 3, 3), pads=[1] * 4)
    path = save(lacuna, typed(net.model(y)), "float.onnx")
    options = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8}
    path = quantise(path, lacuna.folder / "quantised.onnx", net.inputs, form, **options)
    expected = session(path).run(None, net.inputs)[0]
    step = np.diff(np.unique(expected)).min()
    assert_close(run_model(lacuna, path, net.inputs.values()).results[0], expected, 2.001 * step)


def test_int64_bounds_beyond_32_bits(lacuna, rng):
    net = Network(rng)
    x = net.input(ints(-(2**31), -5, 0, 7, 2**31 - 1))
    bounds = [(1, 2**63 - 1), (-(2**63), 3), (-(2**40), 2**40)]
    compare(lacuna, net, [net.Clip(x, *map(np.int64, pair)) for pair in bounds])
    assert_causes(lacuna, net, {net.Clip(x, np.int64(2**40)): "does not fit i32"})


def test_einsum(lacuna, rng):
    net = Network(rng)
    outputs = []
    for equation, left, right in [
        ("bid,bjd->bij", (2, 3, 4), (2, 5, 4)),
        ("bhij, bhjd -> bhid", (2, 3, 4, 5), (2, 3, 5, 6)),
        ("bqhd,bkhd->bhqk", (2, 3, 4, 5), (2, 6, 4, 5)),
        ("bhwc,hkc->bhwk", (2, 3, 4, 5), (3, 6, 5)),
        ("bsnh,nhd->bsd", (2, 3, 4, 5), (4, 5, 6)),
        ("bsd,dnh->bnsh", (2, 3, 4), (4, 5, 6)),
        ("...id,...jd->...ij", (2, 1, 3, 4), (1, 6, 5, 4)),
        ("...kj,...ji", (2, 3, 4), (2, 4, 5)),
        ("i,j->ij", (3,), (4,)),
        ("i,i", (3,), (3,)),
        ("ijk,kl->i", (2, 3, 4), (4, 5)),
    ]:
        x, w = net.input(net.normal(*left)), net.normal(*right)
        outputs += [net.Einsum(x, other, equation=equation) for other in (w, net.input(w))]
    compare(lacuna, net, outputs)

    x = net.input(net.normal(3, 4))
    causes = {
        net.Einsum(x, x, equation=equation): cause
        for equation, cause in [
            ("ii,ij->j", "diagonals are not supported"),
            ("ij,jk->ik", "sums over the lengths [4] of one operand and [3]"),
            ("...ijk,ij", "does not fit the shape [3, 4]"),
            ("ij,ij->k", "a letter that no operand has"),
            ("ij,i0", "in the place of a letter"),
            ("ij", "a term for each operand"),
        ]
    }
    assert_causes(lacuna, net, causes | {net.Einsum(x, equation="ij->ji"): "two operands, not 1"})


def test_extremes(lacuna, rng):
    net = Network(rng)
    small, x = net.input(np.int8([-128, -3, 127])), net.input(net.normal(2, 3, 4, 10))
    five_axes = net.Reshape(x, ints(2, 3, 4, 2, 5))
    outputs = [
        net.Neg(small),
        net.Abs(small),
        net.Div(small, np.int8(-1)),
        net.IsNaN(net.Max(np.float32([np.nan, 1]), np.float32([1, np.nan]))),
        net.Slice(x, ints(-1), ints(2**63 - 1), ints(2), ints(-1)),
        net.Gather(five_axes, net.input(np.array(-2)), axis=2),
    ]
    compare(lacuna, net, outputs)


def test_constants_fold_to_what_the_machine_computes(lacuna, rng):
    net = Network(rng)
    values = net.normal(3, 5, scale=200)
    outputs = []
    for x in net.input(values), net.constant(values):
        whole = net.Cast(x, to=TensorProto.INT64)
        outputs += [
            net.Cast(whole, to=TensorProto.INT8),
            net.Div(whole, np.int64(7)),
            net.ReduceProd(net.Sigmoid(x), axes=[1]),
            net.ArgMin(whole, axis=1, select_last_index=1),
            net.QuantizeLinear(x, np.float32([1, 2, 3]), np.int8([5, 0, -7]), axis=0),
            net.Gather(net.Concat(x, x, axis=1), ints(9, 0, 4), axis=1),
        ]
    compare(lacuna, net, outputs)


@on_every_machine
def test_integer_products_are_exact(lacuna, rng, machine):
    net = Network(rng)
    outputs = []
    for activations, weights in (np.uint8, np.uint8), (np.int8, np.int8), (np.uint8, np.int8):

        def integers(kind, *shape):
            return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max + 1, shape).astype(kind) // 2

        x, x_zero = net.input(integers(activations, 3, 14, 40)), integers(activations)
        for w_zero in integers(weights), integers(weights, 21):
            outputs.append(net.MatMulInteger(x, integers(weights, 40, 21), x_zero, w_zero))
        image, zero = net.input(integers(activations, 1, 6, 15, 11)), integers(weights)
        sparse = np.where(rng.random((20, 6, 3, 3)) < 0.1, integers(weights, 20, 6, 3, 3), zero)
        outputs.append(net.ConvInteger(image, sparse, x_zero, zero, pads=[1, 2, 0, 1]))
    x, _, zero = net.DynamicQuantizeLinear(net.input(net.normal(9, 40)), outputs=3)
    outputs.append(net.MatMulInteger(x, rng.integers(-60, 60, (40, 21), np.int8), zero))
    compare(lacuna, net, outputs, *machine)


def test_quantised_weights_with_a_zero_point_for_each_kernel(lacuna, rng):
    net = Network(rng)
    x = net.fake_quantise(net.input(net.normal(1, 8, 9, 9)), 0.03, np.uint8(120))
    scales, zeros = (
        rng.uniform(1e-3, 2e-3, 10).astype(np.float32),
        rng.integers(90, 160, 10, np.uint8),
    )
    w = net.DequantizeLinear(rng.integers(0, 256, (10, 8, 3, 3), np.uint8), scales, zeros, axis=0)
    y = net.Relu(net.Conv(x, w, net.normal(10), pads=[1] * 4))
    run = compare(lacuna, net, [net.fake_quantise(y, 0.05, np.int8(-20))], tolerance=0.0501)
    assert run.profile["instructions"]["by_mnemonic"]["spmac"] == 1


def test_transposed_convolutions_run_in_integers(lacuna, rng):
    net = Network(rng)
    x = net.fake_quantise(net.input(net.normal(2, 6, 5, 4)), 0.03, np.uint8(120))

    def layer(groups, axis):
        w = rng.integers(-99, 99, (6, 4, 3, 2), np.int8)
        scales = rng.uniform(1e-3, 2e-3, w.shape[axis]).astype(np.float32)
        w = net.DequantizeLinear(w, scales, rng.integers(-9, 9, scales.size, np.int8), axis=axis)
        return net.ConvTranspose(x, w, net.normal(4 * groups), strides=[2, 3], group=groups)

    # Scales along the input's channels cannot be applied to the sums, unless each is a group.
    compare(lacuna, net, [layer(groups, axis) for axis in (1, 0) for groups in (1, 2, 6)])
    types = re.findall(r"^# (\w+)\[.*\] by ", source_of(lacuna, "model.onnx"), re.MULTILINE)
    assert types == ["u8", "u8", "u8", "f32", "f32", "u8"]


def test_where_microsofts_operators_differ_from_the_float_ones(lacuna, rng):
    net = Network(rng)
    x = net.input(rng.integers(0, 256, (1, 3, 7, 6), np.uint8)), np.float32(0.01), np.uint8(100)
    to = np.float32(1 / 256), np.uint8(0)
    outputs = [
        net.QLinearSoftmax(*x, *to, opset=opset, domain="com.microsoft", **axis)
        for opset in (11, 13)
        for axis in ({}, {"axis": 2})
    ]
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 0, 1], "ceil_mode": 1}
    outputs += [
        net.QLinearAveragePool(*x, *to, count_include_pad=counts, domain="com.microsoft", **window)
        for counts in (0, 1)
    ]
    compare(lacuna, net, outputs, tolerance=1)


@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
@pytest.mark.parametrize("signed", [False, True])
def test_what_onnx_runtimes_quantiser_writes(lacuna, rng, form, signed):
    from onnxruntime.quantization import QuantType

    net = Network(rng)
    x = net.Conv(net.input(net.normal(1, 4, 12, 12)), net.kernels(8, 4, 3, 3), net.normal(8))
    x = net.Concat(net.Mul(x, net.Sigmoid(x)), net.Add(net.LeakyRelu(x), x), axis=1)
    x = net.MaxPool(net.AveragePool(x, kernel_shape=[2, 2]), kernel_shape=[2, 2], strides=[2, 2])
    x = net.Gemm(
        net.Flatten(net.GlobalAveragePool(x)), net.kernels(12, 16), net.normal(12), transB=1
    )
    y = net.Softmax(net.MatMul(x, net.kernels(12, 10)))
    kind = QuantType.QInt8 if signed else QuantType.QUInt8
    path = save(lacuna, typed(net.model(y)), "float.onnx")
    options = {"activation_type": kind, "weight_type": kind, "per_channel": signed}
    path = quantise(path, lacuna.folder / "quantised.onnx", net.inputs, form, **options)
    run = run_model(lacuna, path, net.inputs.values())
    assert_close(run.results[0], session(path).run(None, net.inputs)[0], 2.001 / 255)


@on_every_machine
def test_residual_network(lacuna, rng, machine):
    net = Network(rng)
    compare(lacuna, net, [residual_network(net, 45, [8, 20], blocks=1)], *machine)


@pytest.mark.optimised
def test_weights_that_the_graph_itself_quantises_are_folded(lacuna, rng):
    net = Network(rng)
    x = net.fake_quantise(net.input(net.normal(2, 1200)), 0.03, np.int8(3))
    w = net.kernels(1200, 1300) * (rng.random((1200, 1300)) < 0.1)
    compare(lacuna, net, [net.MatMul(x, net.fake_quantise(w, 0.001, np.int8(0)))])
    source = source_of(lacuna, "model.onnx")
    assert "i8[2, 1200] by i8[1300, 1200]" in source and "stored as csc" in source


def test_half_precision(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(1, 4, 9, 9).astype(np.float16))
    x = net.Relu(
        net.Conv(x, net.kernels(6, 4, 3, 3).astype(np.float16), net.normal(6).astype(np.float16))
    )
    compare(lacuna, net, [net.GlobalAveragePool(x), net.Softmax(x, axis=1)], tolerance=2e-3)


def test_squares_of_halves_do_not_overflow(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(1, 4, 3, 3, scale=300).astype(np.float16))
    norms = net.Div(net.ReduceL2(x, axes=[1, 2]), np.float16(1000))
    outputs = [norms, net.LpNormalization(x), net.Div(net.LRN(x, size=3), np.float16(100))]
    compare(lacuna, net, outputs, tolerance=4e-3)

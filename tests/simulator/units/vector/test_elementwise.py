import itertools

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy import special
from simulator.units.batch import FLOATS, INTEGERS, TYPES, Tensor, decode, encode, on_every_target

SMALL = [(), (0,), (3, 0, 2), (1,), (7,), (131,), (5, 3), (3, 70), (2, 3, 17), (9, 2, 2, 3)]
LARGE = [(9001,), (1500, 3), (70, 131), (3, 2100), (3, 40, 33)]


def any_shape(batch):
    return batch.pick(LARGE if batch.rng.random() < 0.12 else SMALL)


def source_for(batch, kind, shape, **options):
    """A tensor that broadcasts to `shape`."""
    if batch.rng.random() < 0.5:
        shape = tuple(batch.pick([1, n]) for n in shape[batch.pick([0, 0, 1]) :])
    return batch.tensor(kind, shape, **options)


def scalar(batch, floats):
    kind = "f32" if floats else batch.pick(["i8", "i32"])
    return decode(encode(batch.random(kind, ()), kind), kind)[()]


def lanes(source, floats):
    values = source.values if isinstance(source, Tensor) else np.asarray(source)
    return values.astype(np.float32 if floats else np.int64)


def wrapped(values):
    return values.astype(np.int32) if values.dtype == np.int64 else values


def divide(a, b):
    if a.dtype == np.float32:
        return a / b
    return np.where(b == 0, -1, np.sign(a * b) * (abs(a) // np.maximum(abs(b), 1)))


def shift(b):
    return np.where((b < 0) | (b > 31), 32, b)


UNARY = {
    "vabs": np.abs,
    "vneg": np.negative,
    "vround": np.rint,
    "vfloor": np.floor,
    "vceil": np.ceil,
    "vsqrt": lambda x: np.sqrt(x.astype(np.float32)),
    "vrsqrt": lambda x: 1 / np.sqrt(x.astype(np.float32)),
}
ARITHMETIC = {
    "vadd": np.add,
    "vsub": np.subtract,
    "vmul": np.multiply,
    "vdiv": divide,
    "vmin": lambda a, b: np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b)),
    "vmax": lambda a, b: np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b)),
    "veq": np.equal,
    "vne": np.not_equal,
    "vlt": np.less,
    "vle": np.less_equal,
    "vgt": np.greater,
    "vge": np.greater_equal,
}
LOGIC = {
    "vand": np.bitwise_and,
    "vor": np.bitwise_or,
    "vxor": np.bitwise_xor,
    "vsll": lambda a, b: a << shift(b),
    "vsrl": lambda a, b: (a & 0xFFFFFFFF) >> shift(b),
    "vsra": lambda a, b: a >> shift(b),
}


@on_every_target
def test_conversions(batch):
    for source, result in itertools.product(TYPES, TYPES):
        for shape in [(300,), any_shape(batch)]:
            x = source_for(batch, source, shape)
            batch.expect(x.values, "vcvt", batch.tensor(result, shape), x)


@on_every_target
def test_every_half_float_and_the_ties_between_them(batch):
    for kind in ["f16", "bf16"]:
        halves = decode(np.arange(2**16, dtype=np.uint16), kind)
        x = batch.tensor(kind, halves.shape, halves, "dense")
        batch.expect(halves, "vcvt", batch.tensor("f32", halves.shape, 0, "dense"), x)
        ties = (halves[:-1] / 2 + halves[1:] / 2)[::3]
        near = np.array([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
        x = batch.tensor("f32", near.shape, near, "dense")
        batch.expect(near, "vcvt", batch.tensor(kind, near.shape, 0, "dense"), x)


@on_every_target
def test_fill(batch):
    for kind, shape in itertools.product(TYPES, [*SMALL, (9001,)]):
        value = scalar(batch, kind in FLOATS)
        batch.expect(value, "vfill", batch.tensor(kind, shape), value)


@on_every_target
def test_unary(batch):
    for (mnemonic, function), kind in itertools.product(UNARY.items(), TYPES):
        for result, shape in [(kind, (150,)), (batch.pick(TYPES), any_shape(batch)), (kind, (0,))]:
            x = source_for(batch, kind, shape)
            expected = wrapped(np.asarray(function(lanes(x, kind in FLOATS))))
            batch.expect(expected, mnemonic, batch.tensor(result, shape), x)


@on_every_target
def test_binary(batch):
    for mnemonic, function in {**ARITHMETIC, **LOGIC}.items():
        kinds = list(INTEGERS) if mnemonic in LOGIC else TYPES
        cases = [([kind] * 3, shape) for kind in kinds for shape in [(200,), any_shape(batch)]]
        cases += [([batch.pick(kinds) for _ in range(3)], any_shape(batch)) for _ in range(12)]
        for (result, *pair), shape in [*cases, (["i32"] * 3, (0, 3))]:
            make = batch.tensor if shape == (200,) else lambda *args: source_for(batch, *args)
            sources = [make(kind, shape) for kind in pair]
            if shape != (200,) and (side := batch.pick([0, 1, 2, 2])) < 2:
                pair[side] = pair[1 - side]
                sources[side] = scalar(batch, pair[side] in FLOATS)
            floats = any(kind in FLOATS for kind in pair)
            expected = wrapped(np.asarray(function(*(lanes(x, floats) for x in sources))))
            batch.expect(expected, mnemonic, batch.tensor(result, shape), *sources)


@on_every_target
def test_in_place(batch):
    for kind, shape in itertools.product(TYPES, [(7,), *LARGE]):
        x, y = batch.tensor(kind, shape), source_for(batch, kind, shape)
        expected = wrapped(lanes(y, kind in FLOATS) - lanes(x, kind in FLOATS))
        batch.expect(expected, "vsub", x, y, x)


@on_every_target
def test_select(batch):
    for test, kind, _ in itertools.product(TYPES, TYPES, range(2)):
        shape = any_shape(batch)
        condition = source_for(batch, test, shape)
        choices = [
            source_for(batch, batch.pick([kind, *TYPES]), shape)
            if batch.pick([0, 1, 1])
            else scalar(batch, kind in FLOATS)
            for _ in range(2)
        ]
        a, b = (encode(x.values if isinstance(x, Tensor) else x, kind) for x in choices)
        bits = np.where(condition.values != 0, a, b)
        batch.expect(None, "vsel", batch.tensor(kind, shape), condition, *choices, bits=bits)


@on_every_target
def test_rescaling(batch):
    def zero_for(kind):
        return 0 if kind in [*FLOATS, "bit"] else int(encode(batch.random(kind, ()), kind))

    scales = np.float32([0.5, 0.25, -0.5, 2, 0.013, 1e-7, 0])
    for mnemonic, source in itertools.product(
        ["vquant", "vrequant", "vrequant.relu", "vdequant"], TYPES
    ):
        for result in FLOATS if mnemonic == "vdequant" else INTEGERS:
            for shape in [(40, batch.pick([3, 8, 24, 32])), any_shape(batch)]:
                x = batch.tensor(source, shape, zero=zero_for(source))
                y = batch.tensor(result, shape, zero=zero_for(result))
                factors = batch.rng.choice(scales, batch.pick([shape[-1:], ()]))
                scale = batch.tensor("f32", factors.shape, factors) if factors.ndim else factors[()]
                centred = wrapped(lanes(x, source in FLOATS) - x.zero).astype(np.float32)
                expected = centred / factors if mnemonic == "vquant" else centred * factors
                if mnemonic != "vdequant":
                    expected = encode(expected, "i32").astype(np.int64) + y.zero
                if mnemonic == "vrequant.relu":
                    expected = np.maximum(expected, y.zero)
                batch.expect(expected, mnemonic, y, x, scale)


def onnx_runtime(operator, x, *constants):
    names = [f"c{index}" for index in range(len(constants))]
    graph = helper.make_graph(
        [helper.make_node(operator, ["x", *names], ["y"])],
        operator,
        [helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [helper.make_tensor_value_info("y", TensorProto.UINT8, None)],
        [numpy_helper.from_array(np.array(c), n) for c, n in zip(constants, names, strict=True)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0]


@on_every_target
def test_quantisation_equals_onnx_runtime(batch):
    one, nothing, zero = np.float32(1), np.uint8(0), np.uint8(127)
    for scale in np.float32([0.5, 0.1, 1 / 6, 0.0123]):
        x = np.arange(-600, 600, dtype=np.float32) * scale / 2
        y = batch.tensor("u8", x.shape, zero=zero)
        expected = onnx_runtime("QuantizeLinear", x, scale, zero)
        batch.expect(expected, "vquant", y, batch.tensor("f32", x.shape, x), scale)

        # A product of a column and a row has sums of both signs, and many ties.
        column, row = np.arange(256, dtype=np.uint8)[:, None], np.uint8([[1, 3, 5, 7, 30]])
        constants = [scale, np.uint8(128), row, one, nothing, one, zero]
        sums = (column.astype(np.int32) - 128) * row
        y = batch.tensor("u8", sums.shape, zero=zero)
        expected = onnx_runtime("QLinearMatMul", column, *constants)
        batch.expect(expected, "vrequant", y, batch.tensor("i32", sums.shape, sums), scale)


@pytest.mark.parametrize(
    ("mnemonic", "function"),
    [
        ("vexp", np.exp),
        ("vlog", np.log),
        ("vtanh", np.tanh),
        ("vsigmoid", special.expit),
        ("verf", special.erf),
    ],
)
def test_functions_are_accurate_and_the_same_on_every_target(lacuna, rng, mnemonic, function):
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 88.72283, 88.72284, -103.9, -104, 1e-45]
    anywhere = rng.integers(0, 2**32, 100_000, np.uint32).view(np.float32)
    usual = [rng.uniform(-limit, limit, 50_000) for limit in (0.5, 2, 10, 110)]
    x = np.concatenate([np.float32(edges), anywhere, *map(np.float32, usual)])
    program = f""".tensor x, f32[N]
        .tensor none, f32[0]
        _start: tload m0, x; tload m1, none; {mnemonic} m0, m0; {mnemonic} m1, m1; halt
    """
    version = lacuna("--version").stdout
    y, *others = (
        lacuna.run(program, "--host-target", target, inputs={"x": x}, outputs=["x"])["x"]
        for target in ["avx512", "avx2", "portable"]
        if target in version
    )
    assert all(other.tobytes() == y.tobytes() for other in others)

    with np.errstate(all="ignore"):
        exact = function(x.astype(np.float64))
        nearest = exact.astype(np.float32)
    extreme = ~np.isfinite(nearest) | (x == 0)
    assert np.array_equal(y[extreme].view(np.uint32), encode(nearest[extreme], "f32"))
    assert np.max(abs(y[~extreme] - exact[~extreme]) / np.spacing(abs(nearest[~extreme]))) <= 4

"""What exporters leave to be computed at compile time, and the same operators at run time."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from tools.onnx.networks import Network, assert_causes, compare, ints, refusal, save, source_of


def test_remainders(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(2, 4, 6), shape=["batch", 4, 6])
    leading = net.Slice(net.Shape(x), ints(0), net.Mod(ints(-1), ints(3)))
    outputs = [
        net.Reshape(x, net.Concat(leading, ints(3, 2), axis=0)),
        net.Mod(net.normal(9, scale=50), net.normal(9), fmod=1),
        net.Mod(ints(2**62 + 5, -(2**62) - 5), ints(1000)),
    ]
    for kind in np.int8, np.uint8, np.int32, np.int64:
        a = np.array([-128, -7, -6, 0, 6, 7, 127]).astype(kind)
        b = np.array([[-128], [-3], [-1], [3], [127]]).astype(kind)
        for source in net.input, net.constant:
            outputs += [net.Mod(source(a), source(b), fmod=fmod) for fmod in (0, 1)]
    compare(lacuna, net, outputs)


def test_rotary_embeddings_are_folded(lacuna, rng):
    net = Network(rng)
    x = net.input(net.normal(1, 4, 7), shape=[1, 4, "tokens"])
    positions = net.Range(np.int64(0), net.Gather(net.Shape(x), np.int64(2)), np.int64(1))
    row = net.Reshape(net.Cast(positions, to=TensorProto.FLOAT), ints(1, 1, -1))
    angles = net.MatMul(net.normal(1, 4, 1), row)
    mixed = net.MatMul(net.normal(2, 1, 4, 3), net.normal(5, 3, 7))
    compare(lacuna, net, [net.Mul(x, net.Cos(angles)), net.Mul(x, net.Sin(mixed))])
    assert "spmac" not in source_of(lacuna, "model.onnx", "-D", "tokens=7")


def test_scattering_to_constant_indices(lacuna, rng):
    net = Network(rng)
    outputs = [
        net.ScatterND(source(net.normal(3, 4, 2)), indices, source(net.normal(*shape)))
        for source in (net.constant, net.input)
        for indices, shape in [
            (ints([2], [0]), (2, 4, 2)),
            (ints([[0, -1]], [[-2, 2]]), (2, 1, 2)),
            (ints([2, 3, 0], [0, 1, 1]), (2,)),
            (np.zeros((0, 1), np.int64), (0, 4, 2)),
        ]
    ]
    compare(lacuna, net, outputs)


def test_positions_of_constants_that_are_not_zero(lacuna, rng):
    net = Network(rng)
    rows = net.Squeeze(net.NonZero(ints(1, 0, 0, 5, -1)), ints(0))
    masks = [rng.random((3, 4, 2)) < 0.5, np.zeros((2, 3), np.float32), np.zeros((2, 0), bool)]
    outputs = [net.NonZero(mask) for mask in masks]
    compare(lacuna, net, [*outputs, net.Gather(net.input(net.normal(6, 3)), rows)])


def test_infinities_and_one_hot_codes(lacuna, rng):
    net = Network(rng)
    outputs = []
    for source in net.input, net.constant:
        x = source(np.float32([1, np.inf, -np.inf, np.nan, 3e38]))
        for positive, negative in np.ndindex(2, 2):
            outputs.append(net.IsInf(x, detect_positive=positive, detect_negative=negative))
        indices, values = source(ints([0, 4, -1], [5, -6, 2])), source(np.float32([-2, 3]))
        outputs += [net.OneHot(indices, ints(5), values, axis=axis) for axis in (0, 1, -1)]
    compare(lacuna, net, outputs)


def test_what_cannot_be_folded_is_refused_with_the_cause(lacuna, rng):
    net = Network(rng)
    x, update = net.input(net.normal(3, 4)), net.normal(1, 4)
    huge = net.Expand(net.normal(1), ints(1 << 29))
    grid = net.Add(net.normal(3000, 1), net.normal(3000))
    causes = {
        net.Sin(x): "only on floats known at compile time",
        net.Mod(x, x, fmod=1): "only on floats known at compile time",
        net.NonZero(x): "only on values known at compile time",
        net.ScatterND(x, net.input(ints([1])), update): "only on indices known at compile time",
        net.ScatterND(x, ints([3]), update): "the index 3 lies outside",
        net.ScatterND(x, ints([1, 1, 1]), update): "cannot index [3, 4]",
        net.ScatterND(x, ints([1], [2]), update): "its updates are [1, 4], not [2, 4]",
        net.ScatterND(x, ints([1]), update, reduction="add"): 'its reduction is "add"',
        net.OneHot(ints(1), ints(0), ints(0, 1)): "one positive number",
        net.OneHot(ints(1), ints(1 << 29), ints(0, 1)): "constants computed",
        net.ScatterND(huge, ints([0]), net.normal(1)): "constants computed",
        net.NonZero(huge): "constants computed",
        net.Cos(net.Slice(grid, ints(0), ints(2000))): "known at compile time",
    }
    assert_causes(lacuna, net, causes)


def branch(nodes, *outputs, **constants):
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    tensors = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    return helper.make_graph(nodes, "branch", [], results, tensors)


def applying(operator, *inputs, **constants):
    """A branch of one node. All such branches use the same name for their result."""
    return branch([helper.make_node(operator, inputs, ["result"])], "result", **constants)


class TestIf:
    @pytest.mark.parametrize("length", [1, 3])
    def test_a_shape_picks_the_branch(self, lacuna, rng, length):
        net = Network(rng)
        x = net.Exp(net.input(net.normal(2, length), shape=[2, "length"]))
        y = net.If(
            net.Equal(net.Gather(net.Shape(x), ints(1)), ints(1)),
            then_branch=applying("Squeeze", x, "w", w=ints(1)),
            else_branch=applying("Mul", x, "w", w=net.normal(3)),
        )
        compare(lacuna, net, [net.Neg(y)])

    @pytest.mark.parametrize(("outer", "inner"), [(True, True), (True, False), (False, True)])
    def test_nests_and_takes_its_condition_from_an_input(self, lacuna, rng, outer, inner):
        net = Network(rng)
        x, flag = net.input(net.normal(4)), net.input(np.array(inner), "flag")
        nested = {"then_branch": applying("Abs", "a"), "else_branch": applying("Exp", x)}
        first = [helper.make_node("Neg", [x], ["a"]), helper.make_node("If", [flag], "b", **nested)]
        second = [helper.make_node("Tanh", [x], ["b"]), helper.make_node("Relu", ["b"], ["a"])]
        branches = {"then_branch": branch(first, *"ab"), "else_branch": branch(second, *"ab")}
        compare(lacuna, net, net.If(np.array(outer), outputs=2, **branches))
        if outer:
            assert '"flag" must be known when the model is' in refusal(lacuna, "model.onnx")

    def test_what_only_the_other_branch_needs_is_ignored(self, lacuna, rng):
        net = Network(rng)
        x = net.input(net.normal(3, 3))
        other = applying("Cos", net.Sin(x))
        compare(lacuna, net, [net.If(np.True_, then_branch=applying("Neg", x), else_branch=other)])

    def test_bad_ones_are_refused(self, lacuna, rng):
        net = Network(rng)
        good = applying("Neg", net.input(net.normal(3)))
        causes = {
            net.If(np.False_, then_branch=good): "its else_branch has no output 0",
            net.If(np.True_, then_branch=branch([])): "its then_branch has no output 0",
            net.If(np.float32(1), then_branch=good): "its condition is float",
            net.If(np.ones(2, bool), then_branch=good): "has 2 values",
            net.If(then_branch=good): "its input 0 is missing",
            net.If(np.True_, then_branch=branch([], "own:0"), name="own"): "nothing before it",
        }
        assert_causes(lacuna, net, causes)

    def test_nesting_is_limited(self, lacuna, rng):
        def nested(depth):
            net = Network(rng)
            x, condition = net.input(net.normal(3)), net.constant(True)
            model = net.model(net.If(condition))
            node = model.graph.node[0]
            for _ in range(depth):
                graph = node.attribute.add(name="then_branch").g
                graph.output.add(name="result")
                node = graph.node.add(op_type="If", input=[condition], output=["result"])
            node.op_type, node.input[0] = "Neg", x
            return save(lacuna, model)

        assert "vneg" in source_of(lacuna, nested(30))
        assert "not an ONNX model, or it is damaged" in refusal(lacuna, nested(40))

    def test_external_data_stays_in_the_folder(self, lacuna, rng):
        net = Network(rng)
        adding = applying("Add", net.input(net.normal(3)), "w", w=net.normal(3))
        tensor = adding.initializer[0]
        lacuna.write("w.bin", tensor.raw_data)
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL
        location = tensor.external_data.add(key="location", value="w.bin")
        compare(lacuna, net, [net.If(np.True_, then_branch=adding, else_branch=adding)])
        net.nodes.clear()
        location.value = "../w.bin"
        path = save(lacuna, net.model(net.If(np.True_, then_branch=adding)), "inner/model.onnx")
        assert "outside the model's folder" in refusal(lacuna, path)

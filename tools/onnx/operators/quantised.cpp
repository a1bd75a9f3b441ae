// Quantising, and the operators on quantised tensors. Each of those is its float operator between
// DequantizeLinear and QuantizeLinear, which fuse as value.h describes.
#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

Tensor zero_at(Call& call, size_t index, DataType type) {
  return call.has_input(index) ? call.input(index) : make_scalar(type, 0);
}

/// The integers at `index`, whose scale and zero point are the next two inputs.
Value quantised_input(Call& call, size_t index, int64_t axis = 0) {
  const Tensor integers = call.input(index);
  const Tensor scale = call.input(index + 1);
  return quantised(integers, scale, zero_at(call, index + 2, integers.type()), axis);
}

/// Quantises by the scale at `index` and the zero point after it.
Tensor quantised_output(Call& call, const Value& value, size_t index, DataType type,
                        int64_t axis = 0) {
  const Tensor scale = call.input(index);
  return quantise(call, value, scale, zero_at(call, index + 1, type), axis);
}

/// The same, where the default type is that of the first input.
Tensor quantised_output(Call& call, const Value& value, size_t index) {
  return quantised_output(call, value, index, call.value(0).tensor.type());
}

Value in_reals(const Call& call, std::string_view operation, Call::Values inputs) {
  Call inner = call.with_inputs(std::move(inputs));
  return find_operator(operation)->lower(inner);
}

int64_t quantisation_axis(const Call& call) {
  if (call.integer("block_size", 0) != 0) fail("blocked quantisation is not supported");
  return call.integer("axis", 1);
}

Value dequantize_linear(Call& call) {
  if (call.integer("output_dtype", 0) > 1) fail("its output must be float");
  return quantised_input(call, 0, quantisation_axis(call));
}

Value quantize_linear(Call& call) {
  const int64_t stated = std::min<int64_t>(call.integer("output_dtype", 0), INT32_MAX);
  const DataType type = stated == 0 ? DataType::u8 : static_cast<DataType>(stated);
  machine_type(type);
  return quantised_output(call, call.value(0), 1, type, quantisation_axis(call));
}

Value dynamic_quantize_linear(Call& call) {
  const Tensor x = call.input(0);
  const auto extreme = [&](Reducer reducer, const Primitive& with_zero) {
    return call.apply(with_zero, with_rank(call.reduce(reducer, x, first_integers(x.rank())), 0),
                      0);
  };
  const Tensor lowest = extreme(Reducer::minimum, op::minimum);
  const Tensor range = call.subtract(extreme(Reducer::maximum, op::maximum), lowest);
  const Tensor step = call.divide(range, UINT8_MAX);
  const Tensor scale = call.select(call.apply(op::equal, range, 0), 1, step);
  const Tensor zero =
      quantise(call, call.apply(op::negate, lowest), scale, make_scalar(DataType::u8, 0), 0);
  call.set_output(1, scale);
  call.set_output(2, zero);
  return quantise(call, x, scale, zero, 0);
}

/// The sums of a product of two 8-bit inputs, whose zero points may lie along these axes.
Value integer_product(Call& call, std::string_view operation, std::array<int64_t, 2> axes) {
  Call::Values factors;
  for (const size_t index : {0, 1}) {
    const Tensor integers = call.input(index);
    if (!is_eight_bit(integers.type())) fail("it is given {} values", name_of(integers.type()));
    factors.emplace_back(quantised(integers, make_scalar(DataType::f32, 1),
                                   zero_at(call, index + 2, integers.type()), axes[index]));
  }
  return in_reals(call, operation, factors).tensor;
}

Value conv_integer(Call& call) { return integer_product(call, "Conv", {1, 0}); }

Value matmul_integer(Call& call) { return integer_product(call, "MatMul", {-2, -1}); }

Value qlinear_conv(Call& call) {
  const Call::Values inputs = {quantised_input(call, 0, 1), quantised_input(call, 3, 0),
                               call.optional_value(8)};
  return quantised_output(call, in_reals(call, "Conv", inputs), 6);
}

Value qlinear_matmul(Call& call) {
  const Value y =
      in_reals(call, "MatMul", {quantised_input(call, 0, -2), quantised_input(call, 3, -1)});
  return quantised_output(call, y, 6, call.value(0).tensor.type(), -2);
}

Value qgemm(Call& call) {
  Call::Values inputs = {quantised_input(call, 0),
                         quantised_input(call, 3, call.flag("transB") ? 0 : 1),
                         call.optional_value(6)};
  if (inputs[2] && call.real("alpha", 1) != 1) {
    const Tensor scale =
        call.multiply(call.multiply(call.input(1), call.input(4)), call.real("alpha", 1));
    inputs[2] = call.multiply(call.convert(call.input(6), DataType::f32), scale);
  }
  const Value y = in_reals(call, "Gemm", inputs);
  return call.has_input(7) ? quantised_output(call, y, 7) : y;
}

/// "com.microsoft.QLinearAdd" is Add.
std::string_view float_operation(const Call& call) {
  return std::string_view(call.node().operation).substr(sizeof "com.microsoft.QLinear" - 1);
}

Value qlinear_unary(Call& call) {
  return quantised_output(call, in_reals(call, float_operation(call), {quantised_input(call, 0)}),
                          3);
}

Value qlinear_binary(Call& call) {
  const Call::Values inputs = {quantised_input(call, 0), quantised_input(call, 3)};
  return quantised_output(call, in_reals(call, float_operation(call), inputs), 6);
}

Value qlinear_pool(Call& call) {
  if (!call.flag("channels_last")) return qlinear_unary(call);
  require_rank(call.value(0).tensor, 3, 4);
  const int last = call.value(0).tensor.rank() - 1;
  const Value x = rearranged(quantised_input(call, 0),
                             [&](const Tensor& image) { return move_axis(image, last, 1); });
  return move_axis(quantised_output(call, in_reals(call, float_operation(call), {x}), 3), 1, last);
}

Value qlinear_softmax(Call& call) {
  // Whatever its opset, it takes the last axis by default, as Softmax does since opset 13.
  const int64_t opset = call.attribute("axis") ? call.integer("opset") : 13;
  Call inner(call, opset, {quantised_input(call, 0)});
  return quantised_output(call, find_operator("Softmax")->lower(inner), 3);
}

Value qlinear_concat(Call& call) {
  Call::Values parts;
  for (size_t index = 2; index < call.input_count(); index += 3) {
    parts.emplace_back(quantised_output(call, quantised_input(call, index), 0, DataType::u8));
  }
  return in_reals(call, "Concat", parts);
}

Value qlinear_where(Call& call) {
  const Call::Values inputs = {call.value(0), quantised_input(call, 1), quantised_input(call, 4)};
  return quantised_output(call, in_reals(call, "Where", inputs), 7, call.value(1).tensor.type());
}

constexpr Operator quantised_table[] = {
    {"ConvInteger", conv_integer},
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeLinear", dynamic_quantize_linear},
    {"MatMulInteger", matmul_integer},
    {"QLinearConv", qlinear_conv},
    {"QLinearMatMul", qlinear_matmul},
    {"QuantizeLinear", quantize_linear},
    {"com.microsoft.DequantizeLinear", dequantize_linear},
    {"com.microsoft.QGemm", qgemm},
    {"com.microsoft.QLinearAdd", qlinear_binary},
    {"com.microsoft.QLinearAveragePool", qlinear_pool},
    {"com.microsoft.QLinearConcat", qlinear_concat},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear_pool},
    {"com.microsoft.QLinearLeakyRelu", qlinear_unary},
    {"com.microsoft.QLinearMul", qlinear_binary},
    {"com.microsoft.QLinearSigmoid", qlinear_unary},
    {"com.microsoft.QLinearSoftmax", qlinear_softmax},
    {"com.microsoft.QLinearWhere", qlinear_where},
    {"com.microsoft.QuantizeLinear", quantize_linear},
};

}  // namespace

std::span<const Operator> quantised_operators() { return quantised_table; }

}  // namespace lacuna::onnx

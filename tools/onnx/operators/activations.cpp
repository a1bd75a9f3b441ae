#include <numbers>

#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// x where it is not negative, else `negative`.
Tensor unless_negative(Call& call, const Tensor& x, const Tensor& negative) {
  return call.select(call.apply(op::less, x, 0), negative, x);
}

Tensor exp_minus_one(Call& call, const Tensor& x) {
  return call.subtract(call.apply(op::exp, x), 1);
}

Tensor ramp(Call& call, const Tensor& x, Number slope, Number middle) {
  return call.clamp(call.add(call.multiply(x, slope), middle), 0, 1);
}

/// log(1 + exp(x)), in a form that cannot overflow.
Tensor softplus_of(Call& call, const Tensor& x) {
  const Tensor small = call.apply(op::exp, call.apply(op::negate, call.apply(op::abs, x)));
  const Tensor excess = call.apply(op::log, call.add(small, 1));
  return call.add(call.apply(op::maximum, x, 0), excess);
}

Value relu(Call& call) {
  Value x = call.value(0);
  if (x.quantisation) {
    x.quantisation->is_rectified = true;
  } else {
    x.tensor = call.apply(op::maximum, x.tensor, 0);
    x.tensor.storage->is_likely_sparse = true;
  }
  return x;
}

Value clip(Call& call) {
  Tensor x = call.input(0);
  const auto limit = [&](const Primitive& keep, std::string_view name, size_t index,
                         Number widest) {
    if (!call.has_input(index) && !call.attribute(name)) return std::optional<Number>();
    Tensor bound =
        call.has_input(index) ? call.input(index) : make_scalar(x.type(), call.real(name, 0));
    // Exporters write int64's extremes for "no bound", and at run time i32's mean the same.
    if (x.type() == DataType::i64 && !x.is_constant() && bound.is_constant()) {
      bound = call.apply(keep, bound, widest);
    }
    x = call.apply(keep, x, bound);
    return uniform_value(bound);
  };
  const std::optional<Number> lowest = limit(op::maximum, "min", 1, INT32_MIN);
  limit(op::minimum, "max", 2, INT32_MAX);
  x.storage->is_likely_sparse |= lowest == 0;
  return x;
}

Value leaky_relu(Call& call) {
  const Tensor x = call.input(0);
  return unless_negative(call, x, call.multiply(x, call.real("alpha", 0.01F)));
}

Value parametric_relu(Call& call) {
  const Tensor x = call.input(0);
  Tensor slope = call.input(1);
  if (call.opset() < 7 && slope.rank() == 1 && x.rank() > 2) {
    slope = move_axis(with_rank(slope, x.rank()), x.rank() - 1, 1);
  }
  return unless_negative(call, x, call.multiply(x, slope));
}

Tensor elu_of(Call& call, const Tensor& x, float alpha) {
  return unless_negative(call, x, call.multiply(exp_minus_one(call, x), alpha));
}

Value elu(Call& call) { return elu_of(call, call.input(0), call.real("alpha", 1)); }

Value scaled_elu(Call& call) {
  const Tensor unscaled = elu_of(call, call.input(0), call.real("alpha", 1.6732632F));
  return call.multiply(unscaled, call.real("gamma", 1.050701F));
}

Value continuous_elu(Call& call) {
  const Tensor x = call.input(0);
  const float alpha = call.real("alpha", 1);
  return unless_negative(call, x, call.multiply(exp_minus_one(call, call.divide(x, alpha)), alpha));
}

Value thresholded_relu(Call& call) {
  const Tensor x = call.input(0);
  return call.select(call.apply(op::greater, x, call.real("alpha", 1)), x, 0);
}

Value hard_sigmoid(Call& call) {
  return ramp(call, call.input(0), call.real("alpha", 0.2F), call.real("beta", 0.5F));
}

Value hard_swish(Call& call) {
  const Tensor x = call.input(0);
  return call.multiply(x, ramp(call, x, 1.0 / 6, 0.5));
}

Value softplus(Call& call) { return softplus_of(call, call.input(0)); }

Value softsign(Call& call) {
  const Tensor x = call.input(0);
  return call.divide(x, call.add(call.apply(op::abs, x), 1));
}

Value mish(Call& call) {
  const Tensor x = call.input(0);
  return call.multiply(x, call.apply(op::tanh, softplus_of(call, x)));
}

Value gelu(Call& call) {
  using namespace std::numbers;
  const Tensor x = call.input(0);
  Tensor curve;
  if (call.choice("approximate", {"none", "tanh"}) == "none") {
    curve = call.apply(op::erf, call.multiply(x, 1 / sqrt2));
  } else {
    const Tensor cubic =
        call.multiply(call.add(call.multiply(call.multiply(x, x), 0.044715), 1), x);
    curve = call.apply(op::tanh, call.multiply(cubic, sqrt2 * inv_sqrtpi));
  }
  return call.multiply(call.multiply(call.add(curve, 1), x), 0.5);
}

Value sigmoid(Call& call) { return call.apply(op::sigmoid, call.input(0)); }

Value tanh(Call& call) { return call.apply(op::tanh, call.input(0)); }

constexpr Operator activation_table[] = {
    {"Celu", continuous_elu},
    {"Clip", clip},
    {"Elu", elu},
    {"Gelu", gelu},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", hard_swish},
    {"LeakyRelu", leaky_relu},
    {"Mish", mish},
    {"PRelu", parametric_relu},
    {"Relu", relu},
    {"Selu", scaled_elu},
    {"Sigmoid", sigmoid},
    {"Softplus", softplus},
    {"Softsign", softsign},
    {"Tanh", tanh},
    {"ThresholdedRelu", thresholded_relu},
};

}  // namespace

std::span<const Operator> activation_operators() { return activation_table; }

}  // namespace lacuna::onnx

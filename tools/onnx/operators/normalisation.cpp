// Softmax, and the operators that normalise by a mean and a variance.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// Before opset 13, softmax ran over all axes from the given one on.
Dims softmax_axes(const Call& call, int rank) {
  if (call.opset() < 13) return axes_from(checked_axis(call.integer("axis", 1), rank), rank);
  return {checked_axis(call.integer("axis", -1), rank)};
}

Tensor below_maximum(Call& call, const Tensor& x, const Dims& axes) {
  return call.subtract(x, call.reduce(Reducer::maximum, x, axes));
}

Value softmax(Call& call) {
  const Tensor x = call.input(0);
  const Dims axes = softmax_axes(call, x.rank());
  const Tensor powers = call.apply(op::exp, below_maximum(call, x, axes));
  return call.multiply(powers, call.divide(1, call.reduce(Reducer::sum, powers, axes)));
}

Value log_softmax(Call& call) {
  const Tensor x = call.input(0);
  const Dims axes = softmax_axes(call, x.rank());
  const Tensor shifted = below_maximum(call, x, axes);
  const Tensor total = call.reduce(Reducer::sum, call.apply(op::exp, shifted), axes);
  return call.subtract(shifted, call.apply(op::log, total));
}

/// In f32, whatever the type of x.
struct Moments {
  Tensor mean;
  Tensor variance;
  Tensor inverse_deviation;
  /// x with mean 0 and variance 1, in its own type.
  Tensor standardised;
};

Tensor inverse_deviation(Call& call, const Tensor& variance) {
  return call.apply(op::rsqrt, call.add(variance, call.real("epsilon", 1e-5F)));
}

Moments moments_of(Call& call, const Tensor& x, const Dims& axes) {
  const Tensor wide = call.convert(x, DataType::f32);
  const Tensor mean = call.mean(wide, axes);
  const Tensor centred = call.subtract(wide, mean);
  const Tensor variance = call.mean(call.multiply(centred, centred), axes);
  const Tensor inverse = inverse_deviation(call, variance);
  return {mean, variance, inverse, call.convert(call.multiply(centred, inverse), x.type())};
}

/// An input with a value for each channel, shaped to broadcast over x.
Tensor per_channel(Call& call, size_t index, const Tensor& x) {
  require_rank(x, 2, max_axes);
  Dims shape(x.rank(), 1);
  shape[1] = x.shape[1];
  return call.convert(call.reshape(call.input(index), shape), x.type());
}

Tensor scale_and_shift_channels(Call& call, const Tensor& x) {
  const Tensor scaled = call.multiply(x, per_channel(call, 1, x));
  return call.add(scaled, per_channel(call, 2, x));
}

Value layer_normalisation(Call& call) {
  const Tensor x = call.input(0);
  const int first = checked_axis(call.integer("axis", -1), x.rank());
  const Moments moments = moments_of(call, x, axes_from(first, x.rank()));
  call.set_output(1, moments.mean);
  call.set_output(2, moments.inverse_deviation);
  const Tensor scaled = call.multiply(moments.standardised, call.input(1));
  return call.has_input(2) ? call.add(scaled, call.input(2)) : scaled;
}

Value instance_normalisation(Call& call) {
  const Tensor x = call.input(0);
  return scale_and_shift_channels(call, moments_of(call, x, axes_from(2, x.rank())).standardised);
}

Value group_normalisation(Call& call) {
  const Tensor x = call.input(0);
  require_rank(x, 2, max_axes);
  const int64_t groups = std::max<int64_t>(call.integer("num_groups"), 1);
  const int64_t positions = count_elements({x.shape.begin() + 2, x.shape.end()});
  const Tensor grouped = call.reshape(x, {x.shape[0], groups, x.shape[1] / groups, positions});
  const Tensor standardised = moments_of(call, grouped, {2, 3}).standardised;
  // Until opset 21 the scale and the bias had a value for each group.
  if (call.opset() < 21) return call.reshape(scale_and_shift_channels(call, standardised), x.shape);
  return scale_and_shift_channels(call, call.reshape(standardised, x.shape));
}

Tensor batch_normalisation_in_training(Call& call, const Tensor& x) {
  Dims axes = axes_from(2, x.rank());
  axes.insert(axes.begin(), 0);
  const Moments moments = moments_of(call, x, axes);
  const float momentum = call.real("momentum", 0.9F);
  for (const size_t output : {1, 2}) {
    const Tensor kept = call.multiply(call.input(output + 2), momentum);
    const Tensor latest = call.reshape(output == 1 ? moments.mean : moments.variance, kept.shape);
    call.set_output(output, call.add(kept, call.multiply(latest, 1 - momentum)));
  }
  return scale_and_shift_channels(call, moments.standardised);
}

Value batch_normalisation(Call& call) {
  const Tensor x = call.input(0);
  require_rank(x, 2, max_axes);
  if (call.flag("training_mode")) return batch_normalisation_in_training(call, x);
  const Tensor inverse = inverse_deviation(call, per_channel(call, 4, x));
  const Tensor scale = call.multiply(per_channel(call, 1, x), inverse);
  const Tensor offset = call.multiply(per_channel(call, 3, x), scale);
  const Tensor shift = call.subtract(per_channel(call, 2, x), offset);
  return call.add(call.multiply(x, scale), shift);
}

Value local_response_normalisation(Call& call) {
  const Tensor x = call.input(0);
  require_rank(x, 2, max_axes);
  const int64_t size = call.integer("size");
  constexpr int64_t largest = 255;
  if (size < 1 || size > largest) fail("its size is {}, and must be from 1 to {}", size, largest);
  const Tensor wide = call.widen(x);
  const Tensor squares =
      call.pad(call.multiply(wide, wide), 1, (size - 1) / 2, size / 2, make_scalar(wide.type(), 0));
  Tensor sums = slice(squares, 1, 0, x.shape[1]);
  for (int64_t start = 1; start < size; ++start) {
    sums = call.add(sums, slice(squares, 1, start, x.shape[1]));
  }
  const Tensor base =
      call.add(call.multiply(sums, call.real("alpha", 1e-4F) / size), call.real("bias", 1));
  const Tensor exponent = call.multiply(call.apply(op::log, base), -call.real("beta", 0.75F));
  return call.convert(call.multiply(wide, call.apply(op::exp, exponent)), x.type());
}

constexpr Operator normalisation_table[] = {
    {"BatchNormalization", batch_normalisation},
    {"GroupNormalization", group_normalisation},
    {"InstanceNormalization", instance_normalisation},
    {"LRN", local_response_normalisation},
    {"LayerNormalization", layer_normalisation},
    {"LogSoftmax", log_softmax},
    {"Softmax", softmax},
};

}  // namespace

std::span<const Operator> normalisation_operators() { return normalisation_table; }

}  // namespace lacuna::onnx

#include "tools/onnx/lowering/value.h"

#include "isa/error.h"

namespace lacuna::onnx {
namespace {

/// A scale or a zero point in the form that Quantisation states.
Tensor aligned(const Tensor& parameter, const Tensor& x, int64_t axis) {
  if (const auto value = uniform_value(parameter)) return make_scalar(parameter.type(), *value);
  if (parameter.elements() == 1) return with_rank(parameter, 0);
  Tensor result = with_rank(parameter, x.rank());
  if (parameter.rank() == 1 && axis >= -x.rank() && axis < x.rank()) {
    result = move_axis(result, x.rank() - 1, static_cast<int>(axis < 0 ? axis + x.rank() : axis));
  } else if (parameter.rank() == 1) {
    fail("its scales lie along axis {}, which {} does not have", axis, to_string(x.shape));
  }
  if (common_shape(x.shape, result.shape) != x.shape) {
    fail("scales or zero points {} do not fit {}", to_string(result.shape), to_string(x.shape));
  }
  return result;
}

void check_parameters(DataType type, const Tensor& scale, const Tensor& zero) {
  if (scale.type() != DataType::f32) fail("its scale is {}, not float", name_of(scale.type()));
  if (is_real(type) || size_of(type) > 4 || zero.type() != type) {
    fail("{} values with a {} zero point are not quantised ones", name_of(type),
         name_of(zero.type()));
  }
}

std::optional<int32_t> fixed_zero(const Tensor& zero) {
  if (zero.rank() != 0 || !zero.is_constant()) return std::nullopt;
  return static_cast<int32_t>(static_cast<int64_t>(numbers_of(zero)[0]));
}

Argument scale_argument(const Tensor& scale) {
  return {.tensor = scale, .in_register = scale.is_constant() && scale.elements() == 1};
}

/// Slower than `vquant`, but it folds, and takes any zero points.
Tensor quantise_by_arithmetic(Builder& builder, const Tensor& x, const Tensor& scale,
                              const Tensor& zero) {
  const ElementTraits& range = traits_of(machine_type(zero.type()));
  const Tensor steps = builder.apply(op::round, builder.divide(x, scale));
  const Tensor shifted = builder.add(steps, builder.convert(zero, DataType::f32));
  return builder.convert(builder.clamp(shifted, range.lowest, range.highest), zero.type());
}

}  // namespace

Value quantised(const Tensor& integers, const Tensor& scale, const Tensor& zero, int64_t axis) {
  check_parameters(integers.type(), scale, zero);
  Value value = integers;
  value.quantisation = {.scale = aligned(scale, integers, axis),
                        .zero = aligned(zero, integers, axis),
                        .is_narrow = is_eight_bit(integers.type())};
  return value;
}

Value rearranged(Value value, const std::function<Tensor(const Tensor&)>& rearrange) {
  value.tensor = rearrange(value.tensor);
  if (!value.quantisation) return value;
  for (Tensor* parameter : {&value.quantisation->scale, &value.quantisation->zero}) {
    if (parameter->rank() != 0) *parameter = rearrange(*parameter);
  }
  return value;
}

Value with_one_zero(Builder& builder, Value value) {
  Quantisation& quantisation = *value.quantisation;
  if (fixed_zero(quantisation.zero)) return value;
  const DataType wider = is_eight_bit(value.tensor.type()) ? DataType::i16 : DataType::i32;
  const Tensor zeros = builder.convert(quantisation.zero, wider);
  value.tensor = builder.subtract(builder.convert(value.tensor, wider), zeros);
  quantisation.zero = make_scalar(wider, 0);
  return value;
}

Argument integers_of(const Value& value) {
  return {.tensor = value.tensor, .zero = *fixed_zero(value.quantisation->zero)};
}

Tensor real_values(Builder& builder, const Value& value) {
  if (!value.quantisation) return value.tensor;
  const Quantisation& quantisation = *value.quantisation;
  Tensor real;
  if (value.tensor.is_constant()) {
    const Tensor zero = builder.convert(quantisation.zero, DataType::f32);
    const Tensor steps = builder.subtract(builder.convert(value.tensor, DataType::f32), zero);
    real = builder.multiply(steps, quantisation.scale);
  } else {
    real = builder.emit_elementwise(
        "vdequant", DataType::f32, 0,
        {integers_of(with_one_zero(builder, value)), scale_argument(quantisation.scale)});
  }
  return quantisation.is_rectified ? builder.apply(op::maximum, real, 0) : real;
}

Tensor quantise(Builder& builder, const Value& value, const Tensor& scale, const Tensor& zero,
                int64_t axis) {
  const DataType type = zero.type();
  const Value target = quantised(make_tensor(type, value.tensor.shape), scale, zero, axis);
  const Quantisation& to = *target.quantisation;
  const std::optional<int32_t> to_zero = fixed_zero(to.zero);
  const auto is_positive = [](const Tensor& number) { return uniform_value(number) > 0; };
  const auto real = [&] { return builder.convert(real_values(builder, value), DataType::f32); };
  if (!to_zero || value.tensor.is_constant()) {
    return quantise_by_arithmetic(builder, real(), to.scale, to.zero);
  }

  Tensor result;
  bool is_rectified = *to_zero == traits_of(machine_type(type)).lowest;
  if (value.quantisation && is_positive(to.scale)) {
    const Quantisation& from = *value.quantisation;
    const Tensor ratio = builder.divide(from.scale, to.scale);
    const bool clamps = from.is_rectified && !is_rectified;
    if (value.tensor.type() == type && uniform_value(ratio) == 1 &&
        fixed_zero(from.zero) == to_zero && !clamps) {
      return value.tensor;
    }
    is_rectified |= clamps;
    result = builder.emit_elementwise(
        clamps ? "vrequant.relu" : "vrequant", type, *to_zero,
        {integers_of(with_one_zero(builder, value)), scale_argument(ratio)});
  } else {
    result =
        builder.emit_elementwise("vquant", type, *to_zero, {{real()}, scale_argument(to.scale)});
  }
  // A range that starts at zero is a ReLU that the quantiser folded, unless it is that of pixels.
  result.storage->is_likely_sparse =
      is_rectified && value.tensor.storage->role != Storage::Role::input;
  return result;
}

}  // namespace lacuna::onnx

// Dequantising is put off until something needs real numbers. A layer that is given quantised
// values multiplies the integers and returns its sums as another quantised value, and quantising
// that is one `vrequant`. So QDQ and QOperator models fuse alike, and no pattern is ever matched.
#pragma once

#include <functional>

#include "tools/onnx/lowering/builder.h"

namespace lacuna::onnx {

/// The real value is (integer - zero) * scale. Each of the two is a scalar, or else has the
/// integers' rank and broadcasts to them.
struct Quantisation {
  Tensor scale;
  Tensor zero;
  /// The integers began as 8 bits, so sums of their products fit the accumulators.
  bool is_narrow = false;
  /// A ReLU is pending too.
  bool is_rectified = false;
};

struct Value {
  Tensor tensor;
  std::optional<Quantisation> quantisation;

  Value(Tensor plain) : tensor(std::move(plain)) {}

  /// Whether it is quantised, and its elements can be moved about without their scale.
  bool has_one_scale() const {
    return quantisation && quantisation->scale.rank() == 0 && quantisation->zero.rank() == 0;
  }
};

/// `scale` and `zero` are scalars, vectors along `axis`, or of the integers' rank.
Value quantised(const Tensor& integers, const Tensor& scale, const Tensor& zero, int64_t axis);

/// Changes the order or the number of axes, of the scales too.
Value rearranged(Value value, const std::function<Tensor(const Tensor&)>& rearrange);

/// The same real values, with a constant scalar as their zero point.
Value with_one_zero(Builder& builder, Value value);

/// The integers and the zero point of a value that has just one.
Argument integers_of(const Value& value);

Tensor real_values(Builder& builder, const Value& value);

/// Integers of the type of `zero`. The parameters are as for `quantised`.
Tensor quantise(Builder& builder, const Value& value, const Tensor& scale, const Tensor& zero,
                int64_t axis);

}  // namespace lacuna::onnx

#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// Reduces these axes to length 1.
using Reduction = Tensor (*)(Call& call, const Tensor& x, const Dims& axes);

Tensor without_axes_unless_kept(const Call& call, Tensor x, const Dims& axes) {
  if (call.flag("keepdims", true)) return x;
  for (size_t i = axes.size(); i-- > 0;) x = remove_axis(x, static_cast<int>(axes[i]));
  return x;
}

Tensor lower_reduction(Call& call, Reduction reduction) {
  const Tensor x = call.input(0);
  Dims axes = checked_axes(call.integers("axes", 1).value_or(Dims()), x.rank());
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = first_integers(x.rank());
  const Tensor result = call.convert(reduction(call, call.widen(x), axes), x.type());
  return without_axes_unless_kept(call, result, axes);
}

template <Reduction reduction>
Value reduce(Call& call) {
  return lower_reduction(call, reduction);
}

Tensor sum(Call& call, const Tensor& x, const Dims& axes) {
  return call.reduce(Reducer::sum, x, axes);
}

Tensor maximum(Call& call, const Tensor& x, const Dims& axes) {
  return call.reduce(Reducer::maximum, x, axes);
}

Tensor minimum(Call& call, const Tensor& x, const Dims& axes) {
  return call.reduce(Reducer::minimum, x, axes);
}

Tensor mean(Call& call, const Tensor& x, const Dims& axes) { return call.mean(x, axes); }

Tensor sum_of_squares(Call& call, const Tensor& x, const Dims& axes) {
  return sum(call, call.multiply(x, x), axes);
}

Tensor norm_1(Call& call, const Tensor& x, const Dims& axes) {
  return sum(call, call.apply(op::abs, x), axes);
}

Tensor norm_2(Call& call, const Tensor& x, const Dims& axes) {
  return call.apply(op::sqrt, sum_of_squares(call, x, axes));
}

Value lp_normalisation(Call& call) {
  const Tensor given = call.input(0);
  const Tensor x = call.widen(given);
  const int64_t power = call.integer("p", 2);
  if (power != 1 && power != 2) fail("its p is {}, not 1 or 2", power);
  const Tensor norm =
      (power == 1 ? norm_1 : norm_2)(call, x, {checked_axis(call.integer("axis", -1), x.rank())});
  const Tensor divisor = call.select(call.apply(op::equal, norm, 0), 1, norm);
  return call.convert(call.divide(x, divisor), given.type());
}

Tensor log_sum(Call& call, const Tensor& x, const Dims& axes) {
  return call.apply(op::log, sum(call, x, axes));
}

Tensor log_sum_exp(Call& call, const Tensor& x, const Dims& axes) {
  const Tensor greatest = maximum(call, x, axes);
  const Tensor shift =
      call.select(call.apply(op::less, call.apply(op::abs, greatest), INFINITY), greatest, 0);
  return call.add(log_sum(call, call.apply(op::exp, call.subtract(x, shift)), axes), shift);
}

/// No instruction multiplies along an axis, so its halves are multiplied until one position is
/// left.
Tensor product(Call& call, const Tensor& x, const Dims& axes) {
  Tensor rest = x;
  for (const int64_t given : axes) {
    const auto axis = static_cast<int>(given);
    while (rest.shape[axis] != 1) {
      const int64_t half = std::max<int64_t>((rest.shape[axis] + 1) / 2, 1);
      rest = call.pad(rest, axis, 0, 2 * half - rest.shape[axis], make_scalar(x.type(), 1));
      rest = call.multiply(slice(rest, axis, 0, half), slice(rest, axis, half, half));
    }
  }
  return rest;
}

Tensor position_of_maximum(Call& call, const Tensor& x) {
  const int axis = checked_axis(call.integer("axis", 0), x.rank());
  const bool wants_last = call.flag("select_last_index");
  Tensor position =
      call.reduce(Reducer::position_of_maximum, wants_last ? reverse(x, axis) : x, axis);
  if (wants_last) position = call.subtract(x.shape[axis] - 1, position);
  return without_axes_unless_kept(call, position, {axis});
}

Value arg_max(Call& call) { return position_of_maximum(call, call.input(0)); }

Value arg_min(Call& call) {
  const Tensor x = call.input(0);
  // -1 - x reverses the order of integers, the lowest included.
  return position_of_maximum(call, is_real(x.type())
                                       ? call.apply(op::negate, x)
                                       : call.subtract(-1, call.convert(x, DataType::i32)));
}

/// Each round adds the sums from twice as far back.
Value cumulative_sum(Call& call) {
  Tensor x = call.input(0);
  const Dims given = call.input_integers(1);
  if (given.size() != 1) fail("it has {} axes, not one", given.size());
  const int axis = checked_axis(given[0], x.rank());
  const int64_t length = x.shape[axis];
  const auto delayed = [&](int64_t distance) {
    return call.pad(slice(x, axis, 0, length - distance), axis, distance, 0,
                    make_scalar(x.type(), 0));
  };
  if (call.flag("reverse")) x = reverse(x, axis);
  if (call.flag("exclusive") && length != 0) x = delayed(1);
  for (int64_t distance = 1; distance < length; distance *= 2) x = call.add(x, delayed(distance));
  return call.flag("reverse") ? reverse(x, axis) : x;
}

constexpr Operator reduction_table[] = {
    {"ArgMax", arg_max},
    {"ArgMin", arg_min},
    {"CumSum", cumulative_sum, 0b10},
    {"LpNormalization", lp_normalisation},
    {"ReduceL1", reduce<norm_1>, 0b10},
    {"ReduceL2", reduce<norm_2>, 0b10},
    {"ReduceLogSum", reduce<log_sum>, 0b10},
    {"ReduceLogSumExp", reduce<log_sum_exp>, 0b10},
    {"ReduceMax", reduce<maximum>, 0b10},
    {"ReduceMean", reduce<mean>, 0b10},
    {"ReduceMin", reduce<minimum>, 0b10},
    {"ReduceProd", reduce<product>, 0b10},
    {"ReduceSum", reduce<sum>, 0b10},
    {"ReduceSumSquare", reduce<sum_of_squares>, 0b10},
};

}  // namespace

std::span<const Operator> reduction_operators() { return reduction_table; }

}  // namespace lacuna::onnx

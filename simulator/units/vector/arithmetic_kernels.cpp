// Kernels that compute on lanes of one type: unary and binary operations, and selection.
#include "simulator/units/vector/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/vector/arithmetic_kernels.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/vector/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

using enum ElementType;

template <UnaryOperation operation>
HWY_INLINE Floats apply_to_floats(Floats x) {
  switch (operation) {
    case UnaryOperation::convert: return x;
    case UnaryOperation::absolute: return hn::Abs(x);
    case UnaryOperation::negate: return hn::Neg(x);
    case UnaryOperation::round: return round_lanes(x);
    // Highway's emulation loses the sign of a zero.
    case UnaryOperation::floor: return hn::CopySign(hn::Floor(x), x);
    case UnaryOperation::ceiling: return hn::CopySign(hn::Ceil(x), x);
    case UnaryOperation::exp: return exp_lanes(x);
    case UnaryOperation::log: return log_lanes(x);
    case UnaryOperation::sqrt: return hn::Sqrt(x);
    case UnaryOperation::rsqrt: return all(1) / hn::Sqrt(x);
    case UnaryOperation::tanh: return tanh_lanes(x);
    case UnaryOperation::sigmoid: return sigmoid_lanes(x);
    case UnaryOperation::erf: return erf_lanes(x);
  }
}

/// Lanes of 32 bits wrap, as the machine's do. Narrower ones stand for a result that is then
/// converted to their type, so they saturate.
template <class V>
HWY_INLINE V sum(V a, V b) {
  if constexpr (sizeof(hn::TFromV<V>) < 4) {
    return hn::SaturatedAdd(a, b);
  } else {
    return a + b;
  }
}

template <class V>
HWY_INLINE V difference(V a, V b) {
  if constexpr (sizeof(hn::TFromV<V>) < 4) {
    return hn::SaturatedSub(a, b);
  } else {
    return a - b;
  }
}

template <UnaryOperation operation, typename T>
void unary(uint8_t* results, const KernelInputs& inputs, size_t count) {
  const hn::ScalableTag<T> d;
  const Run source = inputs.sources[0];
  for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
    const auto x = load_run(d, source, index, lanes);
    if constexpr (std::is_floating_point_v<T>) {
      store_run(canonical_lanes(apply_to_floats<operation>(x)), results, index, lanes);
    } else {
      const auto negative = difference(hn::Zero(d), x);
      store_run(operation == UnaryOperation::negate ? negative : hn::Max(x, negative), results,
                index, lanes);
    }
  });
}

template <class V>
HWY_INLINE V product(V a, V b) {
  using T = hn::TFromV<V>;
  const hn::DFromV<V> d;
  if constexpr (sizeof(T) == 4) {
    return a * b;
  } else if constexpr (sizeof(T) == 2) {
    const V low = a * b;
    const V high = hn::MulHigh(a, b);
    const V limit = hn::Xor(hn::BroadcastSignBit(high), hn::Set(d, INT16_MAX));
    return hn::IfThenElse(high == hn::BroadcastSignBit(low), low, limit);
  } else {
    // Hosts cannot multiply bytes, so the odd and the even ones take turns in 16-bit lanes.
    const hn::RepartitionToWide<decltype(d)> pairs;
    const auto of_upper_bytes = [&](auto x, auto y) HWY_ATTR {
      return hn::Clamp(hn::ShiftRight<8>(x) * hn::ShiftRight<8>(y),
                       hn::Set(pairs, hwy::LimitsMin<T>()), hn::Set(pairs, hwy::LimitsMax<T>()));
    };
    const auto x = hn::BitCast(pairs, a);
    const auto y = hn::BitCast(pairs, b);
    return hn::OddEven(hn::BitCast(d, hn::ShiftLeft<8>(of_upper_bytes(x, y))),
                       hn::BitCast(d, of_upper_bytes(hn::ShiftLeft<8>(x), hn::ShiftLeft<8>(y))));
  }
}

HWY_INLINE Floats quotient(Floats a, Floats b) { return a / b; }

/// No host divides vectors of integers, but a quotient of doubles truncates to the exact answer.
HWY_INLINE Integers quotient(Integers a, Integers b) {
  const IntegerTag d;
  const hn::Half<IntegerTag> half;
  const hn::ScalableTag<double> doubles;
  const auto by_zero = b == hn::Zero(d);
  const auto by_minus_one = b == hn::Set(d, -1);
  const Integers divisor = hn::IfThenElse(hn::Or(by_zero, by_minus_one), hn::Set(d, 1), b);
  const auto divide = [&](auto top, auto bottom) HWY_ATTR {
    return hn::DemoteTo(half, hn::PromoteTo(doubles, top) / hn::PromoteTo(doubles, bottom));
  };
  const Integers result =
      hn::Combine(d, divide(hn::UpperHalf(half, a), hn::UpperHalf(half, divisor)),
                  divide(hn::LowerHalf(half, a), hn::LowerHalf(half, divisor)));
  return hn::IfThenElse(by_zero, hn::Set(d, -1), hn::IfThenElse(by_minus_one, hn::Neg(a), result));
}

template <BinaryOperation operation>
HWY_INLINE Integers shifted(Integers a, Integers b) {
  const hn::ScalableTag<uint32_t> d;
  const auto bits = hn::BitCast(d, a);
  const auto amount = hn::Min(hn::BitCast(d, b), hn::Set(d, 31));
  if (operation == BinaryOperation::shift_right_signed) {
    return a >> hn::BitCast(IntegerTag(), amount);
  }
  const auto result = operation == BinaryOperation::shift_left ? bits << amount : bits >> amount;
  return hn::BitCast(IntegerTag(), hn::IfThenElseZero(amount == hn::BitCast(d, b), result));
}

template <BinaryOperation operation, class V>
HWY_INLINE V apply(V a, V b) {
  using enum BinaryOperation;
  if constexpr (operation == add) return sum(a, b);
  if constexpr (operation == subtract) return difference(a, b);
  if constexpr (operation == multiply) return product(a, b);
  if constexpr (operation == divide) return quotient(a, b);
  if constexpr (operation == minimum) return min_lanes(a, b);
  if constexpr (operation == maximum) return max_lanes(a, b);
  if constexpr (is_shift(operation)) return shifted<operation>(a, b);
  if constexpr (operation == bitwise_and) return hn::And(a, b);
  if constexpr (operation == bitwise_or) return hn::Or(a, b);
  if constexpr (operation == bitwise_xor) return hn::Xor(a, b);
}

template <BinaryOperation operation, class V>
HWY_INLINE auto compare(V a, V b) {
  using enum BinaryOperation;
  if constexpr (operation == equal) {
    return a == b;
  } else if constexpr (operation == not_equal) {
    return hn::Not(a == b);
  } else if constexpr (operation == less) {
    return a < b;
  } else if constexpr (operation == greater) {
    return b < a;
  } else if constexpr (operation == greater_or_equal) {
    return compare<less_or_equal>(b, a);
  } else if constexpr (holds_floats<V>) {
    return a <= b;
  } else {
    return hn::Not(b < a);
  }
}

template <BinaryOperation operation, typename T>
void binary(uint8_t* results, const KernelInputs& inputs, size_t count) {
  const hn::ScalableTag<T> d;
  const Run first = inputs.sources[0];
  const Run second = inputs.sources[1];
  for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
    const auto a = load_run(d, first, index, lanes);
    const auto b = load_run(d, second, index, lanes);
    if constexpr (is_comparison(operation)) {
      store_marks(d, compare<operation>(a, b), results, index);
    } else {
      store_run(canonical_lanes(apply<operation>(a, b)), results, index, lanes);
    }
  });
}

template <BinaryOperation operation>
void binary_on_bits(uint8_t* results, const KernelInputs& inputs, size_t count) {
  binary<operation, uint8_t>(results, inputs, divide_up(count, 8));
}

template <typename T>
void select(uint8_t* results, const KernelInputs& inputs, size_t count) {
  const hn::ScalableTag<T> d;
  const std::array<Run, max_sources> sources = inputs.sources;
  for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
    const auto chosen =
        hn::IfThenElse(load_marks(d, sources[0], index), load_run(d, sources[1], index, lanes),
                       load_run(d, sources[2], index, lanes));
    store_run(canonical_lanes(chosen), results, index, lanes);
  });
}

template <UnaryOperation operation, ElementType lanes>
constexpr MapFunction unary_function() {
  constexpr bool changes_sign =
      operation == UnaryOperation::absolute || operation == UnaryOperation::negate;
  if constexpr (lanes == narrow_lanes(lanes) && operation != UnaryOperation::convert &&
                (lanes == f32 || changes_sign)) {
    return unary<operation, Lane<lanes>>;
  }
  return nullptr;
}

template <BinaryOperation operation, ElementType lanes>
constexpr MapFunction binary_function() {
  constexpr bool needs_32_bits = operation == BinaryOperation::divide || is_shift(operation);
  if constexpr (lanes == bit && is_logic(operation)) {
    return binary_on_bits<operation>;
  } else if constexpr (lanes != narrow_lanes(lanes) || (needs_32_bits && bits_of(lanes) < 32) ||
                       (lanes == f32 && (is_logic(operation) || is_shift(operation)))) {
    return nullptr;
  } else {
    return binary<operation, Lane<lanes>>;
  }
}

}  // namespace

MapKernel pick_unary(UnaryOperation operation, ElementType lanes) {
  const MapFunction function = with_constant<UnaryOperation::erf>(operation, [&](auto which) {
    return with_type(lanes,
                     [](auto type) { return unary_function<decltype(which)::value, type()>(); });
  });
  return {function, lanes, {lanes}};
}

MapKernel pick_binary(BinaryOperation operation, ElementType lanes) {
  const MapFunction function =
      with_constant<BinaryOperation::greater_or_equal>(operation, [&](auto which) {
        return with_type(
            lanes, [](auto type) { return binary_function<decltype(which)::value, type()>(); });
      });
  return {function, is_comparison(operation) ? bit : lanes, {lanes, lanes}};
}

MapKernel pick_select(ElementType lanes) {
  const MapFunction function =
      with_type(lanes, [](auto type) -> MapFunction { return select<Lane<narrow_lanes(type())>>; });
  lanes = narrow_lanes(lanes);
  return {function, lanes, {bit, lanes, lanes}, true};
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(pick_unary);
HWY_EXPORT(pick_binary);
HWY_EXPORT(pick_select);

MapKernel unary_kernel(UnaryOperation operation, ElementType lanes) {
  return HWY_DYNAMIC_DISPATCH(pick_unary)(operation, lanes);
}

MapKernel binary_kernel(BinaryOperation operation, ElementType lanes) {
  return HWY_DYNAMIC_DISPATCH(pick_binary)(operation, lanes);
}

MapKernel select_kernel(ElementType lanes) { return HWY_DYNAMIC_DISPATCH(pick_select)(lanes); }

}  // namespace lacuna
#endif

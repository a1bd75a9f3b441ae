// What the kernels share: the rules of isa/numeric.h for whole vectors, and access to runs.
#if defined(LACUNA_VECTOR_LANE_RULES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LACUNA_VECTOR_LANE_RULES_INL_H
#undef LACUNA_VECTOR_LANE_RULES_INL_H
#else
#define LACUNA_VECTOR_LANE_RULES_INL_H
#endif

#include <tuple>
#include <utility>

#include "isa/lanes-inl.h"
#include "isa/numeric.h"
#include "simulator/units/vector/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {

/// The host's type for a lane that holds one element. Bits are worked on as bytes.
template <ElementType type>
using Lane = std::tuple_element_t<
    static_cast<size_t>(type),
    std::tuple<uint8_t, int8_t, uint8_t, int16_t, int32_t, hwy::float16_t, uint16_t, float>>;

using IntegerTag = hn::ScalableTag<int32_t>;
using FloatTag = hn::ScalableTag<float>;
using Integers = hn::Vec<IntegerTag>;
using Floats = hn::Vec<FloatTag>;

template <class V>
inline constexpr bool holds_floats = std::is_floating_point_v<hn::TFromV<V>>;

/// `make(constant)` for the compile-time constant that equals `value`, which is at most `last`.
template <auto last, typename Make>
auto with_constant(decltype(last) value, Make make) {
  using Enum = decltype(last);
  if constexpr (last != Enum{}) {
    if (value != last) {
      return with_constant<static_cast<Enum>(static_cast<int>(last) - 1)>(value, make);
    }
  }
  return make(std::integral_constant<Enum, last>{});
}

template <typename Make>
auto with_type(ElementType type, Make make) {
  return with_constant<ElementType::f32>(type, make);
}

template <class D, typename Count>
HWY_INLINE hn::Vec<D> load_run(D d, Run run, size_t index, Count lanes) {
  return load_lanes(d, run.data + (index & run.index_mask) * sizeof(hn::TFromD<D>), lanes);
}

template <class V, typename Count>
HWY_INLINE void store_run(V values, uint8_t* run, size_t index, Count lanes) {
  store_lanes(values, run + index * sizeof(hn::TFromV<V>), lanes);
}

template <class D>
HWY_INLINE hn::Mask<D> load_marks(D d, Run run, size_t index) {
  index &= run.index_mask;
  if constexpr (hn::MaxLanes(d) >= 8) {
    return hn::LoadMaskBits(d, run.data + index / 8);
  } else {
    const std::array<uint8_t, 8> bits{static_cast<uint8_t>(run.data[index / 8] >> (index % 8))};
    return hn::LoadMaskBits(d, bits.data());
  }
}

/// Vectors of fewer than eight lanes share a byte, and must be stored in order.
template <class D>
HWY_INLINE void store_marks(D d, hn::Mask<D> marks, uint8_t* run, size_t index) {
  if constexpr (hn::MaxLanes(d) >= 8) {
    hn::StoreMaskBits(d, marks, run + index / 8);
  } else {
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(d, marks, bits.data());
    run[index / 8] = index % 8 == 0 ? bits[0] : run[index / 8] | bits[0] << (index % 8);
  }
}

template <class V>
HWY_INLINE V canonical_lanes(V values) {
  if constexpr (holds_floats<V>) {
    return hn::IfThenElse(hn::IsNaN(values), hn::Set(hn::DFromV<V>(), canonical_nan), values);
  } else {
    return values;
  }
}

/// To the nearest whole number, with ties to even.
HWY_INLINE Floats round_lanes(Floats values) {
#if HWY_TARGET == HWY_EMU128
  // Highway's emulation takes 0.49999997 to 1. From 2^23 on, floats have no fraction.
  const Floats whole = hn::Set(FloatTag(), 0x1p23F);
  const Floats size = hn::Abs(values);
  return hn::IfThenElse(size < whole, hn::CopySign(size + whole - whole, values), values);
#else
  return hn::Round(values);
#endif
}

/// `round_and_saturate` to i32.
HWY_INLINE Integers nearest_integers(Floats values) {
  const Floats numbers = hn::IfThenZeroElse(hn::IsNaN(values), values);
#if HWY_TARGET == HWY_EMU128
  const auto too_large = numbers >= hn::Set(FloatTag(), 0x1p31F);
  const Floats whole = round_lanes(hn::IfThenZeroElse(too_large, numbers));
  return hn::IfThenElse(hn::RebindMask(IntegerTag(), too_large), hn::Set(IntegerTag(), INT32_MAX),
                        hn::ConvertTo(IntegerTag(), whole));
#else
  return hn::NearestInt(numbers);
#endif
}

/// NaN if either is, and -0.0 rather than +0.0.
template <class V>
HWY_INLINE V min_lanes(V a, V b) {
  if constexpr (holds_floats<V>) {
    // Where neither is less, the two choices differ, and their bits together are the answer.
#if HWY_TARGET == HWY_EMU128
    return hn::Or(hn::IfThenElse(a < b, a, b), hn::IfThenElse(b < a, b, a));
#else
    return hn::Or(hn::Min(a, b), hn::Min(b, a));
#endif
  } else {
    return hn::Min(a, b);
  }
}

template <class V>
HWY_INLINE V max_lanes(V a, V b) {
  if constexpr (holds_floats<V>) {
    return hn::Neg(min_lanes(hn::Neg(a), hn::Neg(b)));
  } else {
    return hn::Max(a, b);
  }
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Kernels that change the type of elements: conversion and rescaling.
#include "simulator/units/vector/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/vector/conversion_kernels.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/vector/lane_rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

using enum ElementType;

/// A vector of elements of any type, as Integers or as Floats.
template <ElementType type, typename Count>
HWY_INLINE auto load_widened(Run run, size_t index, Count lanes) {
  const IntegerTag d;
  const hn::Rebind<uint16_t, IntegerTag> halves;
  if constexpr (type == bit) {
    return hn::IfThenElseZero(load_marks(d, run, index), hn::Set(d, 1));
  } else if constexpr (type == bf16) {
    return hn::BitCast(FloatTag(),
                       hn::ShiftLeft<16>(hn::PromoteTo(d, load_run(halves, run, index, lanes))));
  } else if constexpr (type == f16 && HWY_TARGET == HWY_EMU128) {
    // Highway's emulation knows neither infinity nor NaN.
    const auto bits = load_run(halves, run, index, lanes);
    float values[hn::MaxLanes(d)];
    for (size_t i = 0; i < hn::Lanes(d); ++i) values[i] = f16_to_f32(hn::ExtractLane(bits, i));
    return hn::LoadU(FloatTag(), values);
  } else {
    const auto elements = load_run(hn::Rebind<Lane<type>, IntegerTag>(), run, index, lanes);
    if constexpr (bits_of(type) == 32) {
      return elements;
    } else {
      return hn::PromoteTo(hn::ScalableTag<Lane<wide_lanes(type)>>(), elements);
    }
  }
}

/// Stores integers that are within the range of the type.
template <ElementType type, typename Count>
HWY_INLINE void store_exact(Integers values, uint8_t* run, size_t index, Count lanes) {
  if constexpr (type == i32) {
    store_run(values, run, index, lanes);
#if HWY_TARGET == HWY_AVX3_DL
  } else if constexpr (bits_of(type) == 8) {
    // Highway 1.0.3's TruncateTo picks the wrong bytes on this target.
    store_run(hn::Vec128<uint8_t>{_mm512_cvtepi32_epi8(values.raw)}, run, index, lanes);
#endif
  } else {
    const hn::Rebind<hwy::MakeUnsigned<Lane<type>>, IntegerTag> narrow;
    const auto bits = hn::BitCast(hn::ScalableTag<uint32_t>(), values);
    store_run(hn::TruncateTo(narrow, bits), run, index, lanes);
  }
}

template <ElementType type, class V, typename Count>
HWY_INLINE void store_narrowed(V values, uint8_t* run, size_t index, Count lanes) {
  const IntegerTag d;
  if constexpr (is_float(type) && !holds_floats<V>) {
    store_narrowed<type>(hn::ConvertTo(FloatTag(), values), run, index, lanes);
  } else if constexpr (!is_float(type) && holds_floats<V>) {
    store_narrowed<type>(nearest_integers(values), run, index, lanes);
  } else if constexpr (type == bit) {
    store_marks(d, values > hn::Zero(d), run, index);
  } else if constexpr (!is_float(type)) {
    const Integers clamped =
        hn::Clamp(values, hn::Set(d, traits_of(type).lowest), hn::Set(d, traits_of(type).highest));
    store_exact<type>(clamped, run, index, lanes);
  } else if constexpr (type == f32) {
    store_run(canonical_lanes(values), run, index, lanes);
  } else if constexpr (type == f16 && HWY_TARGET != HWY_EMU128) {
    const hn::Rebind<hwy::float16_t, FloatTag> halves;
    store_run(hn::DemoteTo(halves, canonical_lanes(values)), run, index, lanes);
  } else {
    // Highway truncates here. The compiler turns this loop back into vector code.
    float wide[hn::MaxLanes(d)];
    int32_t bits[hn::MaxLanes(d)];
    hn::StoreU(values, FloatTag(), wide);
    for (size_t i = 0; i < hn::Lanes(d); ++i) {
      bits[i] = type == f16 ? f32_to_f16(wide[i]) : f32_to_bf16(wide[i]);
    }
    store_exact<i16>(hn::LoadU(d, bits), run, index, lanes);
  }
}

template <ElementType from, ElementType to>
void convert(uint8_t* results, const KernelInputs& inputs, size_t count) {
  const Run source = inputs.sources[0];
  if constexpr (bits_of(from) <= 8 && bits_of(to) <= 8) {
    // Whole vectors of bytes do four times the work of widened ones.
    const hn::ScalableTag<Lane<from>> d;
    const auto lowest = hn::Set(d, std::max(traits_of(from).lowest, traits_of(to).lowest));
    const auto highest = hn::Set(d, std::min(traits_of(from).highest, traits_of(to).highest));
    for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
      const auto values = from == bit ? hn::IfThenElseZero(load_marks(d, source, index), highest)
                                      : load_run(d, source, index, lanes);
      if constexpr (to == bit) {
        store_marks(d, values > hn::Zero(d), results, index);
      } else {
        store_run(hn::Clamp(values, lowest, highest), results, index, lanes);
      }
    });
  } else {
    for_each_vector(IntegerTag(), count, [&](size_t index, auto lanes) HWY_ATTR {
      store_narrowed<to>(load_widened<from>(source, index, lanes), results, index, lanes);
    });
  }
}

template <ElementType from, ElementType to, bool divides>
void rescale(uint8_t* results, const KernelInputs& inputs, size_t count) {
  const IntegerTag d;
  const Run source = inputs.sources[0];
  const Run scales = inputs.sources[1];
  const Integers source_zero = hn::Set(d, inputs.source_zero);
  const Integers result_zero = hn::Set(d, inputs.result_zero);
  // Clamping before the zero is added keeps the sum from wrapping.
  const Integers low = hn::Set(d, saturate(i32, int64_t{inputs.low} - inputs.result_zero));
  const Integers high = hn::Set(d, saturate(i32, int64_t{inputs.high} - inputs.result_zero));
  for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
    Floats values;
    if constexpr (from == f32) {
      values = load_widened<from>(source, index, lanes);
    } else {
      values = hn::ConvertTo(FloatTag(), load_widened<from>(source, index, lanes) - source_zero);
    }
    const Floats scale = load_run(FloatTag(), scales, index, lanes);
    values = divides ? values / scale : values * scale;
    if constexpr (to == f32) {
      store_narrowed<to>(values, results, index, lanes);
    } else {
      const Integers steps = hn::Clamp(nearest_integers(values), low, high);
      store_exact<to>(steps + result_zero, results, index, lanes);
    }
  });
}

/// Bytes, which quantised networks are made of, are read and written in the same pass.
constexpr ElementType rescaled_lanes(ElementType type) {
  return bits_of(type) == 8 ? type : wide_lanes(type);
}

}  // namespace

MapKernel pick_conversion(ElementType source, ElementType destination) {
  const MapFunction function = with_type(source, [&](auto from) {
    return with_type(destination,
                     [](auto to) -> MapFunction { return convert<decltype(from)::value, to()>; });
  });
  return {function, destination, {source}};
}

MapKernel pick_rescale(Rescaling rescaling, ElementType source, ElementType destination) {
  const MapFunction function = with_type(source, [&](auto from) {
    return with_type(destination, [&](auto to) -> MapFunction {
      constexpr ElementType in = rescaled_lanes(decltype(from)::value);
      constexpr ElementType out = rescaled_lanes(to());
      if constexpr (out != f32) {
        if (rescaling == Rescaling::quantise) return rescale<in, out, true>;
      }
      return rescale<in, out, false>;
    });
  });
  return {function, rescaled_lanes(destination), {rescaled_lanes(source), f32}};
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(pick_conversion);
HWY_EXPORT(pick_rescale);

MapKernel conversion_kernel(ElementType from, ElementType to) {
  return HWY_DYNAMIC_DISPATCH(pick_conversion)(from, to);
}

MapKernel rescale_kernel(Rescaling rescaling, ElementType source, ElementType destination) {
  return HWY_DYNAMIC_DISPATCH(pick_rescale)(rescaling, source, destination);
}

}  // namespace lacuna
#endif

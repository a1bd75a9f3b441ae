// Kernels that test elements, marking each with a bit, and those that look elements up in a table.
#include "simulator/units/vector/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/vector/search_kernels.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/vector/lane_rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

using enum ElementType;

template <ElementType type>
using Unsigned = hwy::UnsignedFromSize<sizeof(Lane<type>)>;

template <typename T, typename Test>
HWY_INLINE void mark(uint8_t* marks, Run source, size_t count, Test test) {
  const hn::ScalableTag<T> d;
  for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
    store_marks(d, test(load_run(d, source, index, lanes)), marks, index);
  });
}

template <ElementType type>
void mark_nonzero(uint8_t* marks, const KernelInputs& inputs, size_t count) {
  using T = Unsigned<type>;
  const hn::ScalableTag<T> d;
  const auto mask = hn::Set(d, ZeroTest(type, 0).mask);
  mark<T>(marks, inputs.sources[0], count,
          [&](auto x) HWY_ATTR { return hn::Not(hn::And(x, mask) == hn::Zero(d)); });
}

template <typename T>
void mark_interval(uint8_t* marks, const KernelInputs& inputs, size_t count) {
  const hn::ScalableTag<T> d;
  if constexpr (std::is_floating_point_v<T>) {
    const Floats low = hn::Set(d, std::bit_cast<float>(inputs.low));
    const Floats high = hn::Set(d, std::bit_cast<float>(inputs.high));
    mark<T>(marks, inputs.sources[0], count,
            [&](Floats x) HWY_ATTR { return hn::And(x >= low, x <= high); });
  } else {
    // What is below the interval wraps around to lie above it, so one unsigned test does.
    const auto low = hn::Set(d, static_cast<T>(inputs.low));
    const auto width = hn::Set(d, static_cast<T>(int64_t{inputs.high} - inputs.low));
    mark<T>(marks, inputs.sources[0], count,
            [&](auto x) HWY_ATTR { return hn::Not(width < x - low); });
  }
}

/// Multiplying by the inverse of the divisor's odd part, modulo 2^32, maps its multiples to their
/// quotients and all else to larger numbers. The rotation does the same for its power of two.
void mark_multiples(uint8_t* marks, const KernelInputs& inputs, size_t count) {
  const hn::ScalableTag<uint32_t> d;
  const int twos = std::countr_zero(inputs.divisor);
  const uint32_t odd = inputs.divisor >> twos;
  uint32_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  const auto greatest_quotient = hn::Set(d, UINT32_MAX / inputs.divisor);
  mark<uint32_t>(marks, inputs.sources[0], count, [&](auto x) HWY_ATTR {
    const auto product =
        hn::BitCast(d, hn::Abs(hn::BitCast(IntegerTag(), x))) * hn::Set(d, inverse);
    const auto rotated =
        hn::Or(hn::ShiftRightSame(product, twos), hn::ShiftLeftSame(product, -twos & 31));
    return hn::Not(greatest_quotient < rotated);
  });
}

template <typename Index, typename Entry>
void look_up(uint8_t* results, const KernelInputs& inputs, size_t count) {
  const Run indices = inputs.sources[0];
  const uint8_t* const table = inputs.table;
#if HWY_TARGET == HWY_AVX3_DL
  if constexpr (sizeof(Index) == 1 && sizeof(Entry) == 1) {
    // The table fits in four registers, and Highway has no permutation of bytes across two.
    const hn::ScalableTag<uint8_t> d;
    const std::array quarters = {load_lanes(d, table), load_lanes(d, table + 64),
                                 load_lanes(d, table + 128), load_lanes(d, table + 192)};
    for_each_vector(d, count, [&](size_t index, auto lanes) HWY_ATTR {
      using V = hn::Vec<decltype(d)>;
      const V x = load_run(d, indices, index, lanes);
      const V lower{_mm512_permutex2var_epi8(quarters[0].raw, x.raw, quarters[1].raw)};
      const V upper{_mm512_permutex2var_epi8(quarters[2].raw, x.raw, quarters[3].raw)};
      store_run(hn::IfThenElse(x < hn::Set(d, 128), lower, upper), results, index, lanes);
    });
    return;
  }
#endif
  // Hosts run a gather instruction as one load for each lane, and no faster than this.
#pragma clang loop vectorize(disable) unroll_count(8)
  for (size_t i = 0; i < count; ++i) {
    const size_t index =
        load_unaligned<Index>(indices.data + (i & indices.index_mask) * sizeof(Index));
    std::memcpy(results + i * sizeof(Entry), table + index * sizeof(Entry), sizeof(Entry));
  }
}

}  // namespace

void gather_rows_kernel(uint8_t* results, const uint8_t* table, int64_t row_bytes, size_t size,
                        std::span<const uint32_t> rows) {
  for (const uint32_t row : rows) {
    copy_bytes(results, table + row * row_bytes, size);
    results += size;
  }
}

int64_t count_clear_groups_kernel(const uint8_t* marks, int64_t first, int64_t length,
                                  int64_t groups) {
  const int64_t step = marks_in_a_load / length * length;
  const uint64_t whole = (uint64_t{1} << step) - 1;
  const uint64_t last_bits = whole / ((uint64_t{1} << length) - 1) << (length - 1);
  const uint64_t other_bits = whole & ~last_bits;
  const auto marked_groups = [&](int64_t at) {
    const uint64_t bits = load_unaligned<uint64_t>(marks + (at >> 3)) >> (at & 7);
    // The sum carries into a group's last bit if any of its other bits is set.
    return (((bits & other_bits) + other_bits) | bits) & last_bits;
  };
  const int64_t end = first + groups * length;
#pragma clang loop vectorize(disable)
  for (; first + step <= end; first += step) groups -= std::popcount(marked_groups(first));
  return groups - std::popcount(marked_groups(first) & ((uint64_t{1} << (end - first)) - 1));
}

MapKernel pick_nonzero(ElementType source) {
  return {with_type(source, [](auto type) -> MapFunction { return mark_nonzero<type()>; }),
          bit,
          {source}};
}

MapKernel pick_interval(ElementType lanes) {
  const MapFunction function = with_type(lanes, [](auto type) -> MapFunction {
    return mark_interval<std::conditional_t<is_float(type()), float, Unsigned<type()>>>;
  });
  return {function, bit, {narrow_lanes(lanes)}};
}

MapKernel pick_multiple() { return {mark_multiples, bit, {i32}}; }

MapKernel pick_look_up(ElementType index, ElementType entry) {
  const MapFunction function = with_type(index, [&](auto from) {
    return with_type(entry, [](auto to) -> MapFunction {
      return look_up<Unsigned<decltype(from)::value>, Unsigned<to()>>;
    });
  });
  return {function, entry, {index}};
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(pick_nonzero);
HWY_EXPORT(pick_interval);
HWY_EXPORT(pick_multiple);
HWY_EXPORT(pick_look_up);
HWY_EXPORT(gather_rows_kernel);
HWY_EXPORT(count_clear_groups_kernel);

void gather_rows(uint8_t* results, const uint8_t* table, int64_t row_bytes, size_t size,
                 std::span<const uint32_t> rows) {
  HWY_DYNAMIC_DISPATCH(gather_rows_kernel)(results, table, row_bytes, size, rows);
}

int64_t count_clear_groups(const uint8_t* marks, int64_t first, int64_t length, int64_t groups) {
  return HWY_DYNAMIC_DISPATCH(count_clear_groups_kernel)(marks, first, length, groups);
}

MapKernel nonzero_kernel(ElementType type) { return HWY_DYNAMIC_DISPATCH(pick_nonzero)(type); }
MapKernel interval_kernel(ElementType lanes) { return HWY_DYNAMIC_DISPATCH(pick_interval)(lanes); }
MapKernel multiple_kernel() { return HWY_DYNAMIC_DISPATCH(pick_multiple)(); }

MapKernel look_up_kernel(ElementType index, ElementType entry) {
  return HWY_DYNAMIC_DISPATCH(pick_look_up)(index, entry);
}

}  // namespace lacuna
#endif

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

/// The lanes in which elements are tested against an interval.
template <ElementType type>
using Comparable = std::conditional_t<is_float(type), float, Unsigned<type>>;

template <typename T>
HWY_INLINE auto interval_test(const KernelInputs& inputs) {
  const hn::ScalableTag<T> d;
  if constexpr (std::is_floating_point_v<T>) {
    const Floats low = hn::Set(d, std::bit_cast<float>(inputs.low));
    const Floats high = hn::Set(d, std::bit_cast<float>(inputs.high));
    return [=](Floats x) HWY_ATTR { return hn::And(x >= low, x <= high); };
  } else {
    // What is below the interval wraps around to lie above it, so one unsigned test does.
    const auto low = hn::Set(d, static_cast<T>(inputs.low));
    const auto width = hn::Set(d, static_cast<T>(int64_t{inputs.high} - inputs.low));
    return [=](auto x) HWY_ATTR { return hn::Not(width < x - low); };
  }
}

template <typename T>
void mark_interval(uint8_t* marks, const KernelInputs& inputs, size_t count) {
  mark<T>(marks, inputs.sources[0], count, interval_test<T>(inputs));
}

template <typename T>
uint64_t count_interval(const Tile& tile, const KernelInputs& inputs) {
  const hn::ScalableTag<T> d;
  const auto test = interval_test<T>(inputs);
  uint64_t total = 0;
  for (size_t row = 0; row < tile.rows; ++row) {
    for_each_vector(d, tile.columns, [&](size_t index, auto lanes) HWY_ATTR {
      auto inside = test(load_run(d, {tile.row(row)}, index, lanes));
      if constexpr (std::is_integral_v<decltype(lanes)>) {
        inside = hn::And(inside, hn::FirstN(d, lanes));
      }
      total += hn::CountTrue(d, inside);
    });
  }
  return total;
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
  // Groups that fill whole words need no shifts, and the compiler takes many words at a time.
  const bool fills_words = first % 8 == 0 && 64 % length == 0;
  const int64_t step = fills_words ? 64 : marks_in_a_load / length * length;
  const uint64_t whole = UINT64_MAX >> (64 - step);
  const uint64_t last_bits = whole / ((uint64_t{1} << length) - 1) << (length - 1);
  const uint64_t other_bits = whole & ~last_bits;
  const auto marked_groups = [&](uint64_t bits) {
    // The sum carries into a group's last bit if any of its other bits is set.
    return (((bits & other_bits) + other_bits) | bits) & last_bits;
  };
  const auto marks_from = [&](int64_t at) {
    return load_unaligned<uint64_t>(marks + (at >> 3)) >> (at & 7);
  };
  const int64_t end = first + groups * length;
  const int64_t words = fills_words ? (end - first) / 64 : 0;
  for (int64_t word = 0; word < words; ++word) {
    groups -= std::popcount(marked_groups(load_unaligned<uint64_t>(marks + first / 8 + word * 8)));
  }
#pragma clang loop vectorize(disable)
  for (first += words * 64; first + step <= end; first += step) {
    groups -= std::popcount(marked_groups(marks_from(first)));
  }
  const uint64_t rest = (uint64_t{1} << (end - first)) - 1;
  return groups - std::popcount(marked_groups(marks_from(first)) & rest);
}

MapKernel pick_nonzero(ElementType source) {
  return {with_type(source, [](auto type) -> MapFunction { return mark_nonzero<type()>; }),
          bit,
          {source}};
}

MapKernel pick_interval(ElementType lanes) {
  const MapFunction function =
      with_type(lanes, [](auto type) -> MapFunction { return mark_interval<Comparable<type()>>; });
  return {function, bit, {narrow_lanes(lanes)}};
}

CountFunction pick_interval_counter(ElementType lanes) {
  return with_type(lanes,
                   [](auto type) -> CountFunction { return count_interval<Comparable<type()>>; });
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
HWY_EXPORT(pick_interval_counter);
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

CountFunction interval_counter(ElementType lanes) {
  return HWY_DYNAMIC_DISPATCH(pick_interval_counter)(lanes);
}

MapKernel look_up_kernel(ElementType index, ElementType entry) {
  return HWY_DYNAMIC_DISPATCH(pick_look_up)(index, entry);
}

}  // namespace lacuna
#endif

// Kernels that fold many elements into one, for reductions and pooling.
#include "simulator/units/vector/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/vector/fold_kernels.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/vector/lane_rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

template <Reduction reduction, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (reduction == Reduction::sum) return a + b;
  return reduction == Reduction::minimum ? min_lanes(a, b) : max_lanes(a, b);
}

template <Reduction reduction, class V>
HWY_INLINE hn::TFromV<V> fold_in_halves(V lanes) {
  if constexpr (hn::MaxLanes(hn::DFromV<V>()) == 1) {
    return hn::GetLane(lanes);
  } else {
    const hn::Half<hn::DFromV<V>> half;
    return fold_in_halves<reduction>(
        combine<reduction>(hn::LowerHalf(half, lanes), hn::UpperHalf(half, lanes)));
  }
}

template <Reduction reduction, typename T>
void fold_along(uint8_t* results, Tile tile, Partials& partials) {
  const hn::ScalableTag<T> d;
  using V = hn::Vec<decltype(d)>;
  constexpr size_t lanes = hn::MaxLanes(d);
  constexpr size_t vectors = sizeof(Partials) / sizeof(V);
  constexpr size_t step = vectors * lanes;
  const Partials start = partials;

  for (size_t row = 0; row < tile.rows; ++row) {
    const Run run{tile.row(row)};
    V totals[vectors];
    for (size_t i = 0; i < vectors; ++i) totals[i] = load_lanes(d, &start[i * sizeof(V)]);

    size_t at = 0;
    for (; at + 4 * step <= tile.columns; at += 4 * step) {
      for (size_t i = 0; i < vectors; ++i) {
        V next[4];
        for (size_t k = 0; k < 4; ++k) {
          next[k] = load_run(d, run, at + k * step + i * lanes, AllLanes{});
        }
        if constexpr (reduction == Reduction::sum) {
          totals[i] = totals[i] + next[0] + next[1] + next[2] + next[3];
        } else {
          // The order is free, so keep the chain that leads through the total short.
          totals[i] = combine<reduction>(totals[i],
                                         combine<reduction>(combine<reduction>(next[0], next[1]),
                                                            combine<reduction>(next[2], next[3])));
        }
      }
    }
    for (; at < tile.columns; at += step) {
#pragma unroll
      for (size_t i = 0; i < vectors; ++i) {
        const size_t first = at + i * lanes;
        if (first + lanes <= tile.columns) {
          totals[i] = combine<reduction>(totals[i], load_run(d, run, first, AllLanes{}));
        } else if (first < tile.columns) {
          const size_t rest = tile.columns - first;
          totals[i] = hn::IfThenElse(hn::FirstN(d, rest),
                                     combine<reduction>(totals[i], load_run(d, run, first, rest)),
                                     totals[i]);
        }
      }
    }

    for (size_t i = 0; i < vectors; ++i) store_lanes(totals[i], &partials[i * sizeof(V)]);
    for (size_t half = vectors / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) totals[i] = combine<reduction>(totals[i], totals[i + half]);
    }
    store_unaligned(results + row * sizeof(T), fold_in_halves<reduction>(totals[0]));
  }
}

template <Reduction reduction, typename T>
void fold_across(uint8_t* results, const uint8_t* start, Tile tile) {
  const hn::ScalableTag<T> d;
  constexpr size_t lanes = hn::MaxLanes(d);
  constexpr size_t vectors = 4;
  size_t at = 0;
  for (; at + vectors * lanes <= tile.columns; at += vectors * lanes) {
    hn::Vec<decltype(d)> totals[vectors];
    for (size_t i = 0; i < vectors; ++i) {
      totals[i] = load_run(d, {start}, at + i * lanes, AllLanes{});
    }
    for (size_t row = 0; row < tile.rows; ++row) {
      for (size_t i = 0; i < vectors; ++i) {
        totals[i] =
            combine<reduction>(totals[i], load_run(d, {tile.row(row)}, at + i * lanes, AllLanes{}));
      }
    }
    for (size_t i = 0; i < vectors; ++i) store_run(totals[i], results, at + i * lanes, AllLanes{});
  }
  for_each_vector(d, tile.columns - at, [&](size_t index, auto count) HWY_ATTR {
    auto total = load_run(d, {start}, at + index, count);
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < tile.rows; ++row) {
      total = combine<reduction>(total, load_run(d, {tile.row(row)}, at + index, count));
    }
    store_run(total, results, at + index, count);
  });
}

template <typename T>
size_t find(const uint8_t* run, size_t count, const uint8_t* element) {
  const hn::ScalableTag<T> d;
  const T sought = load_unaligned<T>(element);
  const auto matches = [&](auto x) HWY_ATTR {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(sought)) return hn::IsNaN(x);
    }
    return x == hn::Set(d, sought);
  };
  size_t at = 0;
  for (; at + 4 * hn::Lanes(d) < count; at += 4 * hn::Lanes(d)) {
    const auto in = [&](size_t vector) HWY_ATTR {
      return matches(load_run(d, {run}, at + vector * hn::Lanes(d), AllLanes{}));
    };
    if (!hn::AllFalse(d, hn::Or(hn::Or(in(0), in(1)), hn::Or(in(2), in(3))))) break;
  }
  for (; at + hn::Lanes(d) < count; at += hn::Lanes(d)) {
    const auto found = matches(load_run(d, {run}, at, AllLanes{}));
    if (!hn::AllFalse(d, found)) return at + hn::FindFirstTrue(d, found);
  }
  return at + hn::FindFirstTrue(d, matches(load_run(d, {run}, at, count - at)));
}

template <typename T>
void locate_across(uint8_t* maxima, uint8_t* positions, Tile tile, int32_t first_row) {
  const hn::ScalableTag<T> d;
  const IntegerTag integers;
  for_each_vector(d, tile.columns, [&](size_t index, auto lanes) HWY_ATTR {
    auto maximum = load_run(d, {maxima}, index, lanes);
    Integers position = load_run(integers, {positions}, index, lanes);
    for (size_t row = 0; row < tile.rows; ++row) {
      const auto x = load_run(d, {tile.row(row)}, index, lanes);
      auto exceeds = x > maximum;
      if constexpr (std::is_floating_point_v<T>) {
        exceeds = hn::Or(exceeds, hn::AndNot(hn::IsNaN(maximum), hn::IsNaN(x)));
      }
      maximum = hn::IfThenElse(exceeds, x, maximum);
      position = hn::IfThenElse(hn::RebindMask(integers, exceeds),
                                hn::Set(integers, static_cast<int32_t>(first_row + row)), position);
    }
    store_run(maximum, maxima, index, lanes);
    store_run(position, positions, index, lanes);
  });
}

template <Reduction reduction, ElementType source>
constexpr FoldKernels kernels_for() {
  constexpr ElementType lanes =
      reduction == Reduction::sum ? wide_lanes(source) : narrow_lanes(source);
  constexpr Reduction fold =
      reduction == Reduction::position_of_maximum ? Reduction::maximum : reduction;
  using T = Lane<lanes>;
  FoldKernels kernels{lanes, fold_along<fold, T>, fold_across<fold, T>, find<T>};
  if constexpr (sizeof(T) == 4) kernels.locate_across = locate_across<T>;
  return kernels;
}

}  // namespace

FoldKernels pick_folds(Reduction reduction, ElementType source) {
  return with_constant<Reduction::position_of_maximum>(reduction, [&](auto which) {
    return with_type(source,
                     [](auto type) { return kernels_for<decltype(which)::value, type()>(); });
  });
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(pick_folds);

FoldKernels fold_kernels(Reduction reduction, ElementType source) {
  return HWY_DYNAMIC_DISPATCH(pick_folds)(reduction, source);
}

}  // namespace lacuna
#endif

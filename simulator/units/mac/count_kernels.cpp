// The vectorised loops behind column_counts.h.
#include "simulator/units/mac/column_counts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/count_kernels.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

constexpr size_t chunk_bytes = 4096;
/// Tallies are as wide as the elements, and a byte holds this many rows.
constexpr size_t most_tallied_rows = 248;

template <typename T>
class Tallies {
 public:
  Tallies(ZeroTest test, Change change) : test_(test), change_(change) {}

  /// Each row stands for `folds` rows of `columns`, and fits a chunk.
  HWY_INLINE void count(uint32_t* counts, Rows from, size_t rows, size_t columns, size_t folds) {
    const size_t width = columns * folds;
    // The host's prefetcher follows only a few long rows at once.
    const size_t band_rows = width * sizeof(T) <= 128 ? most_tallied_rows : 8;
    for_each_piece({0, rows}, most_tallied_rows, [&](Span tallied) HWY_ATTR {
      for_each_piece(tallied, band_rows, [&](Span band) HWY_ATTR {
        add_rows(from.from(band.begin), band.size(), width, band.begin == tallied.begin);
      });
      flush(counts, columns, folds);
    });
  }

 private:
  HWY_INLINE void add_rows(Rows from, size_t rows, size_t width, bool is_first) {
    const hn::ScalableTag<T> d;
    const auto mask = hn::Set(d, test_.mask);
    const auto pattern = hn::Set(d, test_.pattern);
    for_each_vector(d, width, [&](size_t column, auto lanes) HWY_ATTR {
      const size_t byte = column * sizeof(T);
      const auto minus_one_if_zero = [&](size_t row) HWY_ATTR {
        auto bits = load_lanes(d, from[row] + byte, lanes);
        if constexpr (sizeof(T) > 1) bits = hn::And(bits, mask);
        return hn::VecFromMask(d, hn::Eq(bits, pattern));
      };
      auto tally = hn::Set(d, rows);
      if (!is_first) tally = hn::Add(tally, load_lanes(d, tallies_ + byte));
      auto other = rows % 2 == 0 ? hn::Zero(d) : minus_one_if_zero(rows - 1);
#pragma clang loop unroll(disable)
      for (size_t row = 0; row + 1 < rows; row += 2) {
        tally = hn::Add(tally, minus_one_if_zero(row));
        other = hn::Add(other, minus_one_if_zero(row + 1));
      }
      store_lanes(hn::Add(tally, other), tallies_ + byte);
    });
  }

  HWY_INLINE void flush(uint32_t* counts, size_t columns, size_t folds) const {
    const WordTag d;
    const hn::Rebind<T, WordTag> narrow;
    for_each_vector(d, columns, [&](size_t column, auto lanes) HWY_ATTR {
      auto total = hn::Zero(d);
#pragma clang loop unroll(disable)
      for (size_t fold = 0; fold < folds; ++fold) {
        const auto tally =
            load_lanes(narrow, tallies_ + (fold * columns + column) * sizeof(T), lanes);
        if constexpr (sizeof(T) == word_bytes) {
          total = hn::Add(total, tally);
        } else {
          total = hn::Add(total, hn::PromoteTo(d, tally));
        }
      }
      auto* const place = reinterpret_cast<uint8_t*>(counts + column);
      const auto before = load_lanes(d, place, lanes);
      store_lanes(change_ == Change::add ? hn::Add(before, total) : hn::Sub(before, total), place,
                  lanes);
    });
  }

  ZeroTest test_;
  Change change_;
  alignas(64) uint8_t tallies_[chunk_bytes];
};

template <typename T>
void tally_with(uint32_t* counts, Change change, Rows from, size_t rows, size_t columns,
                ZeroTest test) {
  Tallies<T> tallies(test, change);
  const size_t row_bytes = columns * sizeof(T);
  // Narrow rows that lie end to end are folded into longer ones that fill whole vectors.
  const size_t folds = vector_bytes >> std::countr_zero(row_bytes | vector_bytes);
  if (folds > 1 && static_cast<size_t>(from.stride_bytes) == row_bytes && rows >= 8 * folds &&
      folds * row_bytes <= chunk_bytes) {
    const size_t folded_rows = rows >> std::countr_zero(folds);
    tallies.count(counts, rows_at(from.data, folds * row_bytes), folded_rows, columns, folds);
    rows -= folded_rows * folds;
    if (rows == 0) return;
    from = from.from(folded_rows * folds);
  }
  for_each_piece({0, columns}, chunk_bytes / sizeof(T), [&](Span chunk) HWY_ATTR {
    tallies.count(counts + chunk.begin, from.from(0, chunk.begin * sizeof(T)), rows, chunk.size(),
                  1);
  });
}

}  // namespace

void tally_columns(uint32_t* counts, Change change, Rows from, size_t rows, size_t columns,
                   const Matrices& source) {
  const ZeroTest test(source.type, source.zero);
  switch (source.element_bytes()) {
    case 1: return tally_with<uint8_t>(counts, change, from, rows, columns, test);
    case 2: return tally_with<uint16_t>(counts, change, from, rows, columns, test);
    default: return tally_with<uint32_t>(counts, change, from, rows, columns, test);
  }
}

void add_counts(uint32_t* totals, Rows counts, size_t rows, size_t columns) {
  const WordTag d;
  for_each_vector(d, columns, [&](size_t column, auto lanes) HWY_ATTR {
    auto* const place = reinterpret_cast<uint8_t*>(totals + column);
    auto total = load_lanes(d, place, lanes);
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < rows; ++row) {
      total = hn::Add(total, load_lanes(d, counts[row] + column * word_bytes, lanes));
    }
    store_lanes(total, place, lanes);
  });
}

uint64_t dot_counts(const uint32_t* left, const uint32_t* right, size_t columns) {
  uint64_t sum = 0;
  for (size_t column = 0; column < columns; ++column) sum += uint64_t{left[column]} * right[column];
  return sum;
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(tally_columns);
HWY_EXPORT(add_counts);
HWY_EXPORT(dot_counts);

void tally_columns(uint32_t* counts, Change change, Rows from, size_t rows, size_t columns,
                   const Matrices& source) {
  HWY_DYNAMIC_DISPATCH(tally_columns)(counts, change, from, rows, columns, source);
}

void add_counts(uint32_t* totals, Rows counts, size_t rows, size_t columns) {
  HWY_DYNAMIC_DISPATCH(add_counts)(totals, counts, rows, columns);
}

uint64_t dot_counts(const uint32_t* left, const uint32_t* right, size_t columns) {
  return HWY_DYNAMIC_DISPATCH(dot_counts)(left, right, columns);
}

}  // namespace lacuna::mac
#endif

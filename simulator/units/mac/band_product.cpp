// A sparse factor times a dense one, either of which may be the weights. A band of the dense rows
// is transposed, so that each has a lane, and each sparse row sums its products with the band in
// registers.
#include "simulator/units/mac/products.h"
#include "simulator/units/mac/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/band_product.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

constexpr size_t widest_vectors = std::min<size_t>(64 / word_lanes, 8);
/// A wider band than one vector has to fit in this.
constexpr size_t most_wide_band_bytes = size_t{32} << 20;
constexpr size_t chunk_columns = 1024;
constexpr size_t chunk_rows = 64;

/// Adds a sparse row's products to the sums at `place`, or to 0 if they are not started.
template <class Math, size_t vectors>
HWY_INLINE void sum_row(uint8_t* place, bool is_started, const SparseLists& lists, size_t row,
                        const uint8_t* band) {
  const typename Math::Tag d;
  const uint32_t* const columns = lists.indices.data();
  const auto* const values = reinterpret_cast<const uint8_t*>(lists.values.data());
  const Span list = lists.list(row);
  hn::Vec<decltype(d)> sums[vectors];
  for (size_t i = 0; i < vectors; ++i) {
    sums[i] = is_started ? load_lanes(d, place + i * vector_bytes) : hn::Zero(d);
  }
#pragma clang loop unroll(disable)
  for (size_t at = list.begin; at < list.end; ++at) {
    const auto value = broadcast_word(d, values + at * word_bytes);
    const uint8_t* const factors = band + size_t{columns[at]} * vectors * vector_bytes;
#pragma unroll
    for (size_t i = 0; i < vectors; ++i) {
      sums[i] = Math::add_products(sums[i], load_lanes(d, factors + i * vector_bytes), value);
    }
  }
  if constexpr (std::is_same_v<Math, FloatMath>) {
    if (may_hold_nan(sums)) [[unlikely]] {
      return sum_row<SkippingFloatMath, vectors>(place, is_started, lists, row, band);
    }
  }
  for (size_t i = 0; i < vectors; ++i) store_lanes(Math::finish(sums[i]), place + i * vector_bytes);
}

template <class Math, size_t vectors = widest_vectors>
void sum_rows_of(Rows sums, bool is_started, const SparseLists& lists, Span rows,
                 const uint8_t* band) {
  if constexpr (vectors > 1) {
    if (sums.stride_bytes < static_cast<ptrdiff_t>(vectors * vector_bytes)) {
      return sum_rows_of<Math, vectors / 2>(sums, is_started, lists, rows, band);
    }
  }
  for (size_t row = rows.begin; row < rows.end; ++row) {
    sum_row<Math, vectors>(sums[row - rows.begin], is_started, lists, row, band);
  }
}

/// The host's own prefetcher does not follow so many short rows.
void prefetch(Rows from, size_t rows, size_t bytes) {
  for (size_t row = 0; row < rows; ++row) {
    for (size_t byte = 0; byte < bytes; byte += 64) __builtin_prefetch(from[row] + byte, 0, 2);
  }
}

class BandProduct {
 public:
  BandProduct(const Job& job, const SparseLists& lists, bool weights_are_sparse,
              const Matrices& dense, const Results& y)
      : job_(job), lists_(lists), weights_are_sparse_(weights_are_sparse), dense_(dense), y_(y) {}

  void multiply(size_t product, Span dense_rows) {
    const bool is_deep = job_.depth * widest_vectors * vector_bytes > most_wide_band_bytes;
    for_each_piece(dense_rows, (is_deep ? 1 : widest_vectors) * word_lanes,
                   [&](Span rows) HWY_ATTR { multiply_band(product, rows); });
  }

 private:
  void multiply_band(size_t product, Span dense_rows) {
    const size_t lanes = std::bit_ceil(std::max(dense_rows.size(), word_lanes));
    const size_t band_bytes = lanes * word_bytes;
    const Rows band = rows_at(band_.room_for(job_.depth * band_bytes), band_bytes);
    const Rows sums = rows_at(sums_.data(), band_bytes);
    if (dense_rows.size() < lanes) {
      std::memset(band.data, 0, job_.depth * band_bytes);
      sums_.fill(0);
    }
    for_each_piece(dense_rows, word_lanes, [&](Span rows) {
      for_each_piece({0, job_.depth}, chunk_columns, [&](Span columns) {
        transpose_words(band.from(columns.begin, (rows.begin - dense_rows.begin) * word_bytes),
                        stage_(dense_, {product, rows, columns}, wide_encoding(job_)), rows.size(),
                        columns.size());
      });
    });

    const size_t sparse_rows = weights_are_sparse_ ? job_.kernels : job_.positions;
    for_each_piece({0, sparse_rows}, chunk_rows, [&](Span rows) HWY_ATTR {
      const Span positions = weights_are_sparse_ ? dense_rows : rows;
      const Span kernels = weights_are_sparse_ ? rows : dense_rows;
      const Rows start = y_.start_at(product, positions.begin, kernels.begin);
      if (start.data != nullptr) move_sums(sums, start, positions.size(), kernels.size());
      const Rows results = y_.sums.at(product, positions.begin, kernels.begin);
      prefetch(results, positions.size(), kernels.size() * word_bytes);
      (job_.is_float ? sum_rows_of<FloatMath>
                     : sum_rows_of<WordMath>)(sums, start.data != nullptr, lists_,
                                              {product * sparse_rows + rows.begin,
                                               product * sparse_rows + rows.end},
                                              band.data);
      move_sums(results, sums, rows.size(), dense_rows.size());
    });
  }

  /// The band's sums lie along the kernels, like the results, only if the weights are the dense
  /// ones.
  void move_sums(Rows to, Rows from, size_t rows, size_t words) const {
    if (weights_are_sparse_) return transpose_words(to, from, rows, words);
    encode_rows(to, from, rows, words, y_.sums, wide_encoding(job_));
  }

  const Job& job_;
  const SparseLists& lists_;
  bool weights_are_sparse_;
  const Matrices& dense_;
  const Results& y_;
  Stage stage_;
  Scratch<uint8_t, 16384> band_;
  alignas(64) std::array<uint8_t, chunk_rows * widest_vectors * vector_bytes> sums_;
};

}  // namespace

void multiply_bands(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y) {
  const bool weights_are_sparse = w.sparse() != nullptr;
  const auto lists = (weights_are_sparse ? w : x).sparse_rows();
  Factor& other = weights_are_sparse ? x : w;
  const Matrices& dense = other.dense();
  const uint64_t steps = (lists->indices.size() + job.columns()) * other.rows() / 8;
  for_each_share(threads, tasks_for(threads, steps), {0, other.rows()}, widest_vectors * word_lanes,
                 [&](Span rows) HWY_ATTR {
                   BandProduct bands(job, *lists, weights_are_sparse, dense, y);
                   for (size_t product = 0; product < job.products; ++product) {
                     bands.multiply(product, rows);
                   }
                 });
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(multiply_bands);

bool suits_bands(const Job& job, const Factor& x, const Factor& w) {
  if ((x.sparse() == nullptr) == (w.sparse() == nullptr)) return false;
  // A deep band that is mostly empty lanes would be far larger than its rows.
  const size_t least_rows = job.depth <= 1 << 19 ? 4 : 16;
  return (x.sparse() == nullptr ? x : w).rows() >= least_rows;
}

void multiply_bands(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y) {
  HWY_DYNAMIC_DISPATCH(multiply_bands)(threads, job, x, w, y);
}

}  // namespace lacuna::mac
#endif

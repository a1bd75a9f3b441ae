// Products with a factor that stays in its columns. Walking the columns in order gives each sum its
// terms in order, and each value adds to the sums of its row.
#include "simulator/units/mac/products.h"
#include "simulator/units/mac/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/sparse_product.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

constexpr size_t chunk_columns = 128;
constexpr size_t wide_vectors = 4;
/// Fewer rows of the dense factor than this go one by one.
constexpr size_t least_band_rows = 4;

/// Adds `factor`, which is not zero, times a column's values to sums that lie `stride_bytes` apart.
template <class Math, typename T, typename Stride>
HWY_INLINE void add_column(uint8_t* sums, Stride stride_bytes, const uint32_t* rows,
                           const uint32_t* values, Span column, T factor) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t at = column.begin; at < column.end; ++at) {
    uint8_t* const sum = sums + ptrdiff_t{rows[at]} * stride_bytes;
    store_unaligned(
        sum, Math::add_product(load_unaligned<T>(sum), factor, std::bit_cast<T>(values[at])));
  }
}

constexpr std::integral_constant<ptrdiff_t, word_bytes> adjacent;

template <class Math>
void multiply_both_sparse(const Job& job, const SparseColumns& x, const SparseColumns& w,
                          const Matrices& y) {
  using T = hn::TFromD<typename Math::Tag>;
  for (size_t product = 0; product < job.products; ++product) {
    const Rows sums = y.at(product);
    for (size_t column = product * job.depth; column < (product + 1) * job.depth; ++column) {
      for (size_t at = x.starts[column]; at < x.starts[column + 1]; ++at) {
        add_column<Math>(sums[x.rows[at]], adjacent, w.rows.data(), w.values.data(),
                         w.column(column), std::bit_cast<T>(x.values[at]));
      }
    }
  }
}

/// A sparse factor times some rows of a dense one. Either may be the weights.
template <class Math>
class MixedProduct {
 public:
  MixedProduct(const Job& job, const Factor& sparse, bool weights_are_sparse, const Matrices& dense,
               const Matrices& y)
      : job_(job),
        sparse_(*sparse.sparse()),
        sparse_rows_(sparse.rows()),
        weights_are_sparse_(weights_are_sparse),
        dense_(dense),
        y_(y) {}

  void multiply(size_t product, Span rows) {
    while (!rows.empty()) {
      if (rows.size() > (wide_vectors - 1) * word_lanes) {
        rows.begin += multiply_band<wide_vectors>(product, rows);
      } else if (rows.size() >= least_band_rows) {
        rows.begin += multiply_band<1>(product, rows);
      } else if (weights_are_sparse_) {
        multiply_row(product, rows.begin, y_.at(product, rows.begin).data, adjacent);
        ++rows.begin;
      } else {
        const Rows sums = y_.at(product, 0, rows.begin);
        multiply_row(product, rows.begin++, sums.data, sums.stride_bytes);
      }
    }
  }

 private:
  using Tag = typename Math::Tag;
  using T = hn::TFromD<Tag>;

  template <typename Stride>
  void multiply_row(size_t product, size_t row, uint8_t* sums, Stride stride_bytes) {
    const uint32_t* const rows = sparse_.rows.data();
    const uint32_t* const values = sparse_.values.data();
    for_each_piece({0, job_.depth}, 4096, [&](Span columns) HWY_ATTR {
      const Rows staged = stage_(dense_, {product, {row, row + 1}, columns}, wide_encoding(job_));
      const uint32_t* const starts = &sparse_.starts[product * job_.depth + columns.begin];
      for (size_t column = 0; column < columns.size(); ++column) {
        const T factor = load_unaligned<T>(staged.data + column * word_bytes);
        if (factor == 0) continue;
        add_column<Math>(sums, stride_bytes, rows, values, {starts[column], starts[column + 1]},
                         factor);
      }
    });
  }

  /// Takes a row of the dense factor in each lane, and returns how many it took.
  template <size_t vectors>
  size_t multiply_band(size_t product, Span rows) {
    constexpr size_t band_bytes = vectors * vector_bytes;
    rows.end = std::min(rows.end, rows.begin + vectors * word_lanes);
    const Rows sums = rows_at(sums_.room_for(sparse_rows_ * band_bytes), band_bytes);
    alignas(64) std::array<uint8_t, chunk_columns * band_bytes> panel;
    if (rows.size() < vectors * word_lanes) {
      panel.fill(0);
      std::memset(sums.data, 0, sparse_rows_ * band_bytes);
    }

    if (weights_are_sparse_) {
      transpose_words(sums, y_.at(product, rows.begin), rows.size(), sparse_rows_);
    } else {
      encode_rows(sums, y_.at(product, 0, rows.begin), sparse_rows_, rows.size(), y_,
                  Encoding::words);
    }
    for_each_piece({0, job_.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
      transpose_words(rows_at(panel.data(), band_bytes),
                      stage_(dense_, {product, rows, columns}, wide_encoding(job_)), rows.size(),
                      columns.size());
      const size_t first = product * job_.depth + columns.begin;
      for (size_t column = 0; column < columns.size(); ++column) {
        add_band<vectors>(sums.data, panel.data() + column * band_bytes,
                          sparse_.column(first + column));
      }
    });
    if (weights_are_sparse_) {
      transpose_words(y_.at(product, rows.begin), sums, sparse_rows_, rows.size());
    } else {
      encode_rows(y_.at(product, 0, rows.begin), sums, sparse_rows_, rows.size(), y_,
                  Encoding::words);
    }
    return rows.size();
  }

  template <size_t vectors>
  HWY_INLINE void add_band(uint8_t* sums, const uint8_t* band, Span column) const {
    const Tag d;
    const uint32_t* const rows = sparse_.rows.data();
    const uint32_t* const values = sparse_.values.data();
    hn::Vec<Tag> factors[vectors];
    hn::Mask<Tag> skips[vectors];
    for (size_t i = 0; i < vectors; ++i) {
      factors[i] = load_lanes(d, band + i * vector_bytes);
      skips[i] = hn::Eq(factors[i], hn::Zero(d));
    }
    for (size_t at = column.begin; at < column.end; ++at) {
      const auto value = hn::Set(d, std::bit_cast<T>(values[at]));
      uint8_t* const row = sums + size_t{rows[at]} * vectors * vector_bytes;
#pragma unroll
      for (size_t i = 0; i < vectors; ++i) {
        const auto before = load_lanes(d, row + i * vector_bytes);
        const auto after = Math::add_products(before, factors[i], value);
        store_lanes(Math::is_float ? hn::IfThenElse(skips[i], before, after) : after,
                    row + i * vector_bytes);
      }
    }
  }

  const Job& job_;
  const SparseColumns& sparse_;
  size_t sparse_rows_;
  bool weights_are_sparse_;
  const Matrices& dense_;
  const Matrices& y_;
  Stage stage_;
  Scratch<uint8_t> sums_;
};

template <class Math>
void multiply_with(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Matrices& y) {
  if (x.sparse() != nullptr && w.sparse() != nullptr) {
    return multiply_both_sparse<Math>(job, *x.sparse(), *w.sparse(), y);
  }
  const Factor& sparse = w.sparse() != nullptr ? w : x;
  Factor& other = w.sparse() != nullptr ? x : w;
  const Matrices& dense = other.dense();
  const uint64_t steps = (sparse.sparse()->rows.size() + job.columns()) * other.rows() / 4;
  for_each_share(threads, tasks_for(threads, steps), {0, other.rows()}, wide_vectors * word_lanes,
                 [&](Span rows) HWY_ATTR {
                   MixedProduct<Math> mixed(job, sparse, &sparse == &w, dense, y);
                   for (size_t product = 0; product < job.products; ++product) {
                     mixed.multiply(product, rows);
                   }
                 });
}

}  // namespace

void multiply_sparse(HostThreads& threads, const Job& job, Factor& x, Factor& w,
                     const Matrices& sums) {
  (job.is_float ? multiply_with<FloatMath> : multiply_with<WordMath>)(threads, job, x, w, sums);
}

void finish_sums(const Job& job, const Matrices& sums) {
  if (!job.is_float) return;
  const SkippingFloatMath::Tag d;
  for (size_t product = 0; product < job.products; ++product) {
    for (size_t position = 0; position < job.positions; ++position) {
      uint8_t* const row = sums.at(product, position).data;
      for_each_vector(d, job.kernels, [&](size_t kernel, auto lanes) HWY_ATTR {
        uint8_t* const sum = row + kernel * word_bytes;
        store_lanes(SkippingFloatMath::finish(load_lanes(d, sum, lanes)), sum, lanes);
      });
    }
  }
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(multiply_sparse);
HWY_EXPORT(finish_sums);

void multiply_sparse(HostThreads& threads, const Job& job, Factor& x, Factor& w,
                     const Matrices& sums) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse)(threads, job, x, w, sums);
}

void finish_sums(const Job& job, const Matrices& sums) {
  HWY_DYNAMIC_DISPATCH(finish_sums)(job, sums);
}

}  // namespace lacuna::mac
#endif

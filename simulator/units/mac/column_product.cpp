// Products with a factor that stays in its columns. Each value adds to a sum in memory, and walking
// the columns in order gives each sum its terms in order.
#include "simulator/units/mac/products.h"
#include "simulator/units/mac/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/column_product.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

/// Adds `factor`, which is not zero, times a column's values to sums that lie `stride_bytes` apart.
template <class Math, typename T, typename Stride>
HWY_INLINE void add_column(uint8_t* sums, Stride stride_bytes, const uint32_t* rows,
                           const uint32_t* values, Span column, T factor) {
#pragma clang loop vectorize(disable) unroll_count(4)
  for (size_t at = column.begin; at < column.end; ++at) {
    uint8_t* const sum = sums + ptrdiff_t{rows[at]} * stride_bytes;
    store_unaligned(
        sum, Math::add_product(load_unaligned<T>(sum), factor, std::bit_cast<T>(values[at])));
  }
}

constexpr std::integral_constant<ptrdiff_t, word_bytes> adjacent;

template <class Math>
void add_both_sparse(const Job& job, size_t product, const SparseLists& x, const SparseLists& w,
                     Rows sums) {
  using T = hn::TFromD<typename Math::Tag>;
  for (size_t column = product * job.depth; column < (product + 1) * job.depth; ++column) {
    for (size_t at = x.starts[column]; at < x.starts[column + 1]; ++at) {
      add_column<Math>(sums[x.indices[at]], adjacent, w.indices.data(), w.values.data(),
                       w.list(column), std::bit_cast<T>(x.values[at]));
    }
  }
}

/// Adds the products of a sparse factor and one row of a dense one.
template <class Math, typename Stride>
void add_row(const Job& job, size_t product, const SparseLists& sparse, const Matrices& dense,
             size_t row, uint8_t* sums, Stride stride_bytes) {
  using T = hn::TFromD<typename Math::Tag>;
  const uint32_t* const rows = sparse.indices.data();
  const uint32_t* const values = sparse.values.data();
  Stage stage;
  for_each_piece({0, job.depth}, 4096, [=, &stage, &job, &sparse, &dense](Span columns) HWY_ATTR {
    const Rows staged = stage(dense, {product, {row, row + 1}, columns}, wide_encoding(job));
    const uint32_t* const starts = &sparse.starts[product * job.depth + columns.begin];
    uint8_t* const first_sum = sums;
    for (size_t column = 0; column < columns.size(); ++column) {
      const T factor = load_unaligned<T>(staged.data + column * word_bytes);
      if (factor == 0) continue;
      add_column<Math>(first_sum, stride_bytes, rows, values, {starts[column], starts[column + 1]},
                       factor);
    }
  });
}

template <class Math>
void add_products(const Job& job, size_t product, Factor& x, Factor& w, Rows sums) {
  if (x.sparse() == nullptr) {
    for (size_t position = 0; position < job.positions; ++position) {
      add_row<Math>(job, product, *w.sparse(), x.dense(), position, sums[position], adjacent);
    }
  } else if (w.sparse() == nullptr) {
    for (size_t kernel = 0; kernel < job.kernels; ++kernel) {
      add_row<Math>(job, product, *x.sparse(), w.dense(), kernel, sums.data + kernel * word_bytes,
                    sums.stride_bytes);
    }
  } else {
    add_both_sparse<Math>(job, product, *x.sparse(), *w.sparse(), sums);
  }
}

/// Copies one product's sums, or without a source clears them, and gives floats their one form of
/// zero and of NaN.
void settle(const Job& job, Rows to, Rows from) {
  const SkippingFloatMath::Tag d;
  const bool is_float = job.is_float;
  for (size_t position = 0; position < job.positions; ++position) {
    for_each_vector(d, job.kernels, [&](size_t kernel, auto lanes) HWY_ATTR {
      const size_t byte = kernel * word_bytes;
      const auto sums = from.data ? load_lanes(d, from[position] + byte, lanes) : hn::Zero(d);
      store_lanes(is_float ? SkippingFloatMath::finish(sums) : sums, to[position] + byte, lanes);
    });
  }
}

}  // namespace

void multiply_nothing(const Job& job, const Results& y) {
  for (size_t product = 0; product < job.products; ++product) {
    settle(job, y.sums.at(product), y.start_at(product));
  }
}

void multiply_columns(const Job& job, Factor& x, Factor& w, const Results& y) {
  for (size_t product = 0; product < job.products; ++product) {
    const Rows sums = y.sums.at(product);
    if (y.start_at(product).data != sums.data) settle(job, sums, y.start_at(product));
    (job.is_float ? add_products<FloatMath> : add_products<WordMath>)(job, product, x, w, sums);
    if (job.is_float) settle(job, sums, sums);
  }
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(multiply_nothing);
HWY_EXPORT(multiply_columns);

void multiply_nothing(const Job& job, const Results& y) {
  HWY_DYNAMIC_DISPATCH(multiply_nothing)(job, y);
}

void multiply_columns(const Job& job, Factor& x, Factor& w, const Results& y) {
  HWY_DYNAMIC_DISPATCH(multiply_columns)(job, x, w, y);
}

}  // namespace lacuna::mac
#endif

// Finds the sums that leave i32. Bounds of growing cost clear nearly all of them, from the types
// alone and then by the Cauchy-Schwarz inequality, and only the rest are summed again in 64 bits.
#include <cmath>

#include "simulator/units/mac/accounts.h"
#include "simulator/units/mac/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/overflow.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

constexpr size_t block_rows = 32;
constexpr size_t chunk_columns = 1024;

int64_t integer_at(const uint8_t* words, size_t index) {
  return load_unaligned<int32_t>(words + index * word_bytes);
}

int64_t dot(const uint8_t* left, const uint8_t* right, size_t count) {
  int64_t sum = 0;
  for (size_t i = 0; i < count; ++i) sum += integer_at(left, i) * integer_at(right, i);
  return sum;
}

/// The most by which an element can differ from zero.
double largest_magnitude(const Operand& operand) {
  const ElementTraits& traits = traits_of(operand.type());
  return std::max(traits.highest - operand.zero(), operand.zero() - traits.lowest);
}

/// The Euclidean length of each row of a factor, product by product.
struct Norms {
  std::vector<float> rows;
  double largest = 0;

  Norms(const Job& job, Factor& factor) : rows(job.products * factor.rows()) {
    Stage stage;
    std::vector<int64_t> squares;
    for (size_t product = 0; product < job.products; ++product) {
      squares.assign(factor.rows(), 0);
      if (const SparseLists* sparse = factor.sparse()) {
        const size_t end = sparse->starts[(product + 1) * job.depth];
        for (size_t at = sparse->starts[product * job.depth]; at < end; ++at) {
          const int64_t value = static_cast<int32_t>(sparse->values[at]);
          squares[sparse->indices[at]] += value * value;
        }
      } else {
        add_squares(squares.data(), job, product, factor, stage);
      }
      for (size_t row = 0; row < factor.rows(); ++row) {
        // Rounded up, so that a product of two is a bound.
        rows[product * factor.rows() + row] =
            std::sqrt(static_cast<double>(squares[row])) * 1.000001;
      }
    }
    largest = std::ranges::max(rows);
  }

  static void add_squares(int64_t* squares, const Job& job, size_t product, Factor& factor,
                          Stage& stage) {
    for_each_piece({0, factor.rows()}, block_rows, [&](Span block) HWY_ATTR {
      for_each_piece({0, job.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
        const Rows staged = stage(factor.dense(), {product, block, columns}, Encoding::words);
        for (size_t i = 0; i < block.size(); ++i) {
          squares[block.begin + i] += dot(staged[i], staged[i], columns.size());
        }
      });
    });
  }

  size_t bytes() const { return rows.size() * sizeof(float); }
};

class OverflowFinder {
 public:
  OverflowFinder(const Job& job, Factor& x, Factor& w, const Matrices* start)
      : job_(job), x_(x), w_(w), start_(start), room_(INT32_MAX - largest_start()) {}

  uint64_t count() {
    const auto depth = static_cast<double>(job_.depth);
    const double largest_activation = largest_magnitude(x_.operand());
    if (largest_activation * largest_magnitude(w_.operand()) * depth <= room_) return 0;
    const auto w_norms = w_.cached<Norms>(0, [&] { return Norms(job_, w_); });
    if (largest_activation * std::sqrt(depth) * w_norms->largest <= room_) return 0;
    const Norms x_norms(job_, x_);
    if (x_norms.largest * w_norms->largest <= room_) return 0;

    for (size_t product = 0; product < job_.products; ++product) {
      if (x_.sparse() != nullptr && w_.sparse() != nullptr) {
        check_both_sparse(product);
      } else if (x_.sparse() != nullptr || w_.sparse() != nullptr) {
        check_mixed(product);
      } else {
        check_dense(product, &x_norms.rows[product * job_.positions],
                    &w_norms->rows[product * job_.kernels]);
      }
    }
    return overflows_;
  }

 private:
  double largest_start() const {
    if (start_ == nullptr) return 0;
    int32_t lowest = 0;
    int32_t highest = 0;
    const size_t positions = start_->first.stride_bytes == 0 ? 1 : job_.positions;
    for (size_t product = 0; product < job_.products; ++product) {
      for (size_t position = 0; position < positions; ++position) {
        const uint8_t* const row = start_->at(product, position).data;
        for (size_t kernel = 0; kernel < job_.kernels; ++kernel) {
          lowest = std::min<int32_t>(lowest, integer_at(row, kernel));
          highest = std::max<int32_t>(highest, integer_at(row, kernel));
        }
      }
    }
    return std::max<double>(highest, -static_cast<double>(lowest));
  }

  void check(size_t product, size_t position, size_t kernel, int64_t sum) {
    if (start_ != nullptr) sum += integer_at(start_->at(product, position).data, kernel);
    if (sum < INT32_MIN || sum > INT32_MAX) ++overflows_;
  }

  void check_dense(size_t product, const float* x_norms, const float* w_norms) {
    const auto largest = [](const float* norms, Span rows) -> double {
      return *std::max_element(norms + rows.begin, norms + rows.end);
    };
    for_each_piece({0, job_.positions}, block_rows, [&](Span positions) HWY_ATTR {
      for_each_piece({0, job_.kernels}, block_rows, [&](Span kernels) HWY_ATTR {
        if (largest(x_norms, positions) * largest(w_norms, kernels) > room_) {
          check_block(product, positions, kernels);
        }
      });
    });
  }

  void check_block(size_t product, Span positions, Span kernels) {
    std::array<std::array<int64_t, block_rows>, block_rows> sums{};
    for_each_piece({0, job_.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
      const Rows x = stage_(x_.dense(), {product, positions, columns}, Encoding::words);
      const Rows w = other_stage_(w_.dense(), {product, kernels, columns}, Encoding::words);
      for (size_t i = 0; i < positions.size(); ++i) {
        for (size_t j = 0; j < kernels.size(); ++j) sums[i][j] += dot(x[i], w[j], columns.size());
      }
    });
    for (size_t i = 0; i < positions.size(); ++i) {
      for (size_t j = 0; j < kernels.size(); ++j) {
        check(product, positions.begin + i, kernels.begin + j, sums[i][j]);
      }
    }
  }

  static void add_column(int64_t* sums, const SparseLists& sparse, size_t column, int64_t factor) {
    for (size_t at = sparse.starts[column]; at < sparse.starts[column + 1]; ++at) {
      sums[sparse.indices[at]] += factor * static_cast<int32_t>(sparse.values[at]);
    }
  }

  void check_mixed(size_t product) {
    const bool weights_are_sparse = w_.sparse() != nullptr;
    const Factor& sparse = weights_are_sparse ? w_ : x_;
    Factor& other = weights_are_sparse ? x_ : w_;
    std::vector<int64_t> sums;
    for (size_t row = 0; row < other.rows(); ++row) {
      sums.assign(sparse.rows(), 0);
      for_each_piece({0, job_.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
        const Rows staged =
            stage_(other.dense(), {product, {row, row + 1}, columns}, Encoding::words);
        for (size_t i = 0; i < columns.size(); ++i) {
          add_column(sums.data(), *sparse.sparse(), product * job_.depth + columns.begin + i,
                     integer_at(staged.data, i));
        }
      });
      for (size_t i = 0; i < sums.size(); ++i) {
        check(product, weights_are_sparse ? row : i, weights_are_sparse ? i : row, sums[i]);
      }
    }
  }

  void check_both_sparse(size_t product) {
    const SparseLists& x = *x_.sparse();
    std::vector<int64_t> sums(job_.positions * job_.kernels);
    for (size_t column = product * job_.depth; column < (product + 1) * job_.depth; ++column) {
      for (size_t at = x.starts[column]; at < x.starts[column + 1]; ++at) {
        add_column(&sums[x.indices[at] * job_.kernels], *w_.sparse(), column,
                   static_cast<int32_t>(x.values[at]));
      }
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      check(product, i / job_.kernels, i % job_.kernels, sums[i]);
    }
  }

  const Job& job_;
  Factor& x_;
  Factor& w_;
  const Matrices* start_;
  /// What the products may add to any start without leaving i32.
  double room_;
  uint64_t overflows_ = 0;
  Stage stage_;
  Stage other_stage_;
};

}  // namespace

uint64_t count_overflows(const Job& job, Factor& x, Factor& w, const Matrices* start) {
  return OverflowFinder(job, x, w, start).count();
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(count_overflows);

uint64_t count_overflows(const Job& job, Factor& x, Factor& w, const Matrices* start) {
  return HWY_DYNAMIC_DISPATCH(count_overflows)(job, x, w, start);
}

}  // namespace lacuna::mac
#endif

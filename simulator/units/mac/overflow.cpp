// Finds the sums that leave i32, by steps of growing cost. Bounds from the types, and then by the
// Cauchy-Schwarz inequality, clear most jobs whole. A product of coarsened operands settles nearly
// every sum of the others, and only the rest are summed again in 64 bits.
#include <cmath>

#include "simulator/units/mac/accounts.h"
#include "simulator/units/mac/panel_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/overflow.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

constexpr size_t block_rows = 4 * tile_rows_multiple;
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

/// The greatest Euclidean length of a factor's rows.
struct Norm {
  double largest = 0;

  Norm(const Job& job, Factor& factor) {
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
      // Rounded up, so that what follows from it is a bound.
      largest =
          std::max(largest, std::sqrt(static_cast<double>(std::ranges::max(squares))) * 1.000001);
    }
  }

  static void add_squares(int64_t* squares, const Job& job, size_t product, Factor& factor,
                          Stage& stage) {
    for_each_piece({0, factor.rows()}, 8, [&](Span block) HWY_ATTR {
      for_each_piece({0, job.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
        const Rows staged = stage(factor.dense(), {product, block, columns}, Encoding::words);
        for (size_t i = 0; i < block.size(); ++i) {
          squares[block.begin + i] += dot(staged[i], staged[i], columns.size());
        }
      });
    });
  }

  size_t bytes() const { return sizeof largest; }
};

/// Rounds low bits off both factors: enough that they fit in halves, and that no sum can wrap.
struct Coarsening {
  unsigned bits = 1;
  /// The most by which a true sum differs from a coarse one, scaled back.
  int64_t error = 0;

  Coarsening(const Job& job, double x_norm, double w_norm) {
    double rounding_norm = 0;
    do {
      rounding_norm = std::ldexp(std::sqrt(static_cast<double>(job.depth)), bits++);
    } while ((x_norm + rounding_norm) * (w_norm + rounding_norm) > std::ldexp(INT32_MAX, 2 * bits));
    error = std::ceil(rounding_norm * (x_norm + w_norm + rounding_norm));
  }

  /// The block in halves, with 0 after an odd last one.
  Rows apply(Scratch<uint8_t>& room, Stage& stage, const Matrices& source,
             const Block& block) const {
    const size_t columns = block.columns.size();
    const size_t row_bytes = words_for(columns, Encoding::halves) * word_bytes;
    const Rows coarse = rows_at(room.room_for(block.rows.size() * row_bytes), row_bytes);
    const unsigned shift = bits;
    for_each_piece(block.rows, 4, [&](Span rows) HWY_ATTR {
      const Rows exact = stage(source, {block.product, rows, block.columns}, Encoding::words);
      for (size_t row = 0; row < rows.size(); ++row) {
        uint8_t* const halves = coarse[rows.begin - block.rows.begin + row];
        const uint8_t* const words = exact[row];
        store_unaligned<uint32_t>(halves + row_bytes - word_bytes, 0);
        for (size_t i = 0, count = columns; i < count; ++i) {
          const auto value = load_unaligned<int32_t>(words + i * word_bytes);
          store_unaligned<int16_t>(halves + 2 * i, (value + (1 << (shift - 1))) >> shift);
        }
      }
    });
    return coarse;
  }
};

class OverflowFinder {
 public:
  OverflowFinder(const Job& job, Factor& x, Factor& w, const Matrices* start)
      : job_(job), x_(x), w_(w), start_(start), room_(INT32_MAX - largest_start()) {}

  uint64_t count() {
    const auto depth = static_cast<double>(job_.depth);
    const double largest_activation = largest_magnitude(x_.operand());
    if (largest_activation * largest_magnitude(w_.operand()) * depth <= room_) return 0;
    const double w_norm = w_.cached<Norm>(0, [&] { return Norm(job_, w_); })->largest;
    if (largest_activation * std::sqrt(depth) * w_norm <= room_) return 0;
    const double x_norm = Norm(job_, x_).largest;
    if (x_norm * w_norm <= room_) return 0;

    for (size_t product = 0; product < job_.products; ++product) {
      if (x_.sparse() != nullptr && w_.sparse() != nullptr) {
        check_both_sparse(product);
      } else if (x_.sparse() != nullptr || w_.sparse() != nullptr) {
        check_mixed(product);
      } else {
        check_dense(product, Coarsening(job_, x_norm, w_norm));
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

  int64_t start_of(size_t product, size_t position, size_t kernel) const {
    return start_ == nullptr ? 0 : integer_at(start_->at(product, position).data, kernel);
  }

  void check(size_t product, size_t position, size_t kernel, int64_t products) {
    const int64_t sum = start_of(product, position, kernel) + products;
    if (sum < INT32_MIN || sum > INT32_MAX) ++overflows_;
  }

  void check_dense(size_t product, const Coarsening& coarsening) {
    for_each_piece({0, job_.positions}, block_rows, [&](Span positions) HWY_ATTR {
      for_each_piece({0, job_.kernels}, host_shape().panel_kernels, [&](Span kernels) HWY_ATTR {
        const Rows estimates = estimate(product, positions, kernels, coarsening);
        uint64_t certain = 0;
        for (size_t position = positions.begin; position < positions.end; ++position) {
          const uint8_t* const row = estimates[position - positions.begin];
          for (size_t kernel = kernels.begin; kernel < kernels.end; ++kernel) {
            const int64_t sum = (integer_at(row, kernel - kernels.begin) << 2 * coarsening.bits) +
                                start_of(product, position, kernel);
            const int64_t excess = std::abs(sum) - INT32_MAX;
            if (std::abs(excess) > coarsening.error + 1) {
              certain += excess > 0 ? 1 : 0;
            } else {
              check(product, position, kernel, exact_sum(product, position, kernel));
            }
          }
        }
        overflows_ += certain;
      });
    });
  }

  Rows estimate(size_t product, Span positions, Span kernels, const Coarsening& coarsening) {
    const size_t row_bytes = round_up(kernels.size() * word_bytes, widest_vector_bytes);
    PanelProduct coarse{
        .encoding = Encoding::halves,
        .rows = positions.size(),
        .kernels = kernels.size(),
        .sums = rows_at(sums_room_.room_for(positions.size() * row_bytes), row_bytes)};
    for_each_piece({0, job_.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
      coarse.words = words_for(columns.size(), Encoding::halves);
      coarse.panel = rows_at(panel_room_.room_for(coarse.words * row_bytes), row_bytes);
      if (kernels.size() * word_bytes < row_bytes) {
        std::memset(coarse.panel.data, 0, coarse.words * row_bytes);
      }
      transpose_words(
          coarse.panel,
          coarsening.apply(coarse_room_, stage_, w_.dense(), {product, kernels, columns}),
          kernels.size(), coarse.words);
      coarse.activations =
          coarsening.apply(coarse_room_, stage_, x_.dense(), {product, positions, columns});
      multiply_panel(coarse);
      coarse.start = coarse.sums;
    });
    return coarse.sums;
  }

  int64_t exact_sum(size_t product, size_t position, size_t kernel) {
    int64_t sum = 0;
    for_each_piece({0, job_.depth}, chunk_columns, [&](Span columns) HWY_ATTR {
      const Rows x =
          stage_(x_.dense(), {product, {position, position + 1}, columns}, Encoding::words);
      const Rows w =
          other_stage_(w_.dense(), {product, {kernel, kernel + 1}, columns}, Encoding::words);
      sum += dot(x.data, w.data, columns.size());
    });
    return sum;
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
  Scratch<uint8_t> coarse_room_;
  Scratch<uint8_t> panel_room_;
  Scratch<uint8_t> sums_room_;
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

#include "simulator/units/mac/panel_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/panel_kernel.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

// A tile's sums, one vector of each weight and one activation fill the 32 or 16 registers.
constexpr size_t panel_vectors = HWY_TARGET == HWY_AVX3_DL ? 4 : 2;
constexpr size_t tile_sums = HWY_TARGET == HWY_AVX3_DL ? 24 : 12;

/// The float sums of some rows, one vector at a time, for when a NaN may stem from 0 x inf.
HWY_NOINLINE void multiply_skipping_zeros(const PanelProduct& job, Span rows) {
  using Math = SkippingFloatMath;
  const Math::Tag d;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    for_each_vector(d, job.kernels, [&](size_t kernel, auto lanes) HWY_ATTR {
      const size_t byte = kernel * word_bytes;
      auto sum = job.start.data ? load_lanes(d, job.start[row] + byte, lanes) : hn::Zero(d);
      for (size_t word = 0; word < job.words; ++word) {
        sum = Math::add_products(sum, broadcast_word(d, job.activations[row] + word * word_bytes),
                                 load_lanes(d, job.panel[word] + byte));
      }
      store_lanes(Math::finish(sum), job.sums[row] + byte, lanes);
    });
  }
}

/// A tile of sums in registers. `Count` is the length of each row's last vector.
template <class Math, size_t rows, size_t vectors, typename Count>
class Tile {
 public:
  HWY_INLINE Tile(const PanelProduct& job, size_t first_row, Count last_lanes)
      : first_row_(first_row), last_lanes_(last_lanes) {
    const uint8_t* const offsets = Math::is_float ? nullptr : job.kernel_offsets;
    for_each_sum([&](size_t, size_t, Vector& sum, auto) HWY_ATTR { sum = hn::Zero(d); });
    if (offsets != nullptr) {
      for_each_sum([&](size_t, size_t byte, Vector& sum, auto)
                       HWY_ATTR { sum = load_lanes(d, offsets + byte); });
    }
  }

  HWY_INLINE void add_rows(Rows source) {
    if (source.data == nullptr) return;
    source = source.from(first_row_);
    for_each_sum([&](size_t row, size_t byte, Vector& sum, auto lanes) HWY_ATTR {
      const auto loaded = load_lanes(d, source[row] + byte, lanes);
      sum = Math::is_float ? loaded : hn::Add(sum, loaded);
    });
  }

  HWY_INLINE void add_row_offsets(const uint32_t* offsets) {
    if (offsets == nullptr) return;
    for_each_sum([&](size_t row, size_t, Vector& sum, auto)
                     HWY_ATTR { sum = hn::Add(sum, hn::Set(d, offsets[first_row_ + row])); });
  }

  HWY_INLINE void add_products(const PanelProduct& job) {
    Rows activations = job.activations.from(first_row_);
    const uint8_t* panel = job.panel.data;
    const uint8_t* const end = job.panel[job.words];
#pragma clang loop unroll(disable)
    do {
      Vector weights[vectors];
#pragma unroll
      for (size_t i = 0; i < vectors; ++i) weights[i] = load_lanes(d, panel + i * vector_bytes);
#pragma unroll
      for (size_t row = 0; row < rows; ++row) {
        const Vector activation = broadcast_word(d, activations[row]);
#pragma unroll
        for (size_t i = 0; i < vectors; ++i) {
          sums_[row * vectors + i] =
              Math::add_products(sums_[row * vectors + i], activation, weights[i]);
        }
      }
      activations.data += word_bytes;
      panel += job.panel.stride_bytes;
    } while (panel != end);
  }

  HWY_INLINE bool needs_redoing() const { return may_hold_nan(sums_); }

  HWY_INLINE void store(Rows destination) {
    destination = destination.from(first_row_);
    for_each_sum([&](size_t row, size_t byte, Vector& sum, auto lanes)
                     HWY_ATTR { store_lanes(Math::finish(sum), destination[row] + byte, lanes); });
  }

 private:
  using Vector = hn::Vec<typename Math::Tag>;
  static constexpr typename Math::Tag d{};

  template <typename Visitor>
  HWY_INLINE void for_each_sum(Visitor visit) {
#pragma unroll
    for (size_t row = 0; row < rows; ++row) {
#pragma unroll
      for (size_t i = 0; i + 1 < vectors; ++i) {
        visit(row, i * vector_bytes, sums_[row * vectors + i], AllLanes{});
      }
      visit(row, (vectors - 1) * vector_bytes, sums_[(row + 1) * vectors - 1], last_lanes_);
    }
  }

  Vector sums_[rows * vectors];
  size_t first_row_;
  Count last_lanes_;
};

/// Multiplies as many tiles of this height as fit from `row` on, and returns the row after them.
template <class Math, size_t rows, size_t vectors>
HWY_NOINLINE size_t multiply_tiles(const PanelProduct& shared_job, size_t row) {
  // The stores could alias the caller's copy, whose fields would be read again after each.
  const PanelProduct job = shared_job;
  const size_t last_lanes = job.kernels - (vectors - 1) * word_lanes;
  for (; row + rows <= job.rows; row += rows) {
    Tile<Math, rows, vectors, size_t> tile(job, row, last_lanes);
    if constexpr (Math::is_float) {
      tile.add_rows(job.start);
      tile.add_products(job);
      if (tile.needs_redoing()) [[unlikely]] {
        multiply_skipping_zeros(shared_job, {row, row + rows});
        continue;
      }
    } else {
      tile.add_products(job);
      tile.add_rows(job.start);
      tile.add_row_offsets(job.row_offsets);
    }
    tile.store(job.sums);
  }
  return row;
}

template <class Math, size_t vectors = panel_vectors>
void multiply_rows(const PanelProduct& job) {
  if constexpr (vectors > 1) {
    if (job.kernels <= (vectors - 1) * word_lanes) return multiply_rows<Math, vectors - 1>(job);
  }
  constexpr size_t tall = std::min<size_t>(tile_sums / vectors, 8);
  static_assert(tile_rows_multiple % tall == 0);
  size_t row = 0;
  if (job.rows >= tall) row = multiply_tiles<Math, tall, vectors>(job, row);
  if (job.rows - row >= 2) row = multiply_tiles<Math, 2, vectors>(job, row);
  if (job.rows > row) multiply_tiles<Math, 1, vectors>(job, row);
}

/// Calls `body` with the arithmetic for activations of an integer encoding.
template <typename Body>
HWY_INLINE void with_integer_math([[maybe_unused]] Encoding encoding, Body body) {
#if HWY_TARGET == HWY_AVX3_DL
  if (encoding == Encoding::unsigned_bytes) return body(ByteMath());
#endif
  body(HalfMath());
}

}  // namespace

HostShape host_shape() {
  return {word_lanes, panel_vectors * word_lanes, HWY_TARGET == HWY_AVX3_DL};
}

void multiply_panel(const PanelProduct& job) {
  if (job.encoding == Encoding::floats) return multiply_rows<FloatMath>(job);
  with_integer_math(job.encoding, [&]<class Math>(Math) HWY_ATTR { multiply_rows<Math>(job); });
}

void offset_kernels(Rows panel, size_t words, Encoding encoding, uint32_t activation_zero,
                    uint32_t sum_of_zeros) {
  const WordTag d;
  with_integer_math(encoding, [&]<class Math>(Math) HWY_ATTR {
    for_each_vector(d, panel.stride_bytes / word_bytes, [&](size_t kernel, auto lanes) HWY_ATTR {
      const size_t byte = kernel * word_bytes;
      auto shortfall = hn::Set(d, sum_of_zeros);
#pragma clang loop unroll(disable)
      for (size_t word = 0; word < words; ++word) {
        const auto weights = load_lanes(d, panel[word] + byte, lanes);
        shortfall = hn::Sub(shortfall, Math::add_products(hn::Zero(d), Math::ones(), weights));
      }
      store_lanes(hn::Mul(shortfall, hn::Set(d, activation_zero)), panel[words] + byte, lanes);
    });
  });
}

void sum_rows(uint32_t* sums, Rows from, size_t rows, size_t columns, Encoding encoding,
              uint32_t factor) {
  const WordTag d;
  const hn::Repartition<uint8_t, WordTag> bytes;
  with_integer_math(encoding, [&]<class Math>(Math) HWY_ATTR {
    for (size_t row = 0; row < rows; ++row) {
      auto sum = hn::Zero(d);
      for_each_vector(
          bytes, columns * element_bytes_of(encoding), [&](size_t at, auto lanes) HWY_ATTR {
            const auto activations = hn::BitCast(d, load_lanes(bytes, from[row] + at, lanes));
            sum = Math::add_products(sum, activations, Math::ones());
          });
      sums[row] = hn::GetLane(hn::SumOfLanes(d, sum)) * factor;
    }
  });
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(host_shape);
HWY_EXPORT(multiply_panel);
HWY_EXPORT(offset_kernels);
HWY_EXPORT(sum_rows);

HostShape host_shape() { return HWY_DYNAMIC_DISPATCH(host_shape)(); }

void multiply_panel(const PanelProduct& product) { HWY_DYNAMIC_DISPATCH(multiply_panel)(product); }

void offset_kernels(Rows panel, size_t words, Encoding encoding, uint32_t activation_zero,
                    uint32_t sum_of_zeros) {
  HWY_DYNAMIC_DISPATCH(offset_kernels)(panel, words, encoding, activation_zero, sum_of_zeros);
}

void sum_rows(uint32_t* sums, Rows from, size_t rows, size_t columns, Encoding encoding,
              uint32_t factor) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(sums, from, rows, columns, encoding, factor);
}

}  // namespace lacuna::mac
#endif

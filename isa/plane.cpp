#include "isa/plane.h"

#include <algorithm>
#include <bit>

#include "isa/numeric.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/plane.cpp"
#include <hwy/foreach_target.h>

#include "isa/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

/// A plane of whole bytes, with its strides in bytes.
template <typename T>
struct Grid {
  static constexpr int64_t size = sizeof(T);
  uint8_t* data;
  int64_t row_bytes;
  int64_t column_bytes;

  static Grid of(const Plane& plane) {
    return {plane.data + plane.first * size, plane.row_stride * size, plane.column_stride * size};
  }
  uint8_t* at(int64_t row, int64_t column) const {
    return data + (row * row_bytes + column * column_bytes);
  }
  Grid transposed() const { return {data, column_bytes, row_bytes}; }
};

template <typename T>
void copy_singly(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  if (columns < 8 && rows > columns) {
    // The longer axis goes inside, in pieces that stay in the cache from one column to the next.
    constexpr int64_t piece = 256;
    for (int64_t row = 0; row < rows; row += piece) {
      copy_singly(Grid<T>{to.at(row, 0), to.column_bytes, to.row_bytes},
                  Grid<T>{from.at(row, 0), from.column_bytes, from.row_bytes}, columns,
                  std::min(piece, rows - row));
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to.at(row, column), from.at(row, column), sizeof(T));
    }
  }
}

/// The destination's rows and the source's columns are contiguous, and both span 16 bytes or more.
template <typename T>
void transpose(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  const hn::Full128<T> d;
  constexpr int64_t side = 16 / sizeof(T);
  const auto transpose_square = [&](int64_t row, int64_t column) HWY_ATTR {
    hn::Vec<decltype(d)> lines[side];
    for (int64_t i = 0; i < side; ++i) lines[i] = load_lanes(d, from.at(row, column + i));
#pragma unroll
    for (int64_t round = 1; round < side; round *= 2) {
      hn::Vec<decltype(d)> mixed[side];
      for (int64_t i = 0; i < side / 2; ++i) {
        mixed[2 * i] = hn::InterleaveLower(d, lines[i], lines[i + side / 2]);
        mixed[2 * i + 1] = hn::InterleaveUpper(d, lines[i], lines[i + side / 2]);
      }
      std::copy_n(mixed, side, lines);
    }
    for (int64_t i = 0; i < side; ++i) store_lanes(lines[i], to.at(row + i, column));
  };
  // A band uses up the source's cache lines. Squares at a ragged edge overlap their neighbours.
  constexpr int64_t band = 4 * side;
  for (int64_t top = 0; top < rows; top += band) {
    for (int64_t left = 0; left < columns; left += band) {
      for (int64_t row = top; row < std::min(top + band, rows); row += side) {
        for (int64_t column = left; column < std::min(left + band, columns); column += side) {
          transpose_square(std::min(row, rows - side), std::min(column, columns - side));
        }
      }
    }
  }
}

/// Three planes of colours become pixels, or the reverse. `count` is a vector or more.
template <typename T, bool to_pixels>
void shuffle_colours(Grid<T> pixels, Grid<T> planes, int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  for (int64_t next = 0; next < count; next += lanes) {
    const int64_t at = std::min(next, count - lanes);
    auto* const interleaved = reinterpret_cast<T*>(pixels.at(at, 0));
    if constexpr (to_pixels) {
      hn::StoreInterleaved3(load_lanes(d, planes.at(at, 0)), load_lanes(d, planes.at(at, 1)),
                            load_lanes(d, planes.at(at, 2)), d, interleaved);
    } else {
      hn::Vec<decltype(d)> colours[3];
      hn::LoadInterleaved3(d, interleaved, colours[0], colours[1], colours[2]);
      for (int colour = 0; colour < 3; ++colour) {
        store_lanes(colours[colour], planes.at(at, colour));
      }
    }
  }
}

template <typename T>
void copy_rows(Grid<T> to, Grid<T> from, int64_t rows, size_t bytes) {
  // A tile's short rows share one mask, and a full vector would straddle cache lines for nothing.
  const hn::CappedTag<uint8_t, 32> d;
  if (HWY_TARGET == HWY_AVX3_DL && bytes <= hn::Lanes(d)) {
    for (int64_t row = 0; row < rows; ++row) {
      store_lanes(load_lanes(d, from.at(row, 0), bytes), to.at(row, 0), bytes);
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) copy_bytes(to.at(row, 0), from.at(row, 0), bytes);
}

template <typename T>
void copy_grid(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  constexpr int64_t size = sizeof(T);
  const auto holds_pixels = [](Grid<T> grid) {
    return grid.row_bytes == 3 * size && std::bit_cast<uintptr_t>(grid.data) % size == 0;
  };
  if (to.column_bytes == size && from.column_bytes == size) {
    copy_rows(to, from, rows, columns * size);
  } else if (to.column_bytes == size && from.column_bytes == 0) {
    const hn::ScalableTag<T> d;
    for (int64_t row = 0; row < rows; ++row) {
      const auto value = hn::Set(d, load_unaligned<T>(from.at(row, 0)));
      uint8_t* const line = to.at(row, 0);
      for_each_vector(d, columns, [&](size_t at, auto lanes) HWY_ATTR {
        store_lanes(value, line + at * size, lanes);
      });
    }
  } else if (to.column_bytes == size && from.row_bytes == size) {
    if (columns == 3 && rows >= 64 && holds_pixels(to)) {
      shuffle_colours<T, true>(to, from, rows);
    } else if (rows == 3 && columns >= 64 && holds_pixels(from.transposed())) {
      shuffle_colours<T, false>(from.transposed(), to.transposed(), columns);
    } else if (std::min(rows, columns) * size >= 16) {
      transpose(to, from, rows, columns);
    } else {
      copy_singly(to, from, rows, columns);
    }
  } else {
    copy_singly(to, from, rows, columns);
  }
}

/// Copies `count` bits between any two positions.
void copy_bits(uint8_t* destination, int64_t to, const uint8_t* source, int64_t from,
               int64_t count) {
  const auto copy_singly = [&](int64_t bits) {
    for (count -= bits; bits > 0; --bits) {
      store_bits(ElementType::bit, destination, to++, load_bits(ElementType::bit, source, from++));
    }
  };
  copy_singly(std::min(-to & 7, count));
  const int64_t bytes = count / 8;
  uint8_t* const out = destination + (to >> 3);
  const uint8_t* const in = source + (from >> 3);
  if (const unsigned shift = from & 7; shift == 0) {
    copy_bytes(out, in, bytes);
  } else {
    for (int64_t i = 0; i < bytes; ++i) out[i] = (in[i] | in[i + 1] << 8) >> shift;
  }
  to += bytes * 8;
  from += bytes * 8;
  copy_singly(count % 8);
}

void copy_bit_plane(const Plane& to, const Plane& from, int64_t rows, int64_t columns) {
  constexpr ElementType bit = ElementType::bit;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t out = to.first + row * to.row_stride;
    const int64_t in = from.first + row * from.row_stride;
    if (to.column_stride == 1 && from.column_stride == 1) {
      copy_bits(to.data, out, from.data, in, columns);
      continue;
    }
    for (int64_t column = 0; column < columns;) {
      if (to.column_stride == 1 && from.column_stride == 0 && (out + column) % 8 == 0 &&
          columns - column >= 8) {
        const int64_t bytes = (columns - column) / 8;
        std::memset(to.data + (out + column) / 8, load_bits(bit, from.data, in) * 0xFF, bytes);
        column += bytes * 8;
      } else {
        store_bits(bit, to.data, out + column * to.column_stride,
                   load_bits(bit, from.data, in + column * from.column_stride));
        ++column;
      }
    }
  }
}

uint64_t count_ones(const uint8_t* data, int64_t first, int64_t count) {
  const uint8_t* const bytes = data + (first >> 3);
  const int64_t skipped = first & 7;
  const int64_t end = skipped + count;
  int64_t ones = -std::popcount(bytes[0] & ((1U << skipped) - 1));
  for (int64_t word = 0; word < end / 64; ++word) {
    ones += std::popcount(load_unaligned<uint64_t>(bytes + word * 8));
  }
#pragma clang loop vectorize(disable)
  for (int64_t byte = end / 64 * 8; byte < end / 8; ++byte) ones += std::popcount(bytes[byte]);
  if (end % 8 != 0) ones += std::popcount(bytes[end / 8] & ((1U << (end % 8)) - 1));
  return ones;
}

template <typename T>
uint64_t count_unlike(ZeroTest test, const uint8_t* data, size_t count) {
  const hn::ScalableTag<T> d;
  const auto mask = hn::Set(d, test.mask);
  const auto pattern = hn::Set(d, test.pattern);
  uint64_t zeros = 0;
  for_each_vector(d, count, [&](size_t at, auto lanes) HWY_ATTR {
    auto is_zero = hn::Eq(hn::And(load_lanes(d, data + at * sizeof(T), lanes), mask), pattern);
    if constexpr (std::is_integral_v<decltype(lanes)>) {
      is_zero = hn::And(is_zero, hn::FirstN(d, lanes));
    }
    zeros += hn::CountTrue(d, is_zero);
  });
  return count - zeros;
}

}  // namespace

void copy_plane_kernel(ElementType type, const Plane& to, const Plane& from, int64_t rows,
                       int64_t columns) {
  switch (bits_of(type)) {
    case 1: return copy_bit_plane(to, from, rows, columns);
    case 8: return copy_grid(Grid<uint8_t>::of(to), Grid<uint8_t>::of(from), rows, columns);
    case 16: return copy_grid(Grid<uint16_t>::of(to), Grid<uint16_t>::of(from), rows, columns);
    default: return copy_grid(Grid<uint32_t>::of(to), Grid<uint32_t>::of(from), rows, columns);
  }
}

uint64_t count_run_kernel(ElementType type, int32_t zero, const uint8_t* data, int64_t first,
                          int64_t count) {
  const ZeroTest test(type, zero);
  switch (bits_of(type)) {
    case 1: return count_ones(data, first, count);
    case 8: return count_unlike<uint8_t>(test, data + first, count);
    case 16: return count_unlike<uint16_t>(test, data + first * 2, count);
    default: return count_unlike<uint32_t>(test, data + first * 4, count);
  }
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(copy_plane_kernel);
HWY_EXPORT(count_run_kernel);

void copy_plane(ElementType type, const Plane& destination, const Plane& source, int64_t rows,
                int64_t columns) {
  HWY_DYNAMIC_DISPATCH(copy_plane_kernel)(type, destination, source, rows, columns);
}

uint64_t count_nonzero_run(ElementType type, int32_t zero, const uint8_t* data, int64_t first,
                           int64_t count) {
  return count == 0 ? 0 : HWY_DYNAMIC_DISPATCH(count_run_kernel)(type, zero, data, first, count);
}

}  // namespace lacuna
#endif

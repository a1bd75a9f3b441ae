#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "isa/element_type.h"

namespace lacuna {

inline constexpr unsigned max_rank = 4;

/// The lengths of up to four axes. No axes at all is a single element.
struct Shape {
  uint32_t rank = 0;
  /// Those past `rank` are 0.
  std::array<uint32_t, max_rank> lengths{};

  constexpr Shape() = default;
  constexpr Shape(std::initializer_list<uint32_t> axes) {
    for (const uint32_t length : axes) push_back(length);
  }

  constexpr void push_back(uint32_t length) { lengths[rank++] = length; }
  constexpr uint32_t& operator[](unsigned axis) { return lengths[axis]; }
  constexpr uint32_t operator[](unsigned axis) const { return lengths[axis]; }
  constexpr const uint32_t* begin() const { return lengths.data(); }
  constexpr const uint32_t* end() const { return lengths.data() + rank; }

  /// The product of the axes in [first, last). It saturates, so that size checks cannot wrap.
  constexpr uint64_t product(unsigned first, unsigned last) const {
    uint64_t result = 1;
    for (unsigned axis = first; axis < last; ++axis) {
      if (__builtin_mul_overflow(result, lengths[axis], &result)) result = UINT64_MAX;
    }
    return result;
  }
  constexpr uint64_t elements() const {
    return rank == 2 ? uint64_t{lengths[0]} * lengths[1] : product(0, rank);
  }

  /// Seen as a matrix, the columns are the last axis and the rows are all the others.
  constexpr uint32_t columns() const { return rank == 0 ? 1 : lengths[rank - 1]; }
  constexpr uint64_t rows() const { return rank == 0 ? 1 : product(0, rank - 1); }

  constexpr bool operator==(const Shape&) const = default;
};

/// Distances between neighbours along each axis, in elements.
using Strides = std::array<int32_t, max_rank>;

constexpr Strides row_major_strides(const Shape& shape) {
  Strides strides{};
  uint32_t stride = 1;
  for (unsigned axis = shape.rank; axis-- > 0; stride *= shape[axis]) {
    strides[axis] = static_cast<int32_t>(stride);
  }
  return strides;
}

/// "[3, 4]"
std::string to_string(const Shape& shape);
/// "i8[3, 4]"
std::string to_string(ElementType type, const Shape& shape);

}  // namespace lacuna

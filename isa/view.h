// Dense elements in host memory, as the kernels see them.
#pragma once

#include "isa/bytes.h"
#include "isa/element_type.h"
#include "isa/shape.h"

namespace lacuna {

/// Strided elements that someone else owns.
struct View {
  /// The element whose indices are all 0.
  uint8_t* data = nullptr;
  ElementType type = ElementType::u8;
  /// Which bit of `*data` that element is, for `bit` tensors.
  uint8_t first_bit = 0;
  int32_t zero = 0;
  Shape shape;
  Strides strides{};

  /// Whether the elements lie in row-major order without gaps, from a byte's boundary.
  constexpr bool is_contiguous() const {
    int64_t expected = 1;
    for (unsigned axis = shape.rank; axis-- > 0; expected *= shape[axis]) {
      if (shape[axis] != 1 && strides[axis] != expected) return shape.elements() == 0;
    }
    return first_bit == 0;
  }
};

inline View contiguous_view(uint8_t* data, ElementType type, const Shape& shape, int32_t zero = 0) {
  return {data, type, 0, zero, shape, row_major_strides(shape)};
}

/// Contiguous elements with their own storage, which starts out unset.
struct DenseTensor {
  ElementType type = ElementType::u8;
  Shape shape;
  int32_t zero = 0;
  Bytes bytes = Bytes(bytes_of(type, shape.elements()));

  View view() const {
    return contiguous_view(const_cast<uint8_t*>(bytes.data()), type, shape, zero);
  }
};

/// Copies between views of one type and shape that do not overlap.
void copy_elements(const View& destination, const View& source);

/// Sets every element to the view's zero.
void fill_with_zero(const View& destination);

/// `source` itself if it is contiguous, or else a contiguous copy of it in `storage`.
View as_contiguous(const View& source, Bytes& storage);

/// `source` stretched to `shape` by NumPy's rule, with strides of 0. It must be possible.
View broadcast(const View& source, const Shape& shape);
bool can_broadcast(const Shape& from, const Shape& to);

/// The number of elements that are not the view's zero.
uint64_t count_nonzero(const View& source);

}  // namespace lacuna

// The two innermost loops of a walk over a view, which is what the vectorised routines take.
#pragma once

#include "isa/view.h"

namespace lacuna {

/// Element (r, c) lies `first + r * row_stride + c * column_stride` elements from `data`.
struct Plane {
  uint8_t* data = nullptr;
  int64_t first = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

/// Copies between planes that do not overlap. The source may have strides of 0.
void copy_plane(ElementType type, const Plane& destination, const Plane& source, int64_t rows,
                int64_t columns);

/// How many of `count` neighbouring elements, from element `first` of `data` on, are not `zero`.
uint64_t count_nonzero_run(ElementType type, int32_t zero, const uint8_t* data, int64_t first,
                           int64_t count);

}  // namespace lacuna

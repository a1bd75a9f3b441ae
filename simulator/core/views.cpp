#include "simulator/core/views.h"

#include <algorithm>

#include "isa/error.h"
#include "isa/formats/format.h"

namespace lacuna::views {
namespace {

void require_dense(const Descriptor& view) {
  if (view.is_packed()) {
    fail("a tensor packed as {} has no such view; expand it with copy first", name_of(view.format));
  }
}

void require_dense_axis(const Descriptor& view, uint32_t axis) {
  require_dense(view);
  require_axis(view, axis);
}

/// Moves the view's first element along an axis. Addresses wrap, and are checked on use.
void advance(Descriptor& view, uint32_t axis, uint32_t positions) {
  const uint64_t elements = int64_t{view.strides[axis]} * positions;
  const uint64_t bit = view.first_bit + elements * bits_of(view.type);
  view.address += bit / 8;
  view.first_bit = bit % 8;
}

uint32_t as_length(uint64_t length) {
  if (length > UINT32_MAX) fail("an axis of {} elements is beyond 32 bits", length);
  return length;
}

/// Walks both shapes from their last axes. Each new axis takes its elements from a stretch of old
/// axes that follow one another in memory.
Descriptor with_shape(const Descriptor& view, const Shape& shape) {
  require_dense(view);
  if (shape.elements() != view.shape.elements() || shape.elements() == UINT64_MAX) {
    fail("cannot reshape {}, with {} elements, to {}, with {}", to_string(view.shape),
         view.shape.elements(), to_string(shape), shape.elements());
  }
  Descriptor result = view;
  result.shape = shape;
  result.strides = row_major_strides(shape);
  if (shape.elements() == 0) return result;

  unsigned old_axis = view.shape.rank;
  uint64_t available = 1;
  uint32_t stride = 1;
  for (unsigned axis = shape.rank; axis-- > 0;) {
    while (available % shape[axis] != 0) {
      const uint32_t length = view.shape[--old_axis];
      const uint32_t old_stride = view.strides[old_axis];
      if (available == 1) stride = old_stride;
      if (length != 1 && old_stride != static_cast<uint32_t>(stride * available)) {
        fail(
            "the elements of this {} view are not evenly spaced enough to be seen as {}; copy it "
            "first",
            to_string(view.shape), to_string(shape));
      }
      available *= length;
    }
    result.strides[axis] = static_cast<int32_t>(stride);
    available /= shape[axis];
    stride *= shape[axis];
  }
  return result;
}

}  // namespace

void require_axis(const Descriptor& view, uint32_t axis) {
  if (axis >= view.shape.rank) {
    fail("a view of shape {} has no axis {}", to_string(view.shape), axis);
  }
}

Descriptor slice(Descriptor view, uint32_t start, uint32_t length, uint32_t axis) {
  require_dense_axis(view, axis);
  if (uint64_t{start} + length > view.shape[axis]) {
    fail("the slice of {} from {} is outside its tensor, whose axis {} has length {}",
         static_cast<int32_t>(length), static_cast<int32_t>(start), axis, view.shape[axis]);
  }
  advance(view, axis, start);
  view.shape[axis] = length;
  return view;
}

Descriptor index(Descriptor view, uint32_t position, uint32_t axis) {
  require_dense_axis(view, axis);
  if (position >= view.shape[axis]) {
    fail("index {} is outside its tensor, whose axis {} has length {}",
         static_cast<int32_t>(position), axis, view.shape[axis]);
  }
  advance(view, axis, position);
  for (--view.shape.rank; axis < view.shape.rank; ++axis) {
    view.shape[axis] = view.shape[axis + 1];
    view.strides[axis] = view.strides[axis + 1];
  }
  view.shape[axis] = 0;
  view.strides[axis] = 0;
  return view;
}

Descriptor transpose(Descriptor view, uint32_t first_axis, uint32_t second_axis) {
  require_axis(view, first_axis);
  require_axis(view, second_axis);
  if (view.format == FormatKind::csc && view.shape.rank == 2 && view.tile_rows == 0) {
    if (first_axis != second_axis) view.flags ^= Descriptor::transposed;
  } else {
    require_dense(view);
  }
  std::swap(view.shape[first_axis], view.shape[second_axis]);
  std::swap(view.strides[first_axis], view.strides[second_axis]);
  return view;
}

Descriptor reshape(const Descriptor& view, const Descriptor& model) {
  return with_shape(view, model.shape);
}

Descriptor split_axis(const Descriptor& view, uint32_t inner_length, uint32_t axis) {
  require_dense_axis(view, axis);
  if (view.shape.rank == max_rank) fail("a tensor has at most {} axes", max_rank);
  if (inner_length == 0 || view.shape[axis] % inner_length != 0) {
    fail("axis {} has length {}, which {} does not divide", axis, view.shape[axis], inner_length);
  }
  Shape shape;
  for (unsigned old = 0; old < view.shape.rank; ++old) {
    if (old == axis) shape.push_back(view.shape[old] / inner_length);
    shape.push_back(old == axis ? inner_length : view.shape[old]);
  }
  return with_shape(view, shape);
}

Descriptor merge_axes(const Descriptor& view, uint32_t axis) {
  require_dense_axis(view, axis + 1);
  Shape shape;
  for (unsigned old = 0; old < view.shape.rank; ++old) {
    if (old == axis + 1) continue;
    shape.push_back(old == axis ? as_length(view.shape.product(old, old + 2)) : view.shape[old]);
  }
  return with_shape(view, shape);
}

Descriptor flatten(const Descriptor& view) {
  return with_shape(view, {as_length(view.shape.elements())});
}

Descriptor tile(Descriptor tiled, uint32_t number) {
  if (!tiled.is_packed()) fail("a dense tensor has no tiles; use tslice");
  if (number >= tiled.tiles()) {
    fail("tile {} is outside its tensor, which has {}", static_cast<int32_t>(number),
         tiled.tiles());
  }
  if (tiled.tile_rows == 0) return tiled;
  tiled.address += number * tiled.room_bytes;
  tiled.shape[0] = std::min(tiled.tile_rows, tiled.shape[0] - number * tiled.tile_rows);
  tiled.tile_rows = 0;
  return tiled;
}

Descriptor with_address(Descriptor view, uint32_t address) {
  view.address = address;
  view.first_bit = 0;
  return view;
}

Descriptor with_zero(Descriptor view, uint32_t zero) {
  require_dense(view);
  view.zero = static_cast<int32_t>(zero);
  validate(view);
  return view;
}

Descriptor with_length(Descriptor view, uint32_t length, uint32_t axis) {
  require_dense_axis(view, axis);
  view.shape[axis] = length;
  return view;
}

Descriptor with_stride(Descriptor view, uint32_t stride, uint32_t axis) {
  require_dense_axis(view, axis);
  view.strides[axis] = static_cast<int32_t>(stride);
  return view;
}

Descriptor with_window(Descriptor view, uint32_t value, uint32_t field) {
  if (value > UINT16_MAX) {
    fail("a window's fields range up to {}, and this is {}", UINT16_MAX,
         static_cast<int32_t>(value));
  }
  Window& window = view.window;
  const std::array pairs = {&window.size, &window.stride, &window.dilation, &window.pad_before,
                            &window.pad_after};
  (*pairs[field / 2])[field % 2] = value;
  validate(view);
  return view;
}

uint32_t axis_stride(const Descriptor& view, uint32_t axis) {
  require_dense_axis(view, axis);
  return view.strides[axis];
}

}  // namespace lacuna::views

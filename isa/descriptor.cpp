#include "isa/descriptor.h"

#include <algorithm>

#include "isa/error.h"

namespace lacuna {
namespace {

void validate_window(const Window& window) {
  for (const auto& pair : {window.size, window.stride, window.dilation}) {
    if (pair[0] == 0 || pair[1] == 0) {
      fail("a window's size, stride and dilation must be at least 1");
    }
  }
}

void validate_packing(const Descriptor& descriptor) {
  if (descriptor.has(Descriptor::transposed) &&
      (descriptor.format != FormatKind::csc || descriptor.shape.rank != 2 ||
       descriptor.tile_rows != 0)) {
    fail("the descriptor is marked transposed, but is not that of one csc matrix");
  }
  if (descriptor.is_packed() && descriptor.type == ElementType::bit) {
    fail("a bit tensor cannot be packed");
  }
  if (descriptor.tile_rows != 0 && (!descriptor.is_packed() || descriptor.shape.rank == 0)) {
    fail("the descriptor has tiles, but is not that of a packed tensor with an axis");
  }
}

}  // namespace

void validate(const Descriptor& descriptor) {
  const Shape& shape = descriptor.shape;
  if (descriptor.type > ElementType::f32) {
    fail("the descriptor's element type, {}, is unknown", static_cast<int>(descriptor.type));
  }
  if (descriptor.format > FormatKind::nm) {
    fail("the descriptor's format, {}, is unknown", static_cast<int>(descriptor.format));
  }
  if (shape.rank > max_rank) {
    fail("the descriptor has {} axes, and the most is {}", shape.rank, max_rank);
  }
  if (std::any_of(shape.end(), shape.lengths.end(), [](uint32_t length) { return length != 0; })) {
    fail("the descriptor has {} axes, but more lengths", shape.rank);
  }
  if (descriptor.first_bit > (descriptor.type == ElementType::bit ? 7 : 0)) {
    fail("a tensor of {} cannot start at bit {}", name_of(descriptor.type), descriptor.first_bit);
  }
  if (!is_legal_zero(descriptor.type, descriptor.zero)) {
    fail("{} cannot be the zero of a tensor of {}", descriptor.zero, name_of(descriptor.type));
  }
  validate_window(descriptor.window);
  validate_packing(descriptor);
}

}  // namespace lacuna

// Every form of `spmac` as a number of matrix products of one size.
#pragma once

#include <optional>

#include "simulator/units/mac/span.h"
#include "simulator/units/operand.h"

namespace lacuna::mac {

/// How the kernel slides along one axis of the image.
struct Slide {
  size_t length = 0;
  size_t taps = 0;
  size_t positions = 0;
  size_t stride = 1;
  size_t dilation = 1;
  size_t pad = 0;

  /// The index that a tap reads at a position. Outside [0, length) it is padding.
  int64_t place(size_t position, size_t tap) const {
    return static_cast<int64_t>(position * stride + tap * dilation) - static_cast<int64_t>(pad);
  }
  /// How many indices lie between the first and the last that `count` positions read.
  size_t reach(size_t count) const { return (count - 1) * stride + (taps - 1) * dilation + 1; }
  Span taps_inside(size_t position) const {
    return steps_inside(place(position, 0), dilation, taps, length);
  }
  Span positions_inside(size_t tap) const {
    return steps_inside(place(0, tap), stride, positions, length);
  }
};

struct Convolution {
  size_t images = 1;
  Slide vertical;
  Slide horizontal;
  size_t channels = 0;
  size_t group_channels = 0;

  size_t taps() const { return vertical.taps * horizontal.taps; }
};

/// Each product multiplies `positions` x `depth` activations by `kernels` x `depth` weights. A
/// convolution has a product for each group, and its depth runs over taps, then a group's channels.
struct Job {
  size_t products = 1;
  size_t positions = 0;
  size_t kernels = 0;
  size_t depth = 0;
  bool is_float = false;
  /// Whether the products lie along the operands' first axis.
  bool is_batched = false;
  /// Absent also from a 1 x 1 convolution that is just a matrix product.
  std::optional<Convolution> convolution;

  /// The reduction indices of all products, one product after another.
  size_t columns() const { return products * depth; }
  uint64_t macs() const { return uint64_t{positions} * kernels * columns(); }
};

/// Raises an Error if the operands' types, shapes or formats do not go together.
Job plan_job(const Operand& y, const Operand& x, const Operand& w, const Operand* bias);

}  // namespace lacuna::mac

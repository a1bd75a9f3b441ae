// The innermost loops of a depthwise convolution, with a channel in each lane.
#pragma once

#include <span>

#include "simulator/units/mac/staging.h"

namespace lacuna::mac {

/// The positions whose sums are in registers together.
constexpr size_t tile_positions = 8;

/// One line of a strip's results.
struct DepthwiseLine {
  size_t positions = 0;
  size_t channels = 0;
  /// Lines of pixels, which reach for whole tiles and vectors, and those that the kernel covers.
  Rows source;
  std::span<const size_t> lines;
  size_t pixel_bytes = 0;
  /// Along a line.
  size_t taps = 0;
  size_t dilation = 1;
  size_t stride = 1;
  /// A row for each tap of those lines.
  Rows weights;
  Rows start;
  Rows sums;
};

/// The activations are in the wide encoding. So are the weights, or, if all values fit in halves,
/// each is a half with 0 above it, which multiplies faster.
void convolve_line(const DepthwiseLine& line, Encoding weights);

}  // namespace lacuna::mac

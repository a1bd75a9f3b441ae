// The innermost loops of a depthwise convolution, with a channel in each lane.
#pragma once

#include <span>

#include "simulator/units/mac/matrices.h"

namespace lacuna::mac {

/// The positions whose sums are in registers together.
constexpr size_t tile_positions = 8;

/// One line of a strip's results.
struct DepthwiseLine {
  size_t positions = 0;
  size_t channels = 0;
  /// Where each line that the kernel covers starts. It reaches for whole tiles and vectors.
  std::span<uint8_t* const> lines;
  size_t taps_across = 0;
  size_t tap_step_bytes = 0;
  size_t position_step_bytes = 0;
  /// A row for each tap of those lines.
  Rows weights;
  Rows start;
  Rows sums;
};

/// The operands are in the wide encoding.
void convolve_line(const DepthwiseLine& line, bool is_float);

}  // namespace lacuna::mac

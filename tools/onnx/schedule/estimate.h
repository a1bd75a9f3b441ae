#pragma once

#include "tools/onnx/schedule/weight_formats.h"

namespace lacuna::onnx {

/// About how many cycles a nest takes with its present loops and buffers, plus a little for the
/// bytes that it moves, so that of two equally fast choices the one with less energy wins.
double estimate_cost(const Nest& nest, const WeightFormat& weights, const MachineConfig& machine);

}  // namespace lacuna::onnx

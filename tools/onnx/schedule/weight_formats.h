// The formats that a layer's weights can take, and what each would cost.
#pragma once

#include "simulator/timing/machine_config.h"
#include "tools/onnx/schedule/schedule.h"

namespace lacuna::onnx {

struct WeightFormat {
  Format format;
  /// The products that the busiest multiplier makes for one position of the result.
  uint64_t busiest_macs = 0;
  /// A tile's kernels must be a multiple of the first, and fill the array if they are of the
  /// second.
  int64_t kernel_group = 1;
  int64_t kernels_per_pass = 1;
};

/// The one that the options force, or else those that the weights fit without a change.
std::vector<WeightFormat> weight_formats(const Step& spmac, const MachineConfig::Mac& mac,
                                         const OnnxOptions& options);

/// The room that the largest tile of these packed weights takes.
uint64_t packed_tile_bytes(const Argument& weights, const Format& format, int64_t kernels);

/// From 0 to 1.
double share_of_zeros(const Argument& constant);

}  // namespace lacuna::onnx

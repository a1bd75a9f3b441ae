#pragma once

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna::mc {

struct RandomSettings {
  uint64_t seed = 0;
  /// The chance that an element is not the tensor's zero.
  double density = 1;
  /// Both included. For an integer type they are whole numbers, and not both the tensor's zero.
  double lowest = 0;
  double highest = 0;
};

/// The same elements on every host and for every format. A `csc` matrix takes time and memory in
/// proportion to its values.
HostTensor random_tensor(const Descriptor& declared, const RandomSettings& settings);

}  // namespace lacuna::mc

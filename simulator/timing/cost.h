// Each unit's formula: what an operation would cost with the machine to itself. docs/timing.md
// states the same in prose.
#pragma once

#include "simulator/timing/machine_config.h"
#include "simulator/timing/operation.h"
#include "simulator/timing/tally.h"

namespace lacuna {

/// Computing and the two memories proceed side by side, and the slowest frees the unit. The
/// latencies follow, while the unit starts its next operation.
struct Demand {
  /// At least 1.
  uint64_t compute_cycles = 1;
  uint64_t scratchpad_cycles = 0;
  /// The part of `scratchpad_cycles` that contiguous operands would not need.
  uint64_t conflict_cycles = 0;
  uint64_t channel_cycles = 0;
  uint32_t dram_latency_cycles = 0;
  uint32_t unit_latency_cycles = 0;
};

struct Cost {
  Demand demand;
  Usage usage;
};

Cost cost_of(const MachineConfig& config, const Operation& operation);

/// The layers of the count unit's tree, whose first has `adders` 3:2 adders.
uint32_t adder_tree_depth(uint32_t adders);

}  // namespace lacuna
